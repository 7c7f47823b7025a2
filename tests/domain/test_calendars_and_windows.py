"""Excluded dates, moves to the next allowed date, and windows. 2024-05-14 is a Tuesday."""

from datetime import date, timedelta
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.domain.simulation import BROKEN, DAY, HELD, HOUR, MINUTE, SETTINGS, Simulation, at
from tocsin.domain.deciding import decide
from tocsin.domain.errors import Invalid
from tocsin.domain.excluded_dates import ExcludedDates
from tocsin.domain.execution import Reason
from tocsin.domain.explaining import Evidence, explain
from tocsin.domain.forecasting import preview
from tocsin.domain.gate import Gate
from tocsin.domain.outcome import Unsent
from tocsin.domain.public_holidays import public_holidays
from tocsin.domain.retry import Backoff, RetryPolicy
from tocsin.domain.schedule import CatchUp, OnExcluded

NEXT_DAY = OnExcluded.NEXT_DAY


def may(day, clock="09:00"):
    return at(clock, f"2024-05-{day:02}")


def off(*days, **options):
    return ExcludedDates.of([(date(2024, 5, day),) * 2 for day in days], "off", **options)


def weekly(*dates, **rules):
    """Due on Fridays: the 17th, the 24th and the 31st."""
    return Simulation(cron="0 9 * * FRI", on_excluded=NEXT_DAY, calendar_dates=dates, **rules)


def why(run, time):
    executions = [e for e in (*run.ended, run.agenda.future) if e.due_time <= time]
    evidence = Evidence(executions, None, None, may(1), may(1))
    return explain(run.agenda, time, evidence, run.now).text


def test_a_calendar_excludes_its_dates_and_is_named():
    run = Simulation(cron="0 9 * * *", calendar_dates=(off(16), off(17, weekends=True)))
    assert why(run, may(16)).endswith("It will be skipped: the date is excluded by calendar 'off'.")
    assert run.run_until(may(20)).start_times == [may(15), may(20)]
    assert {e.detail for e in run.ended if e.reason} == {"the date is excluded by calendar 'off'"}


def test_a_run_moves_past_a_holiday_and_a_weekend_and_its_window_with_it():
    run = weekly(off(17, weekends=True), start_within=HOUR, answers=[BROKEN])
    assert run.agenda.next_execution_time == run.agenda.expected_future.planned_time == may(20)
    assert why(run.run_until(may(18, "12:00")), may(17)).startswith("It moves to 2024-05-20 09:00")
    run.run_until(may(21))
    assert run.start_times == [may(20), may(20, "09:00:01")]
    assert [(e.due_time, e.state) for e in run.ended] == [(may(17), "SUCCEEDED")]
    assert run.starts[1].send_by == may(20, "10:00")
    assert "was moved off an excluded date" in why(run, may(17))


@pytest.mark.parametrize(
    ("edited", "starts"),
    [
        (off(17, 18), [may(19)]),
        (off(17, 18, 19, 20, 21), [may(22)]),
        (off(), [may(19)]),
        (off(*range(17, 24)), []),
    ],
)
def test_an_edit_applies_to_a_run_that_has_moved_and_fires_none(edited, starts):
    run = weekly(off(17, weekends=True)).run_until(may(18, "09:01"))
    run.edit_calendars(edited)
    assert run.agenda.next_execution_time == [*starts, may(24)][0]
    assert run.run_until(may(24, "08:00")).start_times == starts
    assert run.records == ["09:00 SUCCEEDED" if starts else "09:00 EXCLUDED"]


def test_a_move_keeps_the_wall_time_when_clocks_change():
    dates = ExcludedDates.of([], "off", weekends=True)
    run = Simulation(
        at("00:00", "2024-03-29"),
        cron="0 9 * * SAT",
        time_zone="Europe/Berlin",
        on_excluded=NEXT_DAY,
        calendar_dates=(dates,),
    )
    assert run.run_until(at("00:00", "2024-04-02")).start_times == [at("07:00", "2024-04-01")]


def test_no_run_moves_past_end_time():
    assert weekly(off(17), end_time=may(18, "08:00")).run_until(may(30)).records == [
        "09:00 EXCLUDED"
    ]


def test_an_outage_spares_the_run_that_has_moved_beyond_it():
    run = weekly(off(24, 25)).outage_until(may(25, "12:00")).run_until(may(27))
    assert (run.records, run.start_times) == (["09:00 OUTDATED", "09:00 SUCCEEDED"], [may(26)])


def test_the_search_ends_for_a_schedule_that_is_due_only_on_weekends():
    run = Simulation(cron="0 9 * * SAT", calendar_dates=(off(weekends=True),))
    assert run.agenda.next_execution_time is None
    assert run.agenda.future.due_time == may(18)


def test_a_schedule_fails_when_its_calendar_runs_out_of_years():
    run = Simulation(cron="0 9 * * *", calendar_dates=(off(known_until=date(2024, 5, 15)),))
    assert run.run_until(may(16)).start_times == [may(15)]
    assert run.agenda.state == "RETRY"
    assert "does not know the holidays of 2024" in run.agenda.last_error
    run.edit_calendars(off())
    assert run.run_until(may(17)).agenda.state == "ACTIVE"


