import signal
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import block, fail, succeed

DAILY = ("--cron", "0 0 2 * * *", "--zone", "Europe/Paris", "--deactivated")
RANGE = ("--from", "2024-03-01", "--to", "2024-03-04")


@pytest.fixture
def backfill(tocsin, name):
    return lambda *flags, **options: tocsin("schedule", "backfill", name, *flags, **options)


def days_run(executor):
    return [call.request.due_time.ToDatetime().day for call in executor.calls]


def test_it_runs_oldest_first_and_honours_only_exclusions(create, backfill, executor):
    limits = ["--start", "2090-01-01", "--max-runs", 1, "--jitter", "1h"]
    create(*DAILY, *limits, "--exclude", "2024-03-02")
    assert "2024-03-04 02:00:00 CET" in backfill(*RANGE, "--dry-run").out
    assert not executor.calls
    backfill(*RANGE)
    times = [call.request.due_time.ToJsonString() for call in executor.calls]
    assert times == [f"2024-03-0{day}T01:00:00Z" for day in (1, 3, 4)]


def test_a_failure_stops_it_and_a_second_try_repeats_no_success(create, backfill, executor, name):
    create(*DAILY)
    executor.script(name, succeed(), fail("disk full"), fail("disk full"))
    assert "disk full" in backfill(*RANGE, code=1).out
    assert days_run(executor) == [1, 2]
    report = backfill(*RANGE, "--keep-going", "--json", code=1).json
    assert (report["succeeded_before"], len(report["executions"])) == (1, 3)
    backfill(*RANGE)
    backfill(*RANGE)
    assert days_run(executor) == [1, 2, 2, 3, 4, 2]


def test_after_ctrl_c_it_waits_for_the_run_that_was_left(create, spawn, executor, name):
    create(*DAILY, "--overlap", "allow")
    executor.script(name, succeed(), block())
    first = spawn("schedule", "backfill", name, *RANGE)
    running = executor.wait_for_calls(2)[1]
    first.send_signal(signal.SIGINT)
    (remark,) = first.communicate()[1].splitlines()
    assert "A run that has started goes on" in remark
    assert first.returncode == 130

    second = spawn("schedule", "backfill", name, *RANGE)
    assert "Waiting for the run due 2024-03-02" in second.stderr.readline()
    running.release()
    assert second.wait() == 0
    assert days_run(executor) == [1, 2, 3, 4]


def test_it_waits_out_a_run_of_another_time(tocsin, create, spawn, executor, name):
    create(*DAILY)
    executor.script(name, block())
    tocsin("schedule", "trigger", name, "--due-time", "2024-02-20 02:00")
    (running,) = executor.wait_for_calls(1)
    process = spawn("schedule", "backfill", name, *RANGE)
    assert "Waiting for the run due 2024-02-20" in process.stderr.readline()
    running.release()
    assert process.wait() == 0
    assert days_run(executor) == [20, 1, 2, 3, 4]


@pytest.mark.parametrize("start", [(), ("--start", "2090-01-01 00:03:07")])
def test_an_interval_keeps_its_phase_over_many_pages(create, backfill, start):
    future = create("--every", "7m", *start, "--json").json["future"]["due_time"]
    planned = backfill("--from", "2024-03-01", "--to", "2024-03-07", "--dry-run", "--json").json
    times = [datetime.fromisoformat(time) for time in planned["not_run"]]
    step = timedelta(minutes=7)
    assert times == [times[0] + n * step for n in range(24 * 60)]
    assert timedelta() <= times[0] - datetime(2024, 3, 1, tzinfo=UTC) < step
    assert not (datetime.fromisoformat(future) - times[0]) % step


def test_a_one_time_schedule_that_is_still_to_come_has_nothing_to_run(create, backfill):
    create("--at", "2090-01-01")
    assert "Nothing would run" in backfill(*RANGE, "--dry-run").out


def test_a_range_that_makes_no_sense_is_refused(create, backfill, executor):
    create("--every", "1s", "--deactivated")
    assert "is after" in backfill("--from", "1h ago", "--to", "2h ago", code=2).err
    assert "to come" in backfill("--from", "in 1h", "--to", "in 2h", code=2).err
    assert "in parts" in backfill("--from", "2020-01-01", code=2).err
    assert not executor.calls
