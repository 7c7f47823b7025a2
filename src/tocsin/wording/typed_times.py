"""Times as people type them: `2026-03-01 02:00`, `yesterday 2am`, `2h ago`, `in 10m`."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from enum import IntEnum

from tocsin.domain.errors import Invalid
from tocsin.domain.limits import FIRST_TIME, LAST_TIME
from tocsin.domain.zones import load_zone
from tocsin.wording.values import parse_typed_span

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NAMED_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_RELATIVE = re.compile(r"(?P<ahead>in )?(?P<span>[0-9.]+ ?[smhdw][a-z0-9. ]*?)(?P<ago> ago)?", re.I)
_ABSOLUTE = re.compile(
    rf"""
    (?: (?P<weekday> {"|".join(f"{day}|{day[:3]}" for day in _WEEKDAYS)} ) \b ,? \s? )?
    (?: (?P<day> {"|".join(_NAMED_DAYS)} | \d{{4}} [-/] \d\d? [-/] \d\d? )
        (?: \s at \s | [\sT] | $ ) )?
    (?: (?P<hour> \d\d? ) (?= : | \s? [ap]m )
        (?: : (?P<minute> \d\d ) (?: : (?P<second> \d\d ) (?: \. (?P<fraction> \d{{1,9}} ) )? )? )?
        (?: \s? (?P<half> [ap]m ) \b )? )?
    \s? (?P<zone> [+-] \d\d (?: :? \d\d ){{0,2}} | [a-z] [\w/+-]* )?
    """,
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_ISO = re.compile(r"[0-9]{4}-?([0-9]{2}-?[0-9]{2}|W[0-9]{2}(-?[0-9])?)(?P<time>[Tt_ ][0-9].*)?")
_EXAMPLES = "write it like 2026-03-01 02:00, 02:00, yesterday 02:00, 2h ago or in 10m"


class Lean(IntEnum):
    """Which way to look when the text does not say, as with `02:00`, `monday` or `2h`."""

    PAST = -1
    FUTURE = 1


@dataclass(frozen=True)
class Period:
    """What a typed time stands for. Only a day without a time of day has any length."""

    first: datetime
    last: datetime


def parse_time(text: str, zone: tzinfo | None, now: datetime, lean: Lean) -> Period:
    """A time that names no zone is read in `zone`, or in this machine's if that is None."""
    period = _period(text, zone, now, lean)
    if not FIRST_TIME <= period.first < LAST_TIME:
        raise Invalid(f"{text!r} is not between the years 1970 and 8999")
    return period


def start_of(text: str | None, zone: tzinfo | None, lean: Lean) -> datetime | None:
    """Where the time begins, as of now, if one was typed."""
    return parse_time(text, zone, datetime.now(UTC), lean).first if text else None


def parse_moment(text: str, zone: tzinfo, lean: Lean) -> datetime:
    """Where the time begins, as of now. Its year is left to the API, where an end may be 9999."""
    return _period(text, zone, datetime.now(UTC).replace(microsecond=0), lean).first


def parse_exact_time(text: str) -> datetime:
    """ISO 8601 with an offset, which means the same whenever and wherever a file is read."""
    try:
        moment = datetime.fromisoformat(text.strip())
        if moment.tzinfo:
            return moment.astimezone(UTC)
    except (ValueError, OverflowError):
        raise Invalid(f"{text!r} is not a time: write it like 2030-01-31T09:00:00Z") from None
    raise Invalid(f"{text!r} needs its offset: write it like {moment.isoformat()}Z, or with +01:00")


def _period(text: str, zone: tzinfo | None, now: datetime, lean: Lean) -> Period:
    text = " ".join(text.split())
    try:
        return _parse(_usual_iso(text), zone, now, lean)
    except (ValueError, OverflowError) as error:
        raise Invalid(f"{text!r} is not a time: {error}") from None


