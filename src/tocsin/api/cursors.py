"""Cursors: places in the event log, as lists and watches give them out."""

import re
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from tocsin.domain.errors import CursorExpired, Invalid
from tocsin.domain.limits import FIRST_TIME, TICK
from tocsin.store.events import LogPlace

_CURSOR = re.compile("([0-9a-f]{8})-([0-9]{1,18})-([0-9a-f]{1,14})(?:-([a-z]+)([0-9]{1,9}))?")


class Cursor(Struct, frozen=True):
    cluster_id: str
    place: LogPlace
    """The last batch that was sent whole."""
    stream: str = ""
    done: int = 0
    """How many of the next batch's events that stream has passed. A large one goes in parts."""

    def __str__(self) -> str:
        part = f"-{self.stream}{self.done}" if self.done else ""
        ticks = (self.place.time - FIRST_TIME) // TICK
        return f"{self.cluster_id}-{self.place.position}-{ticks:x}{part}"

    def moved(self, batch: LogPlace, done: int, count: int) -> Self:
        """Past so many of a batch's `count` events."""
        return replace(self, done=done) if done < count else replace(self, place=batch, done=0)


def read_cursor(text: str, cluster_id: str, stream: str) -> Cursor | None:
    if not text:
        return None
    if not (match := _CURSOR.fullmatch(text)):
        raise Invalid("cursor is not one that a list or a watch has sent", field="cursor")
    if match[1] != cluster_id:
        raise CursorExpired(
            "cursor belongs to another database: watch again without it", field="cursor"
        )
    place = LogPlace(int(match[2]), FIRST_TIME + TICK * int(match[3], 16))
    return Cursor(cluster_id, place, stream, int(match[5]) if match[4] == stream else 0)
