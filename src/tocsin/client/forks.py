"""What gRPC needs of a process that forks.

gRPC has handlers that restart it in the child. They work only if no thread is inside gRPC at that
moment, and with asyncio one always is. A child that uses gRPC after they failed hangs or crashes.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_VARIABLE = "GRPC_ENABLE_FORK_SUPPORT"
_SECONDS_FOR_CALLS_TO_END = 2

fork_lock = threading.Condition()
"""Whoever forks holds it, so a child finds what it guards in one piece."""


class _Process:
    uses_grpc = False
    calls = 0
    forks = 0
    """How many threads are about to fork."""
    fault = ""


def turn_off_grpc_handlers() -> None:
    """For a process that serves, and starts programs. gRPC reads this once, when it starts."""
    os.environ[_VARIABLE] = "0"
    _Process.uses_grpc = True


@contextmanager
def inside_grpc() -> Iterator[None]:
    """A fork waits for this block to end, and the block waits for a fork before it begins."""
    with fork_lock:
        if _Process.fault:
            raise RuntimeError(
                f"gRPC cannot work in this process, which was forked {_Process.fault}: "
                'fork earlier, or start it with multiprocessing\'s "spawn"'
            )
        fork_lock.wait_for(lambda: not _Process.forks)
        _Process.calls += 1
        _Process.uses_grpc = True
    try:
        yield
    finally:
        with fork_lock:
            _Process.calls -= 1
            fork_lock.notify_all()


def _before_fork() -> None:
    fork_lock.acquire()
    _Process.forks += 1
    fork_lock.wait_for(lambda: not _Process.calls, _SECONDS_FOR_CALLS_TO_END)


def _in_parent() -> None:
    _Process.forks -= 1
    fork_lock.notify_all()
    fork_lock.release()


def _in_child() -> None:
    _Process.forks = 0
    fork_lock.notify_all()  # Forgets the threads that waited, which are not in the child.
    fork_lock.release()
    if _Process.calls:
        _Process.fault = "while another thread was in a call to Tocsin"
    elif _Process.uses_grpc and os.environ.get(_VARIABLE, "").lower() in ("0", "false", "no"):
        _Process.fault = f"from an executor, a worker or a client under {_VARIABLE}=0"


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_in_parent, after_in_child=_in_child)
