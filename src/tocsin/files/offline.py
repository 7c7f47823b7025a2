"""Checks a schedule by the server's own rules, when the server does not have its behavior yet."""

from datetime import UTC, datetime

from tocsin.api.convert.behaviors import read_behavior
from tocsin.api.convert.schedules import read_schedule
from tocsin.domain import editing
from tocsin.domain.agenda import RunSettings
from tocsin.domain.behavior import check_use
from tocsin.domain.errors import Checks, Invalid
from tocsin.domain.schedule import check_schedule
from tocsin.files.definitions import Definition
from tocsin.settings import Settings
from tocsin.v1.behavior_pb2 import Behavior
from tocsin.v1.schedule_pb2 import Schedule

_SETTINGS = RunSettings(Settings().default_max_delay)


def check_offline(schedule: Definition[Schedule], behavior: Behavior, *, exists: bool) -> None:
    try:
        wanted = read_schedule(schedule.message)
        job, now = wanted.job, datetime.now(UTC)
        check_schedule(wanted)
        check_use(read_behavior(behavior)[0], job.entity_id, scheduled=True)
        if not (exists or wanted.deactivated):
            editing.check_fires(job.rules, now)
            editing.create(editing.vacant(schedule.id, job, now), job, _SETTINGS, now)
    except Invalid as error:
        with Checks() as check:
            for part in error.parts or [error]:
                field = part.violations[0].field if part.violations else ""
                check.add(Invalid(schedule.locate(field, str(part))))
