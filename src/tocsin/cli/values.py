"""Types for the values of flags, where the parser's own reading would not do."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, Token

from tocsin.domain.errors import Invalid
from tocsin.domain.spans import format_span, parse_span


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


SPAN = Parameter.combine(
    read_with(parse_span), Parameter(metavar="SPAN", show_default=lambda s: s and format_span(s))
)
PATH = read_with(lambda text: Path(filled(text)).expanduser())

Span = Annotated[timedelta | None, SPAN]
"""`10s`, `5m`, `1h30m`."""

File = Annotated[Path | None, PATH]

Text = Annotated[str | None, read_with(str), Parameter(metavar="TEXT")]
"""Text that may be left out. A plain `str | None` would read the word "none" as left out."""
