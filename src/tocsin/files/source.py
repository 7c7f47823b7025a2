"""A file that someone named, and how to point at what is wrong in it."""

import io
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from tocsin.domain.errors import Invalid

STDIN = Path("-")


@dataclass(frozen=True, slots=True)
class Place:
    path: Path
    line: int
    field: str = ""

    def __str__(self) -> str:
        where = f"{name_of(self.path)}:{self.line}"
        return f"{where}: {self.field}" if self.field else where

    def problem(self, cause: object) -> Invalid:
        return Invalid(f"{self}: {cause}")


def name_of(path: Path) -> str:
    return "<stdin>" if path == STDIN else str(path)


def read_text(path: Path) -> str:
    """The text of a file, or of standard input for `-`, with every line ending in `\\n`."""
    try:
        data = sys.stdin.buffer.read() if path == STDIN else path.read_bytes()
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except OSError as error:
        raise Invalid(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Place(path, line).problem("this is not UTF-8: save the file as UTF-8") from None


def suggestion(typed: str, choices: Iterable[str]) -> str:
    by_lower = {choice.lower(): choice for choice in choices}
    if nearest := get_close_matches(typed.lower()[:100], by_lower, n=1):
        return f"did you mean {by_lower[nearest[0]]!r}?"
    return f"the choices are {', '.join(by_lower.values())}"
