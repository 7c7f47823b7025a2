"""Threads for sync handlers: as many as are blocked at once, and one to spare."""

import threading
from queue import Empty, SimpleQueue
from typing import Protocol

_IDLE_SECONDS = 30


class BlockingCall(Protocol):
    def work(self) -> None: ...

    def refuse(self, error: Exception) -> None: ...


class Threads:
    """Starts every call at once, without a thread for each.

    A pool of fixed size would start an attempt late, behind slow ones. Here whoever takes the
    last spare thread starts another, so quick calls share a few threads and slow ones get their
    own. They are daemons, so a handler that ignores cancellation cannot keep the process alive.
    """

    def __init__(self) -> None:
        self._calls: SimpleQueue[BlockingCall | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._spare = 0
        self._add_spare()

    def submit(self, call: BlockingCall) -> None:
        self._calls.put(call)

    def close(self) -> None:
        self._calls.put(None)

    def _add_spare(self) -> None:
        threading.Thread(target=self._serve, name="tocsin-handler", daemon=True).start()
        self._spare += 1

    def _serve(self) -> None:
        while call := self._take():
            try:
                with self._lock:
                    if self._spare == 1:
                        self._add_spare()
                    self._spare -= 1
            except RuntimeError as error:  # The system allows no more threads.
                call.refuse(error)
                continue
            call.work()
            with self._lock:
                self._spare += 1

    def _take(self) -> BlockingCall | None:
        """`None` when this thread is no longer needed."""
        while True:
            try:
                call = self._calls.get(timeout=_IDLE_SECONDS)
            except Empty:
                with self._lock:
                    if self._spare > 1:
                        self._spare -= 1
                        return None
            else:
                if call is None:
                    self.close()  # Passes the word to the next thread.
                return call
