"""The API's enums as people type and read them: `full-control`, not `ACCESS_LEVEL_FULL_CONTROL`."""

from functools import cache
from typing import Any

from tocsin.descriptors import short_names


@cache
def words(enum: Any) -> dict[str, Any]:
    """Each word of an enum such as `Overlap`, with its value."""
    return {name.lower().replace("_", "-"): n for name, n in short_names(enum.DESCRIPTOR).items()}


def word(enum: Any, value: int) -> str:
    """Empty for UNSPECIFIED, and for a value that only a newer server knows."""
    return next((name for name, number in words(enum).items() if number == value), "")


def phrase(enum: Any, value: int) -> str:
    """For a sentence: `retries exhausted`."""
    return word(enum, value).replace("-", " ")
