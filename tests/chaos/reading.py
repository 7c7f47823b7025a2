"""Reads the database's side of the evidence straight from its tables."""

import json

import msgspec

from tests.chaos.evidence import Event, Record
from tests.support import sql

_SHARED = "execution_id::text, schedule_id, due_time, state, attempts"


def read_records(url):
    rows = [
        *sql(url, f"SELECT {_SHARED}, reason, covers_until, end_time FROM ended_executions"),
        *sql(url, f"SELECT {_SHARED} FROM open_executions"),
        *sql(
            url,
            """SELECT future_id::text AS execution_id, schedule_id, future_due_time AS due_time,
            'CREATED' AS state, '[]' AS attempts FROM agendas WHERE future_id IS NOT NULL""",
        ),
    ]
    records = [msgspec.convert({**r, "attempts": json.loads(r["attempts"])}, Record) for r in rows]
    return sorted(records, key=lambda record: record.due_time)


def read_events(url):
    return [
        Event(execution_id, state, attempt, reason)
        for (batch,) in sql(url, "SELECT events FROM event_batches ORDER BY position")
        for execution_id, _, _, _, _, state, attempt, reason, *_ in json.loads(batch)
    ]


def count_open(url):
    return sql(url, "SELECT count(*) FROM open_executions")[0][0]


def behaviors_that_succeeded(url, due_after):
    query = "SELECT behavior_id FROM ended_executions WHERE state = 'SUCCEEDED' AND due_time > $1"
    return {behavior_id for (behavior_id,) in sql(url, query, due_after)}
