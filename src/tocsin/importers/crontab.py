"""Reads the lines of a crontab as Debian's cron does, and the forms that other crons add."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from tocsin.domain.errors import Checks
from tocsin.files.source import Place, read_text
from tocsin.importers.accounts import is_account

_SETTING = re.compile(r"""(["']?)([^\s="'*@]+)\1[ \t]*=[ \t]*(.*)""")
# A leading dash only keeps cronie from logging the job.
_JOB = re.compile(r"-?(@\S+|(?:[0-9*?~]|H\b)\S*(?:[ \t]+[A-Za-z0-9*?,/#~()-]+){4})[ \t]+(.+)")
# Past the fifth, a time field can only be seconds, a weekday or a year.
_VALUE = r"(?:[*?]|[0-9]+|SUN|MON|TUES?|WED(?:NES)?|THU(?:RS?)?|FRI|SAT(?:UR)?)(?:DAY)?L?"
_SPARE_FIELD = re.compile(rf"({_VALUE}(?:[,/#~-]{_VALUE})*,?|L)(?:[ \t]+|\Z)", re.IGNORECASE)
_YEARS = re.compile(r"(19|2[01])[0-9]{2}\b.*")
_FLAGS = re.compile(r"((?:-[nqs]+[ \t]+)*)(.*)")
_UNTIL_PERCENT = re.compile(r"((?:\\.|[^%])*)%?(.*)")


@dataclass(frozen=True)
class CronSetting:
    place: Place
    name: str
    value: str


@dataclass(frozen=True)
class CronEntry:
    place: Place
    timing: str
    rest: str
    """The command with its flags, after a user if it is a system crontab."""

    @property
    def is_supercronics(self) -> bool:
        return len(self.timing.split()) > 5


def read_crontab(path: Path) -> list[CronSetting | CronEntry]:
    lines: list[CronSetting | CronEntry] = []
    with Checks() as check:
        # Cron reads bytes, so a comment may be in any encoding.
        for number, text in enumerate(read_text(path, "surrogateescape").split("\n"), start=1):
            if text.strip() and not text.lstrip().startswith("#"):
                with check.gathered():
                    lines.append(_line(Place(path, number), text.lstrip()))
    return lines


def split_flags(text: str) -> tuple[set[str], str]:
    """The letters of the flags that cronie and the BSDs take before a command, and the command."""
    parts = _FLAGS.fullmatch(text)
    assert parts
    return set(filter(str.isalpha, parts[1])), parts[2]


def split_input(text: str) -> tuple[str, str]:
    r"""A command and its standard input: the first `%` parts them, and later ones end lines.

    `\%` is a percent sign in both. `\\` is one backslash in the command, and two in the input.
    """
    parts = _UNTIL_PERCENT.fullmatch(text)
    assert parts
    command = re.sub(r"\\([%\\])", r"\1", parts[1])
    stdin = re.sub(r"\\.|%", lambda s: {"%": "\n", "\\%": "%"}.get(s[0], s[0]), parts[2])
    return command, stdin if not stdin or stdin.endswith("\n") else f"{stdin}\n"


def has_double_backslash(text: str) -> bool:
    """Whether `split_input` makes one backslash of two."""
    parts = _UNTIL_PERCENT.fullmatch(text)
    assert parts
    return "\\\\" in parts[1]


def _line(place: Place, text: str) -> CronSetting | CronEntry:
    if re.search("[\udc80-\udcff]", text):
        raise place.problem("this is not UTF-8: save the file as UTF-8")
    if "\0" in text or text.startswith("\x1b"):
        raise place.problem("this line has a control character: save the file as plain UTF-8")
    # A space after a backslash belongs to the command.
    text = re.sub(r"(?<![\\ \t])[ \t]+\Z", "", text)
    if setting := _SETTING.fullmatch(text):
        return CronSetting(place, setting[2], _unquoted(place, setting[3]))
    if job := _JOB.fullmatch(text):
        return _entry(place, job[1].split(), job[2])
    if "\xa0" in text:
        raise place.problem("this line has a no-break space: type an ordinary one")
    if text.startswith("export "):
        raise place.problem("cron does not know `export`: write NAME=value")
    raise place.problem("this is neither NAME=value, nor five time fields and a command")


def _entry(place: Place, fields: list[str], rest: str) -> CronEntry:
    spare: list[str] = []
    while len(spare) < 3 and (found := _SPARE_FIELD.match(rest)) and not _is_name(found[1]):
        spare.append(found[1])
        rest = rest[found.end() :]
    if spare and len(fields) == 1:
        raise place.problem(f"{fields[0]} takes no time fields: keep it or them")
    if len(spare) > 2:
        raise place.problem("this has more than seven time fields")
    if len(spare) == 1 and not _YEARS.fullmatch(spare[0]):
        raise place.problem(
            "this has more than five time fields, and the sixth is ambiguous: supercronic takes "
            "the last for the year, and Spring the first for the seconds. Write five, or seven "
            "with the seconds first and the year last"
        )
    return CronEntry(place, " ".join(fields + spare), rest)


def _is_name(word: str) -> bool:
    """Whether a word such as `sun` is a user or a program here, and so not a weekday."""
    return word.isalpha() and (is_account(word) or bool(shutil.which(word)))


def _unquoted(place: Place, value: str) -> str:
    if value[:1] not in ("'", '"'):
        return value.rstrip(" \t")
    if len(value) < 2 or value[-1] != value[0]:
        raise place.problem("a value that starts with a quote must end with it, with no comment")
    return value[1:-1]
