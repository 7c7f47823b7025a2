import pytest

from tests.domain.simulation import BROKEN, DAY, HELD, HOUR, MINUTE, OK, Simulation, at
from tocsin.domain.agenda import ScheduleState
from tocsin.domain.errors import Invalid
from tocsin.domain.retry import RetryPolicy
from tocsin.domain.schedule import CatchUp

HOURLY = "0 0 * * * *"


def test_moving_a_time_into_the_past_runs_neither_the_old_nor_the_new():
    run = Simulation("01:30", cron="0 0 2 * * *")
    run.edit(cron="0 0 1 * * *")
    assert run.run_until("23:59").records == ["02:00 RESCHEDULED"]
    assert run.agenda.next_execution_time == at("01:00") + DAY


@pytest.mark.parametrize(
    "changes", [{}, {"cron": "@hourly"}, {"jitter": None}, {"max_delay": HOUR}]
)
def test_an_edit_keeps_a_jittered_start_that_is_waiting(changes):
    run = Simulation(cron=HOURLY, jitter=HOUR).run_until("13:00:01")
    planned = run.agenda.future.planned_time
    run.edit(**changes)
    assert run.run_until(planned).start_times == [planned]


def test_new_timing_leaves_a_deactivated_schedule_deactivated():
    run = Simulation(cron=HOURLY)
    run.deactivate()
    run.edit(cron="* * * * * *")
    assert (run.run_until("15:00").started, run.agenda.state) == ([], ScheduleState.DEACTIVATED)


def test_reactivation_makes_up_nothing_and_keeps_the_phase_and_the_last_run():
    run = Simulation(every=HOUR, retry_policy=RetryPolicy(max_retries=0), answers=[BROKEN])
    run.run_until("14:30").deactivate()
    run.run_until("15:00").reactivate()
    assert (run.agenda.last_execution_time, run.agenda.retry_counter) == (at("13:59"), 0)
    assert run.run_until("16:00").started == ["13:59", "15:59"]


@pytest.mark.parametrize(("outcome", "record"), [(OK, "SUCCEEDED"), (BROKEN, "DEACTIVATED")])
def test_an_attempt_outlives_deactivation_and_is_not_retried(outcome, record):
    run = Simulation(cron=HOURLY, then=None).run_until("13:10")
    run.deactivate()
    run.finish(outcome)
    assert run.run_until("15:00").records == [f"13:00 {record}", "14:00 DEACTIVATED"]
    assert run.agenda.state is ScheduleState.DEACTIVATED


def test_deactivation_cancels_a_waiting_retry():
    run = Simulation(cron=HOURLY, retry_policy=RetryPolicy(retry_delay=MINUTE), then=BROKEN)
    run.run_until("13:00").deactivate()
    assert run.run_until("15:00").records == ["13:00 DEACTIVATED", "14:00 DEACTIVATED"]


def test_an_edit_during_a_hold_accounts_for_all_fifteen_due_times():
    run = Simulation(cron="0 * * * * *", catch_up=CatchUp.ALL, max_delay=HOUR)
    run.gate = HELD
    run.run_until("13:14:30").edit(cron=HOURLY)
    assert run.open_gate().records == ["13:00-13:14 RESCHEDULED"]


def test_a_trigger_just_before_a_due_time_runs_first_and_then_the_due_time():
    run = Simulation("12:59:59", cron=HOURLY, answers=[None]).trigger()
    run.run_until("13:02").finish(OK)
    assert run.run_until("13:03").started == ["12:59:59", "13:02"]


def test_a_schedule_made_again_neither_overlaps_nor_inherits_the_old_attempt():
    run = Simulation(cron=HOURLY, answers=[None]).run_until("13:10")
    run.delete()
    run.create()
    run.run_until("14:10").finish(BROKEN)
    assert run.records == ["13:00 DELETED", "14:00 DELETED", "14:00 OVERLAP"]
    assert (run.agenda.state, run.agenda.retry_counter) == (ScheduleState.ACTIVE, 0)


def test_cancelling_the_future_skips_that_one_due_time():
    run = Simulation(cron=HOURLY)
    run.cancel(run.agenda.future)
    assert run.run_until("14:30").records == ["13:00 REQUESTED", "14:00 SUCCEEDED"]


def test_bounds_can_end_a_schedule_and_open_it_again():
    run = Simulation(cron=HOURLY).run_until("13:30")
    run.edit(max_runs=1)
    assert run.agenda.state is ScheduleState.FINISHED
    run.run_until("14:30").edit(max_runs=2)
    assert run.run_until("20:00").started == ["13:00", "15:00"]


def test_an_edit_cannot_fire_a_one_off():
    run = Simulation(at=at("15:00"))
    with pytest.raises(Invalid, match="never fires a run"):
        run.edit(at=at("12:58"))


def test_a_skipped_due_time_stays_skipped_through_a_reactivation():
    run = Simulation(cron=HOURLY)
    run.cancel(run.agenda.future)
    run.deactivate()
    run.reactivate()
    assert run.run_until("14:30").started == ["14:00"]
    assert [record for record in run.records if "13:00" in record] == ["13:00 REQUESTED"]
    assert run.agenda.spent == ()


def test_skipped_due_times_stay_skipped_when_others_are_added_around_them():
    run = Simulation(cron="0 0 14,16 * * *")
    run.cancel(run.agenda.future)
    run.cancel(run.agenda.future)
    run.edit(cron=HOURLY)
    assert next(run.agenda.upcoming()) == at("13:00")
    assert run.run_until("17:30").started == ["13:00", "15:00", "17:00"]


def test_a_skipped_one_off_comes_back_only_when_its_time_is_named_again():
    run = Simulation(at=at("15:00"))
    run.cancel(run.agenda.future)
    run.deactivate()
    run.reactivate()
    assert run.agenda.future is None
    run.edit(at=at("16:00"))
    run.edit(at=at("15:00"))
    assert run.run_until("17:00").started == ["15:00"]
