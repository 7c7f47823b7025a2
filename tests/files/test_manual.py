"""Runs the commands in the manual, on ports of their own."""

import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.files.processes import running
from tests.files.samples import SECRET_KEY
from tests.files.test_import_vcf import WEBHOOK, stored
from tests.support import clean_environment, eventually, free_port
from tocsin.command_executor.config import read_config

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S)


def follow(page, tocsin, monkeypatch):
    commands = (block for block in blocks(page, "sh") if "curl" not in block)
    for line in "".join(commands).splitlines():
        program, *arguments = shlex.split(line.partition(" > ")[0])
        if program == "export":
            monkeypatch.setenv(*arguments[0].split("="))
        else:
            tocsin(*arguments)


def test_the_page_on_files(tocsin, write, shared_server, monkeypatch):
    monkeypatch.setenv("TOCSIN_SERVER", shared_server.address)
    example = blocks("how-to/files.md", "yaml")[0].replace(":7500", ":9")
    write("schedules.yaml", example)
    follow("how-to/files.md", tocsin, monkeypatch)
    assert "nightly-backup" in tocsin("export").out
    write("schedules.yaml", example.replace("cron:", "corn:"))
    assert [tocsin("apply", "schedules.yaml", code=2).err] == blocks("how-to/files.md", "text")


def test_the_page_on_vcf(tocsin, write, shared_server, monkeypatch):
    monkeypatch.setenv("TOCSIN_SERVER", shared_server.address)
    execution = WEBHOOK["execution"] | {"href": "https://127.0.0.1:9/in"}
    write("behaviors.json", json.dumps({"values": [WEBHOOK | {"execution": execution}]}))
    write("schedules.json", json.dumps({"values": [stored("a", executionState="DEACTIVATED")]}))
    follow("start/from-vcf.md", tocsin, monkeypatch)
    (schedule,) = tocsin("export", "--label", "source=vcf", "--json").json["schedules"]
    assert (schedule["schedule_id"], schedule["state"]) == ("urn:a", "DEACTIVATED")


def test_the_example_of_an_executor_that_listens(write):
    _, example = blocks("how-to/commands.md", "yaml")
    assert read_config(write("commands.yaml", example)).secret.source.name == "executor.secret"


@pytest.mark.parametrize("listens", [False, True], ids=["agent", "listening"])
def test_five_commands_make_a_crontab_run_watched_and_outlive_a_restart(
    tocsin, write, tmp_path, database_url, monkeypatch, listens
):
    address, executor_address = (f"127.0.0.1:{free_port()}" for _ in range(2))
    monkeypatch.setenv("TOCSIN_SERVER", address)
    variables = {
        "TOCSIN_SERVER": address,
        "TOCSIN_LISTEN": address,
        "TOCSIN_HTTP_LISTEN": "127.0.0.1:0",
        "TOCSIN_DATABASE_URL": database_url,
        "TOCSIN_SECRET_KEY": SECRET_KEY,
        "XDG_STATE_HOME": str(tmp_path),
        "PATH": f"{tmp_path}:{Path(sys.executable).parent}:{os.environ['PATH']}",
    }
    job = "touch started; until [ -e finish ]; do sleep 0.1; done; cat%done"
    write("mine", f"HOME={tmp_path}\n0 2 1 1 * {job}\n")
    write("crontab", "#!/bin/sh\ncat mine").chmod(0o755)
    lines = blocks("start/from-cron.md", "sh")[0].replace("127.0.0.1:7420", address).splitlines()
    serve, convert, executor, apply, watch = lines

    with ExitStack() as stack:

        def start(line):
            return stack.enter_context(running(*shlex.split(line.rstrip("&"))[1:], **variables))

        def shell(line):
            subprocess.run(line, shell=True, env=clean_environment(**variables), check=True)

        server = start(serve)
        shell(f"{convert} --address {executor_address}" if listens else convert)
        start(executor).wait_for("serving" if listens else "working on")
        stack.callback(Path("finish").touch)
        server.wait_for("serving")
        shell(apply)
        watcher = start(watch)
        watcher.wait_for("Watching")

        (schedule,) = tocsin("export", "--json").json["schedules"]
        tocsin("schedule", "trigger", schedule["schedule_id"])
        eventually(Path("started").exists)
        server.terminate()
        server.wait()
        start(serve).wait_for("serving")
        Path("finish").touch()
        watcher.wait_for("succeeded")
        runs = tocsin("execution", "list", "--state", "succeeded", "--json").out
        assert '"output": "done\\n"' in runs
