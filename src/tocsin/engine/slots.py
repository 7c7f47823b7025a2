"""A bound on what callers have open on a replica, of which no caller can take all."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from tocsin.domain.errors import Overloaded

ADMINS_PART = 20
"""The admin may have one in so many slots, even when none is free."""


class Slots:
    """A caller gets no more than it leaves free, so there is room for the next."""

    def __init__(self, size: int, unit: str) -> None:
        self._size = self._free = size
        self._unit = unit
        self._held: Counter[str] = Counter()

    @contextmanager
    def holding(self, name: str, count: int = 1, *, admin: bool = False) -> Iterator[None]:
        wanted = self._held[name] + count
        if wanted > max(self._free - count, self._size // ADMINS_PART if admin else 0):
            raise Overloaded(
                f"this replica has no room for more {self._unit} of {name!r}, which has "
                f"{self._held[name]:,} open. One caller may have half of what the others leave, "
                f"and {self._size // 2:,} at most: try again later, or on another replica"
            )
        self._held[name] = wanted
        self._free -= count
        try:
            yield
        finally:
            self._free += count
            self._held[name] -= count
            if not self._held[name]:
                del self._held[name]
