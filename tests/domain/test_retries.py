from itertools import islice

import pytest

from tests.domain.simulation import BROKEN, DAY, HOUR, MINUTE, OK, SECOND, SETTINGS, Simulation, at
from tocsin.domain.agenda import ScheduleState
from tocsin.domain.errors import WrongState
from tocsin.domain.execution import ExecutionState
from tocsin.domain.forecasting import preview
from tocsin.domain.outcome import Failed
from tocsin.domain.retry import AfterRetries, Backoff, RetryPolicy, effective_policy
from tocsin.domain.schedule import CatchUp, Exclusion

FIXED, EXPONENTIAL, QUADRATIC = Backoff
HOURLY = "0 0 * * * *"
IN_TEN_MINUTES = RetryPolicy(retry_delay=10 * MINUTE)


@pytest.mark.parametrize(
    ("policy", "seconds"),
    [
        (RetryPolicy(), [1, 8, 64, 512]),
        (RetryPolicy(factor=3), [1, 3, 9, 27]),
        (RetryPolicy(FIXED), [0, 0, 0, 0]),
        (RetryPolicy(retry_delay=5 * SECOND), [5, 5, 5, 5]),
        (RetryPolicy(FIXED, retry_delay=30 * SECOND), [30, 30, 30, 30]),
        (RetryPolicy(EXPONENTIAL), [1, 2, 4, 8]),
        (RetryPolicy(EXPONENTIAL, factor=10, max_retry_delay=MINUTE), [1, 10, 60, 60]),
        (RetryPolicy(QUADRATIC), [60, 300, 480, 660]),
        (RetryPolicy(QUADRATIC, factor=20), [360, 1200, 1980, 2760]),
        (RetryPolicy(QUADRATIC, factor=1), [1, 3, 5, 7]),
    ],
)
def test_delays(policy, seconds):
    assert [effective_policy(policy).delay(n) / SECOND for n in (1, 2, 3, 4)] == seconds


def test_an_exponential_delay_reaches_its_cap_without_overflowing():
    assert effective_policy(RetryPolicy(EXPONENTIAL, factor=10)).delay(1000) == HOUR


def test_a_policy_is_taken_whole():
    of_behavior = RetryPolicy(QUADRATIC, max_retries=9)
    assert effective_policy(None, of_behavior).max_retries == 9
    assert effective_policy(RetryPolicy(), of_behavior) == effective_policy()


def test_the_reference_timeline_and_its_preview():
    run = Simulation(
        every=10 * MINUTE,
        start_time=at("13:00"),
        retry_policy=RetryPolicy(QUADRATIC),
        answers=[BROKEN] * 5,
    ).run_until("13:45")

    assert run.started == ["13:00", "13:01", "13:06", "13:14", "13:24", "13:34", "13:44"]
    assert run.records == [
        "13:00 GAVE_WAY",
        "13:10 OVERLAP",
        "13:20 RESCHEDULED",
        "13:24 RETRIES_EXHAUSTED",
        "13:34 SUCCEEDED",
        "13:44 SUCCEEDED",
    ]
    previewed = islice(
        filter(None, preview("nightly", run.agenda.spec, SETTINGS, at("12:59"), 5)), 7
    )
    assert [time for time, _ in previewed] == run.start_times


def test_a_failure_means_retry_until_a_success():
    run = Simulation(cron=HOURLY, retry_policy=IN_TEN_MINUTES, answers=[BROKEN] * 2)
    agenda = run.run_until("13:15").agenda
    assert (agenda.state, agenda.retry_counter) == (ScheduleState.RETRY, 2)
    assert (agenda.last_error, agenda.next_execution_time) == ("it broke", at("13:20"))
    assert agenda.last_execution_status is ExecutionState.RETRYING

    agenda = run.run_until("13:25").agenda
    assert (agenda.state, agenda.retry_counter, agenda.last_error) == (ScheduleState.ACTIVE, 0, "")
    assert (agenda.last_execution_time, agenda.next_execution_time) == (at("13:00"), at("14:00"))


@pytest.mark.parametrize(
    ("after_retries", "attempts", "state"),
    [
        (AfterRetries.RETRY_AGAIN, [2, 2, 2], ScheduleState.RETRY),
        (AfterRetries.FOLLOW_SCHEDULE, [2, 1, 1], ScheduleState.RETRY),
        (AfterRetries.DEACTIVATE, [2, 0], ScheduleState.DEACTIVATED),
    ],
)
def test_what_follows_the_last_retry(after_retries, attempts, state):
    policy = RetryPolicy(max_retries=1, after_retries=after_retries)
    run = Simulation(cron=HOURLY, retry_policy=policy, then=BROKEN).run_until("15:30")
    assert [len(execution.attempts) for execution in run.ended] == attempts
    assert (run.agenda.state, run.agenda.last_error) == (state, "it broke")


def test_a_success_brings_retries_back():
    policy = RetryPolicy(FIXED, max_retries=1, after_retries=AfterRetries.FOLLOW_SCHEDULE)
    run = Simulation(cron=HOURLY, retry_policy=policy, answers=[BROKEN, BROKEN, OK, BROKEN])
    assert run.run_until("15:30").started == ["13:00", "13:00", "14:00", "15:00", "15:00"]


