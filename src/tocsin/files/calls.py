"""The calls that `apply`, `diff` and `export` make."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from grpc import StatusCode

from tocsin.client.connection import CallError, Connection, pages
from tocsin.domain.errors import Invalid
from tocsin.domain.limits import APPLIED_SCHEDULES, PAGE_SIZE
from tocsin.files.definitions import Definition
from tocsin.v1.behavior_pb2 import Behavior, ListBehaviorsRequest, RegisterBehaviorRequest
from tocsin.v1.change_pb2 import Change
from tocsin.v1.schedule_pb2 import (
    ApplySchedulesRequest,
    GetScheduleRequest,
    ListSchedulesRequest,
    Schedule,
)

_CALL_BYTES = 4 * 2**20 - 2**14
_WORTH_LISTING = 100
_APPLY_SECONDS = 120


async def list_behaviors(connection: Connection) -> dict[str, Behavior]:
    listing = pages(connection.behaviors.ListBehaviors, ListBehaviorsRequest(page_size=PAGE_SIZE))
    return {one.behavior_id: one async for page in listing for one in page.behaviors}


async def list_schedules(connection: Connection, labels: Mapping[str, str]) -> dict[str, Schedule]:
    request = ListSchedulesRequest(labels=labels, page_size=PAGE_SIZE)
    listing = pages(connection.schedules.ListSchedules, request)
    return {one.schedule_id: one async for page in listing for one in page.schedules}


async def find_schedules(connection: Connection, ids: Collection[str]) -> dict[str, Schedule]:
    """Those of these ids that exist."""
    if len(ids) > _WORTH_LISTING:
        stored = await list_schedules(connection, {})
        return {name: stored[name] for name in ids if name in stored}
    found = {}
    for name in ids:
        try:
            reply = await connection.schedules.GetSchedule(GetScheduleRequest(schedule_id=name))
            found[name] = reply.schedule
        except CallError as error:
            if error.code not in (StatusCode.NOT_FOUND, StatusCode.INVALID_ARGUMENT):
                raise
    return found


async def register(
    connection: Connection, definition: Definition[Behavior], *, validate_only: bool
) -> Change:
    request = RegisterBehaviorRequest(behavior=definition.message, validate_only=validate_only)
    try:
        return (await connection.behaviors.RegisterBehavior(request)).change
    except CallError as error:
        if error.transient:
            raise
        raise _located(error, {"behavior": definition}) from None


def batches(schedules: Sequence[Definition[Schedule]]) -> Iterator[Sequence[Definition[Schedule]]]:
    """As many as fit in each call, in order."""
    start = size = 0
    for index, schedule in enumerate(schedules):
        own_size = schedule.message.ByteSize()
        if own_size > _CALL_BYTES:
            raise schedule.node.problem("it is past the limit of 4 MiB; arguments may have 256 KiB")
        if index - start == APPLIED_SCHEDULES or size + own_size > _CALL_BYTES:
            yield schedules[start:index]
            start, size = index, 0
        size += own_size
    if schedules:
        yield schedules[start:]


async def apply_batch(
    connection: Connection, batch: Sequence[Definition[Schedule]], *, validate_only: bool
) -> Sequence[Change]:
    request = ApplySchedulesRequest(
        schedules=[schedule.message for schedule in batch], validate_only=validate_only
    )
    try:
        return (await connection.schedules.ApplySchedules(request, timeout=_APPLY_SECONDS)).changes
    except CallError as error:
        raise _located(error, {f"schedules[{n}]": one for n, one in enumerate(batch)}) from None


def _located(error: CallError, sent: Mapping[str, Definition[Any]]) -> Exception:
    """The refusal with its places in the files. `sent` has each definition by its path."""
    lines: dict[tuple[str, str], str] = {}
    for violation in error.violations:
        path, _, field = violation.field.partition(".")
        if path in sent:
            line = sent[path].locate(field, violation.description)
            lines.setdefault((path, violation.description), line)
    if len(lines) > 1:
        return Invalid.gathering([Invalid(line) for line in lines.values()])
    message = next(iter(lines.values()), error.message)
    return CallError(error.code, message, error.reason, error.violations)
