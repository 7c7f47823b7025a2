"""The database's clock steps, and no work is lost, repeated or held up."""

import asyncio
from collections import Counter
from datetime import timedelta
from itertools import pairwise

import asyncpg
import grpc
import pytest

from tests.api.alerted import Alerted
from tests.faults.driving import (
    COMMIT,
    HOUR,
    SECOND,
    apply,
    cancel,
    create,
    ended,
    execution,
    executions,
    fate,
    fates,
    invoke,
    metric,
    now,
    register,
    schedule,
    serving,
    sleep_until,
    time_of,
)
from tests.faults.proxy import Proxy
from tests.support import Postgres, accept, block, eventually, fail, free_port, sql
from tests.support.clock import DatabaseClock
from tests.support.tools import require
from tocsin.store.clock import CLOCK_LOCK
from tocsin.v1.behavior_pb2 import RegisterBehaviorRequest
from tocsin.v1.cluster_pb2 import GetStatusRequest
from tocsin.v1.execution_pb2 import CompleteExecutionRequest, HeartbeatExecutionRequest
from tocsin.v1.schedule_pb2 import (
    DeactivateScheduleRequest,
    ExplainScheduleRequest,
    ReactivateScheduleRequest,
    UpdateScheduleRequest,
)

MINUTE = timedelta(minutes=1)
DAY = timedelta(days=1)
TRUE = timedelta(0)
STEPPED = "the database's clock stepped"


@pytest.fixture(scope="module")
def steppable():
    require("cc")
    with DatabaseClock() as clock, Postgres(bin_dir=clock.bin_dir) as postgres:
        yield clock, postgres


@pytest.fixture
def clock(steppable):
    steppable[0].set(TRUE)
    return steppable[0]


@pytest.fixture
def postgres_url(steppable, clock):
    return steppable[1].create_database()


def status(server):
    return server.api.cluster.GetStatus(GetStatusRequest())


def step(clock, offset, *servers):
    """Returns once each server goes by the new time."""
    clock.set(offset)
    for server in servers:
        eventually(lambda s=server: abs(time_of(status(s).time) - clock.now()) < 10 * SECOND)


def due_times(executor, schedule_id):
    requests = (call.request for call in executor.calls)
    return [time_of(r.due_time) for r in requests if r.schedule_id == schedule_id]


def runs_at(clock, executor, schedule_id):
    """Waits for one more run of a schedule, which must be due by the clock as it is now."""
    since = clock.now()
    eventually(
        lambda: any(since < due <= clock.now() for due in due_times(executor, schedule_id)),
        what=f"a run of {schedule_id} after {since}",
    )


def assert_one_record_each_second(server, executor, schedule_id):
    started = due_times(executor, schedule_id)
    assert len(started) == len(set(started))
    records = executions(server, schedule_id=schedule_id)
    standing = [record for record in records if fate(record) != "CANCELLED/RESCHEDULED"]
    for before, after in pairwise(standing):
        assert time_of(after.due_time) == time_of(before.due_time) + before.due_count * SECOND


