from datetime import date
from itertools import islice, pairwise

import pytest

from tests.domain.simulation import DAY, HOUR, MINUTE, SECOND, Simulation, at
from tocsin.domain.agenda import ScheduleState
from tocsin.domain.errors import Invalid
from tocsin.domain.schedule import CatchUp, Exclusion, Overlap
from tocsin.domain.spans import format_span, parse_span

HOURLY = "0 0 * * * *"


def test_every_is_first_due_one_interval_after_creation():
    assert Simulation(every=10 * MINUTE).run_until("13:20").started == ["13:09", "13:19"]


def test_a_past_start_time_sets_only_the_phase():
    run = Simulation(every=HOUR, start_time=at("02:15", "2020-01-01"))
    assert run.run_until("14:30").records == ["13:15 SUCCEEDED", "14:15 SUCCEEDED"]


@pytest.mark.parametrize("timing", [{"cron": HOURLY}, {"every": HOUR}])
def test_nothing_runs_before_start_time(timing):
    next_week = at("13:00") + 7 * DAY
    run = Simulation(start_time=next_week, **timing).run_until(next_week)
    assert run.start_times == [next_week]


def test_an_hourly_interval_keeps_its_phase_through_a_restart_every_ten_minutes():
    run = Simulation(every=HOUR)
    for _ in range(18):
        run.run_until(run.now + 9 * MINUTE).outage_until(run.now + MINUTE)
    assert run.started == ["13:59", "14:59", "15:59"]


def test_jitter_on_a_fast_schedule_gives_one_run_for_each_due_time_and_none_early():
    run = Simulation(cron="* * * * * *", jitter=MINUTE).run_until("13:09:00.999999")
    assert [start.execution.due_time for start in run.starts] == [
        at("12:59") + n * SECOND for n in range(1, 601)
    ]
    offsets = [t - s.execution.due_time for t, s in zip(run.start_times, run.starts, strict=True)]
    assert 0 * SECOND <= min(offsets) < 0.1 * SECOND < 0.9 * SECOND < max(offsets) < SECOND


def test_a_year_of_daily_runs_with_an_hour_of_jitter():
    run = Simulation(cron="0 0 2 * * *", jitter=HOUR)
    run.run_until(run.now + 365 * DAY)
    assert [execution.reason for execution in run.ended] == [None] * 365


def test_jitter_never_passes_end_time():
    run = Simulation(cron=HOURLY, jitter=HOUR, end_time=at("13:00:01")).run_until("18:00")
    assert at("13:00") <= run.start_times[0] <= at("13:00:01")


@pytest.mark.parametrize(
    ("rules", "started"),
    [
        ({"at": at("13:30")}, ["13:30"]),
        ({"at": at("12:50")}, ["12:59"]),
        ({"cron": HOURLY, "end_time": at("14:00")}, ["13:00", "14:00"]),
        ({"cron": HOURLY, "max_runs": 3}, ["13:00", "14:00", "15:00"]),
    ],
)
def test_a_schedule_finishes(rules, started):
    run = Simulation(**rules).run_until("20:00")
    assert (run.started, run.agenda.state) == (started, ScheduleState.FINISHED)
    assert run.agenda.next_execution_time is None


def test_max_runs_counts_neither_skipped_nor_manual_runs():
    run = Simulation(cron=HOURLY, max_runs=1).trigger().outage_until("13:30").run_until("20:00")
    assert run.started == ["12:59", "14:00"]


def test_exclusions_are_dates_in_the_schedules_zone():
    days = (Exclusion(date(2024, 5, 15), date(2024, 5, 16)), Exclusion(*[date(2024, 5, 16)] * 2))
    run = Simulation(cron="0 0 8 * * *", time_zone="Asia/Tokyo", exclusions=days)
    assert run.agenda.next_execution_time == at("23:00", "2024-05-16")
    run.run_until(at("00:00", "2024-05-17"))
    assert run.records == ["23:00 EXCLUDED", "23:00 EXCLUDED", "23:00 SUCCEEDED"]


@pytest.mark.parametrize(("back_on", "missed"), [("2024-05-15", []), ("2024-05-16", ["OUTDATED"])])
def test_an_outage_does_not_turn_an_excluded_due_time_into_a_missed_one(back_on, missed):
    run = Simulation(cron="0 0 8 * * *", exclusions=(Exclusion(*[date(2024, 5, 15)] * 2),))
    run.outage_until(at("12:00", back_on))
    assert run.records == [f"08:00 {reason}" for reason in ("EXCLUDED", *missed)]


def test_upcoming_times_step_over_an_exclusion_of_any_length():
    years = Exclusion(date(2024, 5, 15), date(2999, 12, 31))
    run = Simulation("23:59:58", cron="* * * * * *", exclusions=(years,))
    assert [b - a > DAY for a, b in pairwise(islice(run.agenda.upcoming(), 3))] == [True, False]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({}, "cron, every or at is required"),
        ({"every": SECOND / 2}, "every must be from 1s"),
        ({"at": at("12:00")}, "more than max_delay"),
        ({"cron": "0 0 0 31 2 *"}, "cron: .*never"),
        ({"cron": HOURLY, "time_zone": "Europe/Pariss"}, "time_zone: .*Europe/Paris"),
        (
            {"cron": HOURLY, "start_time": at("15:00"), "end_time": at("14:00")},
            "end_time is before",
        ),
        ({"cron": HOURLY, "catch_up": CatchUp.ALL}, "max_delay is required"),
        ({"cron": HOURLY, "overlap": Overlap.QUEUE}, "max_delay is required"),
        ({"cron": HOURLY, "catch_up": CatchUp.ALL, "overlap": Overlap.SKIP}, "use QUEUE"),
    ],
)
def test_refusals(rules, message):
    with pytest.raises(Invalid, match=message):
        Simulation(**rules)


@pytest.mark.parametrize("text", ["0s", "0.25s", "10s", "1h30m", "30d", "1d2h3m4.5s"])
def test_spans_read_back_as_they_are_written(text):
    assert format_span(parse_span(text)) == text


@pytest.mark.parametrize("text", ["", "10", "-1s", "5 minutes", "999999999d"])
def test_what_is_no_span_is_refused(text):
    with pytest.raises(Invalid):
        parse_span(text)
