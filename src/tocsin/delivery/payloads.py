"""Between what executors send and receive, and the values and JSON text that are stored."""

from datetime import datetime, timedelta
from functools import lru_cache, partial
from typing import Any

import msgspec
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.duration_pb2 import Duration
from google.protobuf.message import DecodeError
from google.protobuf.struct_pb2 import Struct
from google.protobuf.timestamp_pb2 import Timestamp

from tocsin.delivery.call import Call
from tocsin.domain import limits
from tocsin.domain.agenda import Agenda
from tocsin.domain.outcome import Failed, Outcome, Success
from tocsin.domain.schedule import NO_ARGUMENTS
from tocsin.domain.spans import LONGEST
from tocsin.domain.webhook_url import HIDDEN
from tocsin.offloading import aside_if_large
from tocsin.sharing import Account, working_for
from tocsin.structs import from_struct, to_struct
from tocsin.v1 import executor_pb2
from tocsin.v1.executor_pb2 import ExecuteRequest

# From JSON to protobuf: a small number in a list takes 2 bytes in one, and 11 in the other.
_MOST_GROWTH = 6
_PLAIN_SUCCESS = Success()
_TOO_LARGE = f"is over the limit of {limits.JSON_BYTES // 1024} KiB"


def json_of(values: dict[str, Any], name: str) -> str:
    """Raises `ValueError`, naming the place, for anything past the limits."""
    encoded = msgspec.json.encode(values, order="sorted")
    if len(encoded) > limits.JSON_BYTES:
        raise ValueError(f"{name} {_TOO_LARGE}")
    to_struct(values, name)
    return encoded.decode()


def check_size(serialized_bytes: int, name: str) -> None:
    """Refuses a hopeless `Struct` before work is spent on it."""
    if serialized_bytes > _MOST_GROWTH * limits.JSON_BYTES:
        raise ValueError(f"{name} {_TOO_LARGE}")


def struct_of(text: str) -> Struct:
    return to_struct(msgspec.json.decode(text))


# The attempts of a burst share their due time and spans, and often their arguments.
@lru_cache(maxsize=256)
def timestamp_of(time: datetime) -> Timestamp:
    message = Timestamp()
    message.FromDatetime(time)
    return message


@lru_cache(maxsize=256)
def duration_of(span: timedelta) -> Duration:
    message = Duration()
    message.FromTimedelta(span)
    return message


_arguments_of = lru_cache(maxsize=16)(struct_of)


def size_of(call: Call) -> int:
    """No less than the size of its request."""
    execution, arguments = call.start.execution, call.start.arguments
    names = len(execution.schedule_id) + len(execution.behavior_id) + len(execution.entity_id)
    return _size(names, execution.input_size(arguments))


def most_size(agenda: Agenda) -> int:
    """No less than the size of a request for any of its runs, which may differ in size."""
    spec = agenda.spec
    sizes = (execution.input_size(spec.arguments) for execution in agenda.open)
    names = limits.NAME_LENGTH + len(spec.behavior_id) + len(spec.entity_id)
    return _size(names, max([len(spec.arguments), *sizes]))


def _size(names: int, json_size: int) -> int:
    return 350 + 4 * names + _MOST_GROWTH * json_size


async def request_of(call: Call) -> ExecuteRequest:
    execution, text, target = call.start.execution, call.start.arguments, call.target
    timeout, number = target.behavior.timeout, call.attempt.number
    request = ExecuteRequest.FromString(
        _shared(execution.due_time, execution.manual, number, timeout, target.lease)
    )
    request.execution_id = execution.execution_id
    request.schedule_id = execution.shown_schedule_id
    request.behavior_id = execution.behavior_id
    request.entity_id = execution.entity_id
    request.attempt_token = call.token
    request.traceparent = call.traceparent
    if execution.parent_execution_id:
        request.parent_execution_id = execution.parent_execution_id
    if text != NO_ARGUMENTS:
        request.arguments.CopyFrom(await _converted(text, execution.behavior_id))
    if result := execution.parent_result:
        request.parent_result.CopyFrom(await _converted(result, execution.behavior_id))
    return request


