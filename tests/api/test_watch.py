from contextlib import contextmanager

import pytest

from tests.api.vocabulary import HOUR, invalid, refused, state, states, when
from tests.support import fail

pytestmark = pytest.mark.usefixtures("side_by_side")


@contextmanager
def watching(tocsin, **fields):
    """The first message of a stream, and the rest."""
    stream = tocsin.call("WatchExecutions", **{"behavior_id": tocsin.id} | fields)
    try:
        yield next(stream), stream
    finally:
        stream.cancel()


def events(stream, count):
    """At least so many events, and the cursor after them."""
    seen = []
    while len(seen) < count:
        message = next(stream)
        seen += message.events
    return seen, message.cursor


def test_the_first_message_and_idle_ones_hold_only_a_cursor(tocsin):
    tocsin.wait(tocsin.invoke())
    with watching(tocsin) as (first, stream):
        for message in (first, next(stream), next(stream)):
            assert message.cursor
            assert not message.events


def test_each_change_of_state_is_one_event(tocsin):
    tocsin.answer(fail("disk full"), fail("no use", permanent=True))
    future = tocsin.create(entity_id="vm-7", state="SCHEDULE_STATE_DEACTIVATED")
    with watching(tocsin) as (_, stream):
        tocsin.delete()
        future = tocsin.create(entity_id="vm-7", at=future.create_time).future
        seen, _ = events(stream, 5)
    assert [(state(event), event.attempt) for event in seen] == [
        ("CREATED", 0),
        ("RUNNING", 1),
        ("RETRYING", 1),
        ("RUNNING", 2),
        ("FAILED/PERMANENT_FAILURE", 2),
    ]
    assert {(e.execution_id, e.schedule_id, e.entity_id, when(e.due_time)) for e in seen} == {
        (future.execution_id, tocsin.id, "vm-7", when(future.due_time))
    }
    assert (seen[2].detail, seen[4].time) == ("disk full", tocsin.read(future).end_time)


def test_a_cursor_resumes_with_nothing_lost_or_repeated(tocsin):
    with watching(tocsin) as (start, stream):
        tocsin.wait(tocsin.invoke())
        before, cursor = events(stream, 3)
    tocsin.wait(tocsin.invoke())
    with watching(tocsin, cursor=cursor) as (_, stream):
        after, _ = events(stream, 3)
    with watching(tocsin, cursor=start.cursor) as (_, stream):
        assert events(stream, 6)[0] == before + after
    assert states(after) == ["CREATED", "RUNNING", "SUCCEEDED"]


def test_an_event_must_pass_every_filter(tocsin):
    with watching(tocsin) as (start, _):
        tocsin.wait(tocsin.invoke(entity_id="vm-6"))
        invoked = tocsin.wait(tocsin.invoke(entity_id="vm-7"))
        future = tocsin.create(every=HOUR).future
    for filters, wanted, its_state in [
        ({"schedule_id": tocsin.id, "behavior_id": ""}, future, "CREATED"),
        ({"entity_id": "vm-7"}, invoked, "CREATED"),
        ({"entity_id": "vm-7", "states": [invoked.state]}, invoked, "SUCCEEDED"),
    ]:
        with watching(tocsin, cursor=start.cursor, **filters) as (_, stream):
            event = events(stream, 1)[0][0]
        assert (event.execution_id, state(event)) == (wanted.execution_id, its_state)


def test_no_filter_shows_everything(tocsin):
    with watching(tocsin, behavior_id="") as (_, stream):
        run = tocsin.invoke()
        assert any(e.execution_id == run.execution_id for reply in stream for e in reply.events)


def test_a_cursor_that_cannot_be_honoured_fails_loudly(tocsin):
    with watching(tocsin) as (start, _):
        database, position, time = start.cursor.split("-")
    with invalid("cursor"), watching(tocsin, cursor="yesterday"):
        pass
    for cursor in (f"00000000-{position}-{time}", f"{database}-999999999-{time}"):
        with refused("OUT_OF_RANGE", "cursor"), watching(tocsin, cursor=cursor):
            pass