def _parse(text: str, zone: tzinfo | None, now: datetime, lean: Lean) -> Period:
    if text.lower() == "now":
        return Period(now, now)
    if (found := _RELATIVE.fullmatch(text)) and not (found["ahead"] and found["ago"]):
        direction = Lean.FUTURE if found["ahead"] else Lean.PAST if found["ago"] else lean
        moment = now + direction * parse_typed_span(found["span"])
        return Period(moment, moment)
    if re.match(r"\d\d?[-/.]\d\d?([-/.]\d{2,4})?( |$)", text):
        raise Invalid(f"{text!r} is ambiguous: put the year first, as in 2026-03-01")
    found = _ABSOLUTE.fullmatch(text)
    if not found or not (found["weekday"] or found["day"] or found["hour"]):
        raise ValueError(_EXAMPLES)

    zone, abbreviation = _zone(found["zone"], zone)
    clock = _clock(found)
    day = _day(found, clock, now.astimezone(zone), lean)
    if clock is None:
        if abbreviation:
            raise ValueError(_EXAMPLES)
        # The day after 9999-12-31 is more than a `date` holds.
        following = min(day, LAST_TIME.date()) + timedelta(1)
        first, after = (datetime.combine(each, time(), zone) for each in (day, following))
        return Period(first.astimezone(UTC), after.astimezone(UTC) - timedelta(seconds=1))
    moment = _moment(datetime.combine(day, clock), zone, abbreviation)
    return Period(moment, moment)


def _usual_iso(text: str) -> str:
    """Rewrites the rarer forms of ISO 8601, such as `20260301T0200` and `2026-W09-7`."""
    if _ABSOLUTE.fullmatch(text) or not (found := _ISO.fullmatch(text)):
        return text
    return (datetime if found["time"] else date).fromisoformat(text).isoformat()


def _zone(name: str | None, default: tzinfo | None) -> tuple[tzinfo | None, str]:
    """An abbreviation such as CST means several zones, so it can only confirm the default."""
    if not name:
        return default, ""
    if name.upper() in ("Z", "UTC", "GMT"):
        return UTC, ""
    if name[0] in "+-":
        return time.fromisoformat(f"00:00{name}").tzinfo, ""
    return (load_zone(name), "") if "/" in name else (default, name.upper())


def _clock(found: re.Match[str]) -> time | None:
    if not found["hour"]:
        return None
    hour, minute, second = (int(found[part] or 0) for part in ("hour", "minute", "second"))
    if found["half"]:
        if not 1 <= hour <= 12:
            raise ValueError("with am or pm the hour must be in 1..12")
        hour = hour % 12 + (12 if found["half"].lower() == "pm" else 0)
    return time(hour, minute, second, int((found["fraction"] or "").ljust(6, "0")[:6]))


def _day(found: re.Match[str], clock: time | None, now: datetime, lean: Lean) -> date:
    weekday = (found["weekday"] or "").lower()

    def fits(day: date) -> bool:
        return _WEEKDAYS[day.weekday()].startswith(weekday)

    if named := (found["day"] or "").lower():
        if named in _NAMED_DAYS:
            day = now.date() + timedelta(_NAMED_DAYS[named])
        else:
            day = date(*map(int, re.split("[-/]", named)))
        if not fits(day):
            raise ValueError(f"{day} is a {day:%A}")
        return day
    passed = (clock or time()) <= now.time()
    nearest = 0 if passed == (lean is Lean.PAST) else 1
    days = (now.date() + lean * timedelta(n) for n in range(nearest, nearest + 7))
    return next(filter(fits, days))


def _moment(wall: datetime, zone: tzinfo | None, abbreviation: str) -> datetime:
    """Around a change of the clocks, a wall time can be no moment at all, or two."""
    readings = {wall.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1)}
    shown = {moment: moment.astimezone(zone) for moment in sorted(readings)}
    real = {moment: local for moment, local in shown.items() if local.replace(tzinfo=None) == wall}
    change = f"the clocks change at {wall}"
    if not real:
        place = zone or "the local zone"
        raise Invalid(f"{change}: write another time, since the clocks skip it in {place}")
    meant = [moment for moment, local in real.items() if abbreviation in ("", local.tzname())]
    if not meant:
        raise ValueError(f"write {abbreviation} as an offset like +01:00, or like Europe/Paris")
    if len(meant) > 1:
        options = " or ".join(local.isoformat() for local in real.values())
        raise Invalid(f"{change}, so it comes twice: write {options}")
    return meant[0]
