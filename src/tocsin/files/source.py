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


def is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def read_bytes(path: Path) -> bytes:
    """The content of a file, or of standard input for `-`."""
    try:
        return sys.stdin.buffer.read() if path == STDIN else path.read_bytes()
    except OSError as error:
        raise Invalid(f"{path}: {error.strerror}") from None


def read_text(path: Path, errors: str = "strict") -> str:
    """The content as UTF-8, with every line ending in `\\n`."""
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path)), "utf-8-sig", errors).read()
    except UnicodeDecodeError as error:
        raise undecodable(path, error.object[: error.start], error.encoding) from None


def undecodable(path: Path, before: bytes, encoding: str) -> Invalid:
    """The refusal of a file that is text only as far as `before`."""
    line = len(f"{before.decode(encoding, 'replace')}.".splitlines())
    return Place(path, line).problem(f"this is not {encoding.upper()}: save the file as UTF-8")


def suggestion(typed: str, choices: Iterable[str]) -> str:
    by_lower = {choice.lower(): choice for choice in choices}
    if nearest := get_close_matches(typed.lower()[:100], by_lower, n=1):
        return f"did you mean {by_lower[nearest[0]]!r}?"
    return f"the choices are {', '.join(by_lower.values())}"
