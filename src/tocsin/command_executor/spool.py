"""A folder for each attempt, from before its command starts until the server has its outcome.

The executor that holds a folder's lock is the one that reports it. The kernel frees the lock
however that executor ends, and the next to look takes the attempt over.
"""

import errno
import fcntl
import hashlib
import json
import os
import select
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs
from google.protobuf.message import DecodeError

from tocsin.client.kit.outcomes import log
from tocsin.command_executor import supervisor
from tocsin.command_executor.output_file import OutputFile
from tocsin.command_executor.supervisor import CONTROL, ENDING, OUTPUT, RESULT, Ending, Launch
from tocsin.domain.errors import Invalid
from tocsin.v1.executor_pb2 import ExecuteRequest

_PREFIX = "attempt-"
_REQUEST = "request"
_ENDING_BYTES = 512
_SECONDS_TO_MAKE_A_FOLDER = 3600


def default_spool(commands: Path) -> Path:
    """Executors of different files may have different servers, so they do not share one."""
    digest = hashlib.sha256(bytes(commands.absolute())).hexdigest()[:16]
    return platformdirs.user_state_path("tocsin") / "spool" / digest


class AttemptFolder:
    """Raises `BlockingIOError` if an executor has it already."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(self._lock)
            raise

    def start(self, request: ExecuteRequest, launch: Launch) -> None:
        (self._path / OUTPUT).touch()
        (self._path / ENDING).write_text(" " * _ENDING_BYTES)
        os.mkfifo(self._path / CONTROL, 0o600)
        (self._path / _REQUEST).write_bytes(request.SerializeToString())
        # The supervisor inherits the pipe open, so it counts as running from its first moment.
        with (self._path / CONTROL).open("r+b", buffering=0) as control:
            arguments = [supervisor.__name__, str(self._path), str(control.fileno())]
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                pass_fds=[control.fileno()],
                start_new_session=True,
            )
        threading.Thread(target=_attend, args=[process, launch], daemon=True).start()

    def request(self) -> ExecuteRequest | None:
        """`None` if the machine or the executor went down before it was written."""
        with suppress(FileNotFoundError, DecodeError):
            request = ExecuteRequest.FromString((self._path / _REQUEST).read_bytes())
            return request if request.attempt_token else None
        return None

    @contextmanager
    def output(self) -> Iterator[OutputFile]:
        with (self._path / OUTPUT).open("rb") as file:
            yield OutputFile(file.fileno())

    def wait(self, seconds: float, *, stop: bool) -> bool:
        """Says whether the supervisor is done or gone. With `stop`, it ends the command."""
        try:
            control = os.open(self._path / CONTROL, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            if error.errno in (errno.ENXIO, errno.ENOENT):
                return True
            raise
        try:
            if stop:
                with suppress(BrokenPipeError, BlockingIOError):
                    os.write(control, b"x")
            events = select.poll()
            events.register(control, 0)  # The loss of the reader is told without being asked for.
            return bool(events.poll(seconds * 1000))
        finally:
            os.close(control)

    def ending(self) -> Ending | None:
        """`None` if the supervisor was killed, or went down with the machine."""
        with suppress(FileNotFoundError, ValueError):
            ending: Ending = json.loads((self._path / ENDING).read_bytes())
            return ending
        return None

    def result(self) -> bytes:
        with suppress(FileNotFoundError):
            return (self._path / RESULT).read_bytes()
        return b""

    def remove(self) -> None:
        with suppress(OSError):
            (self._path / _REQUEST).unlink()
        shutil.rmtree(self._path, ignore_errors=True)
        os.close(self._lock)


class Spool:
    def __init__(self, path: Path) -> None:
        """Refuses a folder that is not private: it holds attempts' tokens and output."""
        self._path = path.absolute()
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            status = path.stat()
            tempfile.TemporaryFile(dir=path).close()
        except OSError as error:
            raise Invalid(
                f"cannot keep running commands in {path}: {error.strerror}; "
                "name another folder with --spool"
            ) from None
        if status.st_uid != os.geteuid() or status.st_mode & 0o077:
            raise Invalid(
                f"the spool {path} must belong to this user alone: chown and chmod 700 it"
            )

    def add(self, request: ExecuteRequest, launch: Launch) -> AttemptFolder:
        """Starts the command."""
        self._path.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = AttemptFolder(Path(tempfile.mkdtemp(prefix=_PREFIX, dir=self._path)))
        try:
            folder.start(request, launch)
        except OSError:
            folder.remove()
            raise
        return folder

    def claim_abandoned(self) -> Iterator[tuple[AttemptFolder, ExecuteRequest]]:
        """The attempts that no executor has. They are this one's from then on."""
        for path in self._path.glob(f"{_PREFIX}*"):
            try:
                # A new folder with no request may be one that its executor is about to lock.
                is_new = time.time() - path.stat().st_mtime < _SECONDS_TO_MAKE_A_FOLDER
                if is_new and not (path / _REQUEST).exists():
                    continue
                folder = AttemptFolder(path)
            except OSError:
                continue
            if request := folder.request():
                yield folder, request
            else:
                folder.remove()


def _attend(process: "subprocess.Popen[bytes]", launch: Launch) -> None:
    _, complaint = process.communicate(json.dumps(launch).encode())
    if complaint:
        log.error("a command's supervisor failed: %s", complaint.decode(errors="replace"))
