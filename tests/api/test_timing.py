"""When schedules run, and what becomes of due times that cannot run at once."""

from contextlib import contextmanager
from itertools import pairwise

import pytest

from tests.api.vocabulary import (
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    around_today,
    now,
    state,
    states,
    when,
)
from tests.support import Executor, block, eventually, fail

pytestmark = pytest.mark.usefixtures("side_by_side")

KEEP_ALL = {"catch_up": "CATCH_UP_ALL", "max_delay": HOUR}


@contextmanager
def executor_away(tocsin):
    """Gives the behavior an executor of its own, which is down until it is started."""
    with Executor() as tocsin.executor:
        tocsin.executor.stop()
        tocsin.register()
        yield tocsin.executor


def ended(tocsin, count):
    def first_few():
        executions = tocsin.history()[:count]
        return len(executions) == count and executions

    return [tocsin.wait(execution) for execution in eventually(first_few)]


def gaps(executions):
    return {when(b.due_time) - when(a.due_time) for a, b in pairwise(executions)}


def test_at_runs_once_and_finishes(tocsin):
    due = now() + SECOND
    run = tocsin.wait(tocsin.create(at=due).future)
    schedule = tocsin.reaches("FINISHED")
    assert (state(run), when(run.due_time), tocsin.history()) == ("SUCCEEDED", due, [run])
    assert tocsin.calls(1)[0].time >= due
    assert not schedule.HasField("next_execution_time")


def test_an_at_that_has_passed_runs_within_max_delay(tocsin):
    assert state(tocsin.wait(tocsin.create(at=now() - MINUTE).future)) == "SUCCEEDED"


def test_nothing_is_due_before_start_time(tocsin):
    start = now().replace(microsecond=0) + 7 * DAY
    assert when(tocsin.create(cron="* * * * * *", start_time=start).next_execution_time) == start


def test_two_schedules_with_one_expression_and_behavior_both_run(tocsin):
    for name in ("twin-a", "twin-b"):
        tocsin.create(schedule_id=name, cron="* * * * * *", max_runs=1)
    assert {call.request.schedule_id for call in tocsin.calls(2)} == {"twin-a", "twin-b"}


def test_max_runs_counts_scheduled_executions_and_can_be_raised(tocsin):
    tocsin.answer(fail())
    tocsin.create(every=SECOND, max_runs=2, **KEEP_ALL)
    tocsin.reaches("FINISHED")
    tocsin.wait(tocsin.trigger())
    assert (tocsin.get().run_count, len(tocsin.calls())) == (2, 4)
    assert state(tocsin.update(max_runs=3)) == "ACTIVE"
    assert tocsin.reaches("FINISHED").run_count == 3


def test_end_time_is_the_last_that_can_be_due(tocsin):
    first = when(tocsin.create(every=2 * SECOND, **KEEP_ALL).future.due_time)
    last = when(tocsin.get().future.due_time) + 4 * SECOND
    tocsin.update(end_time=last)
    tocsin.reaches("FINISHED")
    dues = [when(call.request.due_time) for call in tocsin.calls()]
    assert (dues[0], dues[-1], gaps(tocsin.history())) == (first, last, {2 * SECOND})


def test_jitter_gives_one_run_for_each_due_time_and_none_early(tocsin):
    schedule = tocsin.create(every=SECOND, jitter=HOUR, max_runs=3, **KEEP_ALL)
    tocsin.reaches("FINISHED")
    for planned, run in zip(schedule.upcoming_times, tocsin.history(), strict=True):
        assert when(run.due_time) <= when(planned) < when(run.due_time) + SECOND
        assert when(run.attempts[0].start_time) >= when(planned)


def test_an_excluded_date_is_skipped_but_a_manual_run_goes_ahead(tocsin):
    schedule = tocsin.start(exclusions=around_today())
    assert when(schedule.next_execution_time) > now() + 23 * HOUR
    assert state(tocsin.wait(schedule.future)) == "SKIPPED/EXCLUDED"
    assert state(tocsin.wait(tocsin.trigger())) == "SUCCEEDED"


def test_overlap_skips_by_default(tocsin):
    tocsin.answer(block())
    tocsin.create(every=SECOND)
    (call,) = tocsin.calls(1)
    assert state(tocsin.wait(tocsin.get().future)) == "SKIPPED/OVERLAP"
    assert len(tocsin.calls()) == 1
    call.release()
    tocsin.calls(2)


