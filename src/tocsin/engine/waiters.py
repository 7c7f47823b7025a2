"""Calls that wait for news of something, found by its key."""

import asyncio
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

_Key = TypeVar("_Key")


class Waiters(Generic[_Key]):
    def __init__(self) -> None:
        self._events: dict[_Key, set[asyncio.Event]] = {}
        self._calls = 0

    def __len__(self) -> int:
        return self._calls

    @contextmanager
    def waiting_for(self, keys: Collection[_Key]) -> Iterator[asyncio.Event]:
        woken = asyncio.Event()
        for key in keys:
            self._events.setdefault(key, set()).add(woken)
        self._calls += 1
        try:
            yield woken
        finally:
            self._calls -= 1
            for key in set(keys):
                self._events[key].remove(woken)
                if not self._events[key]:
                    del self._events[key]

    def wake(self, keys: Iterable[_Key]) -> None:
        for key in keys:
            for woken in self._events.get(key, ()):
                woken.set()

    def wake_all(self) -> None:
        self.wake(self._events)