@lru_cache(maxsize=256)
def _shared(
    due_time: datetime, manual: bool, attempt: int, timeout: timedelta, lease: timedelta
) -> bytes:
    """The fields that the requests of a burst have in common, which are the slow ones to set."""
    trigger = executor_pb2.TRIGGER_MANUAL if manual else executor_pb2.TRIGGER_SCHEDULED
    return ExecuteRequest(
        due_time=timestamp_of(due_time),
        trigger=trigger,
        attempt=attempt,
        timeout=duration_of(timeout),
        lease=duration_of(lease),
    ).SerializeToString()


async def _converted(text: str, behavior_id: str) -> Struct:
    """Behaviors take turns, so that one with huge arguments makes no other late."""
    with working_for(Account(f"behavior {behavior_id}")):
        return await aside_if_large(len(text), partial(_arguments_of, text))


def success_of(result: bytes) -> Success:
    """From a serialized `Struct`. No result, however bad, turns a success into a failure."""
    if not result:
        return _PLAIN_SUCCESS
    try:
        check_size(len(result), "it")
        return success_with(from_struct(Struct.FromString(result)))
    except ValueError as error:
        return dropped_result(str(error))
    except DecodeError:
        return dropped_result(f"it is malformed, or more than {limits.JSON_DEPTH} levels deep")


async def success_in(body: bytes) -> Success:
    """From the body of an HTTP reply, which is the result if it is a JSON object."""
    try:
        result = msgspec.json.decode(body, type=dict[str, Any])
    except (msgspec.DecodeError, ValueError, RecursionError):
        return _PLAIN_SUCCESS
    return await aside_if_large(len(body), partial(success_with, result))


def without(credentials: bytes, body: bytes) -> bytes:
    return body.replace(credentials, HIDDEN.encode()) if credentials else body


def success_with(result: dict[str, Any]) -> Success:
    try:
        return Success(json_of(result, "result"))
    except (ValueError, RecursionError) as error:
        return dropped_result(str(error))


def dropped_result(why: str) -> Success:
    return Success(note=limits.cut_error(f"the result was dropped: {why}"))


def failure_of(failure: executor_pb2.Failure) -> Failed:
    seconds = failure.retry_after.seconds + failure.retry_after.nanos / 1e9
    return Failed(
        failure.message, failure.permanent, bounded_wait(seconds), failure.outcome_unknown
    )


def bounded_wait(seconds: float) -> timedelta:
    return timedelta(seconds=min(max(0, seconds), LONGEST.total_seconds()))


def outcome_of(response: Any) -> Outcome | None:
    """From a `LazyResponse`. None means that the run was accepted, and goes on detached."""
    match response.WhichOneof("outcome"):
        case "failure":
            return failure_of(response.failure)
        case "accepted":
            return None
    return success_of(response.result)


def _with_unparsed_results(*names: str) -> list[Any]:
    """Twins of the reply messages in which `result` stays bytes.

    Protobuf refuses a whole message that is nested too deeply, so one such result would
    otherwise fail its own attempt and every other in the same reply.
    """
    pool = descriptor_pool.DescriptorPool()
    for dependency in executor_pb2.DESCRIPTOR.dependencies:
        pool.AddSerializedFile(dependency.serialized_pb)
    file = descriptor_pb2.FileDescriptorProto.FromString(executor_pb2.DESCRIPTOR.serialized_pb)
    for field in (field for message in file.message_type for field in message.field):
        if field.name == "result":
            field.type = field.TYPE_BYTES
            field.ClearField("type_name")
    messages = pool.AddSerializedFile(file.SerializeToString()).message_types_by_name
    return [message_factory.GetMessageClass(messages[name]) for name in names]


LazyResponse, LazyBatchResponse = _with_unparsed_results("ExecuteResponse", "ExecuteBatchResponse")