def test_public_holidays_are_regional_and_end_where_the_tables_do():
    epiphany = date(2031, 1, 6)
    assert epiphany in public_holidays("DE-BY")[0]
    assert epiphany not in public_holidays("DE")[0]
    assert public_holidays("DE")[1].year >= 2100 > public_holidays("IN")[1].year


@pytest.mark.parametrize("place", ["XX", "de", "DE-ZZ", "DE-", "Germany", "utils", " "])
def test_an_unknown_place_is_refused(place):
    with pytest.raises(Invalid, match="is not a known country or region"):
        public_holidays(place)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    days=st.sets(st.integers(15, 31)),
    weekends=st.booleans(),
    hours=st.sampled_from([7, 24, 50, 96, 168]),
    on_excluded=st.sampled_from(OnExcluded),
    jitter=st.sampled_from([None, HOUR]),
    catch_up=st.sampled_from(CatchUp),
)
def test_dispatch_preview_and_upcoming_agree_with_a_model(days, weekends, hours, **rules):
    every, end, expected = hours * HOUR, may(31, "23:00"), []
    run = Simulation(
        "12:00",
        every=every,
        start_within=2 * HOUR,
        calendar_dates=(off(*days, weekends=weekends),),
        **rules,
    )
    for due in (at("12:00") + n * every for n in range(1, (end - at("12:00")) // every + 1)):
        chances = -(-hours // 24) if rules["on_excluded"] is NEXT_DAY else 1
        offset = run.agenda.timetable.planned(due) - due
        times = (due + timedelta(n) + offset for n in range(chances))
        allowed = (t for t in times if t.day not in days and not (weekends and t.weekday() > 4))
        expected += [time for time in islice(allowed, 1) if time <= end]
    previewed = (it[0] for it in preview("nightly", run.agenda.spec, SETTINGS, run.now, 0) if it)
    assert list(islice(run.agenda.upcoming(), len(expected))) == expected
    assert list(islice(previewed, len(expected))) == expected
    assert run.run_until(end).start_times == expected


def nightly(**rules):
    return Simulation(cron="0 13 * * *", start_within=HOUR, **rules)


def test_the_window_is_the_default_of_max_delay():
    assert nightly().outage_until("14:00").started == ["14:00"]
    assert nightly().outage_until("14:00:01").records == ["13:00 WINDOW_CLOSED"]
    assert nightly(max_delay=MINUTE).outage_until("15:00").records == ["13:00 OUTDATED"]
    late = nightly(max_delay=30 * DAY).outage_until(may(30, "13:30"))
    assert late.records == ["13:00-13:00 WINDOW_CLOSED", "13:00 SUCCEEDED"]


def test_a_run_that_waits_is_skipped_as_its_window_closes_whatever_its_jitter():
    run = nightly(jitter=50 * MINUTE)
    run.gate = HELD
    (skipped,) = run.run_until("14:00:01").ended
    assert skipped.reason == "WINDOW_CLOSED"
    assert skipped.detail.startswith("it could not start inside its window, start_within (1h): ")
    assert run.open_gate().trigger().started == ["14:00:01"]


def test_no_retry_starts_after_the_window_and_the_next_has_them_all():
    policy = RetryPolicy(backoff=Backoff.FIXED, retry_delay=25 * MINUTE, max_retries=9)
    run = nightly(then=BROKEN, retry_policy=policy).run_until(may(16))
    assert run.started == ["13:00", "13:25", "13:50"] * 2
    assert [(e.state, e.reason) for e in run.ended] == [("FAILED", "WINDOW_CLOSED")] * 2


def test_a_retry_that_waits_ends_with_the_window():
    run = nightly(answers=[None]).run_until("13:59")
    run.finish(BROKEN)
    run.gate = Gate(concurrency_room=0)
    assert run.run_until("14:00:01").records == ["13:00 WINDOW_CLOSED"]


def test_an_attempt_that_was_too_late_to_send_is_not_made_again():
    run = nightly(answers=[None], max_delay=DAY).run_until("14:00:01")
    assert run.starts[0].send_by == at("14:00")
    run.finish(Unsent("its replica stalled"))
    assert [(e.state, e.reason) for e in run.ended] == [("SKIPPED", "WINDOW_CLOSED")]


def test_jitter_must_fit_in_the_window():
    with pytest.raises(Invalid, match="longer than jitter"):
        nightly(jitter=HOUR)


def test_runs_that_were_planned_together_have_waited_equally_long():
    for found in ("13:00", "13:00:02"):
        run = nightly()
        run.gate = Gate(concurrency_room=0)
        assert run.outage_until(found).agenda.wait_since == at("13:00")


def test_a_decision_looks_at_few_of_many_ranges_that_adjoin(monkeypatch):
    days = [date(2024, 5, 15) + number * DAY for number in range(2000)]
    by_turns = [ExcludedDates.of([(day, day) for day in days[odd::2]], "off") for odd in (0, 1)]
    run, looks, ceases = weekly(*by_turns), [], ExcludedDates.ceases
    monkeypatch.setattr(ExcludedDates, "ceases", lambda *given: looks.append(1) or ceases(*given))
    decision, _ = decide(run.agenda, Gate(), SETTINGS, may(17))
    assert [it.reason for it in decision.changes if it.reason] == [Reason.EXCLUDED]
    assert len(looks) < 100
