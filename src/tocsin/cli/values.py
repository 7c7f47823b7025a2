"""Types for the values of flags, where the parser's own reading would not do."""

import re
from collections.abc import Callable, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, Token

from tocsin.domain.errors import Invalid
from tocsin.domain.spans import format_span, parse_span

_UNIT_WORD = re.compile(r"(?<![a-z])(sec(ond)?|min(ute)?|hour|hr|day|week)s?(?![a-z])", re.I)


def read_with(parse: Callable[[str], object]) -> Parameter:
    """Reads a flag with `parse`, whose refusal then names the flag or variable."""

    def convert(_: object, tokens: Sequence[Token]) -> object:
        token = tokens[-1]
        try:
            return parse(token.value)
        except Invalid as error:
            raise Invalid(f"{token.keyword}: {error}" if token.keyword else str(error)) from None

    return Parameter(converter=convert, n_tokens=1)


def filled(text: str) -> str:
    """An empty value is most often a shell variable that was never set."""
    if not text.strip():
        raise Invalid("the value is empty: give it one, or leave it out")
    return text


def read_span(text: str) -> timedelta:
    """Like `parse_span`, but units may be spelled out: `2 hours`, `1 day 30 min`."""
    return parse_span(_UNIT_WORD.sub(lambda unit: unit[0][0].lower(), text))


def _count(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text.strip()):
        raise Invalid(f"{text!r} is not a whole number from 0 to 999999999")
    return int(text)


SPAN = Parameter.combine(
    read_with(read_span), Parameter(metavar="SPAN", show_default=lambda s: s and format_span(s))
)
PATH = read_with(lambda text: Path(filled(text)).expanduser())

Span = Annotated[timedelta | None, SPAN]
"""`10s`, `5m`, `1h30m`."""

Count = Annotated[int | None, read_with(_count), Parameter(metavar="N")]

File = Annotated[Path | None, PATH]

Text = Annotated[str | None, read_with(str), Parameter(metavar="TEXT")]
"""Text that may be left out. A plain `str | None` would read the word "none" as left out."""

Id = Annotated[str | None, read_with(filled), Parameter(metavar="ID")]
"""An id that may be left out. An empty one is refused: as a filter it would match everything."""

Time = Annotated[str | None, read_with(filled), Parameter(metavar="TIME")]
"""A time as it was typed. `parse_time` reads it once the zone is known."""

Address = Annotated[Id, Parameter(metavar="HOST:PORT")]

Pairs = Annotated[Sequence[str], Parameter(metavar="KEY=VALUE")]

Json = Annotated[bool, Parameter(env_var="TOCSIN_JSON")]
