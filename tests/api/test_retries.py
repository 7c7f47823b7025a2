"""What follows a failed attempt."""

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
from tests.support import block, fail, succeed

pytestmark = pytest.mark.usefixtures("side_by_side")


def standing(schedule):
    return state(schedule), schedule.retry_counter, state(schedule, "last_execution_status")


def wait_before_retry(execution):
    return when(execution.next_attempt_time) - when(execution.attempts[-1].end_time)


def test_a_schedule_goes_to_retry_and_back(tocsin):
    tocsin.answer(block(), block())
    created = tocsin.start(retry_policy={"retry_delay": 3 * SECOND})
    run, next_due = created.future, when(created.future.due_time) + HOUR
    assert standing(created) == ("ACTIVE", 0, "UNSPECIFIED")
    assert not created.HasField("last_execution_time")
    assert created.next_execution_time == run.due_time

    (first,) = tocsin.calls(1)
    running, started = tocsin.get(), tocsin.read(run).attempts[0].start_time
    assert standing(running) == ("ACTIVE", 0, "RUNNING")
    assert (running.last_execution_time, when(running.next_execution_time)) == (started, next_due)

    first.release(fail("disk full"))
    retrying = tocsin.reaches("RETRY")
    failed_at = when(tocsin.read(run).attempts[0].end_time)
    assert standing(retrying) == ("RETRY", 1, "RETRYING")
    assert (retrying.last_error, retrying.last_execution_time) == ("disk full", started)
    assert when(retrying.next_execution_time) == failed_at + 3 * SECOND

    second = tocsin.calls(2)[1]
    assert (second.request.execution_id, second.request.attempt) == (run.execution_id, 2)
    assert standing(tocsin.get()) == ("RETRY", 1, "RUNNING")

    second.release()
    assert [(a.number, a.error) for a in tocsin.wait(run).attempts] == [(1, "disk full"), (2, "")]
    healed = tocsin.get()
    assert (standing(healed), healed.last_error) == (("ACTIVE", 0, "SUCCEEDED"), "")
    assert (healed.last_execution_time, when(healed.next_execution_time)) == (started, next_due)


def test_a_schedule_deactivates_itself_at_its_limit_until_it_is_reactivated(tocsin):
    tocsin.answer(fail(), fail(), fail("still full"))
    policy = {"max_retries": 2, "after_retries": "AFTER_RETRIES_DEACTIVATE"}
    run = tocsin.wait(tocsin.start(retry_policy=policy).future)
    stopped = tocsin.get()
    assert (standing(stopped), stopped.last_error) == (("DEACTIVATED", 3, "FAILED"), "still full")
    assert stopped.last_execution_time == run.attempts[0].start_time
    assert not stopped.HasField("next_execution_time")
    assert states(tocsin.history())[-2:] == ["FAILED/RETRIES_EXHAUSTED", "CANCELLED/DEACTIVATED"]
    again = tocsin.reactivate()
    assert (standing(again), again.last_error) == (("ACTIVE", 0, "FAILED"), "")
    assert when(again.next_execution_time) == when(run.due_time) + HOUR


def test_quadratic_retries_give_way_to_the_schedule(tocsin):
    """The reference timeline in small: delays of 1 s and 3 s fit the period, and 5 s does not."""
    period = 3.5 * SECOND
    tocsin.answer(fail(), fail(), block(), fail())
    policy = {"backoff": "BACKOFF_QUADRATIC", "factor": 1}
    tocsin.create(every=period, retry_policy=policy, max_runs=3)
    third = tocsin.calls(3)[2]
    tocsin.passes(when(third.request.due_time) + period)
    tocsin.until(lambda schedule: when(schedule.future.due_time) > now())
    third.release(fail())
    tocsin.reaches("FINISHED")

    records = {state(execution): execution for execution in tocsin.history()}
    gave_way, followed = records["FAILED/GAVE_WAY"], records["FAILED/RETRIES_EXHAUSTED"]
    assert {"SKIPPED/OVERLAP", "CANCELLED/RESCHEDULED", "SUCCEEDED"} < records.keys()
    for delay, (failed, retry) in zip((1, 3), pairwise(gave_way.attempts), strict=True):
        assert when(retry.start_time) - when(failed.end_time) >= delay * SECOND
    assert when(followed.due_time) == when(gave_way.attempts[-1].end_time) + period
    assert len(followed.attempts) == 1


