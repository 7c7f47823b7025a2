from pathlib import Path
from textwrap import dedent

import pytest

from tests.cli.conftest import tocsin
from tests.files.samples import SECRET_KEY

__all__ = ["tocsin"]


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
