"""Schedules, for people."""

from tocsin.cli.table import Row
from tocsin.cli.terminal import Part, facts, paragraph, say
from tocsin.cli.views.executions import state_of
from tocsin.domain.limits import gist
from tocsin.domain.spans import format_span
from tocsin.v1 import schedule_pb2
from tocsin.v1.schedule_pb2 import CatchUp, Schedule, ScheduleEvent, ScheduleState
from tocsin.wording.enums import word
from tocsin.wording.inputs import other_facts
from tocsin.wording.retries import describe_afterwards, describe_retries
from tocsin.wording.times import relative, stamp, utc, when, zone_of
from tocsin.wording.values import (
    counted,
    format_duration,
    format_exclusion,
    format_labels,
    format_struct,
)

HEADINGS = ("schedule", "state", "last run", "next run", "timing")

_WORDED = (
    *("display_name", "labels", "behavior_id", "entity_id", "arguments", "cron", "every", "at"),
    *("time_zone", "start_time", "end_time", "max_runs", "exclusions", "jitter", "retry_policy"),
    *("max_delay", "catch_up", "after"),
)
"""The fields that have words of their own here. Any other is shown by its label."""

_STYLES = {
    schedule_pb2.SCHEDULE_STATE_ACTIVE: "green",
    schedule_pb2.SCHEDULE_STATE_RETRY: "bold red",
    schedule_pb2.SCHEDULE_STATE_DEACTIVATED: "yellow",
    schedule_pb2.SCHEDULE_STATE_FINISHED: "dim",
}


def standing(schedule: Schedule) -> tuple[str, str]:
    return word(ScheduleState, schedule.state), _STYLES.get(schedule.state, "")


def schedule_row(schedule: Schedule) -> Row:
    planned = schedule.HasField("next_execution_time")
    unplanned = "after its parent" if _awaits_parent(schedule) else "never"
    upcoming: Part = relative(schedule.next_execution_time) if planned else (unplanned, "dim")
    last = _last_run(schedule, f" {relative(schedule.last_execution_time)}") or ("never", "dim")
    cells = (schedule.schedule_id, standing(schedule), last, upcoming, _timing(schedule))
    return Row(cells, gist(schedule.last_error), "red")


def echo_schedule(headline: str, schedule: Schedule) -> None:
    """Says what a definition means, so that a slip shows before the first run does."""
    say(f"{headline} ", (schedule.schedule_id, "bold"), "  ", standing(schedule))
    facts([*_plan(schedule, 3), *_policies(schedule)])


def show_schedule(schedule: Schedule) -> None:
    zone = zone_of(schedule)
    failures = counted(schedule.retry_counter, "attempt") + " since the last success"
    editor = f" by {schedule.updated_by}" if schedule.updated_by else ""
    say((schedule.schedule_id, "bold"), "  ", standing(schedule))
    if schedule.display_name:
        paragraph(schedule.display_name, lead=["  "])
    facts(
        [
            ("Error", (schedule.last_error, "red")),
            ("Failed", failures if schedule.retry_counter else ""),
            ("Waiting", (schedule.future.detail, "yellow")),
            ("Last run", _last_run(schedule, f", {when(schedule.last_execution_time, zone)}")),
            *_plan(schedule, 5),
            ("Cron", schedule.cron),
            *_policies(schedule),
            ("Labels", ", ".join(format_labels(schedule.labels))),
            ("Started", counted(schedule.run_count, "scheduled run")),
            ("Changed", stamp(schedule.update_time, zone) + editor),
            ("Revision", str(schedule.revision or "")),
            ("Etag", schedule.etag),
        ]
    )


def show_schedule_event(event: ScheduleEvent, time_format: str) -> None:
    schedule = event.schedule
    state, style = standing(schedule)
    if event.kind == schedule_pb2.SCHEDULE_EVENT_KIND_DELETE:
        state, style = "unselected" if state else "deleted", "dim"
    what = f"revision {schedule.revision} by {schedule.updated_by}: {_timing(schedule)}"
    if not schedule.revision:
        state, what = "hidden", "you may no longer read it"
    paragraph(
        f"{schedule.schedule_id}  {what}",
        lead=[(f"{utc(event.time).astimezone():{time_format}}  ", "dim"), (f"{state:<13}", style)],
    )


def next_run(schedule: Schedule) -> str:
    if schedule.HasField("next_execution_time"):
        return when(schedule.next_execution_time, zone_of(schedule))
    if _awaits_parent(schedule):
        return f"after the next run of {schedule.after.schedule_id}"
    if schedule.state != schedule_pb2.SCHEDULE_STATE_DEACTIVATED:
        return "never: no due time is left"
    if schedule.deactivated_by == "tocsin":
        return "never: its retry policy deactivated it"
    by = f" by {schedule.deactivated_by}" if schedule.deactivated_by else ""
    return f"never: it was deactivated{by}"


def _awaits_parent(schedule: Schedule) -> bool:
    live = (schedule_pb2.SCHEDULE_STATE_ACTIVE, schedule_pb2.SCHEDULE_STATE_RETRY)
    return schedule.HasField("after") and schedule.state in live


def _last_run(schedule: Schedule, time: str) -> Part:
    state, style = state_of(schedule.last_execution_status)
    return (state + time, style) if schedule.HasField("last_execution_time") else ""


def _plan(schedule: Schedule, count: int) -> list[tuple[str, Part]]:
    upcoming = schedule.upcoming_times[:count]
    times = "\n".join(when(time, zone_of(schedule)) for time in upcoming)
    retrying = schedule.retry_counter and schedule.HasField("next_execution_time")
    sooner = retrying and upcoming and schedule.next_execution_time != upcoming[0]
    on = f" on {schedule.entity_id}" if schedule.entity_id else ""
    return [
        ("When", schedule.description),
        ("Retry", next_run(schedule) if sooner else ""),
        ("Next", times or next_run(schedule)),
        ("Runs", schedule.behavior_id + on),
        ("Arguments", format_struct(schedule.arguments)),
    ]


def _policies(schedule: Schedule) -> list[tuple[str, Part]]:
    zone = zone_of(schedule)
    policy, jitter = schedule.effective_retry_policy, schedule.jitter.ToTimedelta()
    return [
        ("From", stamp(schedule.start_time, zone) if schedule.HasField("start_time") else ""),
        ("Until", stamp(schedule.end_time, zone) if schedule.HasField("end_time") else ""),
        ("At most", counted(schedule.max_runs, "run") if schedule.max_runs else ""),
        ("Not on", ", ".join(map(format_exclusion, schedule.exclusions))),
        ("Jitter", f"up to {format_span(jitter)}" if jitter else ""),
        ("Retries", describe_retries(policy) + describe_afterwards(policy)),
        ("If late", f"skipped after {format_duration(schedule.effective_max_delay)}"),
        ("Catch-up", word(CatchUp, schedule.catch_up)),
        *other_facts(schedule, _WORDED, zone),
    ]


def _timing(schedule: Schedule) -> str:
    match schedule.WhichOneof("timing"):
        case "every":
            return f"every {format_duration(schedule.every)}"
        case "at":
            return "once"
        case "after":
            return f"after {schedule.after.schedule_id}"
    return f"{schedule.cron} {schedule.time_zone or 'UTC'}"
