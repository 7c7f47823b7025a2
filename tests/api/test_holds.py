"""Scoped holds, the brake, and the forecast that knows them."""

import pytest

from tests.api.alerted import Alerted
from tests.api.vocabulary import DAY, HOUR, SECOND, invalid, now, refused, state, when
from tests.support import eventually, fail

pytestmark = pytest.mark.usefixtures("side_by_side")


def hold(t, suffix="", **fields):
    fields = {"hold_id": t.id + suffix, "selector": {"behavior_id": t.id}, **fields}
    return t.call("HoldDispatch", **fields).hold


def holds(t):
    return {hold.hold_id: hold for hold in t.call("GetStatus").holds if t.id in hold.hold_id}


def due(t, *names, **fields):
    """Schedules that each run once, at once."""
    schedules = [t.definition(schedule_id=f"{t.id}/{name}", at=now(), **fields) for name in names]
    return [t.call("CreateSchedule", schedule=one).schedule.future for one in schedules]


def waits_for(t, run, hold_id):
    t.until(lambda seen: state(seen, "wait_cause") == "HOLD" and hold_id in seen.detail, run)


def test_holds_stack_and_stop_only_what_they_select(tocsin):
    team = {"labels": {"team": tocsin.id}}
    hold(tocsin, "-team", selector=team, end_time=now() + DAY)
    hold(tocsin, "-incident", selector={"id_prefix": f"{tocsin.id}/held"})
    (held,), (free,) = due(tocsin, "held", **team), due(tocsin, "free")
    tocsin.reaches("SUCCEEDED", free)
    waits_for(tocsin, held, "-incident")
    assert not tocsin.call("GetStatus").HasField("hold")

    tocsin.call("ReleaseDispatch", hold_id=f"{tocsin.id}-incident")
    waits_for(tocsin, held, "-team")
    tocsin.call("ReleaseDispatch", hold_id=f"{tocsin.id}-team")
    tocsin.reaches("SUCCEEDED", held)
    assert not holds(tocsin)


def test_why_names_the_hold_that_the_next_run_will_meet(tocsin):
    tocsin.create(every=HOUR)
    hold(tocsin, "-brief", end_time=now() + HOUR / 2)
    assert "held" not in tocsin.why().explanation
    hold(tocsin)
    assert tocsin.why().explanation.endswith(f"next to run, it is held by {tocsin.id}.")


def test_a_hold_begins_and_ends_by_itself(tocsin):
    assert not hold(tocsin, "-later", start_time=now() + DAY).in_force
    start = now() + 2 * SECOND
    end = when(hold(tocsin, start_time=start, end_time=start + 2 * SECOND).end_time)
    tocsin.passes(start)
    (run,) = due(tocsin, "a")
    assert when(tocsin.reaches("SUCCEEDED", run).attempts[0].start_time) >= end
    assert list(holds(tocsin)) == [f"{tocsin.id}-later"]


@pytest.mark.parametrize("edited", ["hold", "schedule"])
def test_an_edit_that_takes_a_run_out_of_a_hold_starts_it(tocsin, edited):
    hold(tocsin, selector={"labels": {"team": tocsin.id}})
    run = tocsin.start(labels={"team": tocsin.id}).future
    waits_for(tocsin, run, tocsin.id)
    if edited == "hold":
        hold(tocsin, selector={"entity_id": tocsin.id})
    else:
        tocsin.update("labels")
    tocsin.reaches("SUCCEEDED", run)


