"""Types for the values of flags, where the parser's own reading would not do."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, get_origin

from cyclopts import Parameter, Token

from tocsin.domain.errors import Invalid
from tocsin.domain.spans import format_span
from tocsin.wording.enums import words
from tocsin.wording.values import parse_count, parse_typed_span


def read_with(parse: Callable[[str], object]) -> Parameter:
    """Reads a flag with `parse`, whose refusal then names the flag or variable."""

    def convert(_: object, tokens: Sequence[Token]) -> object:
        token = tokens[-1]
        try:
            return parse(token.value)
        except Invalid as error:
            raise error.within(token.keyword) if token.keyword else error from None

    return Parameter(converter=convert, n_tokens=1)


def filled(text: str) -> str:
    """An empty value is most often a shell variable that was never set."""
    if not text.strip():
        raise Invalid("the value is empty: give it one, or leave it out")
    return text


def choice(enum: Any) -> Parameter:
    """For a flag of type `int` or `list[int]`. Case does not matter, nor `-` against `_`."""

    def convert(hint: object, tokens: Sequence[Token]) -> int | list[int]:
        numbers: list[int] = [words(enum)[token.value] for token in tokens]
        return numbers if get_origin(hint) is list else numbers[-1]

    # The parser is lenient about spelling only when the choices are an `Enum`.
    return Parameter(choices=Enum("Choice", words(enum)), converter=convert)


SPAN = Parameter.combine(
    read_with(parse_typed_span),
    Parameter(metavar="SPAN", show_default=lambda s: s and format_span(s)),
)
PATH = read_with(lambda text: Path(filled(text)).expanduser())

Span = Annotated[timedelta | None, SPAN]
"""`10s`, `5m`, `1h30m`."""

Count = Annotated[int | None, read_with(parse_count), Parameter(metavar="N")]

File = Annotated[Path | None, PATH]

Text = Annotated[str | None, read_with(str), Parameter(metavar="TEXT")]
"""Text that may be left out. A plain `str | None` would read the word "none" as left out."""

Id = Annotated[str | None, read_with(filled), Parameter(metavar="ID")]
"""An id that may be left out. An empty one is refused: as a filter it would match everything."""

Time = Annotated[str | None, read_with(filled), Parameter(metavar="TIME")]
"""A time as it was typed. `parse_time` reads it once the zone is known."""

HostPort = Annotated[Id, Parameter(metavar="HOST:PORT")]

Pairs = Annotated[Sequence[str], Parameter(metavar="KEY=VALUE")]

Json = Annotated[bool, Parameter(env_var="TOCSIN_JSON", help="Print JSON.")]

DryRun = Annotated[bool, Parameter(help="Check it and show it, but store nothing.")]

Wait = Annotated[bool, Parameter(help="Wait for the outcome, and exit 1 unless it succeeded.")]

Limit = Annotated[Count, Parameter(help="Stop after this many.")]

Etag = Annotated[Text, Parameter(help="Refuse if the schedule has changed since it had this etag.")]

OfBehavior = Annotated[Id, Parameter(help="Only of this behavior.")]

OnEntity = Annotated[Id, Parameter(help="Only on this entity.")]
