"""What the API states of failing schedules, mishaps and executors, so that nobody has to count."""

from tests.api.vocabulary import HOUR, SECOND, around_today, invalid, now, state, when
from tests.support import Executor, block, eventually, fail
from tocsin.v1.behavior_pb2 import ListBehaviorsRequest
from tocsin.v1.execution_pb2 import SummarizeExecutionsRequest
from tocsin.v1.schedule_pb2 import ListSchedulesRequest

ONCE = {"max_retries": 0}


def listed(tocsin, **filters):
    found = tocsin.call("ListSchedules", behavior_id=tocsin.id, **filters).schedules
    return [schedule.schedule_id for schedule in found]


def health(tocsin):
    return tocsin.call("GetBehavior", behavior_id=tocsin.id, include_health=True).behavior.health


def reader_of(tocsin, *schedule_ids):
    grants = [{"schedule_id": name, "level": "ACCESS_LEVEL_READ"} for name in schedule_ids]
    for grant in (*grants, {"behavior_id": tocsin.id, "level": "ACCESS_LEVEL_INVOKE"}):
        tocsin.call("SetGrant", grant={"principal": tocsin.id, **grant})
    return tocsin.server.connect(tocsin.call("CreateToken", principal=tocsin.id).token)


def test_a_failure_stops_counting_once_nobody_need_act(tocsin):
    before = tocsin.call("GetStatus").failing_schedules
    tocsin.answer(then=fail())
    gives_up = {**ONCE, "after_retries": "AFTER_RETRIES_DEACTIVATE"}
    for schedule in (
        tocsin.create(schedule_id="one-off", at=now(), retry_policy=ONCE),
        tocsin.create(schedule_id="gave-up", at=now(), retry_policy=gives_up),
        tocsin.start(schedule_id="goes-on", retry_policy=ONCE),
        tocsin.start(schedule_id="by-hand", retry_policy=ONCE),
    ):
        tocsin.wait(schedule.future)
    tocsin.call("DeactivateSchedule", schedule_id="by-hand")
    assert len(listed(tocsin, failing=True)) == 4
    assert listed(tocsin, needs_attention=True) == ["gave-up", "goes-on"]
    assert tocsin.call("GetStatus").failing_schedules == before + 2
    assert (health(tocsin).schedules, health(tocsin).failing_schedules) == (4, 2)
    asked = {"action": "BULK_ACTION_DELETE", "needs_attention": True, "search": "GAVE"}
    results = tocsin.call("BulkChangeSchedules", **asked).results
    assert [result.schedule_id for result in results] == ["gave-up"]


def test_mishaps_are_all_counted_and_the_rarest_come_first(tocsin):
    tocsin.answer(then=fail("no route"))
    for name, runs in (("nightly", 1), ("noisy", 3), ("unseen", 1)):
        tocsin.create(schedule_id=name)
        for _ in range(runs):
            last = tocsin.wait(tocsin.call("TriggerSchedule", schedule_id=name).execution)
            if name == "noisy":
                latest = last
    tocsin.wait(tocsin.start(schedule_id="holiday", exclusions=around_today()).future)
    summarize = reader_of(tocsin, "nightly", "noisy", "holiday").executions.SummarizeExecutions

    mishaps = summarize(SummarizeExecutionsRequest(mishap_groups=5)).mishaps
    groups = [(group.latest.schedule_id, group.count) for group in mishaps.groups]
    assert groups == [("nightly", 1), ("noisy", 3)]
    assert mishaps.groups[1].latest.execution_id == latest.execution_id
    cut = summarize(SummarizeExecutionsRequest(mishap_groups=1)).mishaps
    assert (len(cut.groups), cut.group_count, cut.failed, cut.skipped) == (1, 2, 4, 0)
    with invalid("mishap_groups", "500"):
        tocsin.call("SummarizeExecutions", mishap_groups=501)
    found = tocsin.call("ListExecutions", search="NIGHT", order="EXECUTION_ORDER_END_TIME")
    assert [execution.schedule_id for execution in found.executions] == ["nightly"]


