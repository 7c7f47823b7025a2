"""The process that runs one attempt's command, and goes on when the executor is gone.

It keeps the output, enforces the timeout, and records how the command ended. An executor knows it
only by the files in the attempt's folder, never by a process id that may since be a stranger's.
An executor of another version may take it over, so the files' names and forms must stay readable.

There is one for each running command, so it imports only the standard library.
"""

import errno
import fcntl
import json
import os
import select
import signal
import stat
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, TypedDict

from tocsin.command_executor.descendants import Descendants, adopt_orphans
from tocsin.command_executor.output_file import CHUNK_BYTES, OutputFile

CONTROL = "control"
"""A named pipe. It has a reader until the ending is on record, and a byte stops the command."""
OUTPUT = "output"
ENDING = "ending"
RESULT = "result"

RESULT_BYTES = 256 * 1024

_SECONDS_TO_STOP = 5
_SECONDS_FOR_LAST_OUTPUT = 1
_SECONDS_BETWEEN_SIGNALS = 0.05
_LONGEST_WAIT = 3600
_FLOOD_BYTES = 32 * 1024
_LARGE_PIPE_BYTES = 1024 * 1024
_SECONDS_TO_GATHER = 0.0003


class Launch(TypedDict):
    """It comes on standard input and is never stored, since the variables may hold passwords."""

    arguments: list[str]
    env: dict[str, str]
    stdin: str
    identity: dict[str, Any]
    """The keywords of `Popen` that change the user, if any."""
    timeout: float


Cause = Literal["exited", "timed out", "stopped", "too large", "not started"]


class Ending(TypedDict):
    cause: Cause
    status: int | None
    """The shell's exit status, or the negative of a signal. If it never ran, the error number."""
    time: float


class _Command:
    def __init__(self, launch: Launch, result_file: str, control: int) -> None:
        self._control = control
        self._output: OutputFile | None = OutputFile(os.open(OUTPUT, os.O_RDWR))
        self._signals, wake_up = os.pipe()
        os.set_blocking(wake_up, False)
        signal.set_wakeup_fd(wake_up, warn_on_full_buffer=False)
        self._pipe, printed = os.pipe()
        self._has_large_pipe = False
        if "user" in launch["identity"]:
            os.fchown(printed, launch["identity"]["user"], -1)  # So that it can open /dev/stdout.
        variables = launch["env"] | {"TOCSIN_RESULT_FILE": result_file}
        with tempfile.TemporaryFile() as stdin:
            stdin.write(launch["stdin"].encode())
            stdin.seek(0)
            self._shell = subprocess.Popen(
                [_bytes(argument) for argument in launch["arguments"]],
                env={_bytes(name): _bytes(value) for name, value in variables.items()},
                cwd="/",
                stdin=stdin,
                stdout=printed,
                stderr=printed,
                start_new_session=True,
                **launch["identity"],
            )
        os.close(printed)
        self._processes = Descendants(self._shell.pid)
        self._watched = {self._pipe, self._signals, control}

    def run(self, timeout: float) -> Ending:
        def asked_to_stop() -> bool:
            return self._control not in self._watched

        self._wait(lambda: self._processes.status is not None or asked_to_stop(), timeout)
        cause: Cause = "exited"
        if self._processes.status is None:
            cause = "stopped" if asked_to_stop() else "timed out"
            self._end_every_process()
        ending = Ending(cause=cause, status=self._processes.status, time=time.time())
        self._wait(lambda: self._pipe not in self._watched, _SECONDS_FOR_LAST_OUTPUT)
        self._watched.discard(self._control)
        return ending

    def serve_background(self) -> None:
        """What the shell left behind would die of SIGPIPE if nobody read its output."""
        self._output = None
        self._wait(lambda: self._pipe not in self._watched, float("inf"))

    def _end_every_process(self) -> None:
        self._processes.signal(signal.SIGTERM)
        self._processes.signal(signal.SIGCONT)
        for number in (0, signal.SIGKILL):
            deadline = time.monotonic() + _SECONDS_TO_STOP
            while time.monotonic() < deadline:
                has_children = self._processes.reap()
                if not self._processes.signal(number) and not has_children:
                    return
                self._wait(lambda: False, _SECONDS_BETWEEN_SIGNALS)

    def _wait(self, is_over: Callable[[], bool], seconds: float) -> None:
        """Output is taken during every wait, so that a full pipe never holds up the command."""
        deadline = time.monotonic() + seconds
        events = select.poll()
        for descriptor in self._watched:
            events.register(descriptor, select.POLLIN)
        while not is_over() and (left := deadline - time.monotonic()) > 0:
            for descriptor, _ in events.poll(min(left, _LONGEST_WAIT) * 1000):
                chunk = os.read(descriptor, CHUNK_BYTES)
                if descriptor == self._signals:
                    self._processes.reap()
                elif descriptor == self._control or not chunk:
                    self._watched.remove(descriptor)
                    events.unregister(descriptor)
                elif self._output:
                    with suppress(OSError):  # A full disk costs the output, but not the work.
                        self._output.append(chunk)
                    self._let_output_gather(len(chunk))

    def _let_output_gather(self, just_read: int) -> None:
        """Waking for each write of a flood would take the processor from the command."""
        if not self._has_large_pipe and just_read >= _FLOOD_BYTES and sys.platform == "linux":
            with suppress(OSError):  # A user's pipes have a limit together.
                fcntl.fcntl(self._pipe, fcntl.F_SETPIPE_SZ, _LARGE_PIPE_BYTES)
                self._has_large_pipe = True
        elif self._has_large_pipe and just_read < CHUNK_BYTES:
            time.sleep(_SECONDS_TO_GATHER)


def supervise(launch: Launch, control: int) -> None:
    adopt_orphans()
    # Whoever signals every process at once signals the command too, and its end must be recorded.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGCHLD):
        signal.signal(number, lambda *_: None)
    user_id = launch["identity"].get("user", os.geteuid())
    command = result_file = None
    try:
        result_file = _make_result_file(user_id)
        command = _Command(launch, result_file, control)
    except OSError as error:
        cause: Cause = "too large" if error.errno == errno.E2BIG else "not started"
        ending = Ending(cause=cause, status=error.errno, time=time.time())
    else:
        ending = command.run(launch["timeout"] or float("inf"))
    if result_file:
        _keep_result(result_file, user_id)
    # The executor has filled this file with spaces, so that a full disk cannot refuse the ending.
    with Path(ENDING).open("r+") as file:
        json.dump(ending, file)
    os.close(control)
    if command:
        command.serve_background()


def _make_result_file(user_id: int) -> str:
    """The attempt's folder is closed to a command of another user, and so may TMPDIR be."""
    folder = None if user_id == os.geteuid() else "/tmp"
    descriptor, path = tempfile.mkstemp(prefix="tocsin-result-", dir=folder)
    os.fchown(descriptor, user_id, -1)
    os.close(descriptor)
    return path


def _keep_result(path: str, user_id: int) -> None:
    """The command may have replaced the file, and must get nothing read that is not its own."""
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    with suppress(OSError), os.fdopen(os.open(path, flags), "rb") as file:
        status = os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode) and status.st_uid == user_id and status.st_size:
            Path(RESULT).write_bytes(file.read(RESULT_BYTES + 1))
    with suppress(OSError):
        Path(path).unlink()


def _bytes(text: str) -> bytes:
    """A command is UTF-8 as its file is, whatever locale the executor has."""
    return text.encode(errors="surrogateescape")


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    supervise(json.load(sys.stdin), int(sys.argv[2]))
