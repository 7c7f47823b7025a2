"""The refusals that users see.

The message is for people: it names the cause and, where it can, the fix. Programs read the
`reason`, and the `violations`, which say which fields are wrong.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from typing import NamedTuple, ParamSpec, Self

_P = ParamSpec("_P")
_MOST_FAILED_CHECKS = 100


class ErrorReason(StrEnum):
    """Clients depend on these, so none is ever renamed. docs/reference/errors.md explains each."""

    INVALID_VALUE = "INVALID_VALUE"
    NOT_FOUND = "NOT_FOUND"
    ID_TAKEN = "ID_TAKEN"
    STALE_ETAG = "STALE_ETAG"
    WRONG_STATE = "WRONG_STATE"
    BEHAVIOR_IN_USE = "BEHAVIOR_IN_USE"
    SCHEDULE_HAS_CHILDREN = "SCHEDULE_HAS_CHILDREN"
    CALENDAR_IN_USE = "CALENDAR_IN_USE"
    NAMESPACE_NOT_EMPTY = "NAMESPACE_NOT_EMPTY"
    NAMESPACE_FULL = "NAMESPACE_FULL"
    HOST_NOT_ALLOWED = "HOST_NOT_ALLOWED"
    EXECUTION_ENDED = "EXECUTION_ENDED"
    EXECUTION_RUNNING = "EXECUTION_RUNNING"
    HELD = "HELD"
    TOKEN_MISSING = "TOKEN_MISSING"
    TOKEN_INVALID = "TOKEN_INVALID"
    TOKEN_EXPIRED = "TOKEN_EXPIRED"
    NOT_ALLOWED = "NOT_ALLOWED"
    ADMIN_ONLY = "ADMIN_ONLY"
    OTHER_ACCOUNT = "OTHER_ACCOUNT"
    FOREIGN_PAGE = "FOREIGN_PAGE"
    CURSOR_EXPIRED = "CURSOR_EXPIRED"
    ACCESS_CHANGED = "ACCESS_CHANGED"
    OVERLOADED = "OVERLOADED"
    TOO_LARGE = "TOO_LARGE"
    TIMED_OUT = "TIMED_OUT"
    UNSUPPORTED = "UNSUPPORTED"
    UNAVAILABLE = "UNAVAILABLE"
    LOCKED = "LOCKED"
    STOPPING = "STOPPING"
    INTERNAL = "INTERNAL"


# Every command imports this module, and msgspec would slow `tocsin --help` by a sixth.
class Violation(NamedTuple):
    field: str
    """Its path in the request or the resource, such as `retry_policy.factor`."""
    description: str


class TocsinError(Exception):
    """An expected failure, whose message is fit to show without a traceback."""

    reason = ErrorReason.INTERNAL
    parts: Sequence["TocsinError"] = ()
    """The refusals that were gathered into this one."""

    def __init__(
        self,
        message: str,
        *,
        field: str | tuple[str, ...] = (),
        reason: ErrorReason | None = None,
        violations: Iterable[Violation] = (),
    ) -> None:
        """`field` is the one at fault, or all those that a rule between fields is about."""
        super().__init__(message)
        self.reason = reason or self.reason
        fields = (field,) if isinstance(field, str) else field
        self.violations = (*(Violation(name, message) for name in fields), *violations)

    @classmethod
    def gathering(cls, parts: Sequence["TocsinError"]) -> Self:
        numbered = " ".join(f"({number}) {part}" for number, part in enumerate(parts, start=1))
        message = f"{len(parts)} problems: {numbered}" if parts[1:] else str(parts[0])
        whole = cls(message, violations=[one for part in parts for one in part.violations])
        whole.parts = parts
        return whole

    def within(self, parent: str) -> Self:
        """The same refusal, as one of the value at `parent`."""
        inner = [Violation(f"{parent}.{v.field}", v.description) for v in self.violations]
        violations = inner or [Violation(parent, str(self))]
        return type(self)(f"{parent}: {self}", reason=self.reason, violations=violations)


class Invalid(TocsinError):
    """A value is wrong, or past a limit."""

    reason = ErrorReason.INVALID_VALUE


class NotFound(TocsinError):
    """It does not exist, or the caller may not know that it does."""

    reason = ErrorReason.NOT_FOUND


class AlreadyExists(TocsinError):
    reason = ErrorReason.ID_TAKEN


class StaleEtag(TocsinError):
    """Someone else edited it first."""

    reason = ErrorReason.STALE_ETAG


class WrongState(TocsinError):
    """The request is well formed, but things are not in a state that allows it."""

    reason = ErrorReason.WRONG_STATE


class Unauthenticated(TocsinError):
    """The caller's token is missing or not valid."""

    reason = ErrorReason.TOKEN_INVALID


class Denied(TocsinError):
    """The caller is known, and may not do this."""

    reason = ErrorReason.NOT_ALLOWED


class CursorExpired(TocsinError):
    """The events after a cursor cannot bring a copy up to date."""

    reason = ErrorReason.CURSOR_EXPIRED


class Overloaded(TocsinError):
    """This replica is at one of its bounds."""

    reason = ErrorReason.OVERLOADED


class Unavailable(TocsinError):
    """The database or this replica cannot serve now. Trying again may work."""

    reason = ErrorReason.UNAVAILABLE


class TimedOut(TocsinError):
    """The call's time ran out. A change may or may not have been made."""

    reason = ErrorReason.TIMED_OUT


class Unsupported(TocsinError):
    """The server has no such call, or does not speak that form of it."""

    reason = ErrorReason.UNSUPPORTED


class StartupError(TocsinError):
    """The server cannot start as it is set up."""


class Checks:
    """Goes on after a check has failed, so that one refusal names every wrong field.

    In `with Checks() as check:`, write `check(check_id, "schedule_id", name)`. An `Invalid` that
    the block itself raises is counted too. After 100 failures the block is left.
    """

    def __init__(self) -> None:
        self._failed: list[Invalid] = []

    def __call__(self, check: Callable[_P, object], *args: _P.args, **kwargs: _P.kwargs) -> None:
        try:
            check(*args, **kwargs)
        except Invalid as error:
            self.add(error)

    @contextmanager
    def gathered(self) -> Iterator[None]:
        """Treats the statements in its block as one check."""
        try:
            yield
        except Invalid as error:
            self.add(error)

    def add(self, error: Invalid) -> None:
        if len(self._failed) == _MOST_FAILED_CHECKS:
            raise error
        self._failed.append(error)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if not self._failed or not isinstance(error, Invalid | None):
            return
        # A field's first refusal is taken for the cause of any later one that is about it.
        named: set[str] = set()
        kept = []
        for failed in [*self._failed, error] if error else self._failed:
            for part in failed.parts or [failed]:
                if named.isdisjoint(fields := [violation.field for violation in part.violations]):
                    named.update(fields)
                    kept.append(part)
        raise Invalid.gathering(kept) from None
