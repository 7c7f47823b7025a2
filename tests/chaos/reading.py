"""Reads the database's side of the evidence straight from its tables."""

import json
from datetime import datetime

import msgspec

from tests.chaos.evidence import Event, Jump, Record
from tests.support import sql

_SHARED = """execution_id::text, schedule_id, behavior_id, due_time, state, detail, attempts,
    trigger = 'MANUAL' AS manual"""
_FUTURES = """SELECT future_id::text AS execution_id, schedule_id, behavior_id,
    future_due_time AS due_time, 'CREATED' AS state, '[]' AS attempts, false AS manual
    FROM agendas JOIN schedules USING (schedule_id) WHERE future_id IS NOT NULL"""


def read_records(url):
    rows = [
        *sql(url, f"SELECT {_SHARED}, reason, covers_until, end_time FROM ended_executions"),
        *sql(url, f"SELECT {_SHARED} FROM open_executions"),
        *sql(url, _FUTURES),
    ]
    records = [msgspec.convert({**r, "attempts": json.loads(r["attempts"])}, Record) for r in rows]
    return sorted(records, key=lambda record: record.due_time)


def read_events(url):
    # An invocation has a schedule of its own, which the API does not show.
    unlisted = {
        row[0] for row in sql(url, "SELECT schedule_id FROM agendas WHERE state = 'UNLISTED'")
    }
    events = []
    for time, batch in sql(url, "SELECT time, events FROM event_batches ORDER BY position"):
        for execution_id, schedule_id, _, _, due, state, attempt, reason, *_ in json.loads(batch):
            shown_id, due_time = (
                "" if schedule_id in unlisted else schedule_id,
                datetime.fromisoformat(due),
            )
            events.append(Event(execution_id, shown_id, due_time, state, attempt, reason, time))
    return events


def read_jumps(url):
    query = """SELECT time, size, (
            SELECT coalesce(sum(json_array_length(events::json)), 0) FROM event_batches
            WHERE position <= event_position
        ), observed FROM clock_jumps ORDER BY number"""
    return [Jump(*row) for row in sql(url, query)]


def follows_the_clock(url):
    """Whether Tocsin keeps the database's time, and has planned every schedule anew."""
    query = """SELECT FROM clock WHERE latest_time - now() BETWEEN '-30s' AND '30s'
        AND NOT EXISTS (SELECT FROM replans) FOR SHARE"""
    return bool(sql(url, query))


def open_executions(url):
    """Pairs of a behavior and one of its executions, as are `successes`."""
    return set(map(tuple, sql(url, "SELECT behavior_id, execution_id FROM open_executions")))


def successes(url, due_after):
    query = """SELECT behavior_id, execution_id FROM ended_executions
        WHERE state = 'SUCCEEDED' AND trigger = 'SCHEDULED' AND due_time > $1"""
    return set(map(tuple, sql(url, query, due_after)))
