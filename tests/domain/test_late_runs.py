import pytest
from msgspec.structs import replace

from tests.domain.simulation import (
    BROKEN,
    DAY,
    DOWN,
    HELD,
    HOUR,
    MINUTE,
    OK,
    SECOND,
    SETTINGS,
    Simulation,
    at,
)
from tocsin.domain.agenda import ScheduleState
from tocsin.domain.forecasting import forecast
from tocsin.domain.gate import Gate, rate_room, with_starts
from tocsin.domain.limits import TICK
from tocsin.domain.retry import RetryPolicy
from tocsin.domain.schedule import CatchUp, Overlap
from tocsin.domain.timetable import Timetable

HOURLY, EVERY_FIVE = "0 0 * * * *", "0 */5 * * * *"


@pytest.mark.parametrize(
    ("late", "record"), [(1000 * SECOND, "SUCCEEDED"), (1000 * SECOND + TICK, "OUTDATED")]
)
def test_the_cutoff_is_max_delay(late, record):
    assert Simulation(cron=HOURLY).outage_until(at("13:00") + late).records == [f"13:00 {record}"]


def test_after_an_outage_the_stale_are_outdated_and_only_the_newest_runs():
    assert Simulation(cron=EVERY_FIVE).outage_until("13:26").records == [
        "13:00 OUTDATED",
        "13:05 OUTDATED",
        "13:10 SUPERSEDED",
        "13:15 SUPERSEDED",
        "13:20 SUPERSEDED",
        "13:25 SUCCEEDED",
    ]


def test_catch_up_all_runs_each_oldest_first():
    run = Simulation(cron=EVERY_FIVE, catch_up=CatchUp.ALL, max_delay=12 * MINUTE)
    run.outage_until("13:16")
    assert [start.execution.due_time for start in run.starts] == [
        at("13:05"),
        at("13:10"),
        at("13:15"),
    ]
    assert run.records[0] == "13:00 OUTDATED"


@pytest.mark.parametrize(("now", "records"), [("13:09:30", 10), ("13:10:30", 1)])
def test_more_than_ten_skipped_together_share_a_record(now, records):
    run = Simulation(cron="0 * * * * *", max_delay=SECOND).outage_until(now)
    assert len(run.records) == records


@pytest.mark.parametrize("timing", [{"cron": "* * * * * *"}, {"every": SECOND}])
def test_catching_up_takes_as_many_steps_after_a_century_as_after_an_hour(timing, monkeypatch):
    steps = []
    step = Timetable._next
    monkeypatch.setattr(Timetable, "_next", lambda *given: steps.append(1) or step(*given))

    def catch_up(outage):
        run = Simulation(**timing)
        steps.clear()
        run.outage_until(run.now + outage)
        assert [str(e.reason) for e in run.ended] == ["OUTDATED", "SUPERSEDED", "None"]
        assert run.ended[0].covers_until == run.now - 1001 * SECOND
        return len(steps)

    assert catch_up(36_500 * DAY) == catch_up(HOUR)


@pytest.mark.parametrize(
    ("overlap", "started", "records"),
    [
        (Overlap.SKIP, ["13:00"], ["13:00 SUCCEEDED", "14:00 OVERLAP"]),
        (Overlap.QUEUE, ["13:00", "14:10"], ["13:00 SUCCEEDED", "14:00 SUCCEEDED"]),
        (Overlap.REPLACE, ["13:00", "14:00"], ["13:00 REPLACED", "14:00 SUCCEEDED"]),
        (Overlap.ALLOW, ["13:00", "14:00"], ["13:00 SUCCEEDED", "14:00 SUCCEEDED"]),
    ],
)
def test_overlap(overlap, started, records):
    run = Simulation(cron=HOURLY, overlap=overlap, max_delay=HOUR, answers=[None])
    run.run_until("14:10").finish(OK, run.starts[0].execution)
    assert (run.run_until("14:30").started, run.records) == (started, records)


def test_replace_leaves_the_running_attempt_alone_during_a_hold():
    run = Simulation(cron=HOURLY, overlap=Overlap.REPLACE, then=None).run_until("13:30")
    run.gate = HELD
    assert run.run_until("14:05").records == []
    assert run.open_gate().records == ["13:00 REPLACED"]


def test_replace_takes_the_slot_of_the_attempt_that_it_ends():
    run = Simulation(cron=HOURLY, overlap=Overlap.REPLACE, then=None).run_until("13:30")
    run.gate = Gate(concurrency_room=0)
    assert run.run_until("14:00").started == ["13:00", "14:00"]


