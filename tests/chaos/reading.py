"""Reads the database's side of the evidence straight from its tables."""

import json

import msgspec

from tests.chaos.evidence import Event, Record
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
    return [
        Event(execution_id, state, attempt, reason, time)
        for time, batch in sql(url, "SELECT time, events FROM event_batches ORDER BY position")
        for execution_id, _, _, _, _, state, attempt, reason, *_ in json.loads(batch)
    ]


def count_open(url):
    return sql(url, "SELECT count(*) FROM open_executions")[0][0]


def behaviors_that_succeeded(url, due_after):
    query = """SELECT DISTINCT behavior_id FROM ended_executions WHERE state = 'SUCCEEDED'
        AND trigger = 'SCHEDULED' AND due_time > $1 AND end_time <= now()"""
    return {behavior_id for (behavior_id,) in sql(url, query, due_after)}
