"""A schedule as its user defines it, and what makes a definition valid."""

import secrets
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from enum import StrEnum
from functools import lru_cache
from typing import Self

from msgspec import Struct
from msgspec.structs import asdict, replace

from tocsin.domain import limits
from tocsin.domain.cron import describe_cron, parse_cron
from tocsin.domain.errors import Checks, Invalid, StaleEtag
from tocsin.domain.excluded_dates import ExcludedDates
from tocsin.domain.retry import RetryPolicy, check_policy
from tocsin.domain.spans import format_span
from tocsin.domain.zones import load_zone

NO_ARGUMENTS = "{}"


class CatchUp(StrEnum):
    LATEST = "LATEST"
    ALL = "ALL"


class Overlap(StrEnum):
    SKIP = "SKIP"
    QUEUE = "QUEUE"
    REPLACE = "REPLACE"
    ALLOW = "ALLOW"


class AfterOutcome(StrEnum):
    SUCCESS = "SUCCESS"
    FAILURE = "FAILURE"
    ANY = "ANY"


class After(Struct, frozen=True, omit_defaults=True):
    schedule_id: str
    outcome: AfterOutcome = AfterOutcome.SUCCESS

    def __str__(self) -> str:
        return f"{self.schedule_id} {_ENDINGS[self.outcome]}"


_ENDINGS = {
    AfterOutcome.SUCCESS: "succeeds",
    AfterOutcome.FAILURE: "fails",
    AfterOutcome.ANY: "ends",
}


class OnExcluded(StrEnum):
    SKIP = "SKIP"
    NEXT_DAY = "NEXT_DAY"


class Exclusion(Struct, frozen=True):
    first_date: date
    last_date: date


class SchedulingRules(Struct, frozen=True, omit_defaults=True):
    """When a schedule is due, and what to do about lateness and failure."""

    cron: str | None = None
    every: timedelta | None = None
    at: datetime | None = None
    after: After | None = None
    time_zone: str = "UTC"
    start_time: datetime | None = None
    end_time: datetime | None = None
    max_runs: int = 0
    jitter: timedelta | None = None
    exclusions: tuple[Exclusion, ...] = ()
    calendars: tuple[str, ...] = ()
    on_excluded: OnExcluded | None = None
    start_within: timedelta | None = None
    retry_policy: RetryPolicy | None = None
    max_delay: timedelta | None = None
    catch_up: CatchUp | None = None
    overlap: Overlap | None = None
    lock: str = ""
    delete_after_finish: timedelta | None = None
    lock_prefix: str = ""
    """That of the namespace to which its lock is local."""
    fault: str = ""
    """Why the stored rules cannot be used. Such a schedule can only be replaced or deleted."""

    @property
    def lock_id(self) -> str:
        """The lock `db1` of the namespace `db` is `db/db1` to everyone."""
        return self.lock and self.lock_prefix + self.lock.removeprefix(self.lock_prefix)

    def out_of_runs(self, run_count: int) -> bool:
        return 0 < self.max_runs <= run_count

    @property
    def keeps_all(self) -> bool:
        return self.catch_up is CatchUp.ALL

    @property
    def effective_overlap(self) -> Overlap:
        return self.overlap or (Overlap.QUEUE if self.keeps_all else Overlap.SKIP)


