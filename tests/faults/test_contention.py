"""Users who keep a schedule busy, and runs by the hundred, hold up no run and lose none."""

import asyncio

import asyncpg
import pytest

from tests.api.vocabulary import SECOND, Tocsin, now, state, states, when
from tests.security.people import ADMIN_TOKEN, Admin
from tests.support import block, eventually, fail, sql, succeed
from tocsin.v1.execution_pb2 import WAIT_CAUSE_MEMORY

LOCK = "SELECT FROM agendas WHERE schedule_id = $1 FOR NO KEY UPDATE"


@pytest.fixture(scope="module")
def server(start_shared_server):
    return start_shared_server(admin_token=ADMIN_TOKEN)


@pytest.fixture
def tocsin(request, server, shared_executor):
    tocsin = Admin(server, shared_executor, request.node.name.removeprefix("test_"))
    tocsin.register(batch=True)
    return tocsin


@pytest.fixture
async def lock(server):
    """Locks a schedule until the test ends."""
    connection = await asyncpg.connect(server.database_url)
    await connection.execute("BEGIN")
    yield lambda schedule_id: connection.execute(LOCK, schedule_id)
    await connection.close()


async def test_a_schedule_whose_lock_is_never_free_still_runs_and_is_recorded(tocsin, server):
    """As when clients edit or trigger it in a loop: one always waits behind the one who has it."""
    tocsin.create(at=now() + 2 * SECOND)
    holder, waiter = [await asyncpg.connect(server.database_url) for _ in range(2)]
    await holder.execute("BEGIN")
    await holder.execute(LOCK, tocsin.id)
    blocked = "SELECT FROM pg_stat_activity WHERE $1 = ANY(pg_blocking_pids(pid))"

    def done():
        return state(tocsin.get()) == "FINISHED"

    def done_or_queued():
        return done() or sql(server.database_url, blocked, holder.get_server_pid())

    while not done():
        eventually(done_or_queued)
        await waiter.execute("BEGIN")
        await asyncio.gather(waiter.execute(LOCK, tocsin.id), holder.execute("COMMIT"))
        holder, waiter = waiter, holder
    await asyncio.gather(holder.close(), waiter.close())
    assert states(tocsin.history()) == ["SUCCEEDED"]


async def test_a_dry_run_takes_no_lock(tocsin, lock):
    tocsin.create()
    await lock(tocsin.id)
    edited = tocsin.definition(display_name="edited")
    reply = tocsin.call("UpdateSchedule", schedule=edited, validate_only=True)
    assert reply.schedule.display_name == "edited"
    (change,) = tocsin.call("ApplySchedules", schedules=[edited], validate_only=True).changes
    assert change.fields == ["display_name"]


async def test_a_caller_is_refused_before_any_lock_is_taken(tocsin, lock):
    tocsin.create()
    reader, stranger = tocsin.person("reader", "READ"), tocsin.person("stranger", "INVOKE")
    await lock(tocsin.id)
    schedule = tocsin.definition()
    for rpc in ("TriggerSchedule", "DeactivateSchedule", "DeleteSchedule"):
        assert reader.outcome(rpc, schedule_id=tocsin.id) == "PERMISSION_DENIED"
    assert reader.outcome("UpdateSchedule", schedule=schedule) == "PERMISSION_DENIED"
    assert reader.outcome("ApplySchedules", schedules=[schedule]) == "PERMISSION_DENIED"
    assert stranger.outcome("CreateSchedule", schedule=schedule) == "ALREADY_EXISTS"


def test_a_caller_who_is_not_the_admin_may_repeat_a_request(tocsin):
    tocsin.create()
    member = tocsin.person("member", "READ_WRITE", "INVOKE")
    for start in (member.trigger, member.invoke):
        assert start(request_id="once").execution_id == start(request_id="once").execution_id


