"""Attempts whose outcome is unknown, that were never sent, or that another replica holds."""

import pytest
from msgspec.structs import replace

from tests.domain.simulation import BROKEN, DOWN, MINUTE, OK, SECOND, SETTINGS, Simulation, at
from tocsin.domain.agenda import ScheduleState
from tocsin.domain.execution import ExecutionState
from tocsin.domain.outcome import Failed, Report, Unsent
from tocsin.domain.retry import AfterRetries, RetryPolicy
from tocsin.domain.settling import detached_report, settle

HOURLY = "0 0 * * * *"
LOST = Failed("the call broke", unknown=True)
UNSENT = Unsent("the executor refused the stream")
IDEMPOTENT = replace(SETTINGS, idempotent=True)


def test_an_unknown_outcome_is_a_failure_that_is_not_retried():
    run = Simulation(cron=HOURLY, answers=[LOST]).run_until("13:30")
    assert (run.started, run.records) == (["13:00"], ["13:00 OUTCOME_UNKNOWN"])
    assert (run.agenda.state, run.agenda.retry_counter) == (ScheduleState.RETRY, 1)


def test_an_unknown_outcome_counts_towards_deactivation():
    policy = RetryPolicy(max_retries=0, after_retries=AfterRetries.DEACTIVATE)
    run = Simulation(cron=HOURLY, retry_policy=policy, then=LOST).run_until("15:00")
    assert run.records == ["13:00 OUTCOME_UNKNOWN", "14:00 DEACTIVATED"]


def test_an_idempotent_behavior_is_retried_after_an_unknown_outcome():
    run = Simulation(cron=HOURLY, settings=IDEMPOTENT, answers=[LOST] * 3).run_until("13:30")
    assert run.started == ["13:00", "13:00:01", "13:00:09", "13:01:13"]
    assert run.records == ["13:00 SUCCEEDED"]


def test_it_is_the_behavior_of_the_attempt_that_must_be_idempotent():
    run = Simulation(cron=HOURLY, settings=IDEMPOTENT, then=None).run_until("13:00")
    run.agenda = replace(run.agenda, spec=replace(run.agenda.spec, behavior_id="another"))
    run.finish(LOST)
    assert run.records == ["13:00 OUTCOME_UNKNOWN"]


def test_a_behavior_must_still_be_idempotent_when_the_retry_is_due():
    run = Simulation(cron=HOURLY, settings=IDEMPOTENT, answers=[LOST]).run_until("13:00")
    run.settings = SETTINGS
    run.run_until("13:30")
    assert (run.started, run.records) == (["13:00"], ["13:00 OUTCOME_UNKNOWN"])


def test_a_manual_run_says_that_its_outcome_is_unknown():
    assert Simulation(cron=HOURLY, then=LOST).trigger().records == ["12:59 OUTCOME_UNKNOWN"]


@pytest.mark.parametrize(
    ("ended", "record"), [("14:00", "SUCCEEDED"), ("14:01", "OUTCOME_UNKNOWN")]
)
def test_a_late_report_counts_if_the_work_ended_inside_its_timeout(ended, record):
    run = Simulation(at=at("13:00"), then=None).run_until("13:00")
    report = detached_report(run.agenda.open[0], OK, at(ended))
    run.apply(settle(run.agenda, [report], run.settings, at("18:00")))
    assert run.records == [f"13:00 {record}"]


def test_an_attempt_that_never_arrived_is_sent_again_and_costs_no_retry():
    once = RetryPolicy(max_retries=0)
    run = Simulation(cron=HOURLY, retry_policy=once, answers=[UNSENT] * 5).run_until("13:30")
    assert (run.records, len(run.ended[0].attempts)) == (["13:00 SUCCEEDED"], 1)
    assert run.agenda.run_count == 1


def test_a_retry_that_never_arrived_keeps_the_attempts_before_it():
    run = Simulation(cron=HOURLY, answers=[BROKEN, UNSENT]).run_until("13:30")
    assert [attempt.error for attempt in run.ended[0].attempts] == ["it broke", ""]


