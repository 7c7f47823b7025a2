"""Guesses at what a refused expression was meant to be. The parser offers those that work."""

import re
import unicodedata
from collections.abc import Iterator
from difflib import get_close_matches

from tocsin.domain.cron.fields import WEEKDAY_NAMES, Refusal, quote, read_weekdays

LAYOUTS = "5 fields (minute hour day month weekday), 6 (seconds first) or 7 (and the year last)"

_SHORT_NAMES = [name[:3].upper() for name in WEEKDAY_NAMES]
_DASHES = dict.fromkeys(map(ord, "‐‑‒–—−"), "-")


def likely_mistakes(text: str) -> Iterator[Refusal]:
    words = text.split()
    text = " ".join(words)

    if not text.isascii():
        plain = unicodedata.normalize("NFKC", text).translate(_DASHES)
        visible = "".join(str(unicodedata.decimal(c, c)) for c in plain if c.isprintable())
        yield Refusal("a cron expression is plain ASCII", {visible: ""})
    if wrapped := re.fullmatch(r"""["'`“‘](.*)["'`”’]""", text):
        yield Refusal("the quotes are not part of a cron expression", {wrapped[1]: ""})
    if zoned := re.fullmatch(r"(?:CRON_)?TZ=\S+ (.*)", text):
        yield Refusal("the zone belongs in time_zone", {zoned[1]: ""})
    if (joined := re.sub(r" ?([,-]) ?", r"\1", text)) != text:
        yield Refusal("a list or a range has no spaces in it", {joined: ""})
    if (started := re.sub(r"(?<!\S)/(?=[0-9])", "*/", text)) != text:
        yield Refusal("a step needs a start", {started: ""})

    for count in (7, 6, 5, 1):
        if len(words) > count and _is_command(words[count]):
            yield Refusal(
                f"{quote(' '.join(words[count:]))} is not part of the timing "
                "(what to run is the schedule's behavior)",
                {" ".join(words[:count]): ""},
            )


def _is_command(word: str) -> bool:
    """Whether it starts like a path, a comment or a program, and not like a mistyped weekday."""
    if letters := re.match(r"[a-z]{2,}", word):
        weekdays = [*_SHORT_NAMES, *map(str.upper, WEEKDAY_NAMES)]
        return not get_close_matches(letters[0].upper(), weekdays, cutoff=0.65)
    return word.startswith(tuple("/.~$#"))


def name_weekdays(field: str, sunday: int) -> str:
    """A weekday field with names for its numbers, in a dialect that gives Sunday this number."""

    def name(match: re.Match[str]) -> str:
        return _SHORT_NAMES[(int(match[0]) - sunday) % 7] if int(match[0]) >= sunday else match[0]

    return re.sub(r"(?<![#/0-9])0*[0-7](?![0-9])", name, field)


def spell_weekdays(field: str, sunday: int) -> str:
    """The same days with neither numbers nor steps. What cannot be read is left as it is."""
    return ",".join(_spell_term(term, sunday) for term in field.split(","))


def _spell_term(term: str, sunday: int) -> str:
    # With names, `0-7` would shrink to Sunday alone, so it is listed as steps are.
    if "/" not in term and not (sunday == 0 and re.fullmatch(r"(0+|SUN\w*)-0*7", term)):
        return name_weekdays(term, sunday)
    if sunday == 1:
        # Quartz's week, and so an open step, ends on Saturday.
        term = re.sub(r"^(\w+)/", r"\1-SAT/", name_weekdays(term, sunday))
    try:
        return ",".join(_SHORT_NAMES[day.number] for day in read_weekdays(term))
    except Refusal:
        return term
