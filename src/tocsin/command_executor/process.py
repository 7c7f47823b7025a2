"""Runs one command for one attempt, in a process group of its own."""

import errno
import os
import pwd
import signal
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from tocsin.client.kit.outcomes import Failure
from tocsin.client.kit.run import Run
from tocsin.command_executor.config import Command, account_of
from tocsin.command_executor.environment import environment
from tocsin.domain.errors import Invalid
from tocsin.domain.limits import ERROR_BYTES

_RESULT_BYTES = 8192
_ERROR_BYTES = ERROR_BYTES - 100
_SECONDS_TO_STOP = 5
_POLL_SECONDS = 0.05

# `Popen` would change directory before it gives up root, and so enter one closed to the user.
_LAUNCHER = 'cd "$1" && exec "$SHELL" -c "$2"'


def run_command(command: Command, run: Run) -> dict[str, Any]:
    """Blocks until the command's shell ends. What that left in the background goes on."""
    try:
        process = _start(command, run)
    except Invalid as error:
        raise Failure(str(error), permanent=True) from None
    except OSError as error:
        if error.errno == errno.E2BIG:
            message = "the arguments are too large for a command's environment: Linux takes 128 KiB"
            raise Failure(message, permanent=True) from None
        raise Failure(f"cannot start the command: {error.strerror}") from None
    assert process.stdout
    tail = _Tail(process.stdout)
    while process.returncode is None and not run.cancelled:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
    if run.cancelled:
        _end_group(process)
    if status := process.wait():
        ending = f"exit status {status}" if status > 0 else f"ended by signal {-status}"
        output = tail.last(_ERROR_BYTES).strip()
        raise Failure(f"{ending}: {output}" if output else ending)
    return {"exit_status": 0, "output": tail.last(_RESULT_BYTES)}


def _start(command: Command, run: Run) -> subprocess.Popen[bytes]:
    account = account_of(command.user) if command.user else _own_account()
    variables = environment(command, account, run)
    home = variables["HOME"]
    # Accounts such as `nobody` have a home that does not exist, and cron runs their jobs anyway.
    directory = command.directory or (home if "HOME" in command.env or Path(home).exists() else "/")
    identity: dict[str, Any] = {}
    if account and account.pw_uid != os.geteuid():
        groups = os.getgrouplist(account.pw_name, account.pw_gid)
        identity = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": groups}
    # The command is UTF-8 as its file is, whatever locale the executor has.
    arguments = ["/bin/sh", "-c", _LAUNCHER, "tocsin", str(directory), command.run]
    with tempfile.TemporaryFile() as stdin:
        stdin.write(command.stdin.encode())
        stdin.seek(0)
        return subprocess.Popen(
            [_bytes(argument) for argument in arguments],
            env={_bytes(name): _bytes(value) for name, value in variables.items()},
            cwd="/",
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            start_new_session=True,
            **identity,
        )


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _own_account() -> pwd.struct_passwd | None:
    """A container's user often has none."""
    try:
        return pwd.getpwuid(os.geteuid())
    except KeyError:
        return None


def _end_group(process: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + _SECONDS_TO_STOP
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGTERM)
        while time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            process.poll()
            os.killpg(process.pid, 0)  # Raises once the whole group has gone.
        os.killpg(process.pid, signal.SIGKILL)


class _Tail:
    """Reads a pipe for as long as anything writes to it, and keeps only the end."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._kept = b""
        self._reader = threading.Thread(target=self._read, args=[pipe], daemon=True)
        self._reader.start()

    def last(self, size: int) -> str:
        """At most `size` bytes of UTF-8, and a mark if there was more."""
        # A child in the background may keep the pipe open for ever.
        self._reader.join(1)
        text = self._kept.decode(errors="replace").replace("\0", "\ufffd")
        if len(text.encode()) <= size:
            return text
        return "…" + text.encode()[-size:].decode(errors="ignore")

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(65_536):
                self._kept = (self._kept + chunk)[-2 * _RESULT_BYTES :]
