"""Locks and bulk changes, on a real server. tests/domain/test_locks.py has the rules of turns."""

import asyncio

import asyncpg
import pytest

from tests.api.vocabulary import HOUR, Tocsin, invalid, now, state, when
from tests.support import block, fail, sql
from tocsin.client import BulkAction, Client, Selector

ADMIN_TOKEN = "the-admin-token-of-the-api-tests"

pytestmark = pytest.mark.usefixtures("side_by_side")


def in_line(tocsin, execution):
    return tocsin.until(lambda run: state(run, "wait_cause") == "LOCK", execution)


def holder(tocsin):
    tocsin.answer(block())
    tocsin.invoke(lock=tocsin.id)
    return tocsin.calls(1)[0]


def bulk(tocsin, action, **fields):
    fields = {"selector": {"behavior_id": tocsin.id}, "action": f"BULK_ACTION_{action}"} | fields
    return [one for page in tocsin.pages("BulkChangeSchedules", **fields) for one in page.results]


def test_waiters_of_two_behaviors_start_in_order_and_never_together(tocsin):
    other = Tocsin(tocsin.server, tocsin.executor, f"{tocsin.id}-other")
    other.register()
    first = holder(tocsin)
    waiters = [in_line(it, it.invoke(lock=tocsin.id)) for it in (other, tocsin, other)]
    waiters.append(in_line(tocsin, tocsin.start(lock=tocsin.id).future))
    assert f"the lock {tocsin.id!r}" in tocsin.why().explanation
    forecast = tocsin.call("ForecastDispatch", selector={"schedule_id": tocsin.id})
    assert (len(forecast.would_run), len(forecast.would_wait)) == (0, 1)
    assert state(other.wait(other.invoke(lock=other.id))) == "SUCCEEDED"
    first.release()
    attempts = [attempt for run in waiters for attempt in tocsin.wait(run).attempts]
    times = [when(time) for it in attempts for time in (it.start_time, it.end_time)]
    assert (len(attempts), times) == (4, sorted(times))


def test_a_waiter_whose_executor_is_down_is_passed(tocsin):
    other = Tocsin(tocsin.server, tocsin.executor, f"{tocsin.id}-other")
    other.register()
    first = holder(tocsin)
    down = in_line(other, other.start(lock=tocsin.id).future)
    last = in_line(tocsin, tocsin.invoke(lock=tocsin.id))
    other.register(grpc={"address": "127.0.0.1:9"})
    first.release()
    assert state(tocsin.wait(last)) == "SUCCEEDED"
    other.register()
    assert state(other.wait(down)) == "SUCCEEDED"


def test_many_held_waiters_are_passed_and_run_after_the_release(tocsin):
    first = holder(tocsin)
    many = [
        tocsin.definition(schedule_id=f"{tocsin.id}-{n}", at=now(), lock=tocsin.id)
        for n in range(5)
    ]
    stored = tocsin.call("ApplySchedules", schedules=many).schedules
    held = [in_line(tocsin, schedule.future) for schedule in stored]
    last = in_line(tocsin, tocsin.invoke(lock=tocsin.id))
    tocsin.call("HoldDispatch", hold_id=tocsin.id, selector={"id_prefix": tocsin.id})
    first.release()
    assert (state(tocsin.wait(last)), len(tocsin.calls())) == ("SUCCEEDED", 2)
    tocsin.call("ReleaseDispatch", hold_id=tocsin.id)
    assert {state(tocsin.wait(run)) for run in held} == {"SUCCEEDED"}


def test_a_retry_that_waits_and_a_cancelled_run_hold_nothing(tocsin):
    tocsin.answer(fail(), block())
    retry = tocsin.start(lock=tocsin.id, retry_policy={"retry_delay": HOUR / 2}).future
    tocsin.reaches("RETRYING", retry)
    running = tocsin.reaches("RUNNING", tocsin.invoke(lock=tocsin.id))
    tocsin.calls(2)
    waiting = in_line(tocsin, tocsin.invoke(lock=tocsin.id))
    tocsin.cancel(running)
    assert state(tocsin.wait(waiting)) == "SUCCEEDED"


def test_a_run_takes_over_the_lock_of_the_one_it_replaces(tocsin):
    tocsin.answer(block())
    tocsin.create(lock=tocsin.id, every={"seconds": 1}, overlap="OVERLAP_REPLACE")
    # On a busy machine the first run that starts need not be that of the first due time.
    first, _ = tocsin.calls(2)
    assert state(tocsin.wait(first.request)) == "CANCELLED/REPLACED"
    tocsin.delete()


