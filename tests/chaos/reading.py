"""Reads the database's side of the evidence straight from its tables."""

import json
from datetime import datetime

import msgspec

from tests.chaos.evidence import Deactivation, Event, Jump, Move, Notification, Record
from tests.support import sql

_SHARED = """execution_id::text, schedule_id, behavior_id, due_time, state, detail, attempts,
    arguments, planned_time, parent_execution_id::text, trigger = 'MANUAL' AS manual"""
_FUTURES = """SELECT future_id::text AS execution_id, schedule_id, behavior_id,
    future_due_time AS due_time, 'CREATED' AS state, '[]' AS attempts, false AS manual
    FROM agendas JOIN schedules USING (schedule_id) WHERE future_id IS NOT NULL"""
_COUNTED = """WITH counted AS (
    SELECT position, schedule_events,
        sum(json_array_length(events::json)) OVER (ORDER BY position) AS events_before
    FROM event_batches
)"""
# A wait makes no event, so the run has the database note who stands in line for a lock.
_LOG_MOVES = (
    """CREATE TABLE chaos_moves (
        number serial, schedule_id text, lock text, event_position bigint
    )""",
    """CREATE FUNCTION log_move() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO chaos_moves (schedule_id, lock, event_position)
        SELECT NEW.schedule_id, NEW.wait_lock, position FROM event_positions;
        RETURN NULL;
    END $$""",
    """CREATE TRIGGER log_move AFTER UPDATE ON agendas FOR EACH ROW
    WHEN (OLD.wait_lock IS DISTINCT FROM NEW.wait_lock) EXECUTE FUNCTION log_move()""",
)


def log_moves(url):
    for statement in _LOG_MOVES:
        sql(url, statement)


def read_moves(url):
    query = """SELECT schedule_id, lock, coalesce(events_before, 0) FROM chaos_moves
        LEFT JOIN counted ON position = event_position ORDER BY number"""
    return [Move(*row) for row in sql(url, f"{_COUNTED} {query}")]


def read_records(url):
    rows = [*_executions(url, "origin <> 'NOTIFICATION'"), *sql(url, _FUTURES)]
    return sorted(map(_record, rows), key=lambda record: record.due_time)


def read_notifications(url):
    return [
        msgspec.convert(json.loads(row["arguments"]) | {"record": _record(row)}, Notification)
        for row in _executions(url, "origin = 'NOTIFICATION'")
    ]


def _executions(url, condition):
    ended = f"SELECT {_SHARED}, reason, covers_until, end_time FROM ended_executions"
    queries = ended, f"SELECT {_SHARED} FROM open_executions"
    return [row for query in queries for row in sql(url, f"{query} WHERE {condition}")]


def _record(row):
    return msgspec.convert({**row, "attempts": json.loads(row["attempts"])}, Record)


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


def read_deactivations(url):
    query = f"{_COUNTED} SELECT coalesce(schedule_events, '[]'), events_before FROM counted"
    return [
        Deactivation(schedule_id, events_before)
        for batch, events_before in sql(url, query)
        for schedule_id, state, _, _, was, *_ in json.loads(batch)
        if state == "DEACTIVATED" != was
    ]


def read_jumps(url):
    query = """SELECT time, size, coalesce(events_before, 0), observed FROM clock_jumps
        LEFT JOIN counted ON position = event_position ORDER BY number"""
    return [Jump(*row) for row in sql(url, f"{_COUNTED} {query}")]


def follows_the_clock(url):
    """Whether Tocsin keeps the database's time, and has planned every schedule anew."""
    query = """SELECT FROM clock WHERE latest_time - now() BETWEEN '-30s' AND '30s'
        AND NOT EXISTS (SELECT FROM replans) FOR SHARE"""
    return bool(sql(url, query))


def is_at_rest(url):
    """Whether every execution has ended, and nothing that reacts to them has more to do."""
    query = """SELECT FROM open_executions
        UNION ALL SELECT FROM findings WHERE report_time IS NULL
        UNION ALL SELECT FROM followers WHERE position < (SELECT position FROM event_positions)"""
    return not sql(url, query)


def open_executions(url):
    """Pairs of a behavior and one of its executions, as are `successes`."""
    return set(map(tuple, sql(url, "SELECT behavior_id, execution_id FROM open_executions")))


def started(url, schedule_ids, after):
    """Those with an attempt that began since then, and not by a clock that was ahead."""
    query = """SELECT DISTINCT schedule_id FROM (
            SELECT schedule_id, attempts FROM ended_executions WHERE end_time > $1
            UNION ALL SELECT schedule_id, attempts FROM open_executions
        ) AS executions WHERE (attempts::json -> -1 ->> 'start_time')::timestamptz
            BETWEEN $1 AND now() AND schedule_id = ANY($2)"""
    return {schedule_id for (schedule_id,) in sql(url, query, after, list(schedule_ids))}


def successes(url, due_after):
    query = """SELECT behavior_id, execution_id FROM ended_executions
        WHERE state = 'SUCCEEDED' AND trigger = 'SCHEDULED' AND due_time > $1"""
    return set(map(tuple, sql(url, query, due_after)))
