"""The steps of a run, and how a proxy in front of the database sees a replica reach them."""

import re
from enum import StrEnum


class Step(StrEnum):
    PREPARED = "prepared"
    """The attempt is written ahead of its time, by a round that has yet to wait for that."""
    CLAIMED = "claimed"
    """The attempt is written, and its COMMIT has not reached the database."""
    COMMITTED = "committed"
    """The database has committed the attempt, and the replica has not heard so."""
    SENT = "sent"
    """The executor is at work. Only the executor can tell."""
    ANSWERED = "answered"
    """The replica has written the executor's answer, and its COMMIT has not arrived."""
    RECORDED = "recorded"
    """The database has committed the answer, and the replica has not heard so."""


# The events of a first attempt, as a replica writes them.
_STARTED, _SUCCEEDED = b'"RUNNING",1,', b'"SUCCEEDED",1,'
_COMMIT = b"COMMIT\0"
_AHEAD = b"LOCK holds"
_START_EVENT = re.compile(rb'\["([0-9a-f-]{36})",[^][]*"RUNNING",')


def started_on(connection):
    """The ids of the executions whose attempts its latest transaction starts."""
    return tuple(found.decode() for found in _START_EVENT.findall(connection.transaction))


def strike_at(step, proxy, strike):
    """Calls `strike(connection)` when the replica behind the proxy next reaches the step.

    The message that would take the run further waits until `strike` returns.
    """

    def before_its_reply(connection):
        def once():
            connection.on_reply = None
            strike(connection)

        connection.on_reply = once

    if step is Step.PREPARED:
        proxy.intercept(_AHEAD, _STARTED, b"", action=strike)
        return
    event, action = {
        Step.CLAIMED: (_STARTED, strike),
        Step.COMMITTED: (_STARTED, before_its_reply),
        Step.ANSWERED: (_SUCCEEDED, strike),
        Step.RECORDED: (_SUCCEEDED, before_its_reply),
    }[step]
    proxy.intercept(event, _COMMIT, action=action)