def test_sixty_days_ahead_and_back(start_server, executor, clock, postgres_url):
    server = start_server(database_url=postgres_url, retention="1h", lease="2s")
    register(server, "invoked", executor)
    invoked = ended(server, invoke(server, "invoked"))
    next_week = now() + 7 * DAY
    create(server, "one-off", executor, at=next_week)
    create(server, "nightly", executor, every=DAY)
    tonight = time_of(schedule(server, "nightly").future.due_time)
    create(server, "tick", executor, cron="* * * * * *")
    runs_at(clock, executor, "tick")
    ((events,),) = sql(postgres_url, "SELECT max(position) FROM event_batches")

    step(clock, 60 * DAY, server)
    eventually(lambda: fates(server, "one-off") == ["SKIPPED/OUTDATED"])
    # A replica sweeps as it starts, and this one has never seen the true time.
    other = start_server(database_url=postgres_url, retention="1h", lease="2s")
    create(other, "newborn", executor, every=SECOND)
    runs_at(clock, executor, "newborn")
    runs_at(clock, executor, "tick")

    step(clock, TRUE, server, other)
    assert execution(server, invoked.execution_id) == invoked
    kept = sql(postgres_url, "SELECT FROM event_batches WHERE position <= $1", events)
    assert len(kept) == events
    runs_at(clock, executor, "tick")
    runs_at(clock, executor, "newborn")
    assert fates(server, "one-off") == ["CREATED"]
    assert time_of(schedule(server, "one-off").future.due_time) == next_week
    assert time_of(schedule(server, "nightly").future.due_time) == tonight

    step(clock, 7 * DAY, server)
    eventually(lambda: fates(server, "one-off") == ["SUCCEEDED"])

    # Now the due times that ran at the false time really come.
    early = [due for due in due_times(executor, "tick") if due > now() + 30 * DAY]
    step(clock, min(early) - SECOND - now(), server)
    eventually(lambda: max(due_times(executor, "tick")) > max(early))
    assert_one_record_each_second(server, executor, "tick")


def test_a_false_time_that_no_replica_saw_begin_or_end(start_server, executor, clock, postgres_url):
    server = start_server(database_url=postgres_url, retention="1h")
    register(server, "invoked", executor)
    invoked = ended(server, invoke(server, "invoked"))
    create(server, "one-off", executor, at=now() + 7 * DAY)
    create(server, "tick", executor, every=SECOND)
    server.stop()

    clock.set(60 * DAY)
    server.start()
    runs_at(clock, executor, "tick")
    eventually(lambda: fates(server, "one-off") == ["SKIPPED/OUTDATED"])
    # For all that it can tell, this was an outage.
    assert not status(server).problems
    server.stop()

    clock.set(TRUE)
    server.start()
    runs_at(clock, executor, "tick")
    eventually(lambda: fates(server, "one-off") == ["CREATED"])
    assert execution(server, invoked.execution_id) == invoked
    assert "stepped back by 60d" in status(server).problems[0].detail


@pytest.mark.parametrize("offset", [MINUTE, -HOUR], ids=["a minute ahead", "an hour back"])
def test_work_under_way_is_not_disturbed(start_server, executor, clock, postgres_url, offset):
    servers = [start_server(database_url=postgres_url, lease="2s") for _ in range(2)]
    server, timeout = servers[0], {"timeout": 50 * SECOND}
    executor.script("attached", block())
    executor.script("detached", accept())
    executor.script("retried", block())
    register(server, "limited", executor, max_starts_per_second=1)
    ended(server, invoke(server, "limited"))
    retry = {"max_retries": 1, "retry_delay": 2 * SECOND}
    runs = [
        create(server, "retried", executor, retry_policy=retry, max_delay=40 * SECOND),
        create(server, "attached", executor, behavior=timeout),
        create(server, "detached", executor, behavior=timeout),
    ]
    retried, attached, detached = (
        executor.wait_for_calls(schedule_id=run.schedule_id)[0] for run in runs
    )
    token = detached.request.attempt_token

    def heartbeat():
        try:
            reply = servers[1].api.executions.HeartbeatExecution(
                HeartbeatExecutionRequest(attempt_token=token)
            )
        except grpc.RpcError as error:
            # A step sets off PostgreSQL's own timeouts, and an executor then asks again.
            if error.code() is not grpc.StatusCode.UNAVAILABLE:
                raise
            return False
        assert not reply.cancelled
        return True

    retried.release(fail())
    eventually(lambda: heartbeat() and fates(server, "retried") == ["RETRYING"])
    clock.set(offset)
    heartbeat()
    limited = invoke(server, "limited")
    lease_over = now() + 3 * SECOND
    eventually(lambda: heartbeat() and now() > lease_over)

    attached.release()
    request = CompleteExecutionRequest(attempt_token=token)
    server.api.executions.CompleteExecution(request)
    records = [ended(server, run.future.execution_id) for run in runs]
    assert [(fate(r), len(r.attempts)) for r in records] == [
        ("SUCCEEDED", 2),
        ("SUCCEEDED", 1),
        ("SUCCEEDED", 1),
    ]
    (attempt,) = records[1].attempts
    assert 3 * SECOND < time_of(attempt.end_time) - time_of(attempt.start_time) < MINUTE
    assert fate(ended(server, limited)) == "SUCCEEDED"

    direction = "forward" if offset > TRUE else "back"
    for replica in servers:
        assert replica.wait_for_log(STEPPED)["seconds"] == pytest.approx(offset / SECOND, abs=0.5)
        assert metric(replica, "tocsin_clock_steps_total", direction=direction) == 1
        assert f"stepped {direction}" in status(replica).problems[0].detail
        assert serving(replica)