def test_overlap_queue_waits_for_the_earlier_run(tocsin):
    tocsin.answer(block())
    tocsin.create(every=SECOND, overlap="OVERLAP_QUEUE", max_delay=HOUR)
    (call,) = tocsin.calls(1)
    tocsin.until(lambda schedule: "earlier run" in schedule.future.detail)
    call.release()
    assert tocsin.calls(2)[1].time >= call.ended
    assert "SKIPPED/OVERLAP" not in states(tocsin.history())


def test_overlap_replace_cancels_the_earlier_run_as_the_new_one_starts(tocsin):
    tocsin.answer(block())
    tocsin.create(every=2 * SECOND, overlap="OVERLAP_REPLACE", max_runs=2)
    first, second = tocsin.calls(2)
    replaced = tocsin.read(first.request)
    assert state(replaced) == "CANCELLED/REPLACED"
    assert replaced.end_time == tocsin.read(second.request).attempts[0].start_time
    eventually(lambda: first.cancelled)


def test_overlap_allow_runs_them_together(tocsin):
    tocsin.answer(then=block())
    tocsin.create(every=SECOND, overlap="OVERLAP_ALLOW", max_runs=3)
    assert states(tocsin.read(call.request) for call in tocsin.calls(3)) == ["RUNNING"] * 3


def test_catch_up_latest_runs_only_the_newest(tocsin):
    with executor_away(tocsin) as executor:
        tocsin.create(every=SECOND, max_runs=1)
        assert states(ended(tocsin, 2)) == ["SKIPPED/SUPERSEDED"] * 2
        executor.start()
        tocsin.reaches("FINISHED")
    *skipped, run = states(tocsin.history())
    assert (set(skipped), run) == ({"SKIPPED/SUPERSEDED"}, "SUCCEEDED")


def test_catch_up_all_runs_each_in_turn(tocsin):
    with executor_away(tocsin) as executor:
        first = tocsin.create(every=SECOND, max_runs=3, **KEEP_ALL).future
        tocsin.passes(when(first.due_time) + 2 * SECOND)
        executor.start()
        tocsin.reaches("FINISHED")
    runs = tocsin.history()
    assert (states(runs), gaps(runs)) == (["SUCCEEDED"] * 3, {SECOND})
    assert runs[0].execution_id == first.execution_id
    assert all(when(a.end_time) <= when(b.attempts[0].start_time) for a, b in pairwise(runs))


def test_a_run_waits_for_its_executor_at_no_cost_in_retries(tocsin):
    with executor_away(tocsin) as executor:
        future = tocsin.start(retry_policy={"max_retries": 0}).future
        waiting = tocsin.reaches("RETRY")
        assert executor.address in waiting.last_error
        assert executor.address in waiting.future.detail
        assert (waiting.retry_counter, state(waiting.future)) == (0, "CREATED")
        down = {e.behavior_id: e for e in tocsin.call("GetStatus").unreachable_executors}
        assert down[tocsin.id].waiting_schedules == 1
        executor.start()
        run = tocsin.wait(future)
    assert (state(run), len(run.attempts), state(tocsin.get())) == ("SUCCEEDED", 1, "ACTIVE")


def test_a_run_that_waits_past_max_delay_is_outdated(tocsin):
    with executor_away(tocsin) as executor:
        run = tocsin.wait(tocsin.start(max_delay=4 * SECOND).future)
    assert state(run) == "SKIPPED/OUTDATED"
    assert executor.address in run.detail
    tocsin.server.wait_for_log("outdated", schedule_id=tocsin.id)


def test_a_manual_run_does_not_wait_for_its_executor(tocsin):
    with executor_away(tocsin) as executor:
        tocsin.create()
        runs = [tocsin.wait(tocsin.trigger()), tocsin.wait(tocsin.invoke())]
    assert states(runs) == ["FAILED/UNREACHABLE"] * 2
    assert executor.address in runs[0].detail
    assert state(tocsin.get()) == "ACTIVE"


def test_a_run_waits_at_its_behaviors_limit(tocsin):
    tocsin.register(max_concurrency=1)
    tocsin.answer(block())
    tocsin.invoke()
    (call,) = tocsin.calls(1)
    future = tocsin.start().future
    tocsin.until(lambda run: "max_concurrency" in run.detail, future)
    call.release()
    assert state(tocsin.wait(future)) == "SUCCEEDED"
