"""Polls that are cut off, held back, or too many."""

from contextlib import ExitStack

import grpc

from tests.api.vocabulary import Tocsin, now, refused, state
from tests.faults.proxy import Proxy
from tests.faults.steps import Step, strike_at
from tests.support import eventually
from tests.support.polling import Poller
from tocsin.client import CallError


def with_a_behavior(server):
    tocsin = Tocsin(server, None, "job")
    tocsin.call("RegisterBehavior", behavior={"behavior_id": "job", "worker": {}})
    return tocsin


def test_an_attempt_is_taken_back_if_its_worker_hangs_up_during_the_commit(
    start_server, database_url
):
    with Proxy(database_url) as proxy:
        tocsin = with_a_behavior(start_server(database_url=proxy.url))
        poll = Poller(tocsin.server.api, "first", "job").open()

        def hang_up(_):
            poll.cancel()
            # These follow the cancellation on its connection, so the server has seen that too.
            for _ in range(3):
                tocsin.call("ListBehaviors")

        strike_at(Step.COMMITTED, proxy, hang_up)
        run = tocsin.invoke()
        eventually(poll.cancelled)
        second = Poller(tocsin.server.api, "second", "job")
        (attempt,) = second.poll()
        assert attempt.attempt == 1 and second.complete(attempt)
        assert [attempt.worker_id for attempt in tocsin.wait(run).attempts] == ["second"]


def test_a_hold_applies_and_a_replica_that_stops_ends_its_polls(start_server):
    tocsin = with_a_behavior(start_server())
    tocsin.call("HoldDispatch")
    poller = Poller(tocsin.server.api, "w", "job", entity_ids=["a"])
    poll = poller.open()
    future = tocsin.create(at=now(), entity_id="a").future
    tocsin.until(lambda seen: state(seen, "wait_cause") == "HOLD", future)
    assert not poll.done()
    tocsin.call("ReleaseDispatch")
    (attempt,) = poll.result().attempts

    poll = Poller(tocsin.server.api, "idle", "job").open()
    watch = tocsin.call("WatchExecutions")
    next(watch)
    assert tocsin.server.stop() == 0
    with refused("UNAVAILABLE", "stopping"):
        poll.result()
    with refused("UNAVAILABLE", "stopping"):
        list(watch)
    assert CallError.of(watch).reason == "STOPPING"
    tocsin.server.start()
    assert Poller(tocsin.server.api, "w", "job").complete(attempt)


def test_polls_are_bounded_and_leave_room_for_other_calls(start_server):
    tocsin = with_a_behavior(start_server())
    # Such a poll counts as 50, and one principal may have 5,000.
    poller = Poller(tocsin.server.api, "w", "job", entity_ids=list(map(str, range(1000))))
    with ExitStack() as stack:
        polls = [poller.begin() for _ in range(101)]
        for poll in polls:
            stack.callback(poll.cancel)
        (turned_away,) = eventually(lambda: [poll for poll in polls if poll.done()])
        assert turned_away.code() is grpc.StatusCode.RESOURCE_EXHAUSTED
        assert tocsin.call("GetStatus").ready
    eventually(lambda: poller.begin(wait=0).exception() is None)