def test_an_hour_back_and_forward_again(start_server, executor, clock, postgres_url):
    server = start_server(database_url=postgres_url)
    # It was due a minute before it was created, which is within its max_delay.
    create(server, "reboot", executor, every=DAY, start_time=now() - MINUTE)
    tomorrow = schedule(server, "reboot").future.due_time
    # So was this one, but by a timing that it got only afterwards.
    start_time = now() - MINUTE
    create(server, "moved", executor, every=DAY, start_time=now() + HOUR)
    server.api.schedules.UpdateSchedule(
        UpdateScheduleRequest(
            schedule={"schedule_id": "moved", "start_time": start_time},
            update_mask={"paths": ["start_time"]},
        )
    )
    sql(postgres_url, "UPDATE transitions SET time = 'yesterday' WHERE schedule_id = 'moved'")
    create(server, "tick", executor, every=SECOND, start_time=now())
    runs_at(clock, executor, "tick")
    absent = {"grpc": {"address": f"127.0.0.1:{free_port()}"}}
    missed = create(
        server, "missed", executor, every=SECOND, max_delay=SECOND / 10, behavior=absent
    )
    record = ended(server, missed.future.execution_id)
    assert fate(record) == "SKIPPED/OUTDATED"

    step(clock, -HOUR, server)
    for name in ("reboot", "moved"):
        eventually(lambda name=name: time_of(schedule(server, name).future.due_time) < now())
    step(clock, TRUE, server)
    runs_at(clock, executor, "tick")
    eventually(lambda: schedule(server, "reboot").future.due_time == tomorrow)
    eventually(lambda: time_of(schedule(server, "moved").future.due_time) == start_time + DAY)
    assert not due_times(executor, "reboot") + due_times(executor, "moved")
    assert execution(server, record.execution_id) == record
    assert_one_record_each_second(server, executor, "tick")


async def test_an_edit_right_after_a_step_back_repeats_no_due_time(
    start_server, executor, clock, postgres_url
):
    server = start_server(database_url=postgres_url)
    create(server, "tick", executor, cron="* * * * * *")
    executor.wait_for_calls(2)
    # This lock keeps the schedule from being planned again, as a long queue before it would.
    outsider = await asyncpg.connect(postgres_url)
    await outsider.execute("BEGIN")
    while not await outsider.fetch("SELECT FROM replans FOR KEY SHARE"):
        sql(postgres_url, "INSERT INTO replans VALUES ('tick', 'epoch')")
    clock.set(min(due_times(executor, "tick")) - SECOND / 2 - now())
    server.wait_for_log(STEPPED)
    server.api.schedules.DeactivateSchedule(DeactivateScheduleRequest(schedule_id="tick"))
    server.api.schedules.ReactivateSchedule(ReactivateScheduleRequest(schedule_id="tick"))
    due = time_of(schedule(server, "tick").future.due_time)
    eventually(lambda: clock.now() > due + SECOND / 2)
    await outsider.close()
    runs_at(clock, executor, "tick")
    assert max(Counter(due_times(executor, "tick")).values()) == 1


