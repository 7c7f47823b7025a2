"""The stated limits, and the checks on single values that every resource shares."""

import difflib
import re
from collections.abc import Iterable, Sized
from datetime import UTC, datetime, timedelta

from tocsin.domain.errors import Invalid, NotFound
from tocsin.domain.spans import LONGEST, format_span

NAME_LENGTH = 255
JSON_BYTES = 256 * 1024
MASK_PATHS = 255
JSON_DEPTH = 24
LABELS = 64
EXCLUSIONS = 1000
CALENDARS = 1000
CALENDARS_OF_A_SCHEDULE = 16
RETRIES = 1000
APPLIED_SCHEDULES = 1000
BULK_SCHEDULES = 100
PREVIEWED_TIMES = 1000
PAGE_SIZE = 1000
REPORTED_ATTEMPTS = 1000
ERROR_BYTES = 2048
LOG_BYTES = 1024 * 1024
LOG_OFFSET = 2**62
PROGRESS_BYTES = 256
TOKEN_BYTES = 48 * 1024
HEADER_BYTES = 64 * 1024
# Well over every limit on a field, so that those are refused by name.
REQUEST_BYTES = 16 * 1024 * 1024
FIRST_TIME = datetime(1970, 1, 1, tzinfo=UTC)
LAST_TIME = datetime(9000, 1, 1, tzinfo=UTC)
TICK = timedelta(microseconds=1)
"""The finest step of time, which makes an included end an excluded one."""


def check_text(field: str, text: str, called: str = "") -> None:
    """`called` is how the message speaks of a text that is only a part of its field."""
    called = called or field
    if len(text) > NAME_LENGTH:
        message = f"{called} has {len(text):,} characters; the limit is {NAME_LENGTH}"
        raise Invalid(message, field=field)
    if "\0" in text:
        raise Invalid(f"{called} holds a NUL character: remove it", field=field)


def check_given(field: str, text: str, called: str = "") -> None:
    if not text:
        raise Invalid(f"{called or field} is required", field=field)


def check_name(field: str, name: str, called: str = "") -> None:
    called = called or field
    check_given(field, name, called)
    check_text(field, name, called)
    if not name.isprintable():
        message = f"{called} {name!r} holds a character that cannot be printed: remove it"
        raise Invalid(message, field=field)


def check_id(field: str, name: str) -> None:
    check_name(field, name)
    if " " in name:
        better = name.strip().replace(" ", "-")
        raise Invalid(f"{field} {name!r} holds a space: write {better!r}", field=field)


def check_count(field: str, count: int, most: int) -> None:
    if not 0 <= count <= most:
        raise Invalid(f"{field} is {count:,}; the limit is from 0 to {most:,}", field=field)


def check_entries(field: str, entries: Sized, most: int) -> None:
    if len(entries) > most:
        raise Invalid(f"{field} has {len(entries):,} entries; the limit is {most:,}", field=field)


def check_span(field: str, span: timedelta | None, least: timedelta = timedelta(0)) -> None:
    if span is not None and not least <= span <= LONGEST:
        raise Invalid(f"{field} must be from {format_span(least)} to 100 years", field=field)


def check_time(field: str, time: datetime | None) -> None:
    if time is not None and not FIRST_TIME <= time < LAST_TIME:
        raise Invalid(f"{field} must be between the years 1970 and 9000", field=field)


def cut_error(text: str, most_bytes: int = ERROR_BYTES) -> str:
    """An error as it can be stored and streamed: bounded, and without NUL.

    It loses its middle, since some tracebacks give the cause first and others give it last.
    """
    if len(text) > 2 * most_bytes:
        text = text[:most_bytes] + text[-most_bytes:]
    encoded = text.replace("\0", "\ufffd").encode(errors="replace")
    if len(encoded) <= most_bytes:
        return encoded.decode()
    note, start = " … [cut] … ".encode(), encoded[: most_bytes // 3]
    end = encoded[len(start) + len(note) - most_bytes :]
    return (start + note + end).decode(errors="ignore")


def gist(error: str, most_bytes: int = 400) -> str:
    """An error on one short line. Of a long traceback, that is its first and last lines."""
    lines = [" ".join(words) for line in error.splitlines() if (words := line.split())]
    if len(lines) > 3 and len(" ".join(lines).encode()) > most_bytes:
        lines = [lines[0].removesuffix("…").rstrip(), "…", *lines[-2:]]
    return cut_error(" ".join(lines), most_bytes)


def without_terminal_codes(text: str) -> str:
    """Drops colours and cursor moves."""
    return re.sub(r"\x1b\[[0-9;:?]{0,64}[A-Za-z]", "", text)


def on_one_line(text: str) -> str:
    text = without_terminal_codes(text)
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def suggestion(mistyped: str, known: Iterable[str]) -> str:
    """The end of an error message that offers the nearest known name, if one is near."""
    nearest = difflib.get_close_matches(mistyped, list(known), n=1, cutoff=0.7)
    return f"; did you mean {nearest[0]!r}?" if nearest else ""


def no_such(kind: str, name: str, known: Iterable[str] = (), *, field: str = "") -> NotFound:
    """`field` is the one that holds the name, if that is not the kind's own id."""
    field, advice = field or f"{kind}_id", suggestion(name, known)
    return NotFound(f"{field}: there is no {kind} {name!r}{advice}", field=field)
