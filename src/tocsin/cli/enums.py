"""The API's enums as people type and read them: `full-control`, not `ACCESS_LEVEL_FULL_CONTROL`."""

from collections.abc import Sequence
from enum import Enum
from typing import Protocol, get_origin

from cyclopts import Parameter, Token


class ApiEnum(Protocol):
    def items(self) -> Sequence[tuple[str, int]]: ...


def word(enum: ApiEnum, value: int) -> str:
    """Empty for UNSPECIFIED, and for a value that only a newer server knows."""
    return next((name for name, number in _words(enum).items() if number == value), "")


def choice(enum: ApiEnum) -> Parameter:
    """For a flag of type `int` or `list[int]`. Case does not matter, nor `-` against `_`."""
    words = _words(enum)

    def convert(hint: object, tokens: Sequence[Token]) -> int | list[int]:
        numbers = [words[token.value] for token in tokens]
        return numbers if get_origin(hint) is list else numbers[-1]

    # The parser is lenient about spelling only when the choices are an `Enum`.
    return Parameter(choices=Enum("Choice", words), converter=convert)


def _words(enum: ApiEnum) -> dict[str, int]:
    (unspecified, _), *values = enum.items()
    prefix = unspecified.removesuffix("UNSPECIFIED")
    return {name.removeprefix(prefix).lower().replace("_", "-"): number for name, number in values}
