"""`WatchSchedules`, the cursors of lists, and the labels and results of `WatchExecutions`."""

from contextlib import closing

import pytest

from tests.api.vocabulary import METHODS, invalid, now, state
from tests.support import fail, sql, succeed

pytestmark = pytest.mark.usefixtures("side_by_side")


def cursor_now(tocsin):
    return tocsin.call("ListSchedules", behavior_id=tocsin.id).cursor


def messages(tocsin, rpc, **fields):
    stream = tocsin.call(rpc, **fields)
    try:
        yield from stream
    finally:
        stream.cancel()


def events(tocsin, count, rpc="WatchSchedules", **fields):
    """The first so many, each message of them from a new stream that resumes the last."""
    seen = []
    while len(seen) < count:
        with closing(messages(tocsin, rpc, **fields)) as stream:
            message = next(message for message in stream if message.events)
        seen += message.events
        fields["cursor"] = message.cursor
    return seen


def test_each_change_of_definition_or_state_is_one_event(tocsin):
    cursor = cursor_now(tocsin)
    tocsin.answer(fail("not yet"))
    tocsin.create(arguments={"n": 1})
    tocsin.update(arguments={"n": 2})
    tocsin.deactivate()
    tocsin.update(arguments={"n": 3})
    tocsin.delete()
    tocsin.create(arguments={"n": 4}, at=now())
    last = tocsin.reaches("FINISHED")

    seen = events(tocsin, 8, cursor=cursor, selector={"schedule_id": tocsin.id})
    assert [
        (state(e, "kind"), state(e.schedule), e.schedule.revision, e.schedule.arguments["n"])
        for e in seen
    ] == [
        ("PUT", "ACTIVE", 1, 1),
        ("PUT", "ACTIVE", 2, 2),
        ("PUT", "DEACTIVATED", 3, 2),
        ("PUT", "DEACTIVATED", 4, 3),
        ("DELETE", "UNSPECIFIED", 5, 3),
        ("PUT", "ACTIVE", 6, 4),
        ("PUT", "RETRY", 6, 4),
        ("PUT", "FINISHED", 6, 4),
    ]
    assert seen[3].schedule.deactivated_by == "admin"
    assert all(getattr(last, f.name) == value for f, value in seen[-1].schedule.ListFields())


def test_a_schedule_that_cannot_be_read_is_seen_to_fail(tocsin):
    tocsin.create()
    cursor, which = cursor_now(tocsin), f"WHERE schedule_id = '{tocsin.id}'"
    sql(tocsin.server.database_url, f"""UPDATE schedules SET rules = '{{"cron": "x"}}' {which}""")
    tocsin.trigger()
    (event,) = events(tocsin, 1, cursor=cursor, selector={"schedule_id": tocsin.id})
    assert state(event.schedule) == state(tocsin.get()) == "RETRY"


def test_an_edit_moves_a_schedule_into_a_selector_and_out_of_it(tocsin):
    cursor, ours = cursor_now(tocsin), {"team": tocsin.id}
    tocsin.create()
    tocsin.update(labels=ours)
    tocsin.update(entity_id="vm-7")
    tocsin.update(labels={"team": "other"})
    tocsin.delete()
    tocsin.create(labels=ours, entity_id="vm-7")
    for selector, expected in [
        ({"labels": ours}, [("PUT", 2), ("PUT", 3), ("DELETE", 4), ("PUT", 6)]),
        (
            {"behavior_id": tocsin.id, "entity_id": "vm-7"},
            [("PUT", 3), ("PUT", 4), ("DELETE", 5), ("PUT", 6)],
        ),
    ]:
        seen = events(tocsin, 4, cursor=cursor, selector=selector)
        assert [(state(event, "kind"), event.schedule.revision) for event in seen] == expected
    with invalid("selector.id_prefix"):
        events(tocsin, 1, selector={"id_prefix": "a b"})


def test_a_commit_too_large_for_one_message_comes_in_parts_that_resume(tocsin):
    cursor, ids = cursor_now(tocsin), [f"{tocsin.id}-{n:02}" for n in range(20)]
    for text in ("a", "b"):
        definitions = [
            tocsin.definition(schedule_id=id, arguments={"x": text * 250_000}) for id in ids
        ]
        tocsin.call("ApplySchedules", schedules=definitions)
    seen = events(tocsin, 40, cursor=cursor, selector={"id_prefix": tocsin.id})
    assert [(e.schedule.schedule_id, e.schedule.arguments["x"][0]) for e in seen] == [
        (id, text) for text in "ab" for id in ids
    ]


def test_every_page_of_a_list_has_the_cursor_of_the_first(tocsin):
    for name in "ab":
        tocsin.create(schedule_id=f"{tocsin.id}-{name}")
    first = tocsin.call("ListSchedules", id_prefix=tocsin.id, page_size=1)
    tocsin.update(schedule_id=f"{tocsin.id}-a", display_name="new")
    second = tocsin.call("ListSchedules", id_prefix=tocsin.id, page_token=first.next_page_token)
    assert (len(second.schedules), second.cursor) == (1, first.cursor)
    (event,) = events(tocsin, 1, cursor=second.cursor, selector={"id_prefix": tocsin.id})
    assert event.schedule.display_name == "new"
    for rpc in (name for name in METHODS if name.startswith("List")):
        about = {"schedule_id": event.schedule.schedule_id} if rpc == "ListRevisions" else {}
        assert tocsin.call(rpc, page_size=1, **about).cursor, rpc


def test_runs_are_selected_by_the_labels_of_their_time(tocsin):
    tocsin.create()
    cursor, ours = tocsin.call("ListExecutions", page_size=1).cursor, {"team": tocsin.id}
    runs = []
    for labels in ({}, ours, {}, ours):
        tocsin.update("labels", labels=labels)
        runs.append(tocsin.wait(tocsin.trigger()).execution_id)
    tocsin.update("labels")
    seen = events(tocsin, 6, "WatchExecutions", cursor=cursor, labels=ours)
    assert [event.execution_id for event in seen] == [runs[1]] * 3 + [runs[3]] * 3


def test_final_events_carry_results_when_asked(tocsin):
    cursor, result = cursor_now(tocsin), {"text": "x" * 200_000}
    tocsin.register(batch=True)
    tocsin.answer(then=succeed(**result))
    due = now()
    definitions = [tocsin.definition(schedule_id=f"{tocsin.id}-{n}", at=due) for n in range(20)]
    runs = [it.future for it in tocsin.call("ApplySchedules", schedules=definitions).schedules]
    ended = {run.execution_id: tocsin.wait(run) for run in runs}
    watch = {"cursor": cursor, "behavior_id": tocsin.id}
    seen = events(tocsin, 60, "WatchExecutions", include_result=True, **watch)
    for event in seen:
        assert dict(event.result) == (result if state(event) == "SUCCEEDED" else {})
        event.ClearField("result")
    assert len(ended) == 20 and seen == events(tocsin, 60, "WatchExecutions", **watch)
