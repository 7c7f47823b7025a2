"""Work that is not idempotent is started again only when it is known to have failed."""

from tests.chaos.checks.index import grouped
from tests.chaos.plan import Kind

_KNOWN_FAILURES = {
    "RETRIES_EXHAUSTED",
    "GAVE_WAY",
    "PERMANENT_FAILURE",
    "OUTDATED",
    "RESOLVED",
    "WINDOW_CLOSED",
}


def at_executors(index):
    """Whatever the records say of the attempts that followed."""
    last_calls = {
        execution_id: max(calls, key=lambda call: call.start_time)
        for execution_id, calls in grouped(index.evidence.calls, lambda c: c.execution_id).items()
    }
    for start in _unknown(index):
        last = last_calls[start.record.execution_id]
        if last is not start.call:
            yield (
                f"{start} {start.call.outcome} with {start.attempt.error!r} on record, "
                f"and {last.executor} started its work again"
            )


def on_record(index):
    """It is luck if no retry was left, or if the retry never arrived."""
    for start in _unknown(index):
        retried = index.entries(start.record, "RETRYING", start.number)
        if start.attempt.error and (retried or start.record.reason in _KNOWN_FAILURES):
            yield f"{start} was taken for a known failure: {start.attempt.error}"


def answered_by_nginx(index, start):
    """Its 502 for an executor that ended under a call is that for one that it never reached."""
    return (
        start.behavior.route.proxied
        and "502" in start.attempt.error
        and any(
            since <= start.ended and start.call.start_time <= until
            for since, until in _endings(index, start.call.executor)
        )
    )


def _unknown(index):
    """The attempts that began work which must not be repeated, and were not answered as failed."""
    return [
        start
        for start in index.starts
        if start.call
        and not start.behavior.idempotent
        and not start.answer == start.call.outcome == "failed"
        and not answered_by_nginx(index, start)
    ]


def _endings(index, executor):
    for window in index.evidence.windows:
        if window.kind is Kind.KILL_EXECUTOR and window.target == executor:
            yield window.start_time, window.end_time
    for ended in index.evidence.exits:
        if ended.target == executor:
            yield ended.since, ended.time
