"""A real executor process, with the controls of a `Server`, and what it logged."""

import json
import signal
import socket
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import msgspec

from tests.chaos.evidence import Call
from tests.faults.driving import now
from tests.support import PATIENCE, ServerExited, clean_environment, eventually, free_port


class ExecutorProcess:
    def __init__(self, name, folder, servers):
        self._port = free_port()
        self.address = f"127.0.0.1:{self._port}"
        self.process = None
        self.deaths = {}
        """By when each of its processes had ended, under the name that it has as a worker."""
        self._name = name
        self._servers = servers
        self._output = folder / f"{name}.out"
        self._logs = []

    @property
    def output(self):
        return self._output.read_text().splitlines(keepends=True)

    def spawn(self):
        self._logs.append(self._output.with_suffix(f".{len(self._logs)}.jsonl"))
        self._logs[-1].touch()
        arguments = [self._name, self.address, self._logs[-1], ",".join(self._servers)]
        with self._output.open("a") as output:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "tests.chaos.executor", *arguments],
                cwd=Path(__file__).parents[2],
                env=clean_environment(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def wait_until_serving(self):
        def listening():
            if self.process.poll() is not None:
                raise ServerExited("".join(self.output))
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self._port)) == 0

        eventually(listening, what=f"{self._name} to listen")

    def wait(self):
        status = self.process.wait(PATIENCE)
        self.deaths.setdefault(f"{self._name}.{self.process.pid}", now())
        return status

    def kill(self):
        self.process.kill()
        self.wait()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def close(self):
        if self.process:
            self.kill()

    def calls(self):
        return [call for log in self._logs for call in _calls_in(log, self._name)]


def _calls_in(log, executor):
    # What follows the last newline is empty, unless SIGKILL cut a write short.
    lines = [json.loads(line) for line in log.read_text().split("\n")[:-1]]
    endings = defaultdict(list)
    for line in lines:
        if "outcome" in line:
            endings[line["execution_id"], line["attempt"]].append(line)
    for line in lines:
        if "outcome" not in line:
            key = line["execution_id"], line["attempt"]
            ending = endings[key].pop(0) if endings[key] else lines[-1] | {"outcome": "died"}
            times = {"start_time": line["time"], "end_time": ending["time"]}
            found = line | times | {"executor": executor, "outcome": ending["outcome"]}
            yield msgspec.convert(found, Call)
