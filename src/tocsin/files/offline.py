"""Checks by the server's own rules, for what uses a behavior that the server does not have yet."""

from datetime import UTC, datetime

from tocsin.api.convert.alerts import read_alert
from tocsin.api.convert.behaviors import read_behavior
from tocsin.api.convert.schedules import read_schedule
from tocsin.domain import editing
from tocsin.domain.agenda import RunSettings
from tocsin.domain.alert import check_alert, check_notifier
from tocsin.domain.behavior import check_use
from tocsin.domain.schedule import check_schedule
from tocsin.settings import Settings
from tocsin.v1.alert_pb2 import Alert
from tocsin.v1.behavior_pb2 import Behavior
from tocsin.v1.schedule_pb2 import Schedule

_SETTINGS = RunSettings(Settings().default_max_delay)


def check_schedule_use(schedule: Schedule, behavior: Behavior, *, exists: bool) -> None:
    wanted = read_schedule(schedule)
    spec, now = wanted.spec, datetime.now(UTC)
    check_schedule(wanted)
    check_use(read_behavior(behavior)[0], spec.entity_id, scheduled=True)
    if not (exists or wanted.deactivated):
        editing.check_fires(spec.rules, now)
        editing.create(editing.vacant(schedule.schedule_id, spec, now), spec, _SETTINGS, now)


def check_alert_use(alert: Alert, behavior: Behavior) -> None:
    check_alert(read_alert(alert))
    check_notifier(read_behavior(behavior)[0])
