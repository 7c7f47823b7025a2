"""What every kind of connection to an executor has in common."""

import asyncio
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime

import structlog

from tocsin.delivery.call import Call, Unsendable
from tocsin.domain.allowed_hosts import allows
from tocsin.domain.gate import Obstacle, WaitCause
from tocsin.domain.limits import cut_error
from tocsin.domain.outcome import Failed, Outcome

log = structlog.get_logger()

CONNECT_SECONDS = 3
RECONNECT_SECONDS = 0.5
LONGEST_RECONNECT_SECONDS = 2
"""The pause between tries grows to this, so that many executors that stay down cost little."""
_TRIES_TOGETHER_SECONDS = 0.1


@dataclass(frozen=True)
class LinkContext:
    tasks: asyncio.TaskGroup
    now: Callable[[], datetime]
    on_change: Callable[[], None]
    """Called when an executor turns out to be reachable, or not."""
    allowed_hosts: tuple[str, ...] | None = None

    def check_allowed(self, host: str, address: str) -> None:
        if self.allowed_hosts is not None and not allows(self.allowed_hosts, host, address):
            # The address is left out, since the name may be one that only this site can look up.
            raise OSError(f"{host} is outside the allowed_hosts of the behavior's namespace")


class Link(ABC):
    most_calls = 1000

    def __init__(self, place: str, context: LinkContext) -> None:
        self.calls = 0
        self.tried = asyncio.Event()
        """Clear while it is not known whether the executor can be reached."""
        self.down: Obstacle | None = None
        self._place = place
        self._context = context
        self._connecting = Obstacle(WaitCause.CONNECTING, f"connecting to the executor at {place}")

    @property
    def room(self) -> int:
        return self.most_calls - self.calls

    def count(self, calls: int) -> None:
        """Takes up room, or with a negative number frees it."""
        self.calls += calls

    @abstractmethod
    async def run(self) -> None:
        """Keeps track of the executor until it is cancelled, and then lets go of it."""

    @abstractmethod
    def obstacle(self) -> Obstacle | None:
        """Why a call could not be sent now. Asking starts a try, if one is needed."""

    async def encode(self, calls: list[Call]) -> None:  # noqa: B027
        """Does beforehand whatever makes `send` quicker."""

    @abstractmethod
    def send(self, calls: list[Call]) -> None:
        """Starts calls of one behavior. Each of them ends, sooner or later."""

    def _found(self, problem: str | None) -> None:
        down = None
        if problem is not None:
            detail = cut_error(f"the executor at {self._place} cannot be reached: {problem}")
            down = self.down or Obstacle(WaitCause.UNREACHABLE, detail)
        if down is not self.down:
            event = "executor unreachable" if down else "executor is back"
            log.warning(event, executor=self._place, cause=problem)
        news = down is not self.down or not self.tried.is_set()
        self.down = down
        self.tried.set()
        if news:
            self._context.on_change()

    def _send_each(
        self, calls: list[Call], send: Callable[[Call], Awaitable[Outcome | None]]
    ) -> None:
        for call in calls:
            self._context.tasks.create_task(self._carry(call, send))

    async def _carry(self, call: Call, send: Callable[[Call], Awaitable[Outcome | None]]) -> None:
        if not call.may_send(self._context.now()):
            return
        if task := asyncio.current_task():
            call.abort = lambda _: task.cancel()
        try:
            call.end(await send(call))
        except Unsendable as error:
            call.end(Failed(str(error), permanent=True))
        except Exception as error:
            call.end(unexpected(error, call.left))


async def pause_between_tries(seconds: float) -> None:
    """Ends together with other such pauses, since waking up costs more than a try does."""
    await asyncio.sleep(seconds - (time.monotonic() + seconds) % _TRIES_TOGETHER_SECONDS)


def unexpected(error: Exception, left: bool) -> Failed:
    """A fault in one call fails that attempt, and never the replica."""
    log.error("a call failed unexpectedly", exc_info=error)
    return Failed(f"the call could not be made: {error!r}", unknown=left)


def cause_of(error: BaseException) -> str:
    """Why a name could not be looked up, or a connection could not be made."""
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno)
    return "no answer in time" if isinstance(error, TimeoutError) else str(error) or repr(error)
