"""Manual runs, cancelling, and switching a schedule off while it has work in hand."""

import pytest

from tests.api.vocabulary import (
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    invalid,
    now,
    refused,
    state,
    states,
    when,
)
from tests.support import block, eventually, fail, succeed

pytestmark = pytest.mark.usefixtures("side_by_side")


def waiting_retry(tocsin, *later_answers, **fields):
    tocsin.answer(fail("disk full"), *later_answers)
    future = tocsin.start(retry_policy={"retry_delay": 30 * MINUTE}, **fields).future
    return tocsin.reaches("RETRYING", future)


def running_call(tocsin, **fields):
    tocsin.answer(block())
    tocsin.start(**fields)
    return tocsin.calls(1)[0]


def retry_state(tocsin):
    schedule = tocsin.get()
    return state(schedule), schedule.retry_counter, schedule.last_error


def test_a_manual_run_gets_one_attempt_and_works_while_deactivated(tocsin):
    tocsin.answer(fail())
    tocsin.create(state="SCHEDULE_STATE_DEACTIVATED")
    failed, succeeded = tocsin.wait(tocsin.trigger()), tocsin.wait(tocsin.trigger())
    assert states([failed, succeeded]) == ["FAILED/RETRIES_EXHAUSTED", "SUCCEEDED"]
    assert (state(failed, "trigger"), len(failed.attempts)) == ("MANUAL", 1)
    assert retry_state(tocsin) == ("DEACTIVATED", 0, "")


def test_a_manual_failure_leaves_a_retry_alone_and_a_success_resolves_it(tocsin):
    retry = waiting_retry(tocsin, fail("by hand"))
    tocsin.wait(tocsin.trigger())
    assert (retry_state(tocsin), tocsin.read(retry)) == (("RETRY", 1, "disk full"), retry)
    tocsin.wait(tocsin.trigger())
    assert retry_state(tocsin) == ("ACTIVE", 0, "")
    assert state(tocsin.read(retry)) == "CANCELLED/RESOLVED"


def test_a_manual_success_resolves_nothing_under_catch_up_all(tocsin):
    retry = waiting_retry(tocsin, catch_up="CATCH_UP_ALL", max_delay=DAY)
    tocsin.wait(tocsin.trigger())
    assert (retry_state(tocsin), tocsin.read(retry)) == (("ACTIVE", 0, ""), retry)


def test_a_rerun_has_the_past_due_time_and_touches_no_retry_state(tocsin):
    retry, yesterday = waiting_retry(tocsin), now() - DAY
    assert state(tocsin.wait(tocsin.trigger(due_time=yesterday))) == "SUCCEEDED"
    assert when(tocsin.calls(2)[1].request.due_time) == yesterday
    assert (retry_state(tocsin), tocsin.read(retry)) == (("RETRY", 1, "disk full"), retry)
    with invalid("due_time"):
        tocsin.trigger(due_time=now() + HOUR)


def test_making_up_the_latest_due_time_mends_the_schedule(tocsin):
    retry = waiting_retry(tocsin)
    tocsin.wait(tocsin.trigger(due_time=when(retry.due_time).replace(microsecond=0)))
    assert retry_state(tocsin) == ("ACTIVE", 0, "")
    assert state(tocsin.read(retry)) == "CANCELLED/RESOLVED"


def test_a_trigger_during_an_attempt_is_refused_unless_overlap_is_allowed(tocsin):
    call = running_call(tocsin)
    with refused("FAILED_PRECONDITION", call.request.execution_id):
        tocsin.trigger()
    tocsin.update(overlap="OVERLAP_ALLOW")
    assert state(tocsin.wait(tocsin.trigger())) == "SUCCEEDED"


def test_a_due_time_waits_for_a_manual_run_instead_of_being_skipped(tocsin):
    tocsin.answer(block())
    tocsin.create()
    tocsin.trigger()
    (manual,) = tocsin.calls(1)
    tocsin.update(every=SECOND, max_runs=1)
    tocsin.until(lambda schedule: "manual run" in schedule.future.detail)
    manual.release()
    tocsin.reaches("FINISHED")
    assert tocsin.calls(2)[1].time >= manual.ended
    assert "SKIPPED/OVERLAP" not in states(tocsin.history())