def test_an_executor_is_unreachable_until_it_is_back(tocsin):
    def unreachable():
        found = tocsin.call("GetStatus").unreachable_executors
        return [it for it in found if it.behavior_id == tocsin.id]

    with Executor() as tocsin.executor:
        tocsin.executor.stop()
        tocsin.register()
        assert tocsin.executor.address in eventually(lambda: health(tocsin).detail)
        assert state(tocsin.wait(tocsin.start(max_delay=SECOND).future)) == "SKIPPED/OUTDATED"
        tocsin.wait(tocsin.create(schedule_id="once", at=now(), max_delay=4 * SECOND).future)
        (down,) = unreachable()
        assert (down.waiting_schedules, down.failing_schedules) == (0, 2)
        tocsin.executor.start()
        eventually(lambda: not unreachable())
        tocsin.answer(block())
        tocsin.trigger()
        tocsin.calls(1)
        assert (health(tocsin).reachable, health(tocsin).running_executions) == (True, 1)
        (seen,) = (
            reader_of(tocsin)
            .behaviors.ListBehaviors(ListBehaviorsRequest(include_health=True))
            .behaviors
        )
        assert (seen.health.schedules, seen.health.running_executions) == (0, 0)


def test_a_behavior_of_workers_is_reachable_while_one_is_there(tocsin):
    tocsin.call("RegisterBehavior", behavior={"behavior_id": tocsin.id, "worker": {}})
    assert (health(tocsin).reachable, "no worker" in health(tocsin).detail) == (False, True)
    tocsin.call("PollAttempts", behavior_ids=[tocsin.id], wait={"nanos": 1})
    eventually(lambda: health(tocsin).present_workers == 1 and health(tocsin).reachable)


def test_a_chain_is_listed_from_any_link_as_far_as_it_may_be_read(tocsin):
    tocsin.create(schedule_id="dump")
    tocsin.create(schedule_id="apart")
    for child, parent in (("pack", "dump"), ("send", "pack"), ("warn", "dump")):
        schedule = {"schedule_id": child, "behavior_id": tocsin.id}
        tocsin.call("CreateSchedule", schedule={**schedule, "after": {"schedule_id": parent}})
    assert listed(tocsin, chain_of="send") == ["dump", "pack", "send", "warn"]
    reader = reader_of(tocsin, "dump", "send", "warn")
    for start, members in (("warn", ["dump", "warn"]), ("pack", [])):
        found = reader.schedules.ListSchedules(ListSchedulesRequest(chain_of=start)).schedules
        assert [schedule.schedule_id for schedule in found] == members


def test_why_at_a_jittered_time_is_about_that_run(tocsin):
    schedule = tocsin.create(every=1000 * HOUR, jitter=999 * HOUR)
    first, second = schedule.upcoming_times[:2]
    assert tocsin.why(first).execution.execution_id == schedule.future.execution_id
    assert tocsin.why(second).explanation.startswith("That time has not come yet")


def test_why_at_the_time_of_a_rerun_is_about_the_rerun(tocsin):
    tocsin.create()
    rerun = tocsin.wait(tocsin.trigger(due_time=now() - HOUR))
    answer = tocsin.why(when(rerun.attempts[0].start_time))
    assert answer.execution.execution_id == rerun.execution_id
    assert not tocsin.why(now() - HOUR / 2).HasField("execution")


def test_a_search_of_history_finds_no_invocation_by_its_hidden_name(tocsin):
    tocsin.create(display_name="Invocations of the week")
    triggered = tocsin.wait(tocsin.trigger())
    tocsin.wait(tocsin.invoke())
    found = tocsin.call("ListExecutions", search="invocation", states=["EXECUTION_STATE_SUCCEEDED"])
    assert [it.execution_id for it in found.executions] == [triggered.execution_id]
