"""Reads a whole expression, and refuses one that never fires or that dialects read differently."""

import re
from contextlib import suppress
from functools import lru_cache

from tocsin.domain.cron import fields
from tocsin.domain.cron.dates import ALL_YEARS, Dates
from tocsin.domain.cron.dialects import minute_first, other_dialect
from tocsin.domain.cron.fields import ANY_DAY, Refusal, quote, read_values
from tocsin.domain.cron.mistakes import LAYOUTS, likely_mistakes, name_weekdays, spell_weekdays
from tocsin.domain.cron.stepping import Cron
from tocsin.domain.cron.times import Times
from tocsin.domain.errors import Invalid

_LONGEST = 512

_MACROS = {
    "@YEARLY": "0 0 1 1 *",
    "@ANNUALLY": "0 0 1 1 *",
    "@MONTHLY": "0 0 1 * *",
    "@WEEKLY": "0 0 * * 0",
    "@DAILY": "0 0 * * *",
    "@MIDNIGHT": "0 0 * * *",
    "@HOURLY": "0 * * * *",
}
_LONGEST_SUGGESTION = 80


@lru_cache(maxsize=4096)
def parse_cron(text: str) -> Cron:
    if len(text) > _LONGEST:
        raise Invalid(f"the cron expression has {len(text)} characters: the limit is {_LONGEST}")
    try:
        return _read(text)
    except Refusal as refusal:
        raise Invalid(_explain(text, refusal)) from None


def _explain(text: str, refusal: Refusal) -> str:
    """The cause, and the ways to write it that prove to work."""
    dialect = other_dialect(text)
    for candidate in filter(None, (*likely_mistakes(text), minute_first(text), dialect, refusal)):
        if advice := _advice(candidate):
            return f"{candidate}: write {', or '.join(advice)}"
    return str(dialect or refusal)


def _advice(refusal: Refusal) -> list[str]:
    advice = []
    for spelling, meaning in refusal.spellings.items():
        with suppress(Refusal):
            if len(spelling) <= _LONGEST_SUGGESTION and _read(spelling):
                advice.append(f"{spelling!r} {meaning}".rstrip())
    return advice


def _read(text: str) -> Cron:
    text = " ".join(text.split())
    if stray := re.search(r"[^ -~]", text):
        raise Refusal(f"the character {stray[0]!a} has no meaning in a cron expression")
    text = text.upper()
    words = (_expand_macro(text) if text.startswith("@") else text).split()
    if len(words) not in (5, 6, 7):
        raise Refusal(f"a cron expression has {LAYOUTS}, and this has {len(words)}")

    padded = ["0", *words] if len(words) == 5 else words
    second, minute, hour, day, month, weekday, year = [*padded, "*"][:7]
    times = Times(
        read_values(fields.SECOND, second),
        read_values(fields.MINUTE, minute),
        read_values(fields.HOUR, hour),
    )
    dates = Dates(
        month_days=fields.read_month_days(day),
        months=read_values(fields.MONTH, month),
        weekdays=fields.read_weekdays(weekday),
        # Debian looks only at the first character, so `*/2` counts as a wildcard.
        either_day=not day.startswith(ANY_DAY) and not weekday.startswith(ANY_DAY),
        years=ALL_YEARS if year == "*" else read_values(fields.YEAR, year),
    )
    _refuse_ambiguous_days(words, day, weekday)
    if not dates.exist():
        hint = "" if dates.weekdays else "; the last day of a month is written 'L'"
        raise Refusal(f"{quote(text)} never fires, as no date matches it{hint}")
    follows_real_time = minute.startswith("*") or hour.startswith("*")
    if len(words) > 5:
        # Quartz and Spring go by a field's values, and `0/2` is their usual spelling of `*/2`.
        follows_real_time |= "0/" in (minute[:2], hour[:2]) or len(times.hours) == fields.HOUR.cycle
    return Cron(text, times, dates, follows_real_time)


def _expand_macro(text: str) -> str:
    if text in _MACROS:
        return _MACROS[text]
    if text.startswith("@EVERY"):
        raise Refusal("'@every' is an interval: set every in place of cron")
    if text.startswith("@REBOOT"):
        raise Refusal("'@reboot' names no time: trigger the run from the machine's start-up")
    raise Refusal(f"{quote(text.lower())} is not one of {', '.join(_MACROS).lower()}")


def _refuse_ambiguous_days(words: list[str], day: str, weekday: str) -> None:
    if weekday in ANY_DAY:
        return
    position = 4 if len(words) == 5 else 5

    def with_weekday(spelling: str) -> str:
        return " ".join([*words[:position], spelling, *words[position + 1 :]])

    if len(words) > 5 and day not in ANY_DAY:
        fits_debian = len(words) == 6 and words[0] == "0"
        raise Refusal(
            "dialects disagree on whether a day of the month and a weekday must both match, so "
            "with 6 or 7 fields one of them must be '*' (the first Monday is 'MON#1')",
            {" ".join(words[1:]): "for Debian's rule"} if fits_debian else {},
        )
    if (len(words) == 7 or day == "?") and name_weekdays(weekday, sunday=0) != weekday:
        raise Refusal(
            "Quartz counts weekdays from Sunday as 1 and Debian from Sunday as 0, "
            "so in this form a weekday needs its name",
            {
                with_weekday(spell_weekdays(weekday, sunday=1)): "if 1 is Sunday",
                with_weekday(spell_weekdays(weekday, sunday=0)): "if 1 is Monday",
            },
        )
    if len(words) > 5 and "/" in weekday:
        raise Refusal(
            "dialects count a weekday step from different days, "
            "so with 6 or 7 fields the days must be listed",
            {with_weekday(spell_weekdays(weekday, sunday=0)): "for Debian's days"},
        )
