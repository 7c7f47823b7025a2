"""How much later than the database an executor may see something.

docs/development/chaos.md lists these.

Nothing on record is given any tolerance.
"""

from tests.chaos.plan import DATABASE_LOSSES, Kind
from tests.chaos.workload import KITS, LEASE, REPLICAS, SECOND, WORKERS

TRANSIT = SECOND
"""For a message to get from one busy process to the handler in another."""

# A replica that missed the notification learns of a cancellation at its next renewal.
_RENEWAL = LEASE / 4
# A connection that was tried just before a black hole ended takes this long to be given up.
_RECONNECT = 3.25 * SECOND
_HEARTBEAT = LEASE / 3
_KIT_DETACHES_AFTER = 3 * SECOND
# The kit's deadline for a heartbeat, and its longest pause before it asks the next replica.
_FAILED_HEARTBEAT = 2 * SECOND

_REPLICA_ENDS = {Kind.KILL_REPLICA, Kind.STOP_REPLICA, Kind.DEPLOY_REPLICAS}
# How long after a fault's end a replica may still not know of a cancellation.
_DEAF_AFTER = {
    Kind.FREEZE_REPLICA: _RENEWAL,
    Kind.CUT: _RENEWAL,
    Kind.CRASH: _RENEWAL,
    Kind.FAILOVER: _RENEWAL,
    Kind.BLACK_HOLE: _RECONNECT + _RENEWAL,
}


def last_arrival(start, windows):
    """By when its executor must have logged the attempt."""
    limit = start.send_by + TRANSIT
    for window in windows:
        if window.start_time > limit:
            break
        if _froze_executor(window, start) or _froze_mid_send(window, start):
            limit = max(limit, window.end_time + TRANSIT)
    return limit


def last_stop(start, windows):
    """By when the handler must have stopped, of an attempt that Tocsin ended unanswered."""
    ended, detached = start.ended, _detached(start, windows)
    notice = TRANSIT + _HEARTBEAT * detached
    limit, asked_in_vain = ended + notice, set()
    for window in windows:
        if window.start_time > limit + _FAILED_HEARTBEAT * len(asked_in_vain):
            break
        if _froze_executor(window, start):
            limit = max(limit, window.end_time + notice)
        elif _deafened_sender(window, start):
            limit = max(limit, _deaf_until(window) + notice)
        if detached and window.target in (*REPLICAS, "replicas") and _deaf_until(window) > ended:
            asked_in_vain.add(window.target)
    return limit + _FAILED_HEARTBEAT * len(asked_in_vain)


def last_poll(death, windows):
    """By when every replica must have seen the connection of a dead worker close."""
    limit = death + TRANSIT
    for window in windows:
        if window.kind is Kind.FREEZE_REPLICA and window.start_time <= death + TRANSIT:
            limit = max(limit, window.end_time + TRANSIT)
    return limit


def _detached(start, windows):
    """The kit detaches a run that is long, or whose call broke when its sender ended."""
    call = start.call
    long = call.end_time - call.start_time >= _KIT_DETACHES_AFTER
    broken = any(
        window.kind in _REPLICA_ENDS
        and (window.kind is Kind.DEPLOY_REPLICAS or _struck_sender(window, start))
        and window.start_time <= call.end_time
        and start.began <= window.end_time
        for window in windows
    )
    return _always_detached(start) or (call.executor in KITS and (long or broken))


def _always_detached(start):
    return start.behavior.detached or start.call.executor in WORKERS


def _froze_executor(window, start):
    return window.kind is Kind.FREEZE_EXECUTOR and window.target == start.call.executor


def _froze_mid_send(window, start):
    """Between the last check and the socket, perhaps. A freeze at its commit precedes both."""
    return (
        window.kind is Kind.FREEZE_REPLICA
        and _struck_sender(window, start)
        and start.record.execution_id not in window.started
        and start.began <= window.start_time <= start.began + TRANSIT
    )


def _deafened_sender(window, start):
    # Once it has been sent, a detached run no longer needs its sender.
    needed = not _always_detached(start) or window.start_time < start.call.start_time
    return (
        window.kind in _DEAF_AFTER
        and (window.kind in DATABASE_LOSSES or (_struck_sender(window, start) and needed))
        # The sender had the database when it made the claim.
        and window.end_time >= start.began
    )


def _struck_sender(window, start):
    return window.target in ([start.call.sender] if start.call.sender else REPLICAS)


def _deaf_until(window):
    return window.end_time + _DEAF_AFTER.get(window.kind, 0 * SECOND)
