"""Puts an expression in English, from the values that it fires on and not from its spelling."""

from collections.abc import Callable, Sequence
from itertools import groupby, pairwise, product

from tocsin.domain.cron.dates import ALL_YEARS, BACKWARD, FORWARD, LAST, Dates, MonthDay, Weekday
from tocsin.domain.cron.fields import MONTH_NAMES, WEEKDAY_NAMES
from tocsin.domain.cron.stepping import Cron
from tocsin.domain.cron.times import Times

_MOST_LISTED = 6
_HOUR = 3600
_DAY = 24 * _HOUR
_NTH = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth", LAST: "last"}


def describe_cron(cron: Cron) -> str:
    """Such as "At 09:00 on Monday to Friday". The times are those of the schedule's zone."""
    times, dates = _times(cron.times), _dates(cron.dates)
    if not cron.dates.month_days and not cron.dates.weekdays and "every" not in times:
        dates = f"every day {dates}"
    sentence = f"{times} {dates}".rstrip()
    return sentence[0].upper() + sentence[1:]


def days_caveat(cron: Cron) -> str:
    """A sentence on how another scheduler would read the two day fields, if it differs."""
    dates = cron.dates
    if dates.either_day or not (0 < len(dates.month_days) < 31 and 0 < len(dates.weekdays) < 7):
        return ""
    return "The day and the weekday must both match, as in Debian's cron. Kubernetes takes either."


def _times(times: Times) -> str:
    hours, minutes, seconds = times.hours, times.minutes, times.seconds
    precision = len("00:00" if seconds == (0,) else "00:00:00")
    interval = _interval(times)
    first, last = times.first(FORWARD), times.first(BACKWARD)
    count = len(hours) * len(minutes) * len(seconds)

    if interval and count * interval == _DAY and str(first) == "00:00:00" and count > _MOST_LISTED:
        return _every(interval)
    if count <= _MOST_LISTED:
        clock = product(hours, minutes, seconds)
        return "at " + _join([f"{h:02}:{m:02}:{s:02}"[:precision] for h, m, s in clock])
    if interval and (count * interval != _DAY or interval > _HOUR):
        return f"{_every(interval)} from {str(first)[:precision]} to {str(last)[:precision]}"

    parts = [] if seconds == (0,) else [_units("second", seconds, 60)]
    parts += [_units("minute", minutes, 60), _units("hour", hours, 24)]
    if parts[-2:] == ["every minute", "every hour"]:
        parts.pop()
    phrase = " of ".join(parts)
    return phrase if phrase.startswith("every") else f"at {phrase}"


def _interval(times: Times) -> int | None:
    """The seconds from each time of a day to the next, if that is always the same."""
    gaps: set[int] = set()
    inner_span = 0
    for values, unit in ((times.seconds, 1), (times.minutes, 60), (times.hours, _HOUR)):
        gaps |= {(later - earlier) * unit - inner_span for earlier, later in pairwise(values)}
        inner_span += (values[-1] - values[0]) * unit
    return gaps.pop() if len(gaps) == 1 else None


def _every(seconds: int) -> str:
    for unit, size in (("hour", _HOUR), ("minute", 60)):
        if seconds % size == 0:
            return f"every {unit}" if seconds == size else f"every {seconds // size} {unit}s"
    return "every second" if seconds == 1 else f"every {seconds} seconds"


def _units(unit: str, values: Sequence[int], size: int) -> str:
    if len(values) == size:
        return f"every {unit}"
    return f"{unit}{'s' * (len(values) > 1)} {_join(_runs(values))}"


def _dates(dates: Dates) -> str:
    months = _join(_runs(dates.months, lambda month: MONTH_NAMES[month - 1]))
    every_month = len(dates.months) == len(MONTH_NAMES)
    in_months = "" if every_month else f" in {months}"
    by_month, by_week = _month_days(dates.month_days), _weekdays(dates.weekdays)
    if by_month and by_week:
        link = ", and also on" if dates.either_day else ", but only on"
        days = f"on {by_month} of the month{link} {by_week}{in_months and ','}{in_months}"
    elif by_month:
        days = f"on {by_month} of {'the month' if every_month else months}"
    else:
        days = f"{f'on {by_week}' if by_week else ''}{in_months}"
    years = "" if dates.years is ALL_YEARS else f" in {_join(_runs(dates.years))}"
    return (days + years).lstrip()


def _month_days(days: Sequence[MonthDay]) -> str:
    plain = [day.number for day in days if day.number > 0 and not day.nearest_weekday]
    phrases = _runs(plain, _ordinal)
    if phrases:
        phrases[0] = f"the {phrases[0]}"
    for day in days:
        if day == MonthDay(LAST, nearest_weekday=True):
            phrases.append("the last weekday")
        elif day.nearest_weekday:
            phrases.append(f"the weekday nearest {_month_day(day.number)}")
        elif day.number < 0:
            phrases.append(_month_day(day.number))
    return _join(phrases)


def _month_day(number: int) -> str:
    if number > 0:
        return f"the {_ordinal(number)}"
    if number == LAST:
        return "the last day"
    if number == LAST - 1:
        return "the day before the last day"
    return f"the {_ordinal(LAST - number)} day before the last day"


def _weekdays(days: Sequence[Weekday]) -> str:
    from_monday = sorted(day.number or 7 for day in days if not day.nth)
    phrases = _runs(from_monday, lambda number: WEEKDAY_NAMES[number % 7])
    phrases += [f"the {_NTH[day.nth]} {WEEKDAY_NAMES[day.number]}" for day in days if day.nth]
    return _join(phrases) + (" of the month" if any(day.nth for day in days) else "")


def _runs(values: Sequence[int], name: Callable[[int], str] = str) -> list[str]:
    """Their names, with three or more in a row as one range."""
    phrases = []
    for _, pairs in groupby(enumerate(values), key=lambda pair: pair[1] - pair[0]):
        run = [name(value) for _, value in pairs]
        phrases += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    return phrases


def _ordinal(number: int) -> str:
    suffix = "th" if 11 <= number <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def _join(phrases: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(phrases[:-1]), *phrases[-1:])))
