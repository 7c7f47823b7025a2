"""Lets a heartbeat wait until one of its attempts may have been cancelled."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from tocsin.domain.outcome import AttemptKey
from tocsin.engine import loops
from tocsin.store.database import Database
from tocsin.store.hints import Hint
from tocsin.store.monitor import Monitor

_POLL_SECONDS = 1.0


class Interruptions:
    def __init__(self, database: Database, monitor: Monitor) -> None:
        self._monitor = monitor
        self._watches: defaultdict[AttemptKey, set[asyncio.Event]] = defaultdict(set)
        self._closed = False
        database.subscribers.append(self._on_hint)

    @contextmanager
    def watch(self, attempts: Collection[AttemptKey]) -> Iterator[asyncio.Event]:
        """Enter it before reading the attempts, so that no cancellation falls between the two."""
        interrupted = asyncio.Event()
        for attempt in attempts:
            self._watches[attempt].add(interrupted)
        try:
            yield interrupted
        finally:
            for attempt in attempts:
                self._watches[attempt].discard(interrupted)
                if not self._watches[attempt]:
                    del self._watches[attempt]

    async def wait(self, interrupted: asyncio.Event, seconds: float) -> None:
        """Without hints it returns early, since only another heartbeat can then tell."""
        if not self._closed:
            hears_hints = self._monitor.hears_hints
            await loops.wait(interrupted, seconds if hears_hints else min(seconds, _POLL_SECONDS))

    def close(self) -> None:
        """Ends every wait, so that none holds up a replica that is stopping."""
        self._closed = True
        for interrupted in set().union(*self._watches.values()):
            interrupted.set()

    def _on_hint(self, hint: Hint) -> None:
        for attempt in hint.interrupted:
            for interrupted in self._watches.get(attempt, ()):
                interrupted.set()
