"""What a commit tells every replica, itself included.

A hint only says that it is worth looking. It may be lost, so nothing is right only because of one.
"""

from datetime import datetime

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tocsin.domain.limits import FIRST_TIME
from tocsin.domain.outcome import AttemptKey
from tocsin.domain.workers import WorkerName

CHANNEL = "tocsin"

# A notification holds under 8,000 bytes.
_IDS_PER_NOTIFICATION = 150


class Hint(Struct, omit_defaults=True):
    wake_time: datetime | None = None
    """Dispatch has something to decide by then."""
    events: bool = False
    ends: bool = False
    """Those events include the end of an execution."""
    interrupted: list[AttemptKey] = []
    """Running attempts that were cancelled."""
    origin: str = ""
    ended_polls: WorkerName | None = None
    """This worker wants its open polls to return."""
    followers: bool = False
    """A follower of the log was started, or has something new to look for."""

    def wake_by(self, time: datetime | None) -> None:
        if time is not None and (self.wake_time is None or time < self.wake_time):
            self.wake_time = time

    def statements(self, origin: str) -> str:
        """The SQL that sends it. It goes with a commit, which can take no parameters."""
        sql = ""
        for start in range(0, len(self.interrupted) or 1, _IDS_PER_NOTIFICATION):
            ids = self.interrupted[start : start + _IDS_PER_NOTIFICATION]
            digits = msgspec.json.encode(replace(self, interrupted=ids, origin=origin)).hex()
            sql += (
                f"SELECT pg_notify('{CHANNEL}', convert_from(decode('{digits}', 'hex'), 'UTF8'));"
            )
        return sql


def look_everywhere() -> Hint:
    """Stands in for hints that may have been missed."""
    return Hint(FIRST_TIME, events=True, ends=True, followers=True)
