"""One log line for each change and each refusal, with the principal."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import structlog
from google.protobuf.message import Message

from tocsin.domain.access import Caller, Rule
from tocsin.domain.errors import Denied, NotFound, TocsinError, Unauthenticated, Unavailable
from tocsin.domain.limits import NAME_LENGTH, cut_error
from tocsin.engine.operations.access import TOKEN_PREFIX
from tocsin.v1 import access_pb2
from tocsin.v1.schedule_pb2 import (
    ApplySchedulesResponse,
    BulkAction,
    BulkChangeSchedulesRequest,
    BulkChangeSchedulesResponse,
)

log = structlog.get_logger()

# Only these fields are ever copied into the log, so no secret or argument can get there.
_RESOURCES = ("schedule", "behavior", "alert", "hold", "calendar", "namespace", "execution")
_IDS = (*(f"{resource}_id" for resource in _RESOURCES), "token_id", "principal")
_PARTS = (*_RESOURCES, "grant", "info")


def changed(method: str, caller: Caller, request: Message, response: Message) -> None:
    if getattr(request, "validate_only", False):
        return
    fields: dict[str, object] = {**dict(_ids(request)), **dict(_ids(response))}
    if isinstance(response, ApplySchedulesResponse):
        fields["schedule_ids"] = [c.id for c in response.changes if c.created or c.fields]
    if isinstance(request, BulkChangeSchedulesRequest):
        fields["action"] = BulkAction.Name(request.action)
    if isinstance(response, BulkChangeSchedulesResponse):
        fields["schedule_ids"] = [it.schedule_id for it in response.results if it.changed]
        fields["refused"] = {it.schedule_id: it.error for it in response.results if it.error}
    if isinstance(response, access_pb2.SetGrantResponse):
        fields["access_level"] = access_pb2.AccessLevel.Name(response.grant.level)
        if response.grant.entity_id:
            fields["entity_id"] = response.grant.entity_id
    log.info("audit", outcome="changed", method=method, principal=caller.principal, **fields)


def failed(
    method: str,
    rule: Rule | None,
    caller: Caller | None,
    request: Message | None,
    error: BaseException,
) -> None:
    """A change that is cut off may have been committed, so hanging up does not evade the log."""
    changes = caller and rule and rule.changes
    if isinstance(error, TocsinError) and not isinstance(error, Unavailable):
        # To anyone but the admin, NOT_FOUND is also how a refusal looks.
        hidden = isinstance(error, NotFound) and caller and not caller.admin
        if not (changes or hidden or isinstance(error, Unauthenticated | Denied)):
            return
        outcome, cause = "refused", cut_error(str(error))
    elif changes and not getattr(request, "validate_only", False):
        outcome = "unknown"
        cause = str(error) if isinstance(error, Unavailable) else "the call was cut off"
    else:
        return
    log.warning(
        "audit",
        outcome=outcome,
        method=method,
        principal=caller and caller.principal,
        cause=cause,
        **dict(_ids(request) if request and caller else ()),
    )


def _ids(message: Message) -> Iterator[tuple[str, str]]:
    for field in _fields_with_ids(message.DESCRIPTOR):
        name, value = field.name, getattr(message, field.name)
        if not (message.HasField(name) if field.has_presence else value):
            continue
        if name in _PARTS:
            yield from _ids(value)
        elif not (name == "token_id" and value.startswith(TOKEN_PREFIX)):
            yield "grantee" if name == "principal" else name, value[:NAME_LENGTH]


@cache
def _fields_with_ids(message: Any) -> list[Any]:
    return [field for field in message.fields if field.name in (*_PARTS, *_IDS)]
