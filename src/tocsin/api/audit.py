"""One log line for each change and each refusal, with the principal."""

from collections.abc import Iterator

import structlog
from google.protobuf.message import Message

from tocsin.domain.access import Caller, Rule
from tocsin.domain.errors import Denied, NotFound, TocsinError, Unauthenticated
from tocsin.domain.limits import NAME_LENGTH
from tocsin.engine.operations.access import TOKEN_PREFIX
from tocsin.v1 import access_pb2
from tocsin.v1.schedule_pb2 import ApplySchedulesResponse

log = structlog.get_logger()

# Only these fields are ever copied into the log, so no secret or argument can get there.
_IDS = ("schedule_id", "behavior_id", "execution_id", "token_id", "principal")
_RESOURCES = ("schedule", "behavior", "execution", "grant", "info")


def changed(method: str, caller: Caller, request: Message, response: Message) -> None:
    if getattr(request, "validate_only", False):
        return
    fields: dict[str, object] = {**dict(_ids(request)), **dict(_ids(response))}
    if isinstance(response, ApplySchedulesResponse):
        fields["schedule_ids"] = [c.id for c in response.changes if c.created or c.fields]
    if isinstance(response, access_pb2.SetGrantResponse):
        fields["level"] = access_pb2.AccessLevel.Name(response.grant.level)
    log.info("audit", outcome="changed", method=method, principal=caller.principal, **fields)


def refused(
    method: str,
    rule: Rule | None,
    caller: Caller | None,
    request: Message | None,
    error: TocsinError,
) -> None:
    """To anyone but the admin, NOT_FOUND is also how a refusal looks."""
    hidden = isinstance(error, NotFound) and caller and not caller.admin
    if hidden or isinstance(error, Unauthenticated | Denied) or (rule and rule.changes):
        log.warning(
            "audit",
            outcome="refused",
            method=method,
            principal=caller and caller.principal,
            cause=str(error),
            **dict(_ids(request) if request and caller else ()),
        )


def _ids(message: Message) -> Iterator[tuple[str, str]]:
    for field, value in message.ListFields():
        if field.name in _RESOURCES:
            yield from _ids(value)
        elif field.name == "token_id" and value.startswith(TOKEN_PREFIX):
            continue
        elif field.name in _IDS:
            yield "grantee" if field.name == "principal" else field.name, value[:NAME_LENGTH]
