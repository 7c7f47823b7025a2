"""Prints for people. Text is never read as markup, and all of it passes through `printable`."""

import shlex
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from textwrap import TextWrapper
from typing import TextIO

from rich.cells import cell_len
from rich.color import ColorSystem
from rich.console import Console
from rich.style import Style

from tocsin.wording.printable import printable

Part = str | tuple[str, str]
"""Text, or text and a style such as "bold red"."""


def say(*parts: Part) -> None:
    """One line on standard output."""
    _write(sys.stdout, _console(stderr=False), parts)


def note(*parts: Part) -> None:
    """One line on standard error: a remark that is not part of the result."""
    _write(sys.stderr, _console(stderr=True), parts)


def paragraph(text: str, style: str = "", *, lead: Sequence[Part] = ()) -> None:
    """Text that may be long or have several lines, hung under the end of `lead`."""
    indent = " " * sum(map(width_of, lead))
    room = max(screen_width() - len(indent), 30)
    # It breaks only at spaces, so that an id stays whole and can be copied.
    wrapper = TextWrapper(room, break_long_words=False, break_on_hyphens=False)
    for line in text.splitlines() or [""]:
        for piece in wrapper.wrap(printable(line.expandtabs(4))) or [""]:
            say(*lead, (piece, style))
            lead = [indent]


def facts(rows: Iterable[tuple[str, Part]]) -> None:
    """Named values, one under another. Empty ones are left out."""
    shown = [(name, *_styled(value)) for name, value in rows if width_of(value)]
    width = max((cell_len(name) for name, _, _ in shown), default=0)
    for name, text, style in shown:
        paragraph(text, style, lead=[(f"  {name:<{width}}  ", "dim")])


def hint(purpose: str, *arguments: str) -> None:
    """Suggests a command. It is safe to paste, whatever is in the ids."""
    lead, command = (f"{purpose}: ", "dim"), (shlex.join(["tocsin", *arguments]), "cyan")
    if width_of(lead) + width_of(command) <= screen_width():
        say(lead, command)
    else:
        say(lead)
        say("  ", command)


def width_of(part: Part) -> int:
    return cell_len(printable(_styled(part)[0]))


def screen_width() -> int:
    """Piped output is not wrapped, so that `grep` finds whole sentences."""
    console = _console(stderr=False)
    return console.width if console.is_terminal else sys.maxsize


def _styled(part: Part) -> tuple[str, str]:
    return (part, "") if isinstance(part, str) else part


@cache
def _console(*, stderr: bool) -> Console:
    return Console(stderr=stderr)


def _write(stream: TextIO, console: Console, parts: Iterable[Part]) -> None:
    # `Console.print` lays text out, and would take half a minute over a list of 100,000.
    colors = ColorSystem.STANDARD if console.color_system and not console.no_color else None
    line = "".join(
        Style.parse(style).render(printable(text), color_system=colors)
        for text, style in map(_styled, parts)
    )
    print(line.rstrip(" "), file=stream, flush=True)
