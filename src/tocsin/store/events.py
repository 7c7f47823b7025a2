"""The log of events, in batches whose positions follow commit order and have no gaps."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import msgspec

from tocsin.domain.agenda import ScheduleEvent
from tocsin.domain.execution import OPEN_STATES, Event, Execution, ExecutionState, event_of
from tocsin.domain.limits import FIRST_TIME
from tocsin.store import rows
from tocsin.store.shared_transactions import merged
from tocsin.store.transaction import Transaction

# Few enough that a batch of the largest events fits in one message to a watcher.
_EVENTS_PER_BATCH = 500
# It stands among a batch's states if a schedule was switched on or off there, or was held.
_SWITCHED = "SWITCHED"

_decode = msgspec.json.Decoder(list[Event]).decode
_decode_schedule_events = msgspec.json.Decoder(list[ScheduleEvent]).decode


class LogPlace(NamedTuple):
    """Where a batch is in the log. The time tells it from one that is there after a restore."""

    position: int
    time: datetime


@dataclass(frozen=True, eq=False)
class EventBatch:
    place: LogPlace
    events: list[Event]
    schedule_events: Sequence[ScheduleEvent] = ()

    @property
    def size(self) -> int:
        return len(self.events) + len(self.schedule_events)

    @cached_property
    def ended(self) -> set[str]:
        """The executions that became final."""
        return {event.execution_id for event in self.events if event.state not in OPEN_STATES}


async def append(
    transaction: Transaction,
    changes: Sequence[Execution],
    schedule_events: Sequence[ScheduleEvent],
    now: datetime,
) -> None:
    """What happened to schedules goes in the last batch, after all that happened to their runs."""
    parts = [
        list(map(event_of, changes[start : start + _EVENTS_PER_BATCH]))
        for start in range(0, len(changes) or bool(schedule_events), _EVENTS_PER_BATCH)
    ]
    states: set[str] = {execution.state for execution in changes}
    transaction.hint.ends |= not OPEN_STATES.issuperset(states)
    if any(event.switched or event.hold for event in schedule_events):
        states.add(_SWITCHED)
    if parts:
        transaction.hint.events = True
        await transaction.execute(
            """INSERT INTO event_batches (time, events, schedule_events, states)
            SELECT $1, events, CASE WHEN place = cardinality($2::text[]) THEN $3 END, $4
            FROM unnest($2::text[]) WITH ORDINALITY AS part(events, place)""",
            now,
            list(map(rows.to_json, parts)),
            rows.to_json(schedule_events) if schedule_events else None,
            list(states),
        )


@merged()
async def extent(transaction: Transaction) -> tuple[int, int]:
    """The oldest position that is still kept, and the latest that was ever taken."""
    ((oldest, head),) = await transaction.fetch(
        """SELECT coalesce((SELECT min(position) FROM event_batches), position + 1), position
        FROM event_positions"""
    )
    return oldest, head


@merged()
async def head(transaction: Transaction) -> LogPlace:
    """The latest batch that the transaction can see, whether or not it is still kept."""
    ((position, time),) = await transaction.fetch(
        "SELECT position, time FROM event_positions LEFT JOIN event_batches USING (position)"
    )
    return LogPlace(position, time or FIRST_TIME)


@merged()
async def time_at(transaction: Transaction, position: int) -> datetime | None:
    sql = "SELECT time FROM event_batches WHERE position = $1"
    time: datetime | None = await transaction.fetchval(sql, position)
    return time


async def quiet_until(
    transaction: Transaction, position: int, head: int, states: Collection[ExecutionState]
) -> int:
    """How far the log goes on from `position` with none of these states, no switch and no hold."""
    following = await transaction.fetchval(
        """SELECT position FROM event_batches WHERE position > $1 AND position <= $2
        AND (states IS NULL OR states && $3)
        ORDER BY position LIMIT 1""",
        position,
        head,
        [*states, _SWITCHED],
    )
    return following - 1 if following else head


async def read_after(
    transaction: Transaction, position: int, most_bytes: int = 2**20
) -> list[EventBatch]:
    """The next batches that are still kept: up to 200, and about `most_bytes` beyond the first."""
    found = await transaction.fetch(
        """SELECT position, time, events, coalesce(schedule_events, '[]') FROM (
            SELECT *, sum(bytes) OVER (ORDER BY position) AS bytes_so_far FROM event_batches,
            LATERAL (SELECT octet_length(events) + coalesce(octet_length(schedule_events), 0))
                AS size(bytes)
            WHERE position > $1 ORDER BY position LIMIT 200
        ) AS batches WHERE bytes_so_far - bytes < $2 ORDER BY position""",
        position,
        most_bytes,
    )
    return [
        EventBatch(
            LogPlace(position, time), _decode(events), _decode_schedule_events(schedule_events)
        )
        for position, time, events, schedule_events in found
    ]
