"""Schedules. One message holds a `Schedule`, its `RunSpec`, its rules and its `Agenda`."""

from itertools import islice

from msgspec.structs import replace

from tocsin.api.convert.executions import execution_message
from tocsin.api.convert.reading import from_message, naming_every_wrong_field, read_field
from tocsin.api.convert.writing import to_message
from tocsin.domain.agenda import ScheduleState
from tocsin.domain.revisions import ScheduleChange
from tocsin.domain.schedule import RunSpec, Schedule, SchedulingRules, check_schedule, describe
from tocsin.engine.operations.views import ScheduleForCaller
from tocsin.v1 import schedule_pb2 as pb

_UPCOMING = 5


def read_schedule(message: pb.Schedule, default_id: str = "") -> Schedule:
    with naming_every_wrong_field(message, lambda rest: check_schedule(_read(rest, default_id))):
        return _read(message, default_id)


def _read(message: pb.Schedule, default_id: str) -> Schedule:
    state = message.state and read_field(message, "state", ScheduleState)
    return from_message(
        Schedule,
        message,
        schedule_id=message.schedule_id or default_id,
        spec=from_message(RunSpec, message, rules=read_rules(message)),
        deactivated=state is ScheduleState.DEACTIVATED,
    )


def read_rules(message: pb.Schedule) -> SchedulingRules:
    rules = from_message(SchedulingRules, message)
    return replace(rules, jitter=rules.jitter or None)


def definition_message(schedule: Schedule) -> pb.Schedule:
    return to_message(pb.Schedule, schedule, schedule.spec, schedule.spec.rules)


def recorded_message(schedule: Schedule) -> pb.Schedule:
    """A revision, whose `state` says only whether it was deactivated."""
    state = ScheduleState.DEACTIVATED if schedule.deactivated else ScheduleState.ACTIVE
    return _described(schedule, state=state)


def changed_message(change: ScheduleChange) -> pb.Schedule:
    event = change.event
    state = None if event.state is ScheduleState.DELETED else event.state
    return _described(change.after, state=state, deactivated_by=event.deactivated_by)


def _described(schedule: Schedule, **values: object) -> pb.Schedule:
    spec = schedule.spec
    description = describe(spec.rules)
    return to_message(pb.Schedule, schedule, spec, spec.rules, description=description, **values)


def schedule_message(view: ScheduleForCaller, *, in_list: bool = False) -> pb.Schedule:
    schedule, agenda, rules = view.schedule, view.agenda, view.agenda.spec.rules
    future = agenda.expected_future
    return to_message(
        pb.Schedule,
        *(schedule, schedule.spec, schedule.spec.rules, agenda),
        description=describe(rules),
        effective_retry_policy=view.settings.policy(rules),
        effective_max_delay=view.settings.max_delay(rules),
        future=future and execution_message(future),
        upcoming_times=None if in_list else islice(agenda.upcoming(), _UPCOMING),
        recent_executions=map(execution_message, view.recent),
        access_level=view.level,
    )
