"""Loopback ports for things that stop and start again."""

import fcntl
import os
import random
import socket
import tempfile
from pathlib import Path

# Below the range that kernels give to outgoing connections and to port 0.
PORTS = range(20000, 32000)

# A lock on byte N of this file claims port N until the process ends.
_claims = Path(tempfile.gettempdir(), f"tocsin-test-ports-{os.getuid()}").open("a")  # noqa: SIM115
_given = set()


def free_port():
    """A port that nothing listens on, and that no other test is given, even in another process."""
    while True:
        port = random.SystemRandom().choice(PORTS)
        if port in _given:
            continue
        try:
            fcntl.lockf(_claims, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, port)
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            continue
        _given.add(port)
        return port
