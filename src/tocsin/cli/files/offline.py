"""Checks a schedule by the server's own rules, where the server cannot be asked yet."""

from datetime import UTC, datetime

from tocsin.cli.files.definitions import Definition
from tocsin.domain.errors import Invalid
from tocsin.settings import Settings
from tocsin.v1.behavior_pb2 import Behavior
from tocsin.v1.schedule_pb2 import PreviewScheduleRequest, Schedule


def check_offline(schedule: Definition[Schedule], behavior: Behavior, *, exists: bool) -> None:
    from tocsin.api.preview import preview

    try:
        request = PreviewScheduleRequest(schedule=schedule.message, count=1)
        preview(request, datetime.now(UTC), Settings().default_max_delay)
    except Invalid as error:
        raise Invalid(schedule.locate(str(error))) from None
