"""One transaction, and the two ways in which the store writes SQL for many rows or many filters."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Any

from asyncpg import Record
from asyncpg.pool import PoolConnectionProxy

from tocsin.store.clock import Clock, steady
from tocsin.store.hints import Hint


class Transaction:
    def __init__(self, connection: "PoolConnectionProxy[Record]", clock: Clock) -> None:
        self.fetch = connection.fetch
        self.fetchrow = connection.fetchrow
        self.fetchval = connection.fetchval
        self.execute = connection.execute
        self.hint = Hint()
        self.after_commit: list[Callable[[], None]] = []
        self._clock = clock

    async def now(self) -> datetime:
        """Read it after taking locks: a time from before the wait could replan the past."""
        asked_at = steady()
        now: datetime = await self.fetchval("SELECT clock_timestamp()")
        self._clock.correct(now, asked_at)
        return now

    async def write(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        """Runs a statement over `Columns.unnest`, which takes each column as one array."""
        if rows:
            await self.execute(sql, *zip(*rows, strict=True))


class Columns:
    """The columns of a bulk write, with their types, in the order of its rows."""

    def __init__(self, **types: str) -> None:
        self.types = types
        self.names = ", ".join(types)
        arrays = ", ".join(f"${n}::{kind}[]" for n, kind in enumerate(types.values(), start=1))
        self.unnest = f"unnest({arrays}) AS given({self.names})"

    def insert(self, table: str) -> str:
        return f"INSERT INTO {table} ({self.names}) SELECT * FROM {self.unnest}"

    def assign(self, source: str) -> str:
        """Every column but the first, which is the key."""
        return ", ".join(f"{name} = {source}.{name}" for name in list(self.types)[1:])


class Filter:
    """A WHERE clause that grows by conditions. Values always travel as parameters."""

    def __init__(self, *conditions: str) -> None:
        self.values: list[Any] = []
        self._conditions = list(conditions)

    def parameter(self, value: object) -> str:
        self.values.append(value)
        return f"${len(self.values)}"

    def add(self, condition: str, value: object) -> None:
        """Adds `condition`, with `value` in place of `{}`, unless the value is None or empty."""
        if value:
            self._conditions.append(condition.replace("{}", self.parameter(value)))

    def add_viewer(self, viewer: list[str] | None, resource: str = "schedule") -> None:
        """Hides what none of the principals has a grant on."""
        granted = f"SELECT {resource}_id FROM {resource}_grants WHERE principal = ANY({{}})"
        self.add(f"{resource}_id IN ({granted})", viewer)

    def where(self, more: Iterable[str] = ()) -> str:
        return "WHERE " + " AND ".join(["true", *self._conditions, *more])
