"""`ExplainSchedule`, word for word, since the words are what it is for."""

import pytest

from tests.api.vocabulary import DAY, HOUR, MINUTE, SECOND, around_today, now, refused, utc, when
from tests.support import block, fail

pytestmark = pytest.mark.usefixtures("side_by_side")

FIRST = utc("2100-01-10 02:00")


def shown(timestamp):
    return f"{when(timestamp):%Y-%m-%d %H:%M:%S} UTC"


def told(tocsin, time=None):
    return tocsin.why(time).explanation


def test_a_run_is_followed_through_its_attempts(tocsin):
    tocsin.answer(block())
    run = tocsin.start(retry_policy={"retry_delay": 10 * MINUTE}).future
    (call,) = tocsin.calls(1)
    started = shown(tocsin.read(run).attempts[0].start_time)
    assert told(tocsin) == f"It is running: attempt 1 started at {started}."
    call.release(fail("The disk is full."))
    planned = shown(tocsin.reaches("RETRYING", run).next_attempt_time)
    assert told(tocsin) == f"Attempt 1 failed: The disk is full. A retry is planned for {planned}."
    cancelled = tocsin.cancel(run)
    assert told(tocsin) == "It was cancelled (REQUESTED): admin cancelled it."
    assert tocsin.why(run.due_time).execution == cancelled


def test_a_success_says_how_late_it_was(tocsin):
    tocsin.answer(fail())
    run = tocsin.wait(tocsin.create(at=now() - 5 * MINUTE).future)
    assert told(tocsin).startswith(f"It started at {shown(run.attempts[0].start_time)}, 5m")
    assert told(tocsin).endswith(" late, and succeeded on attempt 2.")


def test_a_failure_gives_its_cause_and_tells_of_a_rerun(tocsin):
    tocsin.answer(fail(), fail("no route"))
    run = tocsin.wait(tocsin.start(retry_policy={"max_retries": 1}).future)
    started = shown(tocsin.wait(tocsin.trigger(due_time=run.due_time)).attempts[0].start_time)
    assert told(tocsin) == (
        "It failed after 2 attempts (RETRIES_EXHAUSTED): no route (no retry was left). "
        f"A manual run by admin started at {started} and succeeded."
    )


def test_with_no_time_it_is_about_a_manual_run_that_has_failed_since(tocsin):
    tocsin.answer(fail("no route"))
    tocsin.create()
    tocsin.wait(tocsin.trigger(due_time=now() - HOUR))
    assert told(tocsin) == "A manual run by admin failed (RETRIES_EXHAUSTED): no route."


def test_a_skip_gives_its_cause(tocsin):
    tocsin.wait(tocsin.start(exclusions=around_today()).future)
    assert told(tocsin) == "It was skipped (EXCLUDED): the date is among the schedule's exclusions."


def test_before_creation(tocsin):
    created = shown(tocsin.create().create_time)
    assert told(tocsin, now() - DAY) == (
        f"The schedule was not yet created: it dates from {created}."
    )


def test_while_deactivated_even_after_reactivation(tocsin):
    tocsin.create(every=DAY)
    stopped = tocsin.deactivate().update_time
    sentence = f"The schedule was deactivated: admin did that at {shown(stopped)}."
    assert told(tocsin) == sentence
    tocsin.passes(when(stopped) + 2 * SECOND)
    tocsin.reactivate()
    assert told(tocsin, when(stopped) + SECOND) == sentence


def test_after_deletion(tocsin):
    future = tocsin.create().future
    tocsin.delete()
    assert (
        told(tocsin, future.due_time) == "It was cancelled (DELETED): admin deleted the schedule."
    )
    assert told(tocsin, now() + DAY).startswith("The schedule is deleted: admin did that at ")
    with refused("NOT_FOUND"):
        tocsin.call("ExplainSchedule", schedule_id="never-made")


def test_between_due_times_the_nearest_are_named(tocsin):
    run = tocsin.wait(tocsin.start().future)
    answer = tocsin.why(when(run.due_time) + 10 * MINUTE)
    assert answer.explanation == (
        f"It is not due at {shown(answer.time)}. The nearest due times are "
        f"{shown(run.due_time)} and {shown(tocsin.get().future.due_time)}."
    )
    assert (answer.previous, answer.HasField("execution")) == (run, False)


def test_times_to_come_are_told_in_the_schedules_zone(tocsin):
    away = [{"first_date": "2100-01-20"}]
    bounds = {"start_time": FIRST, "end_time": FIRST + 30 * DAY, "exclusions": away}
    tocsin.create(cron="0 11 * * *", time_zone="Asia/Tokyo", **bounds)
    assert [told(tocsin, FIRST + n * DAY) for n in (-1, 0, 1, 2.5, 10, 40)] == [
        "It is not due at 2100-01-09 11:00:00 JST: its start_time is 2100-01-10 11:00:00 JST. "
        "The next due time is 2100-01-10 11:00:00 JST.",
        "It has not started: it is planned for 2100-01-10 11:00:00 JST.",
        "That time has not come yet. It is due then.",
        "It is not due at 2100-01-12 23:00:00 JST. "
        "The nearest due times are 2100-01-12 11:00:00 JST and 2100-01-13 11:00:00 JST.",
        "That time has not come yet. It will be skipped: the date is among the schedule's "
        "exclusions.",
        "It is not due at 2100-02-19 11:00:00 JST: its end_time is 2100-02-09 11:00:00 JST. "
        "The last due time is 2100-02-09 11:00:00 JST.",
    ]


def test_a_future_on_an_excluded_date_is_not_promised(tocsin):
    tocsin.create(start_time=FIRST, exclusions=[{"first_date": "2100-01-10"}])
    assert told(tocsin, FIRST).startswith("It will be skipped")


def test_after_max_runs(tocsin):
    run = tocsin.wait(tocsin.start(max_runs=1).future)
    assert told(tocsin, when(run.due_time) + DAY).endswith(
        f": it has had its max_runs of 1. The last due time is {shown(run.due_time)}."
    )


def test_with_no_time_it_explains_the_last_run_even_after_an_edit(tocsin):
    run = tocsin.wait(tocsin.start().future)
    tocsin.passes(when(run.due_time) + SECOND)
    tocsin.update("every", "start_time", every=DAY)
    assert tocsin.why().execution == run


def test_a_time_that_was_edited_away_and_back_is_due_again(tocsin):
    tocsin.create(every=DAY, start_time=FIRST)
    tocsin.update(start_time=FIRST - HOUR)
    assert (
        told(tocsin, FIRST)
        == "It was cancelled (RESCHEDULED): admin changed the schedule's timing."
    )
    tocsin.update(start_time=FIRST - DAY)
    assert told(tocsin, FIRST) == "That time has not come yet. It is due then."
