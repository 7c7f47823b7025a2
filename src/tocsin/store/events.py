"""The log of events, in batches whose positions follow commit order and have no gaps."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import msgspec

from tocsin.domain.execution import OPEN_STATES, Event, Execution, event_of
from tocsin.store import rows
from tocsin.store.transaction import Transaction

# Few enough that a batch of the largest events fits in one message to a watcher.
_EVENTS_PER_BATCH = 500

_decode = msgspec.json.Decoder(list[Event]).decode


class Place(NamedTuple):
    """Where a batch is in the log. The time tells it from one that is there after a restore."""

    position: int
    time: datetime


@dataclass(frozen=True, eq=False)
class EventBatch:
    place: Place
    events: list[Event]

    @cached_property
    def ended(self) -> set[str]:
        """The executions that became final."""
        return {event.execution_id for event in self.events if event.state not in OPEN_STATES}


async def append(transaction: Transaction, changes: Sequence[Execution], now: datetime) -> None:
    batches = [
        rows.to_json(list(map(event_of, changes[start : start + _EVENTS_PER_BATCH])))
        for start in range(0, len(changes), _EVENTS_PER_BATCH)
    ]
    if batches:
        transaction.hint.events = True
        await transaction.execute(
            "INSERT INTO event_batches (time, events) SELECT $1, unnest($2::text[])", now, batches
        )


async def extent(transaction: Transaction) -> tuple[int, int]:
    """The oldest position that is still kept, and the latest that was ever taken."""
    ((oldest, head),) = await transaction.fetch(
        """SELECT coalesce((SELECT min(position) FROM event_batches), position + 1), position
        FROM event_positions"""
    )
    return oldest, head


async def time_at(transaction: Transaction, position: int) -> datetime | None:
    sql = "SELECT time FROM event_batches WHERE position = $1"
    time: datetime | None = await transaction.fetchval(sql, position)
    return time


async def read_after(transaction: Transaction, position: int) -> list[EventBatch]:
    """The next batches that are still kept: up to 200, and about 1 MiB beyond the first."""
    found = await transaction.fetch(
        """SELECT position, time, events FROM (
            SELECT *, sum(octet_length(events)) OVER (ORDER BY position) AS bytes_so_far
            FROM event_batches WHERE position > $1 ORDER BY position LIMIT 200
        ) AS batches WHERE bytes_so_far - octet_length(events) < 1048576 ORDER BY position""",
        position,
    )
    return [EventBatch(Place(position, time), _decode(events)) for position, time, events in found]