def test_a_worker_gets_one_run_of_a_lock_at_a_time(tocsin):
    tocsin.call("RegisterBehavior", behavior={"behavior_id": tocsin.id, "worker": {}})
    runs = [tocsin.start(schedule_id=f"{tocsin.id}-{n}", lock=tocsin.id).future for n in range(2)]
    # After a false start, the one that was made first can be due last.
    runs.sort(key=lambda run: when(run.due_time))
    tocsin.passes(when(runs[1].due_time))
    for run in runs:
        (attempt,) = tocsin.call("PollAttempts", behavior_ids=[tocsin.id], max_attempts=5).attempts
        assert attempt.execution_id == run.execution_id
        tocsin.call("CompleteExecution", attempt_token=attempt.attempt_token, result={})


def test_the_database_refuses_a_second_holder(tocsin):
    first = holder(tocsin)
    second = in_line(tocsin, tocsin.invoke(lock=tocsin.id))
    with pytest.raises(asyncpg.UniqueViolationError):
        sql(
            tocsin.server.database_url,
            f"""UPDATE open_executions SET state = 'RUNNING', lease_end = now(),
            lock = '{tocsin.id}' WHERE execution_id = '{second.execution_id}'""",
        )
    first.release()


def test_bad_input_is_refused(tocsin):
    for refused_call in (tocsin.create, tocsin.invoke):
        with invalid("lock", "cannot be printed"):
            refused_call(lock="a\nb")
    with invalid("the selection is empty"):
        bulk(tocsin, "DELETE", selector={})
    with invalid("action is required"):
        bulk(tocsin, "UNSPECIFIED")
    with invalid("etags", "limit is 100"):
        bulk(tocsin, "DELETE", etags={str(n): "" for n in range(101)})


def test_a_bulk_change_goes_through_every_page(tocsin):
    ids = [f"{tocsin.id}-{n:03}" for n in range(130)]
    tocsin.call("ApplySchedules", schedules=[tocsin.definition(schedule_id=id) for id in ids])
    assert all(one.changed for one in bulk(tocsin, "DELETE", validate_only=True))
    assert [one.changed for one in bulk(tocsin, "DEACTIVATE", etags={ids[0]: ""})] == [True]
    done = bulk(tocsin, "DEACTIVATE")
    assert [(one.schedule_id, one.changed) for one in done] == [(id, id != ids[0]) for id in ids]
    last = tocsin.get(ids[-1])
    assert (state(last), last.deactivated_by) == ("DEACTIVATED", "admin")
    assert last.etag != done[-1].etag
    assert bulk(tocsin, "DELETE", states=["SCHEDULE_STATE_ACTIVE"]) == []
    deleted = bulk(tocsin, "DELETE", request_id="once")
    assert (len(deleted), bulk(tocsin, "DELETE")) == (130, [])
    assert bulk(tocsin, "DELETE", request_id="once") == deleted


def test_each_schedule_has_its_own_outcome(tocsin):
    tocsin.answer(block())
    busy, idle = (tocsin.create(schedule_id=f"{tocsin.id}-{n}").schedule_id for n in range(2))
    tocsin.call("TriggerSchedule", schedule_id=busy)
    tocsin.calls(1)
    refused, started = bulk(tocsin, "TRIGGER")
    assert (refused.changed, refused.error_reason) == (False, "EXECUTION_RUNNING")
    assert state(tocsin.wait(started)) == "SUCCEEDED"
    for since, expected in ((now() - HOUR, [busy]), (now() + HOUR, [busy, idle])):
        found = tocsin.call("ListSchedules", behavior_id=tocsin.id, no_success_since=since)
        assert [schedule.schedule_id for schedule in found.schedules] == expected


def test_the_python_client_has_both(tocsin):
    async def use():
        async with Client(tocsin.server.address, token=ADMIN_TOKEN) as client:
            await client.create_schedule(tocsin.id, behavior_id=tocsin.id, every=HOUR, lock="a")
            selector = Selector(behavior_id=tocsin.id)
            (result,) = await client.bulk_change(BulkAction.DEACTIVATE, selector)
            return result, await client.invoke(tocsin.id, lock=tocsin.id)

    first = holder(tocsin)
    result, run = asyncio.run(use())
    assert (result.changed, state(tocsin.get()), tocsin.get().lock) == (True, "DEACTIVATED", "a")
    in_line(tocsin, run)
    first.release()
