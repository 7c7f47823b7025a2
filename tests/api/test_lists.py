"""Filters and pages, of schedules and of executions."""

from functools import partial

from tests.api.vocabulary import DAY, HOUR, MINUTE, invalid, now, state, states, when
from tests.support import block, fail

THREE_MIB = 3 * 1024 * 1024


def listed(tocsin, **filters):
    pages = tocsin.pages("ListSchedules", behavior_id=tocsin.id, **filters)
    return [schedule.schedule_id for page in pages for schedule in page.schedules]


def test_schedules_must_pass_every_filter(tocsin):
    tocsin.create(schedule_id="c", every=MINUTE * 30, labels={"env": "prod", "team": "ops"})
    tocsin.create(schedule_id="b", entity_id="vm-7", labels={"env": "prod"})
    tocsin.create(
        schedule_id="a", display_name="50% Backup, Été", state="SCHEDULE_STATE_DEACTIVATED"
    )
    tocsin.create()
    tocsin.delete()
    assert listed(tocsin) == listed(tocsin, page_size=1) == ["a", "b", "c"]
    assert listed(tocsin, states=["SCHEDULE_STATE_DEACTIVATED", "SCHEDULE_STATE_RETRY"]) == ["a"]
    assert listed(tocsin, entity_id="vm-7") == ["b"]
    assert listed(tocsin, labels={"env": "prod"}) == ["b", "c"]
    assert listed(tocsin, labels={"env": "prod", "team": "ops"}) == ["c"]
    assert listed(tocsin, labels={"team": "ops"}, entity_id="vm-7") == []
    assert listed(tocsin, search="bACK") == listed(tocsin, search="%") == ["a"]
    assert listed(tocsin, search="éTÉ") == ["a"]
    assert listed(tocsin, search="backups") == []
    assert listed(tocsin, soonest_first=True, page_size=1) == ["c", "b"]


def test_a_failing_schedule_is_listed_with_its_recent_executions(tocsin):
    tocsin.answer(fail(permanent=True))
    tocsin.create(schedule_id="healthy")
    tocsin.wait(tocsin.start().future)
    tocsin.wait(tocsin.trigger(due_time=now() - DAY))
    (page,) = tocsin.pages(
        "ListSchedules", behavior_id=tocsin.id, failing=True, recent_executions=5
    )
    (schedule,) = page.schedules
    assert states(schedule.recent_executions) == ["FAILED/PERMANENT_FAILURE", "SUCCEEDED"]


def test_a_page_is_cut_at_a_thousand_items(tocsin):
    many = [tocsin.definition(schedule_id=f"many-{n:04}") for n in range(1000)]
    tocsin.call("ApplySchedules", schedules=many)
    tocsin.create()
    for rpc, items in (("ListSchedules", "schedules"), ("ListExecutions", "executions")):
        pages = tocsin.pages(rpc, behavior_id=tocsin.id, page_size=5000)
        assert [len(getattr(page, items)) for page in pages] == [1000, 1]
        assert len({item.schedule_id for page in pages for item in getattr(page, items)}) == 1001
        assert len(getattr(tocsin.call(rpc, behavior_id=tocsin.id), items)) == 100


def test_a_page_and_an_applys_reply_are_cut_at_three_mib(tocsin):
    arguments = {"text": "x" * 250_000}
    large = [tocsin.definition(schedule_id=f"large-{n}", arguments=arguments) for n in range(20)]
    applied = tocsin.call("ApplySchedules", schedules=large)
    pages = tocsin.pages("ListSchedules", behavior_id=tocsin.id)
    assert max(reply.ByteSize() for reply in (applied, *pages)) <= THREE_MIB
    assert ([len(page.schedules) for page in pages], len(applied.changes)) == ([12, 8], 20)


def test_a_page_token_is_good_only_for_its_own_list(tocsin):
    tocsin.create(schedule_id="one")
    tocsin.create(schedule_id="two")
    token = tocsin.call("ListSchedules", page_size=1).next_page_token
    for rpc, fields in [
        ("ListExecutions", {"page_token": token}),
        ("ListSchedules", {"page_token": token, "soonest_first": True}),
        ("ListSchedules", {"page_token": "2"}),
    ]:
        with invalid("page_token"):
            tocsin.call(rpc, **fields)
    with invalid("page_size"):
        tocsin.call("ListSchedules", page_size=-1)


def test_executions_come_newest_first_and_must_pass_every_filter(tocsin):
    tocsin.answer(fail(), fail(permanent=True), block())
    future = tocsin.create().future
    old = tocsin.wait(tocsin.trigger(due_time=now() - 2 * HOUR))
    newer = tocsin.wait(tocsin.trigger(due_time=now() - HOUR))
    running = tocsin.reaches("RUNNING", tocsin.invoke(entity_id="vm-7"))
    history = tocsin.history
    assert history() == history(page_size=1) == [old, newer, running, future]
    assert history(schedule_id=tocsin.id) == [old, newer, future]
    assert history(entity_id="vm-7") == [running]
    assert history(states=[future.state]) == [future]
    assert history(states=[old.state, running.state]) == [old, newer, running]
    assert history(reasons=[newer.reason]) == [newer]
    assert history(reasons=[newer.reason], states=[running.state]) == []
    assert history(start_time=newer.due_time, end_time=future.due_time) == [newer, running]


def test_by_end_time_only_what_ran_or_was_missed_is_listed(tocsin):
    tocsin.answer(fail(), fail(permanent=True), block())
    tocsin.cancel(tocsin.create().future)
    first = tocsin.wait(tocsin.trigger(due_time=now() - HOUR))
    second = tocsin.wait(tocsin.trigger(due_time=now() - DAY))
    tocsin.update(every=DAY)
    cut_short = tocsin.cancel(tocsin.reaches("RUNNING", tocsin.invoke()))
    tocsin.delete()
    ended = partial(tocsin.history, order="EXECUTION_ORDER_END_TIME")
    assert ended() == ended(page_size=1) == [first, second, cut_short]
    assert ended(reasons=[second.reason]) == ended(end_time=first.due_time) == [second]
    assert ended(states=[cut_short.state]) == [cut_short]
    token = tocsin.call("ListExecutions", page_size=1).next_page_token
    with invalid("page_token"):
        tocsin.call("ListExecutions", page_token=token, order="EXECUTION_ORDER_END_TIME")


def test_the_summary_counts_each_outcome_in_the_hour_that_it_was_due(tocsin):
    tocsin.answer(fail())
    tocsin.create()
    due = now() - 10 * HOUR
    ended = [state(tocsin.wait(tocsin.trigger(due_time=due))) for _ in range(3)]
    assert ended == ["FAILED/RETRIES_EXHAUSTED", "SUCCEEDED", "SUCCEEDED"]
    hours = tocsin.call("SummarizeExecutions").hours
    (hour,) = (hour for hour in hours if due - HOUR < when(hour.start_time) <= due)
    assert (len(hours), hour.succeeded, hour.failed, hour.skipped) == (24, 2, 1, 0)
