"""How much later than the database an executor may see something. docs/promises.md lists these.

Nothing on record is given any tolerance.
"""

from tests.chaos.plan import Kind
from tests.chaos.workload import EXECUTORS, LEASE, SECOND

TRANSIT = SECOND
"""For a message to get from one busy process to the handler in another."""

# A connection that was tried just before the fault ended takes this long to be given up.
_CONNECT = 3 * SECOND
# A replica that missed the notification learns of a cancellation at its next renewal.
_RENEWAL = LEASE / 4
_HEARTBEAT = LEASE / 3

# How long a replica may go on being deaf after the fault's end.
_DEAFENING = {
    Kind.FREEZE_REPLICA: _RENEWAL,
    Kind.CUT: _RENEWAL,
    Kind.CRASH: _RENEWAL,
    Kind.BLACK_HOLE: _CONNECT + SECOND + _RENEWAL,
}


def last_arrival(start, windows):
    """By when its executor must have logged the attempt."""
    send_by = start.attempt.planned_time + start.schedule.max_delay
    limit = send_by + TRANSIT
    for window in windows:
        if _froze_executor(window, start):
            held_up = window.start_time <= limit
        else:
            # It may have caught the call between the last check and the socket. One that struck
            # at the commit came before that check.
            held_up = (
                window.kind is Kind.FREEZE_REPLICA
                and not window.at_commit
                and 0 * SECOND <= window.start_time - start.attempt.start_time <= TRANSIT
            )
        if held_up:
            limit = max(limit, window.end_time + TRANSIT)
    return limit


def last_stop(start, windows):
    """By when the handler must have stopped, of an attempt that Tocsin ended unanswered."""
    if start.schedule.behavior.detached:
        return _last_heartbeat(start, windows)
    # The record does not say which replica held it.
    holders = {window.target for window in windows if window.kind in _DEAFENING}
    return max(_last_notice(start, windows, holder) for holder in holders | {None})


def _last_notice(start, windows, holder):
    limit = start.attempt.end_time + TRANSIT
    for window in windows:
        if window.start_time > limit:
            break
        if _froze_executor(window, start):
            limit = max(limit, window.end_time + TRANSIT)
        elif (
            window.kind in _DEAFENING
            and (window.target == holder or window.kind is Kind.CRASH)
            # Its holder was well when it made the claim.
            and window.start_time >= start.attempt.start_time
        ):
            limit = max(limit, window.end_time + _DEAFENING[window.kind] + TRANSIT)
    return limit


def _last_heartbeat(start, windows):
    """A detached run hears only by asking, and may ask any replica."""
    limit = start.attempt.end_time + _HEARTBEAT + TRANSIT
    for window in windows:
        if window.start_time <= limit and (
            _froze_executor(window, start) or window.target not in EXECUTORS
        ):
            limit = max(limit, window.end_time + _CONNECT + TRANSIT)
    return limit


def _froze_executor(window, start):
    return window.kind is Kind.FREEZE_EXECUTOR and window.target == start.schedule.behavior.executor
