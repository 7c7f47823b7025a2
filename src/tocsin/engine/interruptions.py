"""Lets a heartbeat wait until one of its attempts may have been cancelled."""

import asyncio
from collections.abc import Collection
from contextlib import AbstractContextManager

from tocsin.domain.outcome import AttemptKey
from tocsin.engine import loops
from tocsin.engine.waiters import Waiters
from tocsin.store.database import Database
from tocsin.store.hints import Hint
from tocsin.store.monitor import Monitor

_POLL_SECONDS = 1.0


class Interruptions:
    def __init__(self, database: Database, monitor: Monitor) -> None:
        self._monitor = monitor
        self._waiters = Waiters[AttemptKey]()
        self._closed = False
        database.subscribers.append(self._on_hint)

    def watch(self, attempts: Collection[AttemptKey]) -> AbstractContextManager[asyncio.Event]:
        """Enter it before reading the attempts, so that no cancellation falls between the two."""
        return self._waiters.waiting_for(attempts)

    async def wait(self, interrupted: asyncio.Event, seconds: float) -> None:
        """Without hints it returns early, since only another heartbeat can then tell."""
        if not self._closed:
            hears_hints = self._monitor.hears_hints
            await loops.wait(interrupted, seconds if hears_hints else min(seconds, _POLL_SECONDS))

    def close(self) -> None:
        """Ends every wait, so that none holds up a replica that is stopping."""
        self._closed = True
        self._waiters.wake_all()

    def _on_hint(self, hint: Hint) -> None:
        self._waiters.wake(hint.interrupted)