def test_an_outage_is_no_step_but_another_clock_after_it_is(
    start_server, executor, clock, steppable, postgres_url
):
    postgres, server = steppable[1], start_server(database_url=postgres_url, lease="1s")
    executor.script("job", block())
    job = create(server, "job", executor, behavior={"timeout": 10 * MINUTE})
    (call,) = executor.wait_for_calls()
    for offset in (TRUE, HOUR):
        since = len(server.logs)
        postgres.stop()
        server.wait_for_log("database lost", since=since)
        clock.set(offset)
        sleep_until(now() + SECOND)
        postgres.start()
        server.wait_for_log("database is back", since=since)
    assert server.wait_for_log(STEPPED)["seconds"] == pytest.approx(3600, abs=0.5)
    call.release()
    assert fate(ended(server, job.future.execution_id)) == "SUCCEEDED"
    assert len(sql(postgres_url, "SELECT FROM clock_jumps WHERE observed")) == 1


def test_a_step_is_recorded_when_history_has_what_the_first_release_cannot_read(
    clock, postgres_url, start_server, executor
):
    server = start_server(database_url=postgres_url)
    executor.script("job", block())
    job = create(server, "job", executor, behavior={"timeout": SECOND})
    assert fate(ended(server, job.future.execution_id)) == "FAILED/OUTCOME_UNKNOWN"
    clock.set(MINUTE)
    server.wait_for_log(STEPPED)


def test_a_step_makes_nothing_stale_and_keeps_nothing_from_it(
    start_server, clock, postgres_url, executor
):
    server = start_server(database_url=postgres_url)
    t = Alerted(server, executor, "rare").register_both()
    t.create(every=3650 * DAY)
    step(clock, 30 * DAY, server)
    server.wait_for_log(STEPPED)
    t.put(stale_after=DAY)
    t.fails()
    t.succeeds()
    assert [condition for condition, _ in t.gist(2)] == ["FAILED", "RECOVERED"]
    step(clock, TRUE, server)
    t.put(stale_after=SECOND)
    assert t.gist(3)[2] == ("STALE", ["rare"])


def test_a_transaction_that_went_silent_just_before_a_step_back_loses_its_locks(
    clock, postgres_url, start_server, executor
):
    """Its own timeout is now an hour away, and the step cannot be recorded while it lasts."""
    other = start_server(database_url=postgres_url, lease="2s")
    with Proxy(postgres_url) as proxy:
        cut_off = start_server(database_url=proxy.url, lease="2s")

        def vanish(connection):
            cut_off.freeze()
            connection.silence()
            clock.set(-HOUR)

        proxy.intercept(b"vanishing", COMMIT, action=vanish)
        request = RegisterBehaviorRequest(
            behavior={"behavior_id": "vanishing", "grpc": {"address": executor.address}}
        )
        unanswered = cut_off.api.behaviors.RegisterBehavior.future(request)
        other.wait_for_log(STEPPED)
        unanswered.cancel()


def test_a_skip_that_a_step_back_dated_early_still_accounts_for_its_time(
    start_server, executor, clock, postgres_url
):
    server = start_server(database_url=postgres_url)
    cancel(server, create(server, "hourly", executor, every=HOUR).future.execution_id)
    following = schedule(server, "hourly").future.due_time
    # So a run ends if it is taken back, too late to start, after the clock has stepped back.
    sql(postgres_url, "UPDATE ended_executions SET state = 'SKIPPED', reason = 'OUTDATED'")
    sql(postgres_url, "UPDATE agendas SET spent = '[]'")
    step(clock, -MINUTE, server)
    eventually(lambda: not sql(postgres_url, "SELECT FROM replans"))
    assert schedule(server, "hourly").future.due_time == following


