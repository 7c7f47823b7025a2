import json
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import pytest

from tests.files.samples import SECRET_KEY
from tocsin.cli.exits import run_to_exit_code
from tocsin.cli.main import app


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def tocsin(capsys):
    """Runs a command in this process, which spares a second of imports, and checks its status."""

    def run(*arguments, code=0):
        status = run_to_exit_code(lambda: app([str(argument) for argument in arguments]))
        ran = Ran(status, *capsys.readouterr())
        assert ran.code == code, ran
        return ran

    return run


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file in an empty working directory, and returns its relative path."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        path.chmod(0o644)
        return path

    return write


@pytest.fixture(scope="module")
def shared_server(start_shared_server):
    return start_shared_server(secret_key=SECRET_KEY)
