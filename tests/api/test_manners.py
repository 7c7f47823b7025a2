"""What gRPC's tools and other languages expect of an API."""

import re
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto, MethodOptions
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest, ServerReflectionResponse

from tests.support import PATIENCE
from tests.support.manual import ROOT, block_with, blocks, shell
from tests.support.tools import require
from tocsin.api.gateway import SERVICES

METHODS = [method for service in SERVICES for method in service.methods]
JARS = [
    "protobuf",
    "guava",
    "grpc-api",
    "grpc-stub",
    "grpc-protobuf",
    "geronimo-annotation-1.3-spec",
]


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
def test_each_version_of_reflection_has_the_comments(shared_server, version):
    path = f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo"
    asked = ["tocsin.v1.Schedule", "tocsin.v1.Missing"]
    requests = (ServerReflectionRequest(file_containing_symbol=name) for name in asked)
    ask = shared_server.api.channel.stream_stream(
        path, ServerReflectionRequest.SerializeToString, ServerReflectionResponse.FromString
    )
    found, missing = ask(requests, PATIENCE)
    file = FileDescriptorProto.FromString(found.file_descriptor_response.file_descriptor_proto[0])
    assert " One time.\n" in [place.leading_comments for place in file.source_code_info.location]
    assert missing.error_response.error_code == grpc.StatusCode.NOT_FOUND.value[0]


def test_grpcurl_describes_the_api_as_the_manual_shows(shared_server):
    grpcurl = require("grpcurl")
    (block,) = blocks("docs/how-to/grpc.md", "console")
    command, _, shown = block.removeprefix("$ ").partition("\n")
    assert shell(command.replace("127.0.0.1:7420", shared_server.address)) == shown
    everything = shell(f"{grpcurl} -plaintext {shared_server.address} describe")
    assert "grpc.reflection.v1.ServerReflection is a service" in everything
    assert re.search(r"// Returns one schedule.\n *rpc GetSchedule ", everything)


def test_every_read_says_that_it_is_one():
    reads = [method for method in METHODS if method.name.startswith(("Get", "List", "Watch"))]
    level = MethodOptions.NO_SIDE_EFFECTS
    assert [read.name for read in reads if read.GetOptions().idempotency_level != level] == []


def test_the_service_config_repeats_only_what_is_safe():
    arrived = Counter()

    class FailsOnce(grpc.GenericRpcHandler):
        def service(self, details):
            name = details.method.rpartition("/")[2]

            def answer(request, call):
                arrived[name] += 1
                return request if arrived[name] > 1 else call.abort(grpc.StatusCode.UNAVAILABLE, "")

            return grpc.unary_unary_rpc_method_handler(answer)

    server = grpc.server(ThreadPoolExecutor(4), [FailsOnce()])
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    config = (ROOT / "protos/service_config.json").read_text()
    with grpc.insecure_channel(address, [("grpc.service_config", config)]) as channel:
        paths = [f"/{method.containing_service.full_name}/{method.name}" for method in METHODS]
        for call in [channel.unary_unary(path).future(b"", PATIENCE) for path in paths]:
            call.exception()
    server.stop(None)
    assert {arrived[name] for name in ("GetSchedule", "PutAlert", "CompleteExecution")} == {2}
    makers = ("CreateSchedule", "TriggerSchedule", "InvokeBehavior", "CreateToken", "PollAttempts")
    assert {arrived[name] for name in makers} == {1}


def test_plain_protoc_generates_go_c_sharp_and_java_that_compiles(tmp_path):
    for program in ("protoc", "protoc-gen-go", "protoc-gen-go-grpc", "grpc_java_plugin"):
        require(program)
    (tmp_path / "protos").symlink_to(ROOT / "protos")
    shell(block_with("docs/how-to/grpc.md", "--go_out"), tmp_path)

    def written(suffix):
        return list((tmp_path / "gen").rglob(f"*.{suffix}"))

    assert {path.parent for path in written("go")} == {tmp_path / "gen/tocsin/v1"}
    assert "namespace Tocsin.V1 " in (tmp_path / "gen/Schedule.cs").read_text()
    assert {path.parent for path in written("java")} == {tmp_path / "gen/com/tocsin/v1"}
    assert {"Schedule", "ScheduleServiceGrpc"} < {path.stem for path in written("java")}
    assert not [path.name for path in written("java") if "OuterClass" in path.name]
    libraries = ":".join(str(Path("/usr/share/java", f"{name}.jar")) for name in JARS)
    # It checks names, types and flow, and spares the third of the time that writing classes takes.
    quick = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-XDshould-stop.ifNoError=FLOW"]
    javac = [require("javac"), *quick, "-J-Xmn400m", "-proc:none", "-cp", libraries]
    subprocess.run([*javac, *written("java")], check=True)
