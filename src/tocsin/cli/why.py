"""`tocsin why`."""

from datetime import UTC, datetime, timedelta

from tocsin.cli.json_output import print_json
from tocsin.cli.messages import build
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.schedules.reading import fetch_unless_deleted
from tocsin.cli.terminal import Part, facts, hint, paragraph, say
from tocsin.cli.views.executions import due, run_facts, verdict
from tocsin.cli.views.schedules import next_run, standing
from tocsin.client.connection import Connection
from tocsin.domain.limits import TICK
from tocsin.v1 import execution_pb2
from tocsin.v1.execution_pb2 import ListExecutionsRequest
from tocsin.v1.schedule_pb2 import (
    SCHEDULE_STATE_DEACTIVATED,
    ExplainScheduleRequest,
    ExplainScheduleResponse,
    Schedule,
)
from tocsin.wording.times import Zone, stamp, utc, when, zone_of
from tocsin.wording.typed_times import Lean, Period, parse_time

_MISSED = (
    execution_pb2.EXECUTION_STATE_FAILED,
    execution_pb2.EXECUTION_STATE_SKIPPED,
    execution_pb2.EXECUTION_STATE_CANCELLED,
)


async def why(schedule_id: str, /, *time: str, remote: Remote = DEFAULT_REMOTE) -> None:
    """Say what a schedule did at some time, or why it did nothing.

    For example: `tocsin why nightly yesterday 02:00`.

    Parameters
    ----------
    time
        In the schedule's zone. A day alone means its last run. Default: the latest due time, or
        a manual run that has failed since.
    """
    async with remote.connect() as connection:
        schedule = await fetch_unless_deleted(connection, schedule_id)
        zone = zone_of(schedule) if schedule else None
        request = ExplainScheduleRequest(schedule_id=schedule_id)
        if time:
            period = parse_time(" ".join(time), zone, datetime.now(UTC), Lean.PAST)
            request.time.FromDatetime(await _time_meant(connection, schedule_id, period))
        answer = await connection.schedules.ExplainSchedule(request)
        missed = await _is_still_missed(connection, answer)
    if remote.json:
        print_json(answer)
        return
    _show_answer(schedule_id, answer, zone)
    if schedule:
        _show_what_next(schedule, answer, missed=missed)


async def _is_still_missed(connection: Connection, answer: ExplainScheduleResponse) -> bool:
    """Whether to suggest running it by hand."""
    execution = answer.execution
    if execution.state not in _MISSED or utc(answer.time) >= datetime.now(UTC):
        return False
    # To run such a step by hand would be to do it without the step that it needs.
    if execution.reason == execution_pb2.REASON_UPSTREAM:
        return False
    # A backfill leaves out what has been made up.
    if execution.HasField("covers_until"):
        return True
    request = build(
        ListExecutionsRequest,
        schedule_id=execution.schedule_id,
        states=[execution_pb2.EXECUTION_STATE_SUCCEEDED],
        start_time=utc(execution.due_time),
        end_time=utc(execution.due_time) + TICK,
    )
    return not (await connection.executions.ListExecutions(request)).executions


async def _time_meant(connection: Connection, schedule_id: str, period: Period) -> datetime:
    """People say "yesterday" for the run of that day, and "02:00" for the one at 02:00:17."""
    request = build(
        ListExecutionsRequest, schedule_id=schedule_id, start_time=period.first, page_size=1
    )
    request.end_time.FromDatetime(min(period.last, datetime.now(UTC)) + timedelta(seconds=1))
    if period.first == period.last:
        exact = build(ExplainScheduleRequest, schedule_id=schedule_id, time=period.first)
        answer = await connection.schedules.ExplainSchedule(exact)
        if period.first.second or answer.HasField("execution"):
            return period.first
        request.end_time.FromDatetime(period.first + timedelta(minutes=1))
    if utc(request.end_time) <= period.first:
        return period.first
    found = (await connection.executions.ListExecutions(request)).executions
    return utc(found[0].due_time) if found else period.first


def _show_answer(schedule_id: str, answer: ExplainScheduleResponse, zone: Zone) -> None:
    say((schedule_id, "bold"), f" at {when(answer.time, zone)}")
    say()
    execution, rows = answer.execution, list[tuple[str, Part]]()
    if answer.HasField("execution"):
        text, style = verdict(execution)
        if execution.state == execution_pb2.EXECUTION_STATE_CREATED:
            text, style = "not started", "yellow"
        say("  ", (text.upper(), f"bold {style}"))
        covers = due(execution, zone) if execution.HasField("covers_until") else ""
        rows = [("Covers", covers), *run_facts(execution, zone, told=answer.explanation)]
    else:
        say("  ", ("NO RUN", "bold"))
        if answer.HasField("previous"):
            text, style = verdict(answer.previous)
            rows = [("Before that", (f"{text} at {stamp(answer.previous.due_time, zone)}", style))]
    paragraph(answer.explanation, lead=["  "])
    if rows:
        say()
        facts(rows)


def _show_what_next(schedule: Schedule, answer: ExplainScheduleResponse, *, missed: bool) -> None:
    errors = [answer.explanation, *(attempt.error for attempt in answer.execution.attempts)]
    told = any(schedule.last_error in error for error in errors)
    say()
    facts(
        [
            ("State now", standing(schedule)),
            ("Error", ("" if told else schedule.last_error, "red")),
            ("Timing", schedule.description),
            ("Next run", next_run(schedule)),
        ]
    )
    deactivated = schedule.state == SCHEDULE_STATE_DEACTIVATED
    if missed or deactivated:
        say()
    if missed:
        execution = answer.execution
        first = utc(execution.due_time).astimezone(zone_of(schedule)).isoformat()
        if execution.HasField("covers_until"):
            last = utc(execution.covers_until).astimezone(zone_of(schedule)).isoformat()
            span = ("--from", first, "--to", last)
            hint("To run them all now", "schedule", "backfill", schedule.schedule_id, *span)
        else:
            hint("To run it now", "schedule", "trigger", schedule.schedule_id, "--due-time", first)
    if deactivated:
        hint("To start it again", "schedule", "reactivate", schedule.schedule_id)