def test_large_arguments_wait_for_memory_and_hold_up_no_other_run(tocsin):
    tocsin.answer(then=block())
    tocsin.create(overlap="OVERLAP_ALLOW", arguments={"text": "x" * 250_000})
    runs = [tocsin.trigger() for _ in range(105)]
    tocsin.until(lambda run: run.wait_cause == WAIT_CAUSE_MEMORY, runs[-1])
    small = tocsin.invoke()
    tocsin.executor.wait_for_calls(execution_id=small.execution_id)
    other = Tocsin(tocsin.server, tocsin.executor, "another")
    other.register()
    assert state(other.wait(other.invoke(arguments={"text": "x" * 250_000}))) == "SUCCEEDED"
    assert len(tocsin.calls()) < len(runs)

    tocsin.answer(then=succeed())
    for call in tocsin.calls():
        call.release()
    assert {state(tocsin.wait(run)) for run in runs} == {"SUCCEEDED"}


def crowd(tocsin, count, **fields):
    """A schedule with a due time running, and more runs open than one decision loads."""
    tocsin.answer(then=block())
    tocsin.start(overlap="OVERLAP_ALLOW", **fields)
    tocsin.calls(1)
    return [tocsin.trigger(due_time=now() - n * SECOND) for n in range(1, count + 1)]


def test_hundreds_of_open_runs_of_one_schedule_each_get_their_turn(tocsin):
    tocsin.register(batch=True, max_concurrency=110)
    runs = crowd(tocsin, 220, max_runs=1)
    tocsin.calls(110)
    for run in (runs[105], runs[-1]):
        assert state(tocsin.cancel(run)) == "CANCELLED/REQUESTED"
    tocsin.answer(then=succeed())
    for call in tocsin.calls():
        call.release()
    tocsin.reaches("FINISHED")
    assert states(tocsin.history()).count("SUCCEEDED") == len(runs) - 1


def test_a_schedule_with_hundreds_of_open_runs_can_deactivate_itself(tocsin):
    crowd(tocsin, 110, retry_policy={"max_retries": 0, "after_retries": "AFTER_RETRIES_DEACTIVATE"})
    scheduled, *_ = tocsin.calls(111)
    scheduled.release(fail())
    assert tocsin.reaches("DEACTIVATED").deactivated_by == "tocsin"


def test_a_skipped_run_stays_skipped(tocsin):
    skipped = tocsin.cancel(tocsin.create(cron="0 0 0 1 1 *").future)
    tocsin.deactivate()
    assert when(tocsin.reactivate().future.due_time) > when(skipped.due_time)
    upcoming = tocsin.update(cron="0 0 0,12 1 1 *").upcoming_times
    assert skipped.due_time not in upcoming


def test_an_outcome_is_kept_while_its_agenda_cannot_be_read(tocsin, server):
    def set_status(status):
        change = "UPDATE agendas SET last_execution_status = $2 WHERE schedule_id = $1"
        sql(server.database_url, change, tocsin.id, status)

    tocsin.answer(block())
    run = tocsin.start().future
    (call,) = tocsin.calls(1)
    set_status("UNHEARD_OF")
    call.release()
    server.wait_for_log("unreadable schedule", schedule_id=tocsin.id)
    set_status("RUNNING")
    record = tocsin.wait(run)
    assert (state(record), len(record.attempts)) == ("SUCCEEDED", 1)


def test_no_overlap_is_recorded_while_another_replica_has_the_outcome_in_hand(
    proxy, database_url, start_server, executor
):
    holder = Tocsin(start_server(database_url=proxy.url), executor, "job")
    holder.register()
    holder.answer(block())
    holder.start()
    (call,) = holder.calls(1)
    other = Tocsin(start_server(database_url=database_url), executor, "job")
    proxy.black_hole()
    proxy.cut()
    call.release()
    eventually(lambda: call.ended)

    due = other.update(at=now() + SECOND).future
    other.until(lambda run: run.detail, due)
    proxy.restore()
    proxy.cut()
    assert state(other.wait(due)) == "SUCCEEDED"
