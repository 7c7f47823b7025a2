"""Which hold covers a run, what a request makes, and what the brake counts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.domain.simulation import BROKEN, DAY, FROZEN, HOUR, MINUTE, OK, Simulation, at
from tocsin.domain.brake import HoldAfterFailures, changes_count, recount
from tocsin.domain.errors import WrongState
from tocsin.domain.holds import MOST_HOLDS, Hold, HoldsInForce, displaced, placed
from tocsin.domain.outcome import Unsent
from tocsin.domain.schedule import RunSpec, SchedulingRules
from tocsin.domain.selector import Selector

NOW = at("12:00")
TEAM = Selector(labels={"team": "db"})

names = st.sampled_from(["", "a", "ab"])
labels = st.dictionaries(st.sampled_from("ab"), names)
times = st.sampled_from([None, NOW - HOUR, NOW, NOW + HOUR])
selectors = st.builds(Selector, names, names, names, labels, names)
holds = st.builds(Hold, names, selectors, st.booleans(), times, times, st.booleans())


@given(st.lists(holds), names, names, names, labels, st.booleans())
def test_the_index_misses_no_hold_and_prefers_a_strict_one(every, id, behavior, on, has, failing):
    covering = [
        hold
        for hold in every
        if hold.selector.matches(id, behavior, on, has)
        and (failing or not hold.failing)
        and (hold.start_time or NOW) <= NOW < (hold.end_time or NOW + DAY)
    ]
    found = HoldsInForce(every, NOW).on(
        id, RunSpec(behavior, on, "{}", SchedulingRules()), has, failing=failing
    )
    assert found in (covering or [None])
    assert bool(found and found.strict) == any(hold.strict for hold in covering)


def test_a_hold_without_an_id_never_replaces_another():
    first = placed(Hold(note="first"), {}, NOW)
    assert placed(Hold(note="second"), {"": first}, NOW + HOUR) is first
    assert placed(Hold(end_time=NOW + DAY), {"": first}, NOW).hold_id
    planned = placed(Hold(start_time=NOW + DAY), {}, NOW)
    assert planned.hold_id == ""
    assert displaced(Hold(note="at once"), {"": planned}, NOW).start_time == planned.start_time
    for wanted, unnamed in (
        (Hold(), first),
        (Hold("named"), planned),
        (Hold(strict=True), planned),
    ):
        assert displaced(wanted, {"": unnamed}, NOW) is None


def test_a_request_that_is_sent_twice_makes_one_hold():
    first = placed(Hold(selector=TEAM), {}, NOW)
    assert placed(Hold(selector=TEAM), {first.hold_id: first}, NOW + MINUTE) is first
    assert placed(Hold(selector=TEAM, note="another incident"), {}, NOW).hold_id != first.hold_id


def test_a_clock_that_goes_back_does_not_suspend_a_hold():
    assert placed(Hold(start_time=NOW), {}, NOW).in_force(NOW - DAY)


def test_at_the_limit_one_can_still_replace_a_hold_or_hold_everything():
    full = {str(n): Hold(str(n), TEAM) for n in range(MOST_HOLDS)}
    with pytest.raises(WrongState, match="256"):
        placed(Hold("more"), full, NOW)
    assert placed(Hold("1", strict=True), full, NOW).strict
    assert placed(Hold(), full, NOW).covers_all


def test_a_manual_run_that_a_freeze_outlasts_never_starts():
    run = Simulation(cron="0 0 1 1 *")
    run.gate = FROZEN
    run.trigger().run_until("14:00").open_gate()
    assert (run.starts, run.records) == ([], ["12:59 OUTDATED"])
    assert "held by freeze" in run.ended[0].detail


def counted(run):
    return recount(HoldAfterFailures(5), [], filter(changes_count, run.changes), run.now)


def test_the_brake_counts_a_run_once_until_a_retry_succeeds():
    run = Simulation(cron="0 13 * * *", answers=[BROKEN, BROKEN, OK])
    assert len(counted(run.run_until("13:00:02"))) == 1
    assert not counted(run.run_until("13:01"))


def test_the_brake_counts_no_manual_run_and_no_attempt_that_was_never_sent():
    assert not counted(Simulation(cron="0 13 * * *", then=BROKEN).trigger())
    run = Simulation(cron="0 13 * * *", answers=[BROKEN], then=None).run_until("13:00:02")
    run.changes.clear()
    run.finish(Unsent("the stream was refused"))
    assert run.changes
    assert not counted(run)


def test_the_brake_counts_a_failure_at_the_end_of_a_window_but_no_unsent_retry():
    run = Simulation(cron="0 13 * * *", start_within=MINUTE, then=None).run_until("13:02")
    run.finish(BROKEN)
    assert (run.records, len(counted(run))) == (["13:00 WINDOW_CLOSED"], 1)
    run = Simulation(cron="0 13 * * *", start_within=MINUTE, answers=[BROKEN], then=None)
    run.run_until("13:02").changes.clear()
    run.finish(Unsent("the stream was refused"))
    assert (run.records, counted(run)) == (["13:00 WINDOW_CLOSED"], [])


def test_the_brake_forgets_failures_that_are_too_old():
    (failure,) = counted(Simulation(cron="0 13 * * *", then=BROKEN).run_until("13:00"))
    brake = HoldAfterFailures(5, within=HOUR)
    assert recount(brake, [failure], [], failure.time + 59 * MINUTE) == [failure]
    assert not recount(brake, [failure], [], failure.time + HOUR)
