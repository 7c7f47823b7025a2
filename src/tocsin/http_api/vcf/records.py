"""Between the API's messages and the records that VCF's calls take and give."""

from datetime import UTC
from operator import attrgetter
from typing import Any
from uuid import uuid4

from google.protobuf.field_mask_pb2 import FieldMask
from google.protobuf.message import Message

from tocsin import vcf
from tocsin.api.convert.writing import to_message
from tocsin.domain.errors import Invalid
from tocsin.domain.limits import suggestion
from tocsin.http_api.vcf.body import Part
from tocsin.structs import from_struct, to_struct
from tocsin.v1 import execution_pb2
from tocsin.v1 import schedule_pb2 as pb
from tocsin.v1.behavior_pb2 import Behavior, RegisterBehaviorRequest, WebhookExecutor
from tocsin.v1.retry_pb2 import RetryPolicy
from tocsin.wording.enums import word

STATE_NAMES = {
    pb.SCHEDULE_STATE_ACTIVE: "ACTIVE",
    pb.SCHEDULE_STATE_RETRY: "RETRY",
    pb.SCHEDULE_STATE_DEACTIVATED: "DEACTIVATED",
    pb.SCHEDULE_STATE_FINISHED: "DEACTIVATED",
}

_ID_PREFIX = "urn:vcloud:entity:vmware:ScheduledBehaviorType:"
_EDITABLE = (
    *("display_name", "cron", "behavior_id", "entity_id", "arguments"),
    *("retry_policy.max_retries", "retry_policy.retry_delay"),
)
_KNOWN_KEYS = (
    *("entity", "configuration", "arguments", "state"),
    *("id", "name", "description", "entityType", "entityState", "externalId", "owner", "org"),
)


def read_behavior(interface: str, record: Part) -> RegisterBehaviorRequest:
    if not (fields := vcf.webhook_of(record)):
        raise record.need("execution", "type").problem("only a WebHook can be defined here")
    _refuse_what_is_lost(record)
    behavior = to_message(
        Behavior,
        behavior_id=vcf.behavior_urn(Part(interface, "the interface"), record.need("name")),
        webhook=to_message(WebhookExecutor, **fields.pop("webhook")),
        secret=record.need("execution", "_internal_key").text(),
        **fields,
    )
    return RegisterBehaviorRequest(behavior=behavior, keep_edits=True)


def behavior_record(behavior: Behavior) -> dict[str, Any]:
    return {
        "id": behavior.behavior_id,
        "ref": behavior.behavior_id,
        "name": vcf.name_in(behavior.behavior_id),
        "execution": {"type": "WebHook", "href": behavior.webhook.url},
    }


def read_creation(record: Part) -> pb.CreateScheduleRequest:
    schedule = _read_schedule(record)
    schedule.schedule_id = schedule.schedule_id or f"{_ID_PREFIX}{uuid4()}"
    return pb.CreateScheduleRequest(schedule=schedule)


def _read_schedule(record: Part) -> pb.Schedule:
    entity = record.find("entity") or record
    _refuse_what_is_lost(entity)
    for key, part in entity.entries().items():
        if key not in _KNOWN_KEYS:
            raise part.problem(f"there is no such field{suggestion(key[:80], _KNOWN_KEYS)}")
    fields = vcf.schedule_of(entity)
    try:
        arguments = to_struct(fields.pop("arguments", {}))
    except ValueError as error:
        raise Invalid(str(error)) from None
    schedule = to_message(
        pb.Schedule,
        schedule_id=(given := record.find("id")) and given.text().strip(),
        display_name=(name := record.find("name")) and name.text(),
        retry_policy=to_message(RetryPolicy, **fields.pop("retry_policy")),
        **fields,
    )
    schedule.arguments.CopyFrom(arguments)
    return schedule


def read_edit(stored: pb.Schedule, record: Part, etag: str) -> pb.UpdateScheduleRequest:
    """It names only what differs, so sending back what was read loses nothing that VCF lacks."""
    shown = schedule_record(stored)
    before, after = _read_schedule(Part(shown)), _read_schedule(Part(_patched(shown, record.raw)))
    paths = [path for path in _EDITABLE if attrgetter(path)(before) != attrgetter(path)(after)]
    if after.state and not before.state:
        paths.append("state")
    after.schedule_id, after.etag = stored.schedule_id, etag
    # With no path at all, every field that is set would be replaced.
    return pb.UpdateScheduleRequest(schedule=after, update_mask=FieldMask(paths=[*paths, "etag"]))


def schedule_record(schedule: pb.Schedule) -> dict[str, Any]:
    config = {"cronExpression": schedule.cron, "behaviorId": schedule.behavior_id}
    if schedule.entity_id:
        config["entityId"] = schedule.entity_id
    policy, retries = schedule.retry_policy, {}
    if policy.HasField("max_retries"):
        retries["maxRetries"] = policy.max_retries
    if policy.HasField("retry_delay"):
        retries["retryDelay"] = policy.retry_delay.seconds
    return {
        "id": schedule.schedule_id,
        "entityType": "urn:vcloud:type:vmware:ScheduledBehaviorType:1.0.0",
        "name": schedule.display_name or schedule.schedule_id,
        "entityState": "RESOLVED",
        "entity": {
            "configuration": {"config": config} | ({"retryConfig": retries} if retries else {}),
            "arguments": from_struct(schedule.arguments),
            "state": {
                "executionState": STATE_NAMES[schedule.state],
                "retryCounter": schedule.retry_counter,
                "maxRetries": schedule.effective_retry_policy.max_retries,
                "lastExecutionTime": _time(schedule, "last_execution_time"),
                "nextExecutionTime": _time(schedule, "next_execution_time"),
                "lastExecutionStatus": _status(schedule.last_execution_status),
            },
        },
    }


def _refuse_what_is_lost(record: Part) -> None:
    for part in vcf.not_carried_over(record):
        raise part.problem("Tocsin has no such setting: remove it")


def _patched(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    patched = dict(old)
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict) and key != "arguments":
            patched[key] = _patched(old[key], value)
        elif value is not None:
            patched[key] = value
    return patched


def _time(schedule: Message, field: str) -> str | None:
    if not schedule.HasField(field):
        return None
    text: str = getattr(schedule, field).ToDatetime(UTC).isoformat(timespec="milliseconds")
    return text.replace("+00:00", "Z")


def _status(state: execution_pb2.ExecutionState.ValueType) -> str | None:
    name = word(execution_pb2.ExecutionState, state).upper()
    return "SUCCESS" if name == "SUCCEEDED" else name or None
