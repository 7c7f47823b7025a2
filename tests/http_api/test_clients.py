"""Other people's clients each create a schedule and follow a stream."""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.rpc import error_details_pb2

from tests.api.vocabulary import METHODS, now
from tests.http_api.calls import ADMIN_TOKEN
from tests.support import PATIENCE, clean_environment
from tests.support.manual import ROOT, blocks, shell
from tests.support.tools import require

BUF = Path(sys.executable).with_name("buf")
BEARER = f"Authorization: Bearer {ADMIN_TOKEN}"


def path_of(rpc):
    return f"{METHODS[rpc][1].containing_service.full_name}/{rpc}"


def curl(server, rpc, body):
    headers = "-H", BEARER, "-H", "Accept: application/x-ndjson"
    return require("curl"), "-sSN", *headers, "--json", body, f"{server.http_url}/{path_of(rpc)}"


def buf_curl(server, rpc, body):
    url = f"{server.http_url}/{path_of(rpc)}"
    return BUF, "curl", "--schema", ROOT / "protos", "-H", BEARER, "-d", body, url


def grpcurl(server, rpc, body):
    return require("grpcurl"), "-plaintext", "-H", BEARER, "-d", body, server.address, path_of(rpc)


@contextmanager
def lines_of(command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process.stdout
        finally:
            process.kill()


@pytest.mark.parametrize("client", [curl, buf_curl, grpcurl])
def test_a_command(tocsin, server, client):
    watch = client(server, "WatchExecutions", json.dumps({"scheduleId": tocsin.id}))
    schedule = {"scheduleId": tocsin.id, "behaviorId": tocsin.id, "at": now().isoformat()}
    with lines_of(watch) as lines:
        assert any("cursor" in line for line in lines)
        create = client(server, "CreateSchedule", json.dumps({"schedule": schedule}))
        subprocess.run(create, check=True, timeout=PATIENCE)
        assert any("EXECUTION_STATE_SUCCEEDED" in line for line in lines)


def test_connect_es(tocsin, server, tmp_path):
    shutil.copytree(Path(__file__).with_name("connect_es"), tmp_path, dirs_exist_ok=True)
    install = [require("npm"), "install", "--prefer-offline", "--no-audit", "--no-fund"]
    subprocess.run(install, cwd=tmp_path, check=True)
    types = FileDescriptorSet.FromString(subprocess.check_output([BUF, "build", "-o-"], cwd=ROOT))
    error_details_pb2.DESCRIPTOR.CopyToProto(types.file.add())
    (tmp_path / "types.binpb").write_bytes(types.SerializeToString())
    output = subprocess.check_output(
        [require("node"), "client.js", "types.binpb", server.http_url, tocsin.id],
        cwd=tmp_path,
        env=clean_environment(TOCSIN_TOKEN=ADMIN_TOKEN),
        text=True,
    )
    assert output.splitlines() == ["CREATED RUNNING SUCCEEDED AlreadyExists ID_TAKEN"] * 2


def test_the_manual(tocsin, server):
    require("curl"), require("jq")
    text = "\0".join(blocks("docs/how-to/http.md", "sh")).replace(
        "http://127.0.0.1:7421", server.http_url
    )
    create, follow, *others = text.split("\0")
    output = shell("".join([create, *others]), ROOT, TOCSIN_TOKEN=ADMIN_TOKEN)
    assert "NOT_FOUND" in output
    assert '"scheduleId": "daily-report"' in output
    assert tocsin.get("daily-report").time_zone == "Europe/Berlin"
    variables = clean_environment(TOCSIN_TOKEN=ADMIN_TOKEN, API=f"{server.http_url}/tocsin.v1")
    with lines_of(["sh", "-c", f"exec {follow}"], env=variables) as lines:
        assert json.loads(lines.readline())["cursor"]
