"""Holds: which runs they stop, and when."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import chain

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tocsin.domain import limits
from tocsin.domain.errors import Checks, ErrorReason, Invalid, WrongState
from tocsin.domain.namespace import MOST_IN_ONE, Namespace, namespace_id_of
from tocsin.domain.origins import RunPolicy
from tocsin.domain.schedule import RunSpec, SchedulingRules, format_time
from tocsin.domain.selector import Selector, check_selector

MOST_HOLDS = 256


def hold_id_of(behavior_id: str) -> str:
    """That of the hold which the behavior's brake sets."""
    return f"failures:{behavior_id}"


class Hold(Struct, frozen=True):
    hold_id: str = ""
    selector: Selector = Selector()
    failing: bool = False
    """It covers a schedule only while that is failing."""
    start_time: datetime | None = None
    """None if it began when it was set, so that a clock that goes back cannot suspend it."""
    end_time: datetime | None = None
    strict: bool = False
    note: str = ""
    held_by: str = ""
    create_time: datetime = limits.FIRST_TIME
    queue: str = ""
    """Names the queue of the schedules that wait for it. A hold that is replaced gets a new one,
    so those in the old one are decided again."""

    @property
    def covers_all(self) -> bool:
        return self.selector == Selector() and not self.failing

    @property
    def namespace_id(self) -> str:
        """If that exists. A brake's hold is in its behavior's."""
        braked = self.selector.behavior_id
        return namespace_id_of(braked if self.hold_id == hold_id_of(braked) else self.hold_id)

    def ended(self, now: datetime) -> bool:
        return self.end_time is not None and self.end_time <= now

    def in_force(self, now: datetime) -> bool:
        return (self.start_time or now) <= now and not self.ended(now)

    def stops(self, policy: RunPolicy) -> bool:
        return policy.obeys_holds or (self.strict and policy.obeys_strict_holds)

    @property
    def detail(self) -> str:
        what = f"it is held by {self.hold_id}" if self.hold_id else "dispatch is held"
        return (
            f"{what} until {format_time(self.end_time, SchedulingRules())}"
            if self.end_time
            else what
        )

    def refusal(self) -> WrongState:
        message = f"no manual run may start during a strict hold, and {self.detail}"
        return WrongState(message, reason=ErrorReason.HELD)


class HoldsInForce:
    """Files each hold under one part of its selector, so that a run is compared with only a few."""

    def __init__(self, holds: Iterable[Hold], now: datetime) -> None:
        self.holds = [hold for hold in holds if hold.in_force(now)]
        self._by_part: dict[object, list[Hold]] = defaultdict(list)
        for hold in self.holds:
            wanted = hold.selector
            label = next(iter(wanted.labels.items()), None)
            part = wanted.schedule_id or wanted.entity_id or label or wanted.behavior_id or None
            self._by_part[part].append(hold)

    @property
    def need_labels(self) -> bool:
        return any(hold.selector.labels for hold in self.holds)

    def on(
        self, schedule_id: str, spec: RunSpec, labels: Mapping[str, str], *, failing: bool
    ) -> Hold | None:
        """Of those that cover a schedule, the strictest, and then the one that lasts longest.

        The `schedule_id` of a run of no schedule is only the prefix of its behavior's id.
        """
        parts = (None, schedule_id, spec.entity_id, spec.behavior_id, *labels.items())
        covering = (
            hold
            for hold in chain.from_iterable(self._by_part.get(part, ()) for part in parts)
            if (failing or not hold.failing)
            and hold.selector.matches(schedule_id, spec.behavior_id, spec.entity_id, labels)
        )
        return max(covering, key=_weight, default=None)


def _weight(hold: Hold) -> tuple[bool, datetime, str]:
    return hold.strict, hold.end_time or limits.LAST_TIME, hold.hold_id


def placed(
    wanted: Hold, holds: Mapping[str, Hold], now: datetime, namespace: Namespace | None = None
) -> Hold:
    """The hold that a request makes, or the one that it only repeats.

    `holds` are those of the namespace, or else those of none.
    """
    _check(wanted, now)
    if namespace:
        wanted = replace(wanted, selector=wanted.selector.confined_to(namespace.prefix))
    if wanted.start_time and wanted.start_time <= now:
        wanted = replace(wanted, start_time=None)
    if not wanted.hold_id:
        unnamed = holds.get("")
        if wanted.covers_all and unnamed and _terms(unnamed, now) == _terms(wanted, now):
            return unnamed
        if unnamed or not wanted.covers_all:
            wanted = _named(wanted, namespace.prefix if namespace else "")
    old = holds.get(wanted.hold_id)
    if old and (_terms(old, now), old.note) == (_terms(wanted, now), wanted.note):
        return old
    if namespace and not old:
        namespace.check_room("hold", len(holds) + 1, MOST_IN_ONE["hold"])
    elif wanted.hold_id and not old and len(holds) >= MOST_HOLDS:
        raise WrongState(f"the limit is {MOST_HOLDS} holds: release one, or widen a selector")
    return replace(wanted, create_time=now, queue="")


def displaced(wanted: Hold, holds: Mapping[str, Hold], now: datetime) -> Hold | None:
    """The hold with no id under a generated one, if it has to make way for `wanted`.

    A request with only a note must make the hold that a release with no id ends. That release
    would otherwise call off a planned freeze, and leave dispatch held.
    """
    unnamed, plain = holds.get(""), _terms(Hold(), now)
    if unnamed is None or wanted.hold_id or len(holds) >= MOST_HOLDS:
        return None
    return _named(unnamed) if _terms(wanted, now) == plain != _terms(unnamed, now) else None


def _named(hold: Hold, prefix: str = "") -> Hold:
    """The id follows from the hold, so a request that is sent twice makes only one."""
    digest = hashlib.blake2b(msgspec.json.encode(hold, order="sorted"), digest_size=5)
    return replace(hold, hold_id=f"{prefix}hold-{digest.hexdigest()}")


def _terms(hold: Hold, now: datetime) -> object:
    start_time = max(hold.start_time or now, now)
    return hold.selector, hold.failing, hold.strict, start_time, hold.end_time


def _check(hold: Hold, now: datetime) -> None:
    with Checks() as check:
        if hold.hold_id:
            check(limits.check_id, "hold_id", hold.hold_id)
        check(check_selector, hold.selector)
        check(limits.check_time, "start_time", hold.start_time)
        check(limits.check_time, "end_time", hold.end_time)
        if hold.start_time and hold.ended(hold.start_time):
            message = "the hold would end before it starts: end_time must be after start_time"
            raise Invalid(message, field=("end_time", "start_time"))
        if hold.ended(now):
            message = "the hold would end before it starts: end_time has passed"
            raise Invalid(message, field="end_time")
