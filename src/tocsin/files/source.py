"""A file that someone named, and how to point at what is wrong in it."""

import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from tocsin.domain.errors import Invalid

STDIN = Path("-")
_MOST_PROBLEMS = 20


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


class ManyProblems(Invalid):
    def __init__(self, problems: list[Invalid]) -> None:
        count = f"over {_MOST_PROBLEMS}" if problems[_MOST_PROBLEMS:] else len(problems)
        super().__init__(f"{count} problems, listed above")
        self.problems = problems
        self.lines = [str(problem) for problem in problems[:_MOST_PROBLEMS]]
        """To be shown before the message."""


class Problems:
    """Gathers refusals, so that one pass over the files shows more than the first."""

    def __init__(self) -> None:
        self._found: list[Invalid] = []

    @contextmanager
    def gathered(self) -> Iterator[None]:
        try:
            yield
        except Invalid as problem:
            if len(self._found) >= _MOST_PROBLEMS:
                raise
            self._add(problem)

    def __enter__(self) -> "Problems":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Invalid):
            self._add(error)
        elif error or not self._found:
            return
        raise self._found[0] if len(self._found) == 1 else ManyProblems(self._found)

    def _add(self, problem: Invalid) -> None:
        self._found += problem.problems if isinstance(problem, ManyProblems) else [problem]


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
