"""Schedules."""

import re
from contextlib import suppress
from datetime import date
from itertools import islice

from tocsin.api.convert import scalars
from tocsin.api.convert.executions import STATE, execution_message
from tocsin.api.convert.retries import policy_message, read_policy
from tocsin.api.convert.scalars import Enumeration, duration, read_span, read_time, timestamp
from tocsin.domain.access import AccessLevel
from tocsin.domain.agenda import ScheduleState
from tocsin.domain.errors import Invalid
from tocsin.domain.schedule import CatchUp, Exclusion, Job, Overlap, Rules, Schedule, describe
from tocsin.engine.operations.views import ScheduleView
from tocsin.v1 import access_pb2
from tocsin.v1 import schedule_pb2 as pb

SCHEDULE_STATE = Enumeration(ScheduleState, pb.ScheduleState)
LEVEL = Enumeration(AccessLevel, access_pb2.AccessLevel)
_CATCH_UP = Enumeration(CatchUp, pb.CatchUp)
_OVERLAP = Enumeration(Overlap, pb.Overlap)
_UPCOMING = 5


def read_schedule(message: pb.Schedule, default_id: str = "") -> Schedule:
    arguments = scalars.read_arguments(message.arguments)
    job = Job(message.behavior_id, message.entity_id, arguments, read_rules(message))
    schedule_id = message.schedule_id or default_id
    deactivated = SCHEDULE_STATE.read(message.state, "state") is ScheduleState.DEACTIVATED
    labels = dict(message.labels)
    return Schedule(schedule_id, job, message.display_name, labels, deactivated, message.etag)


def read_rules(message: pb.Schedule) -> Rules:
    return Rules(
        cron=message.cron if message.HasField("cron") else None,
        every=read_span(message, "every"),
        at=read_time(message, "at"),
        time_zone=message.time_zone or "UTC",
        start_time=read_time(message, "start_time"),
        end_time=read_time(message, "end_time"),
        max_runs=message.max_runs,
        jitter=read_span(message, "jitter") or None,
        exclusions=tuple(
            Exclusion(_read_date(e.first_date), _read_date(e.last_date or e.first_date))
            for e in message.exclusions
        ),
        retry_policy=read_policy(message),
        max_delay=read_span(message, "max_delay"),
        catch_up=_CATCH_UP.read(message.catch_up, "catch_up"),
        overlap=_OVERLAP.read(message.overlap, "overlap"),
    )


def _read_date(text: str) -> date:
    if re.fullmatch("[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
        with suppress(ValueError):
            return date.fromisoformat(text)
    raise Invalid(f"exclusions: {text[:40]!r} is not a date: write it as YYYY-MM-DD")


def definition_message(definition: Schedule) -> pb.Schedule:
    job, rules = definition.job, definition.job.rules
    message = pb.Schedule(
        schedule_id=definition.schedule_id,
        display_name=definition.display_name,
        labels=definition.labels,
        every=duration(rules.every),
        at=timestamp(rules.at),
        time_zone=rules.time_zone,
        behavior_id=job.behavior_id,
        entity_id=job.entity_id,
        arguments=scalars.struct(job.arguments),
        retry_policy=policy_message(rules.retry_policy),
        max_delay=duration(rules.max_delay),
        catch_up=_CATCH_UP.number(rules.catch_up),
        overlap=_OVERLAP.number(rules.overlap),
        start_time=timestamp(rules.start_time),
        end_time=timestamp(rules.end_time),
        max_runs=rules.max_runs,
        jitter=duration(rules.jitter),
        exclusions=[
            pb.Exclusion(first_date=e.first_date.isoformat(), last_date=e.last_date.isoformat())
            for e in rules.exclusions
        ],
    )
    if rules.cron is not None:
        message.cron = rules.cron
    return message


def schedule_message(view: ScheduleView, *, in_list: bool = False) -> pb.Schedule:
    schedule, agenda, rules = view.schedule, view.agenda, view.agenda.job.rules
    upcoming = () if in_list else islice(agenda.upcoming(), _UPCOMING)
    message = definition_message(schedule)
    message.MergeFrom(
        pb.Schedule(
            state=SCHEDULE_STATE.number(agenda.state),
            etag=schedule.etag,
            description=describe(rules),
            effective_retry_policy=policy_message(view.settings.policy(rules)),
            effective_max_delay=duration(view.settings.max_delay(rules)),
            retry_counter=agenda.retry_counter,
            last_error=agenda.last_error,
            last_execution_time=timestamp(agenda.last_execution_time),
            last_execution_status=STATE.number(agenda.last_execution_status),
            next_execution_time=timestamp(agenda.next_execution_time),
            future=execution_message(agenda.future) if agenda.future else None,
            upcoming_times=filter(None, map(timestamp, upcoming)),
            recent_executions=map(execution_message, view.recent),
            run_count=agenda.run_count,
            create_time=timestamp(schedule.create_time),
            update_time=timestamp(schedule.update_time),
            updated_by=schedule.updated_by,
            deactivated_by=agenda.deactivated_by,
            access_level=LEVEL.number(view.level),
        )
    )
    return message
