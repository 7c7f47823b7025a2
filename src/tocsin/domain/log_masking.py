"""Finds secrets in a log that arrives in pieces. Masking keeps the length, so offsets hold."""

import re
from collections.abc import Iterable

from tocsin.domain.webhook_url import HIDDEN

_MASK = b"\xff"  # It is never part of UTF-8.
_MASKED = re.compile(_MASK + b"+")
_SHORTEST_TELLING_PART = 4


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = sorted({secret.encode() for secret in secrets}, key=len, reverse=True)

    def split(self, data: bytes) -> tuple[bytes, bytes]:
        """The masked bytes, and after them those that the next piece may show to be a secret."""
        masked = data
        for secret in self._secrets:
            masked = masked.replace(secret, _MASK * len(secret))
        longest = max(map(len, self._secrets), default=0)
        for start in range(max(len(data) - longest, 0), len(data)):
            rest, is_inside_one = data[start:], start and masked[start - 1 : start + 1] == _MASK * 2
            if not is_inside_one and any(
                it != rest and it.startswith(rest) for it in self._secrets
            ):
                return masked[:start], rest
        return masked, b""

    def after_gap(self, data: bytes) -> bytes:
        """Masks the end of a secret whose start was left out."""
        lengths = (
            len(secret) - start
            for secret in self._secrets
            for start in range(1, len(secret) - _SHORTEST_TELLING_PART + 1)
            if data.startswith(secret[start:])
        )
        length = max(lengths, default=0)
        return _MASK * length + data[length:]


def released(withheld: bytes) -> bytes:
    """The start of a secret, or of something like one, when nothing follows it."""
    return _MASK * len(withheld) if len(withheld) >= _SHORTEST_TELLING_PART else withheld


def text_of(masked: bytes) -> str:
    text = _MASKED.sub(HIDDEN.encode(), masked).decode(errors="replace")
    return text.replace("\0", "\ufffd")