def test_cancelling_a_future_skips_that_one_due_time(tocsin):
    future = tocsin.create().future
    cancelled = tocsin.cancel(future)
    assert state(cancelled) == "CANCELLED/REQUESTED"
    assert tocsin.cancel(future) == tocsin.wait(future) == cancelled
    assert when(tocsin.get().next_execution_time) == when(future.due_time) + HOUR


def test_cancelling_the_only_due_time_finishes_the_schedule(tocsin):
    tocsin.cancel(tocsin.create(at=now() + DAY).future)
    assert state(tocsin.get()) == "FINISHED"


def test_cancelling_a_retry_leaves_the_next_due_time(tocsin):
    retry = waiting_retry(tocsin)
    assert state(tocsin.cancel(retry)) == "CANCELLED/REQUESTED"
    assert when(tocsin.get().next_execution_time) == when(retry.due_time) + HOUR


def test_cancelling_a_running_execution_ends_its_call_with_no_retry(tocsin):
    call = running_call(tocsin)
    cancelled = tocsin.cancel(call.request)
    eventually(lambda: call.cancelled)
    assert (state(cancelled), tocsin.read(cancelled)) == ("CANCELLED/REQUESTED", cancelled)
    assert retry_state(tocsin) == ("ACTIVE", 0, "")


def test_what_has_ended_cannot_be_cancelled(tocsin):
    run = tocsin.wait(tocsin.invoke())
    with refused("FAILED_PRECONDITION", "SUCCEEDED"):
        tocsin.cancel(run)


@pytest.mark.parametrize(("stop", "reason"), [("deactivate", "DEACTIVATED"), ("delete", "DELETED")])
def test_stopping_cancels_the_future_and_a_waiting_retry(tocsin, stop, reason):
    waiting_retry(tocsin)
    getattr(tocsin, stop)()
    assert states(tocsin.history())[-2:] == [f"CANCELLED/{reason}"] * 2


@pytest.mark.parametrize(
    ("answer", "ending"),
    [(succeed(), "SUCCEEDED"), (fail(), "FAILED/DEACTIVATED")],
    ids=["success", "failure"],
)
def test_an_attempt_finishes_after_deactivation_with_no_retry(tocsin, answer, ending):
    call = running_call(tocsin)
    assert tocsin.deactivate() == tocsin.deactivate()
    call.release(answer)
    assert state(tocsin.wait(call.request)) == ending
    assert (state(tocsin.get()), len(tocsin.calls())) == ("DEACTIVATED", 1)


def test_reactivating_makes_up_nothing_and_keeps_the_phase_and_the_last_run(tocsin):
    tocsin.create(every=2 * SECOND)
    tocsin.until(lambda schedule: schedule.run_count)
    tocsin.deactivate()
    last = tocsin.wait([run for run in tocsin.history() if run.attempts][-1])
    tocsin.passes(now() + 2 * SECOND)
    again = tocsin.reactivate()
    due = when(again.future.due_time)
    assert due > when(again.update_time)
    assert (due - when(last.due_time)).total_seconds() % 2 == 0
    assert again.last_execution_time == last.attempts[0].start_time
    assert state(again, "last_execution_status") == "SUCCEEDED"
    assert tocsin.reactivate().etag == again.etag


def test_a_schedule_made_again_does_not_overlap_the_deleted_ones_attempt(tocsin):
    call = running_call(tocsin)
    tocsin.delete()
    assert state(tocsin.wait(tocsin.create(at=now()).future)) == "SKIPPED/OVERLAP"
    call.release(fail())
    assert state(tocsin.wait(call.request)) == "FAILED/DELETED"
    assert retry_state(tocsin) == ("FINISHED", 0, "")


def test_an_edit_keeps_a_jittered_start_that_is_waiting(tocsin):
    waiting = tocsin.start(every=9000 * DAY, jitter=9000 * DAY)
    tocsin.passes(when(waiting.future.due_time))
    assert tocsin.call("ApplySchedules", schedules=[waiting]).schedules[0].future == waiting.future
    assert tocsin.update(display_name="Renamed").future == waiting.future