def test_failures_add_up_over_executions_until_deactivation():
    policy = RetryPolicy(max_retries=2, after_retries=AfterRetries.DEACTIVATE)
    run = Simulation(cron=HOURLY, retry_policy=policy, then=Failed("no", permanent=True))
    assert run.run_until("20:00").records == [
        *(f"{hour}:00 PERMANENT_FAILURE" for hour in (13, 14, 15)),
        "16:00 DEACTIVATED",
    ]


def test_zero_retries_means_at_most_once():
    run = Simulation(cron=HOURLY, retry_policy=RetryPolicy(max_retries=0), then=BROKEN)
    assert run.run_until("13:30").records == ["13:00 RETRIES_EXHAUSTED"]
    assert run.started == ["13:00"]


@pytest.mark.parametrize(
    ("retry_after", "retry"), [(MINUTE, "13:10"), (20 * MINUTE, "13:20"), (DAY, "14:00")]
)
def test_retry_after_only_lengthens_the_wait_and_only_up_to_the_cap(retry_after, retry):
    busy = Failed("busy", retry_after=retry_after)
    run = Simulation(cron="0 0 13 * * *", retry_policy=IN_TEN_MINUTES, answers=[busy])
    assert run.run_until("18:00").started == ["13:00", retry]


def test_giving_way_keeps_the_due_times_unless_the_schedule_is_followed():
    policy = RetryPolicy(retry_delay=2 * HOUR)
    run = Simulation(every=HOUR, start_time=at("13:00"), retry_policy=policy, answers=[None])
    run.run_until("13:20").finish(BROKEN)
    assert run.run_until("14:30").records == ["13:00 GAVE_WAY", "14:00 SUCCEEDED"]


@pytest.mark.parametrize(
    "rules",
    [
        {"at": at("13:00")},
        {"cron": HOURLY, "max_runs": 1},
        {"cron": HOURLY, "catch_up": CatchUp.ALL, "max_delay": DAY},
    ],
)
def test_a_retry_gives_no_way_without_a_later_due_time_or_under_catch_up_all(rules):
    run = Simulation(retry_policy=RetryPolicy(retry_delay=2 * HOUR), answers=[BROKEN], **rules)
    assert run.run_until("15:00").started[:2] == ["13:00", "15:00"]
    assert run.records[0] == "13:00 SUCCEEDED"


def test_no_retry_starts_on_an_excluded_date():
    tomorrow = (at("00:00") + DAY).date()
    run = Simulation(
        cron="0 55 23 * * *",
        retry_policy=IN_TEN_MINUTES,
        exclusions=(Exclusion(tomorrow, tomorrow),),
        then=BROKEN,
    ).run_until(at("12:00") + DAY)
    assert (run.started, run.records) == (["23:55"], ["23:55 EXCLUDED"])
    assert run.starts[0].send_by < at("00:00") + DAY


def test_a_late_report_changes_nothing():
    run = Simulation(cron=HOURLY, retry_policy=RetryPolicy(FIXED), then=None).run_until("13:00")
    first = run.starts[0].execution
    run.finish(BROKEN)
    second_attempt_runs = run.run_until("13:00").agenda
    run.finish(OK, first)
    assert run.agenda == second_attempt_runs


def test_a_manual_failure_is_not_retried_and_leaves_the_retry_state_alone():
    run = Simulation(cron=HOURLY, then=BROKEN).trigger().run_until("12:59:59")
    assert run.records == ["12:59 RETRIES_EXHAUSTED"]
    assert (run.agenda.state, run.agenda.retry_counter) == (ScheduleState.ACTIVE, 0)


def test_a_manual_success_resolves_a_waiting_retry():
    run = Simulation(cron=HOURLY, retry_policy=IN_TEN_MINUTES, answers=[BROKEN])
    run.run_until("13:05").trigger().run_until("13:30")
    assert run.records == ["13:00 RESOLVED", "13:05 SUCCEEDED"]
    assert run.agenda.state is ScheduleState.ACTIVE


def test_under_catch_up_all_a_manual_success_keeps_the_retry():
    rules = {"catch_up": CatchUp.ALL, "max_delay": DAY, "retry_policy": IN_TEN_MINUTES}
    run = Simulation(cron=HOURLY, answers=[BROKEN], **rules)
    assert run.run_until("13:05").trigger().run_until("13:30").started[-1] == "13:10"


def test_a_rerun_touches_no_retry_state():
    run = Simulation(cron=HOURLY, retry_policy=IN_TEN_MINUTES, answers=[BROKEN])
    run.run_until("13:05").trigger(at("09:00"))
    assert (run.records, run.agenda.retry_counter) == (["09:00 SUCCEEDED"], 1)


def test_a_trigger_is_refused_during_an_attempt():
    run = Simulation(cron=HOURLY, then=None).run_until("13:00")
    with pytest.raises(WrongState, match="is running"):
        run.trigger()
