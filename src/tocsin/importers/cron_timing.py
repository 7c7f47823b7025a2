"""Spells a crontab's time fields as Tocsin's, and says where crons read them differently."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tocsin.domain.cron import days_caveat, describe_cron, fields, parse_cron
from tocsin.domain.cron.fields import Field, read_values
from tocsin.domain.cron.mistakes import spell_weekdays

_FIVE = (fields.MINUTE, fields.HOUR, fields.DAY, fields.MONTH, fields.WEEKDAY)
_FREEBSD_MACROS = {"@every_minute": "* * * * *", "@every_second": "* * * * * *"}


class Timing(NamedTuple):
    cron: str
    remarks: list[str]


def read_timing(typed: str) -> Timing:
    """Raises `Invalid` for times that no schedule can have."""
    words = typed.split()
    if len(words) > 5:
        return _supercronic(words)
    if len(words) == 1:
        cron = _FREEBSD_MACROS.get(typed, typed)
        parse_cron(cron)
        return Timing(cron, [])
    cron = " ".join(map(_with_steps_in_range, _FIVE, words))
    parsed = parse_cron(cron)
    remarks = [
        remark
        for field, word in zip(_FIVE, words, strict=True)
        for term in word.split(",")
        for remark in _differences(field, term)
    ]
    if cron != typed:
        remarks.append(
            "a step larger than its field matches only the first value, so cron ran this as "
            f"Tocsin will: {describe_cron(parsed)}. For a steady interval, set `every`"
        )
    if days_caveat(parsed):
        remarks.append(
            "the day and the weekday must both match, as in Debian's cron; BusyBox takes either"
        )
    return Timing(cron, remarks)


def _supercronic(words: list[str]) -> Timing:
    """Its weekdays count from Sunday as 0. With seven fields, Tocsin wants their names."""
    *start, weekday, year = words if len(words) == 7 else ["0", *words]
    cron = " ".join([*start, spell_weekdays(weekday.upper(), sunday=0), year])
    layout = "the seconds first and the year last" if len(words) == 7 else "the year last"
    remark = f"this is read as supercronic reads it, with {layout}"
    return Timing(cron, [f"{remark}: {describe_cron(parse_cron(cron))}"])


def _with_steps_in_range(field: Field, word: str) -> str:
    """A step of the field's whole length matches what any larger one does."""
    assert field.cycle
    cycle = field.cycle
    return re.sub(r"(?<=/)[0-9]{1,9}\b", lambda n: n[0] if int(n[0]) <= cycle else str(cycle), word)


def _differences(field: Field, term: str) -> Iterator[str]:
    upper = term.upper()
    if "#" in term:
        yield f"Debian's cron ignores the count in {term} and runs every week; Tocsin honours it"
    elif re.fullmatch(r"\?|L.*|[0-9]+W|\w+/[0-9]+", upper) or (
        field is fields.WEEKDAY and upper.endswith("L")
    ):
        yield f"Debian's cron refuses {term}, and the whole crontab with it; Tocsin honours it"
    elif _runs_backwards(field, upper):
        yield f"{term} wraps around in Tocsin and BusyBox, but matches nothing in Debian's cron"


def _runs_backwards(field: Field, term: str) -> bool:
    if not (ends := re.match(r"(\w+)-(\w+)", term)):
        return False
    first, last = (int(e) if e.isdigit() else read_values(field, e)[0] for e in ends.groups())
    return first > last
