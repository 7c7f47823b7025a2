"""Makes any text safe to show on a terminal."""

import re

# Controls start escape sequences and forge lines. Directional marks reorder what is around them.
_UNSAFE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str) -> str:
    r"""The text on one line, with what a terminal would obey spelled out, as in `\x1b`."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)
