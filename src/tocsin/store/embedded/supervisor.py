"""Keeps PostgreSQL running for as long as standard input stays open.

It is a process of its own because PostgreSQL would outlive a server that is killed outright. The
kernel closes the server's end of the pipe however the server ends. Standard output is closed when
PostgreSQL first exits, which tells a server that waits for it that it failed to start.

It is run as a script, and uses only the standard library so that it stays small.
"""

import json
import os
import select
import shutil
import signal
import subprocess
import sys
from typing import Any

SECONDS_BETWEEN_CHECKS = 0.5
SECONDS_TO_STOP = 30


def supervise(launch: dict[str, Any], socket_folder: str) -> None:
    # A service manager may signal every process at once, while the server still has to drain.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)

    def start() -> "subprocess.Popen[bytes]":
        return subprocess.Popen(stdin=subprocess.DEVNULL, stdout=sys.stderr, **launch)

    postgres = start()
    while not select.select([sys.stdin], [], [], SECONDS_BETWEEN_CHECKS)[0]:
        if postgres.poll() is not None:
            os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
            postgres = start()
    _stop(postgres)
    shutil.rmtree(socket_folder, ignore_errors=True)


def _stop(postgres: "subprocess.Popen[bytes]") -> None:
    """A fast shutdown, else an immediate one. Neither loses a commit."""
    postgres.send_signal(signal.SIGINT)
    try:
        postgres.wait(SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        postgres.send_signal(signal.SIGQUIT)
        postgres.wait()


if __name__ == "__main__":
    supervise(json.loads(sys.argv[1]), sys.argv[2])
