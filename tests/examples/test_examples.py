"""The examples in each language, built as a user would and run against a real server."""

import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.faults.proxy import Proxy
from tests.support import free_port
from tests.support.tools import require
from tocsin.client import Client, GrpcExecutor, WorkerExecutor

ROOT = Path(__file__).parents[2]
DEBIAN_GO_LIBRARIES = "/usr/share/gocode"


def python(folder):
    return lambda name: [sys.executable, ROOT / "examples/python" / f"{name}.py"]


def node(folder):
    shutil.copytree(ROOT / "protos", folder / "protos")
    project = folder / "examples/node"
    shutil.copytree(ROOT / "examples/node", project, ignore=shutil.ignore_patterns("node_modules"))
    install = [require("npm"), "install", "--prefer-offline", "--no-audit", "--no-fund"]
    subprocess.run(install, cwd=project, check=True)
    return lambda name: [require("node"), project / f"{name}.js"]


def go(folder):
    """Built on Debian's packages of the plugins and libraries, so that no module is fetched."""
    require("protoc-gen-go")
    require("protoc-gen-go-grpc")
    project = folder / "src/example.com/tocsin"
    shutil.copytree(ROOT / "examples/go", project, ignore=shutil.ignore_patterns("gen"))
    generate = [Path(sys.executable).with_name("buf"), "generate", "--output", project]
    subprocess.run(generate, cwd=ROOT / "examples/go", check=True)
    search = {"GO111MODULE": "off", "GOPATH": f"{folder}:{DEBIAN_GO_LIBRARIES}", "CGO_ENABLED": "0"}
    # A first build compiles gRPC and the standard library, so spare the compiler what we can.
    quick = ["-gcflags=all=-N -l -dwarf=false", "-ldflags=-s -w", "-trimpath"]
    thrift = {"GOGC": "off", "GOMEMLIMIT": "400MiB"}
    build = [require("go"), "build", *quick, "-o", folder, "./executor", "./watcher", "./worker"]
    subprocess.run(build, cwd=project, env=os.environ | search | thrift, check=True)
    return lambda name: [folder / name]


@pytest.fixture
def link(server):
    """The network between a watcher and the server."""
    with Proxy(f"grpc://{server.address}/") as proxy:
        yield proxy


@pytest.mark.parametrize("build", [python, node, go])
async def test_an_executor_a_watcher_and_a_worker(build, server, link, settings, launch, tmp_path):
    command, address = build(tmp_path), f"127.0.0.1:{free_port()}"
    executor = launch(*command("executor"), address, TOCSIN_EXECUTOR_SECRET="sesame")
    watcher = launch(*command("watcher"), **settings | {"TOCSIN_SERVER": urlsplit(link.url).netloc})
    stranger = launch(*command("watcher"), TOCSIN_SERVER=server.address, TOCSIN_TOKEN="wrong")
    executor.wait_for("serving")
    watcher.wait_for("watching")
    assert stranger.wait() == 1 and "cannot watch" in stranger.output

    async with Client(server.address, token=settings["TOCSIN_TOKEN"]) as client:
        await client.register_behavior("hello", GrpcExecutor(address), secret="wrong")
        refused = await client.wait((await client.invoke("hello")).execution_id)
        assert "secret" in refused.attempts[0].error

        for behavior_id in ("hello", "flaky"):
            await client.register_behavior(behavior_id, GrpcExecutor(address), secret="sesame")
        hello = await client.wait((await client.invoke("hello", {"name": "Zoë"})).execution_id)
        assert hello.result == {"greeting": "Hello, Zoë!"}
        executor.wait_for("Hello, Zoë!")
        watcher.wait_for(f"{hello.execution_id} hello SUCCEEDED 1")

        # What happens while the watcher is cut off must reach it afterwards.
        link.black_hole()
        schedule = await client.create_schedule(behavior_id="flaky", at=datetime.now(UTC))
        [flaky] = [run async for run in client.list_executions(schedule_id=schedule.schedule_id)]
        assert (await client.wait(flaky.execution_id)).result == {"attempts": 3}
    link.restore()
    link.cut()
    watcher.wait_for(f"{flaky.execution_id} flaky SUCCEEDED 3")

    events = [line.split() for line in watcher.output.splitlines()]
    assert [event[2] for event in events if event[0] == flaky.execution_id] == [
        "CREATED",
        *["RUNNING", "RETRYING"] * 2,
        "RUNNING",
        "SUCCEEDED",
    ]
    assert sum(event[0] == hello.execution_id for event in events) == 3
    assert executor.stop() == 0

    async with Client(server.address, token=settings["TOCSIN_TOKEN"]) as client:
        await client.register_behavior("hello", WorkerExecutor())
        worker = launch(*command("worker"), "web-1", **settings)
        worker.wait_for("working on hello")
        invoked = await client.invoke("hello", {"name": "Ada"}, entity_id="web-1")
        hello = await client.wait(invoked.execution_id)
        assert hello.result == {"greeting": "Hello, Ada!"}
        assert hello.attempts[0].worker_id in worker.output
    assert worker.stop() == 0


async def test_the_backup_registers_itself_and_drains_on_sigterm(server, settings, launch):
    command = python(None)("backup")
    backup = launch(*command, "127.0.0.1:0", **settings)
    backup.wait_for("serving")
    async with Client(server.address, token=settings["TOCSIN_TOKEN"]) as client:
        execution = await client.invoke("backup", {"tables": 2})
        backup.wait_for("copying")
        assert backup.stop() == 0
        assert (await client.get_execution(execution.execution_id)).result == {"tables": 2}


def test_an_executor_that_cannot_register_says_so_in_one_line(server, launch):
    backup = launch(*python(None)("backup"), "127.0.0.1:0", TOCSIN_SERVER=server.address)
    assert backup.wait() == 1
    [line] = backup.output.splitlines()
    assert line.startswith("error: ") and "token" in line
