"""Namespaces: the ids that start with `db/` are a team's own, once `db` has been made."""

import re
from datetime import datetime

from msgspec import Struct

from tocsin.domain import limits
from tocsin.domain.allowed_hosts import check_allowed_hosts
from tocsin.domain.errors import Checks, ErrorReason, Invalid, WrongState

MOST_NAMESPACES = 1000
MOST_IN_ONE = {"behavior": 1000, "calendar": 100, "alert": 100, "hold": 32}

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,62}")


class Namespace(Struct, frozen=True):
    namespace_id: str
    allowed_hosts: tuple[str, ...] = ()
    max_schedules: int = 0
    create_time: datetime = limits.FIRST_TIME
    update_time: datetime = limits.FIRST_TIME

    @property
    def prefix(self) -> str:
        return f"{self.namespace_id}/"

    def check_room(self, kind: str, count: int, most: int) -> None:
        if count > most:
            raise WrongState(
                f"namespace {self.namespace_id!r} would have {count:,} {kind}s, and its limit is "
                f"{most:,}",
                reason=ErrorReason.NAMESPACE_FULL,
            )


def namespace_id_of(resource_id: str) -> str:
    """The namespace that it is in if that exists. It is empty for an id with no slash."""
    return prefix_of(resource_id)[:-1]


def prefix_of(resource_id: str) -> str:
    return resource_id[: resource_id.find("/") + 1]


def changed_fields(old: Namespace, new: Namespace) -> list[str]:
    names = ("allowed_hosts", "max_schedules")
    return [name for name in names if getattr(old, name) != getattr(new, name)]


def check_namespace(namespace: Namespace) -> None:
    with Checks() as check:
        check(check_allowed_hosts, namespace.allowed_hosts)
        check(limits.check_count, "max_schedules", namespace.max_schedules, 100_000_000)
        if not _ID.fullmatch(namespace.namespace_id):
            raise Invalid(
                "namespace_id must be a letter or digit, and then up to 62 letters, digits, dots, "
                "dashes or underscores. It has no slash",
                field="namespace_id",
            )
