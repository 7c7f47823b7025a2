"""What VCF Automation's records mean in Tocsin's fields, for the import and for its REST calls."""

import re
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Any, Protocol, Self, TypeVar

from tocsin.domain.errors import Invalid
from tocsin.domain.limits import suggestion

STATES = ("ACTIVE", "RETRY", "DEACTIVATED")

_CARRIED_OVER = {
    ("configuration",): {"config", "retryConfig"},
    ("configuration", "config"): {"cronExpression", "behaviorId", "entityId"},
    ("configuration", "retryConfig"): {"maxRetries", "retryDelay"},
    ("execution", "execution_properties"): {"invocation_timeout"},
}


class Value(Protocol):
    """A part of a record, which can say where it stands in its file or request."""

    def problem(self, cause: object) -> Invalid: ...
    def entries(self) -> Mapping[str, Self]: ...
    def find(self, *names: str) -> Self | None: ...
    def need(self, *names: str) -> Self: ...
    def text(self) -> str: ...
    def integer(self) -> int: ...
    def data(self) -> dict[str, Any]: ...


_ValueT = TypeVar("_ValueT", bound=Value)


def schedule_of(entity: Value) -> dict[str, Any]:
    config = entity.need("configuration", "config")
    schedule: dict[str, Any] = {
        "cron": " ".join(config.need("cronExpression").text().split()),
        "time_zone": "UTC",
        "behavior_id": config.need("behaviorId").text().strip(),
    }
    if (entity_id := config.find("entityId")) and entity_id.text().strip():
        schedule["entity_id"] = entity_id.text().strip()
    if arguments := entity.find("arguments"):
        schedule["arguments"] = arguments.data()
    schedule["retry_policy"] = _retry_policy(entity)
    if state_of(entity) == "DEACTIVATED":
        schedule["state"] = "DEACTIVATED"
    return schedule | {"labels": {"source": "vcf"}}


def state_of(entity: Value) -> str | None:
    if not (given := entity.find("state", "executionState")):
        return None
    if (state := given.text().strip().upper()) not in STATES:
        advice = suggestion(state[:80], STATES) or f": the choices are {', '.join(STATES)}"
        raise given.problem(f"{given.text()[:80]!r} is not known{advice}")
    return state


def webhook_of(record: Value) -> dict[str, Any] | None:
    """The behavior less its id and its secret, or None if it is no webhook."""
    execution = record.need("execution")
    if execution.need("type").text().strip().lower() != "webhook":
        return None
    behavior: dict[str, Any] = {
        "webhook": {"url": execution.need("href").text().strip(), "format": "VCF"},
        "idempotent": True,  # VCF demands it of every behavior.
    }
    if timeout := execution.find("execution_properties", "invocation_timeout"):
        behavior["timeout"] = timedelta(seconds=_not_negative(timeout))
    return behavior


def not_carried_over(record: _ValueT) -> Iterator[_ValueT]:
    """The settings of a schedule's entity, or of a behavior, that Tocsin has no field for."""
    for path, known in _CARRIED_OVER.items():
        if section := record.find(*path):
            others = (section.find(key) for key in section.entries() if key not in known)
            yield from filter(None, others)


def behavior_urn(interface: Value, name: Value) -> str:
    if not (found := re.fullmatch("urn:vcloud:interface:(.+)", interface.text())):
        raise interface.problem("this must be urn:vcloud:interface:VENDOR:NSS:VERSION")
    if not re.fullmatch("[^:]+", name.text()):
        raise name.problem("this must not be empty, or hold a colon")
    return f"urn:vcloud:behavior-interface:{name.text()}:{found[1]}"


def name_in(behavior_id: str) -> str:
    """The name in `urn:vcloud:behavior-interface:NAME:vendor:nss:version`, or the whole id."""
    found = re.match(r"urn:vcloud:behavior-[a-z]+:([^:]+)", behavior_id)
    return found[1] if found else behavior_id


def _retry_policy(entity: Value) -> dict[str, Any]:
    policy: dict[str, Any] = {}
    retries = entity.find("configuration", "retryConfig", "maxRetries")
    if retries := retries or entity.find("state", "maxRetries"):
        policy["max_retries"] = _not_negative(retries)
    if delay := entity.find("configuration", "retryConfig", "retryDelay"):
        policy["retry_delay"] = timedelta(seconds=_not_negative(delay))
    else:
        policy["backoff"] = "FIXED"  # VCF retries at once, and the default here is to wait.
    return policy


def _not_negative(value: Value) -> int:
    if value.integer() < 0:
        raise value.problem("this cannot be negative")
    return value.integer()