def test_a_due_time_is_not_skipped_for_an_attempt_whose_lease_has_lapsed():
    settings = replace(SETTINGS, lease=30 * SECOND)
    run = Simulation(
        cron=HOURLY, retry_policy=RetryPolicy(max_retries=0), settings=settings, answers=[None]
    )
    run.run_until("13:00").outage_until("14:01").finish(BROKEN)
    assert run.run_until("14:02").records == ["13:00 RETRIES_EXHAUSTED", "14:00 SUCCEEDED"]


def test_a_due_time_is_not_skipped_for_an_attempt_whose_outcome_is_in_hand():
    run = Simulation(cron=HOURLY, answers=[None]).run_until("13:00")
    run.now = at("14:00")
    run.look(ended={run.starts[0].execution.latest_attempt})
    run.finish(OK)
    assert run.run_until("14:00").records == ["13:00 SUCCEEDED", "14:00 SUCCEEDED"]


def test_a_run_waits_for_its_executor_at_no_cost_in_retries():
    run = Simulation(cron=HOURLY, then=None)
    run.gate = DOWN
    assert run.run_until("13:10").agenda.state is ScheduleState.RETRY
    assert "backup:7500" in run.agenda.future.detail

    assert run.open_gate().started == ["13:10"]
    assert (run.agenda.state, run.agenda.retry_counter) == (ScheduleState.ACTIVE, 0)


def test_a_run_that_waited_too_long_names_what_it_waited_for():
    run = Simulation(cron=HOURLY)
    run.gate = DOWN
    assert run.run_until("13:30").records == ["13:00 OUTDATED"]
    assert "backup:7500" in run.ended[0].detail


def test_a_stale_retry_ends_and_the_fresh_due_time_runs():
    run = Simulation(cron=HOURLY, retry_policy=RetryPolicy(retry_delay=MINUTE), answers=[BROKEN])
    run.run_until("13:00").outage_until("14:01")
    assert run.records == ["13:00 OUTDATED", "14:00 SUCCEEDED"]


def test_a_manual_run_goes_through_a_hold_but_not_to_a_dead_executor():
    run = Simulation(cron=HOURLY)
    run.gate = HELD
    assert run.trigger().records == ["12:59 SUCCEEDED"]
    run.gate = DOWN
    assert run.trigger().run_until("12:59:01").records[1] == "12:59 UNREACHABLE"
    assert run.agenda.state is ScheduleState.ACTIVE


def test_the_forecast_is_what_a_release_then_does():
    run = Simulation(cron=EVERY_FIVE, then=None)
    run.now = at("13:26")
    foreseen = forecast(run.agenda, SETTINGS, run.now, run.gate)
    run.run_until(run.now)
    assert [(e.due_time, e.reason) for e in foreseen.would_skip] == [
        (e.due_time, e.reason) for e in run.ended
    ]
    assert [e.due_time for e in foreseen.would_run] == [at("13:25")]


@pytest.mark.parametrize("rate", [0.25, 1, 2.5, 10, 333])
@pytest.mark.parametrize("round_seconds", [0, 0.2])
def test_a_rate_limit_is_never_passed_and_nearly_reached(rate, round_seconds):
    now, recent, starts = at("13:00"), (), []
    while now < at("13:01"):
        room, reopens = rate_room(rate, recent, now, round_seconds)
        if room > 0:
            recent = with_starts(rate, recent, now, room)
            starts += [now] * room
            reopens = now + round_seconds * SECOND
        now = reopens + SECOND / 500
    allowed = max(1, int(rate))
    assert all(
        b - a >= SECOND * allowed / rate for a, b in zip(starts, starts[allowed:], strict=False)
    )
    assert 0.9 * rate * 60 <= len(starts) <= rate * 60 + 1


def test_a_slow_round_is_not_spent_on_a_scrap_of_the_rate():
    first = at("13:00")
    recent = ((first, 5), (first + SECOND / 4, 45), (first + SECOND / 2, 50))
    assert rate_room(100, recent, first + SECOND / 2, 0.4) == (-45, first + 1.25 * SECOND)


def test_a_replacement_that_waits_for_the_rate_of_a_full_behavior_looks_again_by_itself():
    run = Simulation(every=MINUTE, overlap=Overlap.REPLACE, then=None).run_until("13:00")
    run.gate = Gate(concurrency_room=0, rate_room=0)
    run.run_until("13:01:10")
    run.gate = Gate(concurrency_room=0)
    assert len(run.run_until("13:01:11").starts) == 2