def test_a_skip_by_hand_under_a_false_clock_is_cut_back_to_what_had_come(
    start_server, executor, clock, postgres_url
):
    server = start_server(database_url=postgres_url, hold=True)
    patient = {"catch_up": "CATCH_UP_ALL", "max_delay": 100 * DAY}
    first = create(server, "tick", executor, cron="* * * * * *", **patient).future
    sleep_until(time_of(first.due_time) + 1.5 * SECOND)
    step(clock, 60 * DAY, server)
    cancel(server, first.execution_id)
    step(clock, TRUE, server)
    eventually(lambda: time_of(execution(server, first.execution_id).covers_until) < now())
    assert execution(server, first.execution_id).due_count > 1
    assert_one_record_each_second(server, executor, "tick")


def test_a_deactivation_under_a_false_clock_keeps_what_had_come_and_so_does_its_child(
    start_server, executor, clock, postgres_url
):
    server = start_server(database_url=postgres_url, hold=True)
    patient = {"catch_up": "CATCH_UP_ALL", "max_delay": 100 * DAY}
    first = create(server, "tick", executor, cron="* * * * * *", **patient).future
    apply(
        server, [{"schedule_id": "child", "behavior_id": "tick", "after": {"schedule_id": "tick"}}]
    )
    sleep_until(time_of(first.due_time) + 1.5 * SECOND)
    step(clock, 60 * DAY, server)
    server.api.schedules.DeactivateSchedule(DeactivateScheduleRequest(schedule_id="tick"))
    eventually(lambda: executions(server, schedule_id="child"))
    step(clock, TRUE, server)
    eventually(lambda: not sql(postgres_url, "SELECT FROM replans"))
    for name in ("tick", "child"):
        (record,) = executions(server, schedule_id=name)
        assert time_of(first.due_time) < time_of(record.covers_until) < now()
        assert record.due_count == record.covers_until.seconds - first.due_time.seconds + 1


def test_an_edit_under_a_false_clock_accounts_for_the_times_that_were_still_undecided(
    start_server, executor, clock, postgres_url
):
    server = start_server(database_url=postgres_url, hold=True)
    patient = {"catch_up": "CATCH_UP_ALL", "max_delay": 100 * DAY}
    first = time_of(create(server, "tick", executor, cron="* * * * * *", **patient).future.due_time)
    sleep_until(first + 2.5 * SECOND)
    step(clock, -HOUR, server)
    eventually(lambda: time_of(schedule(server, "tick").future.due_time) < first)
    server.api.schedules.UpdateSchedule(
        UpdateScheduleRequest(
            schedule={"schedule_id": "tick", "cron": "@yearly"}, update_mask={"paths": ["cron"]}
        )
    )
    step(clock, TRUE, server)
    for due in (first + SECOND, first + 2 * SECOND):
        told = server.api.schedules.ExplainSchedule(
            ExplainScheduleRequest(schedule_id="tick", time=due)
        )
        assert fate(told.execution) == "CANCELLED/RESCHEDULED"
        assert "changed the schedule's timing" in told.execution.detail


async def test_a_replica_that_starts_while_a_step_is_recorded_waits_for_it(
    start_server, database_url
):
    recording = await asyncpg.connect(database_url)
    try:
        await recording.execute(f"SELECT pg_advisory_lock({CLOCK_LOCK})")
        server = start_server(database_url=database_url, wait=False)
        await asyncio.to_thread(server.wait_for_log, "waiting to start")
    finally:
        await recording.close()
    assert serving(server.wait_until_serving())


def test_a_step_is_measured_from_the_latest_time_that_a_replica_went_by(
    start_server, clock, postgres_url
):
    server = start_server(database_url=postgres_url)
    insert = "INSERT INTO event_batches (time, events) VALUES (now() + '50s', '[]') RETURNING time"
    ((by_a_peer,),) = sql(postgres_url, insert)
    step(clock, -HOUR, server)
    ((before,),) = sql(postgres_url, "SELECT time - size FROM clock_jumps WHERE observed")
    assert before >= by_a_peer
