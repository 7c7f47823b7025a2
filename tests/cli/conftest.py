import base64
import json
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass

import pytest

from tests.support import Executor, clean_environment
from tocsin.cli.main import main
from tocsin.v1.behavior_pb2 import RegisterBehaviorRequest


@dataclass
class Output:
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def local_zone():
    """New York, so that a time read in the wrong zone, UTC included, shows."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "EST5EDT,M3.2.0,M11.1.0")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture
def tocsin(monkeypatch, capsys):
    """Runs the real entry point in this process, which spares half a second a command."""

    def run(*arguments, code=0):
        monkeypatch.setattr(sys, "argv", ["tocsin", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        output = Output(*capsys.readouterr())
        assert stopped.value.code == code, output
        if code > 1:
            assert output.err.splitlines()[-1].startswith("tocsin: "), output
        return output

    return run


@pytest.fixture
def spawn():
    """Starts the command as a process of its own, for signals, pipes and terminals."""
    processes = []

    def start(*arguments, env=None, **options):
        server = {name: os.environ[name] for name in ["TOCSIN_SERVER"] if name in os.environ}
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        command = [sys.executable, "-m", "tocsin", *arguments]
        environment = clean_environment(**server, **(env or {}))
        processes.append(subprocess.Popen(command, env=environment, text=True, **options))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.terminate()


@pytest.fixture(scope="module")
def shared_server(start_shared_server):
    return start_shared_server(secret_key=base64.urlsafe_b64encode(os.urandom(32)).decode())


@pytest.fixture
def server(shared_server, monkeypatch):
    monkeypatch.setenv("TOCSIN_SERVER", shared_server.address)
    return shared_server


@pytest.fixture
def name(request):
    """An id of this test's own."""
    return re.sub(r"\W+", "-", request.node.name.removeprefix("test_"))


@pytest.fixture
def executor(server, name):
    """Runs the behavior `name`."""
    with Executor() as executor:
        behavior = {"behavior_id": name, "grpc": {"address": executor.address}}
        server.api.behaviors.RegisterBehavior(RegisterBehaviorRequest(behavior=behavior))
        yield executor


@pytest.fixture
def create(tocsin, executor, name):
    """Creates the schedule `name`, of the behavior `name`."""
    return lambda *flags, **options: tocsin(
        "schedule", "create", name, "--behavior", name, *flags, **options
    )
