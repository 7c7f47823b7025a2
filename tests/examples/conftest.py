import subprocess
from contextlib import ExitStack

import pytest

from tests.support import PATIENCE, clean_environment, eventually


class Program:
    """A process whose output goes to a file."""

    def __init__(self, command, environment, log):
        self._log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                command, env=environment, cwd=log.parent, stdout=output, stderr=subprocess.STDOUT
            )

    @property
    def output(self):
        return self._log.read_text()

    def wait_for(self, text):
        eventually(lambda: text in self.output or self.process.poll() is not None, what=text)
        assert text in self.output

    def wait(self):
        return self.process.wait(PATIENCE)

    def stop(self):
        self.process.terminate()
        return self.wait()


@pytest.fixture(scope="module")
def server(start_shared_server):
    return start_shared_server(
        admin_token="the-admin-token-of-the-examples", secret_key="A" * 43 + "="
    )


@pytest.fixture
def settings(server):
    """The variables that point a program at `server`."""
    return {"TOCSIN_SERVER": server.address, "TOCSIN_TOKEN": server.flags["admin_token"]}


@pytest.fixture
def launch(tmp_path):
    """`launch(*command, **variables)` returns a `Program`, which ends with the test."""
    with ExitStack() as stack:

        def start(*command, **variables):
            log = tmp_path / f"{len(list(tmp_path.glob('*.log')))}.log"
            program = Program(command, clean_environment(**variables), log)
            stack.callback(program.process.wait)
            stack.callback(program.process.kill)
            return program

        yield start
