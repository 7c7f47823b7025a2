"""One transaction, and the two ways in which the store writes SQL for many rows or many filters."""

import re
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, Literal, TypeVar

import msgspec
from asyncpg import Connection, Record
from asyncpg.pool import PoolConnectionProxy

from tocsin.domain.audit import AuditRecord
from tocsin.store.clock import Clock, steady
from tocsin.store.hints import Hint

Item = TypeVar("Item")
RowLock = Literal["", "FOR KEY SHARE", "FOR NO KEY UPDATE", "FOR UPDATE"]

_PART_BYTES = 1024 * 1024
_encode = msgspec.json.Encoder().encode


class Transaction:
    shared = False
    """Whether this stands for one call's part of a transaction, as `shared_transactions` has it."""

    def __init__(
        self,
        connection: "Connection | PoolConnectionProxy[Record]",
        clock: Clock,
        *,
        locks_clock: bool = False,
    ) -> None:
        self.fetch = connection.fetch
        self.fetchrow = connection.fetchrow
        self.fetchval = connection.fetchval
        self._execute = connection.execute
        self._gathered: list[tuple[str, Sequence[object]]] | None = None
        self.hint = Hint()
        self.audit_records: list[AuditRecord] = []
        self.after_commit: list[Callable[[], None]] = []
        self._clock = clock
        self._locks_clock = locks_clock

    async def fetch_column(self, sql: str, *arguments: object) -> list[Any]:
        """Of a query with one column."""
        return [value for (value,) in await self.fetch(sql, *arguments)]

    async def fetch_dict(self, sql: str, *arguments: object) -> dict[Any, Any]:
        """Of a query whose two columns are a key and its value."""
        found: list[Any] = await self.fetch(sql, *arguments)
        return dict(found)

    async def fetch_as(self, kind: type[Item], sql: str, *arguments: object) -> list[Item]:
        """Each row as a struct, whose fields are the columns of their names."""
        return [msgspec.convert(dict(row), kind) for row in await self.fetch(sql, *arguments)]

    async def now(self) -> datetime:
        """Read it after taking locks: a time from before the wait could replan the past."""
        return (await self.read_clock())[0]

    async def read_clock(self) -> tuple[datetime, timedelta]:
        """The time to go by, and any step that it leaves out as not yet on record."""
        return (await self.read_clock_and("NULL"))[:2]

    async def read_clock_and(
        self, value: str, *arguments: object
    ) -> tuple[datetime, timedelta, Any]:
        """Also the value of an expression, which saves that a round trip."""
        asked_at = steady()
        ((reading, stepped, latest_time, found),) = await self.fetch(
            f"SELECT clock_timestamp(), stepped, latest_time, {value} FROM clock WHERE only_row",
            *arguments,
        )
        # Without the lock, what it has read may be older than what this replica knows by now.
        if self._locks_clock:
            self._clock.follow(stepped, latest_time, reading, asked_at)
        step = self._clock.correct(reading, asked_at)
        return reading - step, step, found

    @asynccontextmanager
    async def one_statement(self) -> AsyncIterator[None]:
        """Gathers what the block executes, and sends it all in one round trip.

        The parts run in no set order, and none sees what another writes.
        """
        parts = self._gathered = []
        try:
            yield
        finally:
            self._gathered = None
        if parts:
            sql = _joined(tuple((sql, len(arguments)) for sql, arguments in parts))
            await self.execute(sql, *(value for _, arguments in parts for value in arguments))

    async def execute(self, sql: str, *arguments: object, timeout: float | None = None) -> str:
        if self._gathered is None:
            return await self._execute(sql, *arguments, timeout=timeout)
        self._gathered.append((sql, arguments))
        return ""

    async def write(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        """Runs a statement that reads the rows from `Columns.given`."""
        if rows:
            await self.execute(sql, *given(rows))


def given(rows: Iterable[Sequence[Any]]) -> list[str]:
    """The parameters of `Columns.given`."""
    return [_encode(column).decode() for column in zip(*rows, strict=True)]


def in_parts(items: Iterable[Item], size: Callable[[Item], int]) -> Iterator[list[Item]]:
    """A statement is built in one go, so a huge one would hold the event loop."""
    part: list[Item] = []
    room = _PART_BYTES
    for item in items:
        part.append(item)
        if (room := room - size(item)) <= 0:
            yield part
            part, room = [], _PART_BYTES
    if part:
        yield part


@lru_cache(maxsize=256)
def _joined(parts: tuple[tuple[str, int], ...]) -> str:
    """Of statements, each with the number of its parameters."""
    clauses, taken = [], 0
    for place, (sql, count) in enumerate(parts):
        pieces = re.split(r"(?<=\$)(\d+)", sql)
        pieces[1::2] = (str(int(number) + taken) for number in pieces[1::2])
        clauses.append(f"part_{place} AS ({''.join(pieces)})")
        taken += count
    return f"WITH {', '.join(clauses)} SELECT"


class Columns:
    """The columns of a bulk write, with their types, in the order of its rows.

    Each travels as a JSON array. asyncpg's own arrays cost it two ABC checks an element, which
    would be a third of all that a replica does in a burst.
    """

    def __init__(self, **types: str) -> None:
        self.types = types
        self.names = ", ".join(types)
        arrays = (
            f"json_array_elements_text(${n})::{kind} AS {name}"
            for n, (name, kind) in enumerate(types.items(), start=1)
        )
        self.given = f"(SELECT {', '.join(arrays)}) AS given"

    def insert(self, table: str) -> str:
        return f"INSERT INTO {table} ({self.names}) SELECT * FROM {self.given}"

    def upsert(self, table: str, **instead: str) -> str:
        key, assigned = next(iter(self.types)), self.assign("excluded", **instead)
        return f"{self.insert(table)} ON CONFLICT ({key}) DO UPDATE SET {assigned}"

    def assign(self, source: str, **instead: str) -> str:
        """Every column but the first, which is the key."""
        values = {name: f"{source}.{name}" for name in list(self.types)[1:]} | instead
        return ", ".join(f"{name} = {value}" for name, value in values.items())

    def update(self, table: str) -> str:
        """Not for a table that is often empty. While its statistics say so, PostgreSQL parses all
        of `given` again for each row in it. `upsert` has no join to get wrong."""
        key = next(iter(self.types))
        return f"""UPDATE {table} AS stored SET {self.assign("given")}
            FROM {self.given} WHERE stored.{key} = given.{key}"""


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

    def require(self, condition: str) -> None:
        self._conditions.append(condition)

    def where(self, more: Iterable[str] = ()) -> str:
        return "WHERE " + " AND ".join(["true", *self._conditions, *more])

    def page(self, order: str, limit: int) -> str:
        """The end of a query. Call it before reading `values`, to which it adds the limit."""
        return f"{self.where()} ORDER BY {order} LIMIT {self.parameter(limit)}"