class RunSpec(Struct, frozen=True, gc=False):
    """What to run, on what, and by which rules: the part of a definition that dispatch needs."""

    behavior_id: str
    entity_id: str
    arguments: str
    """A JSON object with sorted keys, so that equal arguments are equal text."""
    rules: SchedulingRules
    calendar_dates: tuple[ExcludedDates, ...] = ()
    """Of the calendars that its rules name, as they were when it was loaded."""
    revision: int = 0
    """Of its schedule. A run of no schedule has none."""

    @property
    def search_size(self) -> int:
        """For `aside_if_large`, since a search for its next times may pass each excluded range."""
        ranges = len(self.rules.exclusions) + sum(len(it.edges) // 2 for it in self.calendar_dates)
        return 10 * ranges


class Schedule(Struct, frozen=True):
    """What a user defines. It changes with edits, never with runs."""

    schedule_id: str
    spec: RunSpec
    display_name: str = ""
    labels: dict[str, str] = {}
    deactivated: bool = False
    """Only in a request, which asks for it to be deactivated, and in an audit record."""
    etag: str = ""
    """In a request, the one that the stored schedule must have."""
    create_time: datetime = limits.FIRST_TIME
    update_time: datetime = limits.FIRST_TIME
    updated_by: str = ""
    delete_time: datetime | None = None

    def saved(self, by: str, now: datetime, create_time: datetime) -> Self:
        etag = secrets.token_hex(8)
        return replace(self, etag=etag, create_time=create_time, update_time=now, updated_by=by)

    def check_etag(self, etag: str) -> None:
        if etag and etag != self.etag:
            raise StaleEtag(
                f"etag is stale: {self.updated_by} has changed the schedule since. Read it again",
                field="etag",
            )


def describe(rules: SchedulingRules) -> str:
    if rules.cron is not None:
        return f"{_cron_in_words(rules.cron)} ({rules.time_zone})"
    if rules.every is not None:
        return f"Every {format_span(rules.every)}"
    if rules.after:
        return f"Each time that {rules.after}"
    return f"Once, at {format_time(rules.at, rules)}" if rules.at else rules.fault


@lru_cache(maxsize=1024)
def _cron_in_words(expression: str) -> str:
    return describe_cron(parse_cron(expression))


def format_time(time: datetime, rules: SchedulingRules) -> str:
    return time.astimezone(load_zone(rules.time_zone)).strftime("%Y-%m-%d %H:%M:%S %Z")


EDITABLE_FIELDS = (
    *("display_name", "labels", "behavior_id", "entity_id", "arguments"),
    *(name for name in SchedulingRules.__struct_fields__ if name not in ("lock_prefix", "fault")),
)


def changed_fields(old: Schedule, new: Schedule) -> list[str]:
    before, after = (asdict(d) | asdict(d.spec) | asdict(d.spec.rules) for d in (old, new))
    return [name for name in EDITABLE_FIELDS if before[name] != after[name]]


def check_schedule(schedule: Schedule) -> None:
    with Checks() as check:
        check(limits.check_id, "schedule_id", schedule.schedule_id)
        check(limits.check_text, "display_name", schedule.display_name)
        check(check_labels, schedule.labels)
        check(limits.check_id, "behavior_id", schedule.spec.behavior_id)
        check(limits.check_text, "entity_id", schedule.spec.entity_id)
        check(check_rules, schedule.spec.rules)


def check_labels(labels: dict[str, str]) -> None:
    limits.check_entries("labels", labels, limits.LABELS)
    for key, value in labels.items():
        limits.check_name("labels", key, called="labels: a key")
        limits.check_text("labels", value, called=f"labels[{key!r}]")


# Many schedules share their rules. Only a pass is remembered.
@lru_cache(maxsize=64)
def check_rules(rules: SchedulingRules) -> None:
    with Checks() as check:
        check(check_timing, rules)
        check(limits.check_time, "start_time", rules.start_time)
        check(_check_bounds, rules)
        check(limits.check_count, "max_runs", rules.max_runs, 2**31 - 1)
        check(limits.check_span, "jitter", rules.jitter)
        check(check_date_ranges, "exclusions", rules.exclusions)
        check(_check_calendar_ids, rules.calendars)
        check(_check_on_excluded, rules)
        check(_check_window, rules)
        check(check_policy, rules.retry_policy)
        check(limits.check_span, "max_delay", rules.max_delay, least=timedelta(milliseconds=100))
        check(_check_late_runs, rules)
        check(check_lock, rules.lock)
        check(limits.check_span, "delete_after_finish", rules.delete_after_finish)


def check_lock(lock: str) -> None:
    if lock:
        limits.check_name("lock", lock)


def check_timing(rules: SchedulingRules) -> None:
    with Checks() as check:
        check(limits.check_span, "every", rules.every, least=timedelta(seconds=1))
        check(limits.check_time, "at", rules.at)
        check(_check_parses, "cron", parse_cron, rules.cron)
        check(_check_parses, "time_zone", load_zone, rules.time_zone)
        if rules.after:
            check(limits.check_id, "after.schedule_id", rules.after.schedule_id)
        elif rules.cron is None and rules.every is None and rules.at is None:
            message = "cron, every or at is required, or else after: set exactly one"
            raise Invalid(message, field=("cron", "every", "at", "after"))


def _check_parses(field: str, parse: Callable[[str], object], text: str | None) -> None:
    try:
        if text is not None:
            parse(text)
    except Invalid as error:
        raise Invalid(f"{field}: {error}", field=field) from None


def _check_bounds(rules: SchedulingRules) -> None:
    if rules.end_time and rules.end_time < limits.FIRST_TIME:
        raise Invalid("end_time is before 1970", field="end_time")
    bounds = [time for time in (rules.start_time, rules.at, rules.end_time) if time]
    if bounds == sorted(bounds):
        return
    if rules.at:
        raise Invalid("at must lie between start_time and end_time", field="at")
    raise Invalid("end_time is before start_time, so nothing would ever be due", field="end_time")


def check_date_ranges(field: str, ranges: Sequence[Exclusion]) -> None:
    limits.check_entries(field, ranges, limits.EXCLUSIONS)
    for exclusion in ranges:
        if exclusion.last_date < exclusion.first_date:
            raise Invalid(
                f"{field}: last_date {exclusion.last_date} is before "
                f"first_date {exclusion.first_date}",
                field=field,
            )


def _check_calendar_ids(calendar_ids: Sequence[str]) -> None:
    limits.check_entries("calendars", calendar_ids, limits.CALENDARS_OF_A_SCHEDULE)
    for calendar_id in calendar_ids:
        limits.check_name("calendars", calendar_id, called="calendars: an id")


def _check_on_excluded(rules: SchedulingRules) -> None:
    if rules.on_excluded is OnExcluded.NEXT_DAY and rules.after:
        raise Invalid(
            "on_excluded NEXT_DAY needs a due time of its own: set it on the schedule that this "
            "one follows",
            field="on_excluded",
        )


def _check_window(rules: SchedulingRules) -> None:
    limits.check_span("start_within", rules.start_within, least=timedelta(milliseconds=100))
    if rules.start_within and rules.jitter and rules.jitter >= rules.start_within:
        raise Invalid(
            "start_within must be longer than jitter, or a run could be planned after its window",
            field=("start_within", "jitter"),
        )


def _check_late_runs(rules: SchedulingRules) -> None:
    if rules.keeps_all and rules.overlap is Overlap.SKIP:
        raise Invalid(
            "overlap SKIP would drop the runs that catch_up ALL keeps: use QUEUE, REPLACE or ALLOW",
            field="overlap",
        )
    if not (rules.max_delay or rules.start_within) and (
        rules.keeps_all or rules.overlap is Overlap.QUEUE
    ):
        policy = "catch_up ALL" if rules.keeps_all else "overlap QUEUE"
        raise Invalid(
            f"max_delay is required with {policy}, since the default would drop the runs that "
            "it keeps: say how late a run may still start",
            field="max_delay",
        )
