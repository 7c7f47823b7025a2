"""Which of the API's fields belong in a file."""

from functools import cache
from typing import Any

from tocsin.v1.behavior_pb2 import Behavior, Tls
from tocsin.v1.schedule_pb2 import Schedule

LISTS = {"behaviors": Behavior, "schedules": Schedule}
"""The keys at the top of a file."""

WRITE_ONLY = {
    Behavior.DESCRIPTOR.fields_by_name["secret"],
    Tls.DESCRIPTOR.fields_by_name["client_key"],
}

# Descriptors carry no comments, so a test holds these to the protos' "Output only".
_SET_BY_THE_SERVER = {
    "access_level",
    "create_time",
    "deactivated_by",
    "description",
    "effective_max_delay",
    "effective_retry_policy",
    "etag",
    "future",
    "has_secret",
    "last_error",
    "last_execution_status",
    "last_execution_time",
    "next_execution_time",
    "recent_executions",
    "retry_counter",
    "run_count",
    "upcoming_times",
    "update_time",
    "updated_by",
}


@cache
def file_fields(message: Any) -> dict[str, Any]:
    """The descriptors of the fields that a file may set, given that of a message."""
    return {field.name: field for field in message.fields if field.name not in _SET_BY_THE_SERVER}


def is_map(field: Any) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)
