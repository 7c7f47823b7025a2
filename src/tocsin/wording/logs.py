"""What an attempt reported, as people read it."""

import re

from tocsin.domain.limits import without_terminal_codes
from tocsin.v1.execution_pb2 import Execution
from tocsin.wording.printable import printable

_UNFINISHED = re.compile(r"(\x1b(\[[0-9;:?]{0,64})?|\r)\Z")
_BREAK = re.compile(r"\r?\n|\r")
_WORDS = re.compile(r"[^\n\t]+")
_FIRST_WORDS = 60


class PlainLog:
    """Makes a log safe to show, piece by piece.

    Colours and cursor moves are dropped, a carriage return ends its line, and whatever else a
    terminal would obey is spelled out.
    """

    def __init__(self) -> None:
        self._unfinished = ""
        self._is_in_line = False

    def add(self, piece: str) -> str:
        text = self._unfinished + piece
        found = _UNFINISHED.search(text)
        self._unfinished = found[0] if found else ""
        return self._plain(text.removesuffix(self._unfinished))

    def finish(self) -> str:
        """What was held back, and the end of the last line."""
        text = self._plain(self._unfinished) + ("\n" if self._is_in_line else "")
        self._unfinished, self._is_in_line = "", False
        return text

    def _plain(self, text: str) -> str:
        text = _BREAK.sub("\n", without_terminal_codes(text))
        if text:
            self._is_in_line = not text.endswith("\n")
        return _WORDS.sub(lambda words: printable(words[0]), text)


def plain(text: str) -> str:
    """A whole text as `PlainLog` shows it, with no line break at its end."""
    log = PlainLog()
    return (log.add(text) + log.finish()).rstrip("\n")


def excerpt(error: str, lines: int = 3, characters: int = 320) -> str:
    """Its first words say how a command ended, and its last lines mostly say why."""
    found = list(filter(None, map(str.strip, plain(error).split("\n"))))
    end = found[-lines:]
    while len(end) > 1 and sum(map(len, end)) > characters:
        del end[0]
    if end and len(last := end[0]) > characters:
        end = [f"{last[: characters // 2]} … {last[-characters // 2 :]}"]
    before = "\n".join(found[: len(found) - len(end)])
    start = before[:_FIRST_WORDS].partition("\n")[0]
    return "\n".join(filter(None, [start if start == before else f"{start} …", *end]))


def format_progress(execution: Execution) -> str:
    """`40%, copying files`. It is never 100% before it is all done."""
    if not execution.HasField("progress"):
        return ""
    percent = f"{int(round(execution.progress.fraction * 100, 6))}%"
    return ", ".join(filter(None, [percent, printable(execution.progress.message)]))
