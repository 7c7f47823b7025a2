"""The programs on the pages about Python and executors work as they are written."""

import os
import re
import sys
from pathlib import Path

import pytest

from tests.support import free_port

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    """Each block, on a free port, with the output that follows it."""
    text = (ROOT / "docs" / page).read_text()
    for address in set(re.findall(r"127\.0\.0\.1:75\d\d", text)):
        text = text.replace(address, f"127.0.0.1:{free_port()}")
    found = re.findall(rf"```{language}\n(.*?)```\n(?:\n```text\n(.*?)```)?", text, re.DOTALL)
    assert found
    return found


@pytest.fixture
def run(settings, launch):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return lambda *command: launch(
        *command, PATH=path, TOCSIN_EXECUTOR_SECRET="change-me", **settings
    )


def test_the_python_page(run):
    for code, output in blocks("how-to/python.md", "python"):
        program = run("python", "-c", code)
        if "executor.run(" in code:
            program.wait_for("serving")
        else:
            assert (program.wait(), program.output) == (0, output)


def test_the_logs_page(run):
    [(code, _)], [(command, _)] = blocks("how-to/logs.md", "python"), blocks("how-to/logs.md", "sh")
    run("python", "-c", code).wait_for("serving")
    waiting = run("sh", "-ec", command)
    assert waiting.wait() == 0
    assert re.findall(r"INFO copied table (\d)", waiting.output) == ["1", "2", "3"]
    assert "100%, 3 of 3 tables" in waiting.output


def test_the_idempotent_executor(run):
    [(code, _)] = blocks("how-to/executors.md", "python")
    run("python", "-c", code).wait_for("serving")
    assert run("tocsin", "behavior", "invoke", "charge", "--arg", "cents:=5", "--wait").wait() == 0


def test_the_commands_that_run_an_example(run):
    commands, _ = blocks("how-to/executors.md", "sh")[-1]
    address = re.search(r"--grpc (\S+)", commands)[1]
    executor = run("python", ROOT / "examples/python/executor.py", address)
    executor.wait_for("serving")
    assert run("sh", "-ec", commands).wait() == 0
    executor.wait_for("Hello, Ada!")


def test_the_page_about_workers(run):
    [(code, _)] = blocks("how-to/workers.md", "python")
    run("python", "-c", code).wait_for("working on thumbnail")
    for commands, _ in blocks("how-to/workers.md", "sh"):
        assert run("sh", "-ec", commands).wait() == 0
    start = f"TOCSIN_TOKEN=$(cat web-1.token) exec python {ROOT}/examples/python/worker.py web-1"
    run("sh", "-c", start).wait_for("working on hello")
    assert run("tocsin", "schedule", "trigger", "greet-web-1", "--wait").wait() == 0

    exported = run("sh", "-c", "tocsin export | tee all.yaml && tocsin diff all.yaml")
    assert exported.wait() == 0 and "worker: {}" in exported.output
    listed = run("tocsin", "worker", "list", "--behavior", "hello", "--entity", "web-1")
    assert listed.wait() == 0 and "web-1" in listed.output and "thumbnail" not in listed.output
    revoke = "tocsin grant delete web-1 execute --behavior hello --entity web-1"
    assert run(*revoke.split()).wait() == 0
