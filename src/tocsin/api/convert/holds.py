"""Holds, as the status and the audit records show them."""

from datetime import datetime

from tocsin.api.convert.writing import to_message
from tocsin.domain.holds import Hold
from tocsin.v1 import cluster_pb2


def hold_message(hold: Hold, now: datetime | None = None) -> cluster_pb2.Hold:
    """Only with `now` does it say whether the hold is in force."""
    return to_message(
        cluster_pb2.Hold,
        hold,
        start_time=hold.start_time or hold.create_time,
        selector=None if hold.covers_all else hold.selector,
        in_force=hold.in_force(now) if now else None,
    )
