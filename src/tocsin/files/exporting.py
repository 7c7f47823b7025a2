"""What a server holds, as a document that `apply` takes."""

from collections.abc import Mapping
from typing import Any

from tocsin.client.connection import Connection
from tocsin.files import calls
from tocsin.files.write_only import entries_naming_secrets
from tocsin.files.writing import to_entry
from tocsin.v1.schedule_pb2 import SCHEDULE_STATE_DEACTIVATED, SCHEDULE_STATE_FINISHED, Schedule


async def export_document(connection: Connection, labels: Mapping[str, str]) -> dict[str, Any]:
    """With `labels`, only the schedules that have them all, and their behaviors."""
    schedules = (await calls.list_schedules(connection, labels)).values()
    behaviors = await calls.list_behaviors(connection)
    if labels:
        used = {schedule.behavior_id for schedule in schedules}
        behaviors = {name: behavior for name, behavior in behaviors.items() if name in used}
    return {
        "behaviors": entries_naming_secrets(behaviors.values()),
        "schedules": [_schedule_entry(schedule) for schedule in schedules],
    }


def _schedule_entry(schedule: Schedule) -> dict[str, Any]:
    entry = to_entry(schedule)
    if schedule.state not in (SCHEDULE_STATE_DEACTIVATED, SCHEDULE_STATE_FINISHED):
        entry.pop("state", None)
    return entry
