"""The API's enums as people type and read them: `full-control`, not `ACCESS_LEVEL_FULL_CONTROL`."""

from collections.abc import Sequence
from enum import Enum
from functools import cache
from typing import Any, get_origin

from cyclopts import Parameter, Token


def word(enum: Any, value: int) -> str:
    """Empty for UNSPECIFIED, and for a value that only a newer server knows."""
    return next((name for name, number in _words(enum).items() if number == value), "")


def choice(enum: Any) -> Parameter:
    """For a flag of type `int` or `list[int]`. Case does not matter, nor `-` against `_`."""
    words = _words(enum)

    def convert(hint: object, tokens: Sequence[Token]) -> int | list[int]:
        numbers = [words[token.value] for token in tokens]
        return numbers if get_origin(hint) is list else numbers[-1]

    # The parser is lenient about spelling only when the choices are an `Enum`.
    return Parameter(choices=Enum("Choice", words), converter=convert)


@cache
def short_names(descriptor: Any) -> dict[str, int]:
    """An enum's values without their prefix, and without UNSPECIFIED."""
    unspecified, *values = descriptor.values
    prefix = unspecified.name.removesuffix("UNSPECIFIED")
    return {value.name.removeprefix(prefix): value.number for value in values}


def _words(enum: Any) -> dict[str, int]:
    return {name.lower().replace("_", "-"): n for name, n in short_names(enum.DESCRIPTOR).items()}