def test_giving_way_under_retry_again_keeps_the_due_times(tocsin):
    tocsin.answer(fail())
    first = tocsin.start(retry_policy={"retry_delay": 2 * HOUR}).future
    assert state(tocsin.wait(first)) == "FAILED/GAVE_WAY"
    assert when(tocsin.get().next_execution_time) == when(first.due_time) + HOUR


@pytest.mark.parametrize("fields", [{"max_runs": 1}, {"catch_up": 2, "max_delay": DAY}])
def test_the_last_due_time_and_catch_up_all_never_give_way(tocsin, fields):
    tocsin.answer(fail())
    run = tocsin.start(retry_policy={"retry_delay": 2 * HOUR}, **fields).future
    assert wait_before_retry(tocsin.reaches("RETRYING", run)) == 2 * HOUR


@pytest.mark.parametrize(("after", "attempts"), [("RETRY_AGAIN", 2), ("FOLLOW_SCHEDULE", 1)])
def test_after_retries_says_how_many_attempts_the_next_due_time_gets(tocsin, after, attempts):
    tocsin.answer(then=fail())
    policy = {"max_retries": 1, "after_retries": f"AFTER_RETRIES_{after}"}
    tocsin.create(every=SECOND, retry_policy=policy, max_runs=2)
    assert tocsin.reaches("FINISHED").retry_counter == 2 + attempts
    assert [len(run.attempts) for run in tocsin.history() if run.attempts] == [2, attempts]


@pytest.mark.parametrize(
    ("policy", "answer", "ending", "attempts"),
    [
        ({"backoff": "BACKOFF_FIXED"}, fail(), "FAILED/RETRIES_EXHAUSTED", 4),
        ({"max_retries": 0}, fail(), "FAILED/RETRIES_EXHAUSTED", 1),
        (None, fail(permanent=True), "FAILED/PERMANENT_FAILURE", 1),
    ],
    ids=["three-retries", "at-most-once", "permanent"],
)
def test_retries_come_to_an_end(tocsin, policy, answer, ending, attempts):
    tocsin.answer(then=answer)
    run = tocsin.wait(tocsin.start(retry_policy=policy).future)
    assert (state(run), len(run.attempts), len(tocsin.calls())) == (ending, attempts, attempts)
    assert "it broke" in run.detail
    assert standing(tocsin.get()) == ("RETRY", attempts, "FAILED")


@pytest.mark.parametrize(("asked", "given"), [(1, 5), (10, 10), (600, 20)])
def test_retry_after_only_lengthens_the_wait_and_only_up_to_the_cap(tocsin, asked, given):
    tocsin.answer(fail(retry_after=asked * MINUTE))
    policy = {"retry_delay": 5 * MINUTE, "max_retry_delay": 20 * MINUTE}
    run = tocsin.reaches("RETRYING", tocsin.start(retry_policy=policy).future)
    assert wait_before_retry(run) == given * MINUTE


def test_each_attempt_reads_the_arguments_as_it_starts(tocsin):
    tocsin.answer(block(), succeed())
    tocsin.start(arguments={"password": "old"})
    (first,) = tocsin.calls(1)
    tocsin.update(arguments={"password": "new"})
    first.release(fail())
    assert [call.request.arguments["password"] for call in tocsin.calls(2)] == ["old", "new"]


def test_no_retry_starts_on_an_excluded_date(tocsin):
    tocsin.answer(block())
    run = tocsin.start().future
    (call,) = tocsin.calls(1)
    tocsin.update(exclusions=around_today())
    call.release(fail())
    assert (state(tocsin.wait(run)), len(tocsin.calls())) == ("FAILED/EXCLUDED", 1)
