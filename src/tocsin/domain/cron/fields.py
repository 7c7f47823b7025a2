"""Reads one field of an expression: its lists, ranges, steps, names, `L`, `W` and `#`."""

import re
from dataclasses import dataclass
from functools import lru_cache

from tocsin.domain.cron.dates import LAST, MonthDay, Weekday

# The calendar module's names follow the locale.
MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAY_NAMES = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
ANY_DAY = ("*", "?")

# Past this, `nW` and `L-n` can fall outside February, where dialects disagree on what to do.
_FURTHEST_DAY = 27
_LONGEST_QUOTE = 24
_TERM = re.compile(r"(?:\*|(\w+)(?:-(\w+))?)(?:/([0-9]+))?")


class Refusal(Exception):
    """A cause, with expressions that might be meant instead and a few words on each."""

    def __init__(self, cause: str, spellings: dict[str, str] | None = None) -> None:
        super().__init__(cause)
        self.spellings = spellings or {}


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    low: int
    high: int
    cycle: int | None
    names: tuple[str, ...] = ()
    span_unit: str = ""


SECOND = Field("second", 0, 59, 60, span_unit="s")
MINUTE = Field("minute", 0, 59, 60, span_unit="m")
HOUR = Field("hour", 0, 23, 24, span_unit="h")
DAY = Field("day of the month", 1, 31, 31, span_unit="d")
MONTH = Field("month", 1, 12, 12, MONTH_NAMES)
WEEKDAY = Field("weekday", 0, 7, 7, WEEKDAY_NAMES)
YEAR = Field("year", 1970, 2199, None)


def quote(text: str) -> str:
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


# Expressions repeat each other's fields, so these caches save memory as well as time.
@lru_cache(maxsize=1024)
def read_values(field: Field, text: str) -> tuple[int, ...]:
    return tuple(sorted({value for term in text.split(",") for value in _term(field, term)}))


@lru_cache(maxsize=256)
def read_month_days(text: str) -> tuple[MonthDay, ...]:
    if text in ANY_DAY:
        return ()
    return tuple(sorted({day for term in text.split(",") for day in _month_days(term)}))


@lru_cache(maxsize=256)
def read_weekdays(text: str) -> tuple[Weekday, ...]:
    if text in ANY_DAY:
        return ()
    return tuple(sorted({day for term in text.split(",") for day in _weekdays(term)}))


def _month_days(term: str) -> list[MonthDay]:
    if match := re.fullmatch(r"L(?:-([0-9]+))?(W?)", term):
        offset = int(match[1] or 0)
        if offset > _FURTHEST_DAY:
            raise Refusal(f"{quote(term)} is before the 1st in some months: 'L-27' is the limit")
        return [MonthDay(LAST - offset, nearest_weekday=bool(match[2]))]
    if match := re.fullmatch(r"([0-9]+)W", term):
        day = _value(DAY, match[1])
        if day > _FURTHEST_DAY:
            raise Refusal(
                f"dialects read {quote(term)} differently at the end of a month: "
                "'27W' is the limit, and 'LW' is the last weekday"
            )
        return [MonthDay(day, nearest_weekday=True)]
    return [MonthDay(day) for day in _term(DAY, term)]


def _weekdays(term: str) -> list[Weekday]:
    if term == "L":
        raise Refusal(
            "dialects read a weekday of 'L' as Saturday or as Sunday: "
            "name the day, as in 'SAT', or 'SATL' for the last Saturday of the month"
        )
    if match := re.fullmatch(r"(\w+)L", term):
        return [Weekday(_value(WEEKDAY, match[1]) % 7, LAST)]
    if "#" in term:
        if not (match := re.fullmatch(r"(\w+)#0*([1-5])", term)):
            raise Refusal(
                f"{quote(term)} needs one weekday and a count from 1 to 5, "
                "as in 'FRI#3'; the last Friday is 'FRIL'"
            )
        return [Weekday(_value(WEEKDAY, match[1]) % 7, int(match[2]))]
    return [Weekday(day) for day in _term(WEEKDAY, term)]


def _term(field: Field, term: str) -> list[int]:
    if re.fullmatch(r"[HR]([(/].*)?|[0-9]*~[0-9]*", term):
        raise Refusal(
            f"{quote(term)} asks for a random {field.name}: "
            "write a number, and set jitter to spread the starts"
        )
    if not (match := _TERM.fullmatch(term)):
        raise Refusal(_unreadable(field, term))
    first, last, step = match.groups()
    start = _value(field, first) if first else field.low
    end = _value(field, last) if last else start if first and not step else field.high
    values = range(start, end + 1, _step(field, step))
    if field.cycle is None:
        if end < start:
            raise Refusal(f"the years {quote(term)} run backwards: write '{end}-{start}'")
        return list(values)
    if end < start:
        values = range(start, end + field.cycle + 1, values.step)
    return [(value - field.low) % field.cycle + field.low for value in values]


def _value(field: Field, word: str) -> int:
    if word.isdigit() and field.low <= int(word) <= field.high:
        return int(word)
    for number, name in enumerate(field.names, field.low):
        if len(word) >= 3 and name.upper().startswith(word):
            return number
    raise Refusal(_unreadable(field, word))


def _step(field: Field, digits: str | None) -> int:
    step = int(digits or 1)
    if step == 0:
        raise Refusal(f"the {field.name} has a step of 0: a step is 1 or more")
    if field.cycle and step > field.cycle:
        span = f" to {quote(f'{step}{field.span_unit}')}" if field.span_unit else ""
        raise Refusal(
            f"the step {quote(str(step))} is too large, as the {field.name} has only "
            f"{field.cycle} values: for a steady interval, set every{span} in place of cron"
        )
    return step


def _unreadable(field: Field, text: str) -> str:
    allowed = f"{field.low} to {field.high}"
    if field.names:
        allowed += f", or {field.names[0][:3].upper()} to {field.names[-1][:3].upper()}"
    if not text:
        return f"the {field.name} has a comma with no value beside it"
    return f"{quote(text)} is not a valid {field.name} ({allowed})"
