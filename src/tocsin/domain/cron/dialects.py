"""Recognizes the timings of other schedulers, and spells them as Tocsin's where it can."""

import re

from tocsin.domain.cron.fields import WEEKDAY_NAMES, Refusal
from tocsin.domain.cron.mistakes import spell_weekdays

_WEEKDAYS = {name[:2].upper(): name[:3].upper() for name in WEEKDAY_NAMES}
_WEEKDAY = f"(?:{'|'.join(_WEEKDAYS.values())})"

_SYSTEMD_WORDS = {
    "MINUTELY": "* * * * *",
    "HOURLY": "0 * * * *",
    "DAILY": "0 0 * * *",
    "WEEKLY": "0 0 * * MON",
    "MONTHLY": "0 0 1 * *",
    "QUARTERLY": "0 0 1 1,4,7,10 *",
    "SEMIANNUALLY": "0 0 1 1,7 *",
    "YEARLY": "0 0 1 1 *",
    "ANNUALLY": "0 0 1 1 *",
}
_VALUES = r"[0-9*][0-9,./]*"
_SYSTEMD_EVENT = re.compile(
    rf"(?:(?P<weekday>{_WEEKDAY}[A-Z,.-]*) )?"
    rf"(?:(?:(?P<year>{_VALUES})-)?(?P<month>{_VALUES})-(?P<day>{_VALUES}) )?"
    rf"(?:(?P<hour>{_VALUES}):(?P<minute>{_VALUES})(?::(?P<second>{_VALUES}))? )?"
    r"(?P<zone>UTC |[A-Z]+/\S+ )?"
)

_RRULE_PARTS = ("BYSECOND", "BYMINUTE", "BYHOUR", "BYMONTHDAY", "BYMONTH", "BYDAY")
# How many of those parts a rule takes from its start, unless it gives them.
_FROM_START = {
    "SECONDLY": 0,
    "MINUTELY": 1,
    "HOURLY": 2,
    "DAILY": 3,
    "WEEKLY": 3,
    "MONTHLY": 4,
    "YEARLY": 5,
}
_RRULE_UNITS = {"SECONDLY": "s", "MINUTELY": "m", "HOURLY": "h"}


def other_dialect(text: str) -> Refusal | None:
    """Why a refused expression is another scheduler's, if it is."""
    text = " ".join(text.upper().split()).strip("\"'")
    return _aws(text) or _rrule(text) or _systemd(text)


def _aws(text: str) -> Refusal | None:
    if rate := re.fullmatch(r"RATE ?\( ?([0-9]{1,9}) ?(MINUTE|HOUR|DAY)S? ?\)", text):
        span = f"{rate[1]}{rate[2][0].lower()}"
        return Refusal(f"this is an AWS rate: set every to '{span}' in place of cron")
    if once := re.fullmatch(r"AT\(([0-9T:-]{19})\)", text):
        return Refusal(
            f"this is an AWS one-time schedule: set at to '{once[1]}Z', "
            "or with another offset, in place of cron"
        )
    return None


def _systemd(text: str) -> Refusal | None:
    cause = "this is a calendar event of systemd, and not cron"
    text = re.sub(r"^ONCALENDAR ?= ?", "", text)
    if text in _SYSTEMD_WORDS:
        return Refusal(cause, {_SYSTEMD_WORDS[text]: ""})
    event = _SYSTEMD_EVENT.fullmatch(f"{text} ")
    if not event or not (event["hour"] or event["year"]):
        return None
    clock = [event[name] or "0" for name in ("second", "minute", "hour")]
    date = [event[name] or "*" for name in ("day", "month", "weekday", "year")]
    if event["zone"]:
        cause += ", and its zone belongs in time_zone"
    spelling = " ".join([*clock, *date[: 3 if date[3] == "*" else 4]]).replace("..", "-")
    return Refusal(cause, {re.sub(r"\b0+(?=[0-9])", "", spelling): ""})


def _rrule(text: str) -> Refusal | None:
    parts = dict(re.findall(r"([A-Z]+)=([^;\s]+)", text))
    if (frequency := parts.pop("FREQ", None)) not in _FROM_START:
        return None
    cause = "this is an iCalendar RRULE, and not cron"
    interval = parts.pop("INTERVAL", "1")
    parts.pop("WKST", None)
    if not parts and frequency in _RRULE_UNITS and re.fullmatch(r"[0-9]{1,9}", interval):
        span = f"{interval}{_RRULE_UNITS[frequency]}"
        return Refusal(f"{cause}: set every to '{span}' in place of cron")
    inexact = Refusal(
        f"{cause}: give its days and times as in '0 30 9 * * MON', or a steady interval as every; "
        "COUNT is max_runs, and UNTIL is end_time"
    )
    needed = _RRULE_PARTS[: _FROM_START[frequency]]
    days_given = "BYDAY" in parts or (frequency != "WEEKLY" and "BYMONTHDAY" in parts)
    if (
        interval != "1"
        or parts.keys() - _RRULE_PARTS
        or "DTSTART" in text
        or (frequency in ("WEEKLY", "MONTHLY", "YEARLY") and not days_given)
        or ("BYMONTH" in needed and "BYMONTH" not in parts)
    ):
        return inexact
    clock = [parts.get(name, "0" if name in needed else "*") for name in _RRULE_PARTS[:3]]
    day = re.sub(r"-1\b", "L", parts.get("BYMONTHDAY", "*"))
    weekday = re.sub(r"([+-]?[0-9]+)?([A-Z]+)", _rrule_weekday, parts.get("BYDAY", "*"))
    timed = all(name in parts for name in needed[1:3])
    spelling = " ".join([*clock, day, parts.get("BYMONTH", "*"), weekday])
    return Refusal(cause, {spelling: "" if timed else "with the time of its start"})


def _rrule_weekday(match: re.Match[str]) -> str:
    name, nth = _WEEKDAYS.get(match[2], match[2]), (match[1] or "").lstrip("+")
    return f"{name}L" if nth == "-1" else f"{name}#{nth}" if nth else name


def minute_first(text: str) -> Refusal | None:
    """A guess at six fields in another order. A mere typo may look the same."""
    words = text.upper().strip().removeprefix("CRON(").removesuffix(")").split()
    if len(words) != 6:
        return None
    *start, weekday, last = words
    has_year = last == "*" or re.match(r"[0-9]{4}", last)
    ours = "but 6 fields start with the seconds"
    if has_year and "?" in (start[2], weekday):
        cause = f"this looks like AWS's layout, with the minute first and the year last, {ours}"
        return Refusal(cause, {" ".join(["0", *start, spell_weekdays(weekday, 1), last]): ""})
    if not re.match(rf"{_WEEKDAY}|0\b", weekday) and not re.match(r"[0-9]{4}", last):
        return None
    weekday = spell_weekdays(weekday, sunday=0)
    if has_year:
        cause = (
            "this looks like the layout of supercronic and AWS, "
            f"with the minute first and the year last, {ours}"
        )
        return Refusal(cause, {" ".join(["0", *start, weekday, last]): ""})
    if last[0] not in "*0123456789":
        return None
    cause = f"this looks like croniter's layout, with the seconds last, {ours}"
    return Refusal(cause, {" ".join([last, *start, weekday]): ""})
