"""Reads the lines of a crontab as Debian's cron does."""

import re
from dataclasses import dataclass
from pathlib import Path

from tocsin.domain.errors import Checks
from tocsin.files.source import Place, read_text

_SETTING = re.compile(r"""(["']?)([^\s="'*@]+)\1[ \t]*=[ \t]*(.*)""")
_JOB = re.compile(r"(@\S+|[0-9*]\S*(?:[ \t]+[A-Za-z0-9*?,/#~-]+){4})[ \t]+(.+)")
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
    """The command, after a user if it is a system crontab."""


def read_crontab(path: Path) -> list[CronSetting | CronEntry]:
    lines: list[CronSetting | CronEntry] = []
    with Checks() as check:
        for number, text in enumerate(read_text(path).split("\n"), start=1):
            if text.strip() and not text.lstrip().startswith("#"):
                with check.gathered():
                    lines.append(_line(Place(path, number), text.lstrip()))
    return lines


def split_input(text: str) -> tuple[str, str]:
    r"""A command and its standard input: the first `%` parts them, and later ones end lines.

    `\%` is a percent sign in both. `\\` is one backslash in the command, and two in the input.
    """
    parts = _UNTIL_PERCENT.fullmatch(text)
    assert parts
    command = re.sub(r"\\([%\\])", r"\1", parts[1])
    stdin = re.sub(r"\\.|%", lambda s: {"%": "\n", "\\%": "%"}.get(s[0], s[0]), parts[2])
    return command, stdin if not stdin or stdin.endswith("\n") else f"{stdin}\n"


def _line(place: Place, text: str) -> CronSetting | CronEntry:
    if "\0" in text or text.startswith("\x1b"):
        raise place.problem("this line has a control character: save the file as plain UTF-8")
    # A space after a backslash belongs to the command.
    text = re.sub(r"(?<![\\ \t])[ \t]+\Z", "", text)
    if setting := _SETTING.fullmatch(text):
        return CronSetting(place, setting[2], _unquoted(place, setting[3]))
    job = _JOB.fullmatch(text)
    if job and re.match(r"[*?][0-9,/-]*\s", job[2]):
        raise place.problem("this has more than five time fields, and a crontab has no seconds")
    if job:
        return CronEntry(place, " ".join(job[1].split()), job[2])
    if "\xa0" in text:
        raise place.problem("this line has a no-break space: type an ordinary one")
    if text.startswith("export "):
        raise place.problem("cron does not know `export`: write NAME=value")
    raise place.problem("this is neither NAME=value, nor five time fields and a command")


def _unquoted(place: Place, value: str) -> str:
    if value[:1] not in ("'", '"'):
        return value.rstrip(" \t")
    if len(value) < 2 or value[-1] != value[0]:
        raise place.problem("a value that starts with a quote must end with it, with no comment")
    return value[1:-1]