def test_a_strict_hold_refuses_manual_runs_and_stops_one_that_waits(tocsin):
    tocsin.register(max_concurrency=1)
    tocsin.answer(None)
    hold(tocsin)
    tocsin.create()
    running = tocsin.invoke()
    (call,) = tocsin.calls(1)
    waiting = tocsin.trigger()
    tocsin.until(lambda seen: state(seen, "wait_cause") == "LIMIT", waiting)

    hold(tocsin, strict=True)
    for start in (tocsin.trigger, tocsin.invoke):
        with refused("FAILED_PRECONDITION", "strict hold", tocsin.id):
            start()
    selector = {"schedule_id": tocsin.id}
    bulk = tocsin.call("BulkChangeSchedules", selector=selector, action="BULK_ACTION_TRIGGER")
    assert [result.error_reason for result in bulk.results] == ["HELD"]
    call.release()
    tocsin.reaches("SUCCEEDED", running)
    waits_for(tocsin, waiting, tocsin.id)
    tocsin.call("ReleaseDispatch", hold_id=tocsin.id)
    tocsin.reaches("SUCCEEDED", waiting)


def test_a_wrong_hold_is_refused_and_not_stored(tocsin):
    with invalid("end before it starts"):
        hold(tocsin, start_time=now() + DAY, end_time=now() + HOUR)
    with invalid("end_time has passed"):
        hold(tocsin, end_time=now() - HOUR)
    with invalid("hold_id", "space"):
        hold(tocsin, " x")
    with invalid("the id of its hold", "255"):
        tocsin.register(behavior_id="x" * 247, hold_after_failures={"count": 1})
    with refused("NOT_FOUND", "no hold"):
        tocsin.call("ReleaseDispatch", hold_id=tocsin.id)
    assert not holds(tocsin)


def test_the_brake_stops_a_rollout_tells_of_it_and_counts_afresh(tocsin):
    t = Alerted(tocsin.server, tocsin.executor, tocsin.id)
    t.register_both(max_concurrency=1, hold_after_failures={"count": 2})
    t.put(conditions=["ALERT_CONDITION_HELD"])
    for name in "abcde":
        t.executor.script(f"{t.id}/{name}", then=fail())
    runs = due(t, *"abcde", retry_policy={"max_retries": 0})
    brake = f"failures:{t.id}"

    def left_waiting():
        return sum(brake in t.read(run).detail for run in runs)

    for round_number, left in enumerate((3, 1), start=1):
        told = t.told(round_number)[-1]
        eventually(lambda left=left: left_waiting() == left)
        assert len(t.calls()) == 5 - left
        assert holds(t)[brake].note == "2 runs failed within 1h"
        assert (told["condition"], told["count"]) == ("HELD", 2)
        assert brake in told["summary"]
        t.call("ReleaseDispatch", hold_id=brake)
    for run in runs:
        t.reaches("FAILED/RETRIES_EXHAUSTED", run)
    assert not holds(t)


def test_the_preview_and_why_know_a_planned_freeze(tocsin):
    first = when(tocsin.create(every=DAY).future.due_time)
    hold(tocsin, start_time=first + HOUR, end_time=first + 2 * DAY + HOUR)
    schedule = tocsin.definition(every=DAY, start_time=first)
    times = tocsin.call("PreviewSchedule", schedule=schedule, count=2).times
    assert [when(time) for time in times] == [first, first + 3 * DAY]
    assert f"held by {tocsin.id} until" in tocsin.why(first + DAY).explanation
    assert "held" not in tocsin.why(first + 3 * DAY).explanation


def test_the_forecast_selects_knows_holds_and_counts_every_page(tocsin):
    hold(tocsin)
    for run in due(tocsin, "a", "b", "c"):
        waits_for(tocsin, run, tocsin.id)
    asked = {"selector": {"behavior_id": tocsin.id}, "page_size": 1, "include_totals": True}

    held = tocsin.call("ForecastDispatch", **asked)
    assert (held.totals.would_run, held.totals.would_wait) == (0, 3)
    assert [tocsin.id in run.detail for run in held.would_wait] == [True]
    released = tocsin.call("ForecastDispatch", without_hold_id=tocsin.id, **asked).totals
    assert (released.would_run, released.would_wait, released.truncated) == (3, 0, False)
    assert not tocsin.call("ForecastDispatch", failing=True, **asked).would_wait