def test_an_attempt_that_was_taken_back_gives_way_to_a_later_due_time():
    run = Simulation(every=MINUTE, answers=[None]).run_until("13:00")
    run.gate = DOWN
    run.finish(UNSENT)
    assert run.run_until("13:01:30").open_gate().records == ["13:00 SUPERSEDED", "13:01 SUCCEEDED"]
    assert run.agenda.run_count == 1


def test_an_attempt_that_was_too_late_to_send_is_outdated_and_no_failure():
    run = Simulation(cron=HOURLY, then=None).run_until("13:20")
    run.finish(UNSENT)
    assert (run.ended[0].state, run.ended[0].attempts) == (ExecutionState.SKIPPED, ())
    assert (run.records, run.agenda.retry_counter) == (["13:00 OUTDATED"], 0)


@pytest.mark.parametrize("taken_back", ["13:00", "13:20"])
def test_a_run_that_was_never_sent_does_not_use_up_max_runs(taken_back):
    run = Simulation(cron=HOURLY, max_runs=1, answers=[None]).run_until(taken_back)
    run.gate = DOWN
    run.finish(UNSENT)
    run.run_until("13:30").open_gate().run_until("16:00")
    assert run.records == ["13:00 OUTDATED", "14:00 SUCCEEDED"]
    assert (run.agenda.run_count, run.agenda.state) == (1, ScheduleState.FINISHED)


def test_an_attempt_that_was_taken_back_after_a_deactivation_is_not_sent():
    run = Simulation(cron=HOURLY, then=None).run_until("13:00")
    run.deactivate()
    run.finish(UNSENT)
    assert run.run_until("13:30").records == ["13:00 DEACTIVATED", "14:00 DEACTIVATED"]
    assert run.started == ["13:00"]


def test_a_failed_commit_does_not_take_back_the_attempt_that_another_replica_then_made():
    run = Simulation(cron=HOURLY, then=None).run_until("13:00:05")
    report = Report("nightly", run.agenda.open[0].latest_attempt, UNSENT, run.now, at("12:59:59"))
    assert not settle(run.agenda, [report], run.settings, run.now).changes


@pytest.mark.parametrize(
    ("ended", "records"),
    [
        ("13:00:59", ["13:00 SUCCEEDED", "13:01 SUPERSEDED", "13:02 SUCCEEDED"]),
        ("13:01:01", ["13:00 SUCCEEDED", "13:01 OVERLAP", "13:02 SUCCEEDED"]),
        ("13:02:01", ["13:00 SUCCEEDED", "13:01 OVERLAP", "13:02 OVERLAP"]),
    ],
)
def test_overlap_is_judged_by_when_the_attempt_on_another_replica_really_ended(ended, records):
    run = Simulation(every=MINUTE, answers=[None]).run_until("13:00")
    run.elsewhere = True
    assert run.run_until("13:02:10").records == []
    run.finish(OK, ended=at(ended))
    assert run.run_until("13:02:11").records == records


def test_a_sign_of_life_after_the_due_time_proves_an_overlap():
    run = Simulation(every=MINUTE, max_delay=SECOND, answers=[None]).run_until("13:00")
    run.elsewhere = True
    for alive, records in (("13:00:59", []), ("13:01:05", ["13:01 OVERLAP"])):
        run.run_until(alive)
        run.agenda = replace(run.agenda, open=(replace(run.agenda.open[0], alive_time=run.now),))
        assert run.run_until(run.now + 3 * SECOND).records == records


def test_a_due_time_that_overlapped_nothing_waits_for_a_manual_run_that_got_in_first():
    run = Simulation(every=MINUTE, answers=[None, None]).run_until("13:00")
    run.elsewhere = True
    run.run_until("13:01").finish(OK, ended=at("13:00:59"))
    run.elsewhere = False
    run.trigger().run_until("13:01:05").finish(OK)
    run.run_until("13:01:06")
    assert run.records == ["13:00 SUCCEEDED", "13:01 SUCCEEDED", "13:01 SUCCEEDED"]
