"""Alerts through outages: of many schedules, of replicas, and of the receiver."""

import asyncio
import urllib.request
from contextlib import contextmanager

import asyncpg

from tests.api.alerted import Alerted
from tests.api.vocabulary import MINUTE, SECOND, now, when
from tests.faults.driving import metric
from tests.support import block, eventually, fail, sql
from tocsin.domain.notifying import MOST_WAITING


def corner(server, executor, **fields):
    alerted = Alerted(server, executor, "jobs").register_both(batch=True)
    alerted.put(**fields)
    return alerted


def has_read_the_log(server):
    query = "SELECT (SELECT position FROM followers) = (SELECT position FROM event_positions)"
    return sql(server.database_url, query)[0][0]


@contextmanager
def follower_stalled(server):
    """As if a replica were stuck in a step."""
    with asyncio.Runner() as runner:
        connection = runner.run(asyncpg.connect(server.database_url))
        runner.run(connection.execute("BEGIN; SELECT FROM followers FOR UPDATE"))
        yield
        runner.run(connection.close())


def test_an_outage_is_one_notification_and_so_is_a_recovery_that_is_spread_out(
    start_server, executor
):
    flags = {"public_url": "https://tocsin.example.com/ops/"}
    first = start_server(**flags)
    second = start_server(database_url=first.database_url, **flags)
    t = corner(second, executor, group_for=SECOND)
    t.call("HoldDispatch", note="everything waits, but for notifications")
    names = [f"job-{number:03}" for number in range(300)]

    def define(schedule_ids, **fields):
        definitions = [t.definition(schedule_id=name, **fields) for name in schedule_ids]
        t.call("ApplySchedules", schedules=definitions)

    due = now()
    define(names, at=due)
    eventually(lambda: t.call("GetStatus").waiting_schedules == len(names))
    with follower_stalled(first):
        define(names, at=due, max_delay=SECOND / 10)
        eventually(lambda: t.call("GetStatus").finished_schedules == len(names))
        # Each gets a next run that is near enough for a recovery to wait for it.
        define(names, every=4 * MINUTE)
    (missed,) = t.told(1)
    assert (missed["condition"], missed["count"]) == ("MISSED", 300)
    assert missed["summary"] == (
        "300 schedules missed a run (job-000, job-001, job-002 and 297 more). The commonest "
        "cause: it could not start within max_delay (0.1s): dispatch is held. "
        "Each is tried again at its next due time."
    )
    assert [entry["schedule_id"] for entry in missed["schedules"]] == names[:20]
    assert missed["schedules"][0]["url"] == "https://tocsin.example.com/ops/schedule?id=job-000"

    t.call("ReleaseDispatch")
    t.passes(when(t.succeeds(names[0]).end_time) + 2 * SECOND)
    first.kill()
    t.call("DeleteSchedule", schedule_id=names[1])
    define(names[2:], every=SECOND, max_runs=1)
    recovered = t.told(2)[1]
    assert (recovered["count"], recovered["unresolved"]) == (300, 0)
    assert "299 succeeded and 1 was deleted" in recovered["summary"]
    t.until_notifications("SUCCEEDED", "SUCCEEDED")


def test_retention_waits_for_the_follower_which_goes_on_after_a_crash(start_server, executor):
    server = start_server(retention="1s")
    t = corner(server, executor)
    t.create()
    with follower_stalled(server):
        t.fails()
        # Once this request has expired, so would the events before it.
        t.call("TriggerSchedule", schedule_id=t.id, request_id="marks the time")
        eventually(lambda: not sql(server.database_url, "SELECT FROM requests"))
        server.kill()
    server.start()
    assert t.gist(2) == [("FAILED", [t.id]), ("RECOVERED", [t.id])]
    eventually(lambda: not sql(server.database_url, "SELECT FROM event_batches"))
    t.call("DeleteAlert", alert_id=t.id)
    assert not sql(server.database_url, "SELECT FROM followers")
    eventually(lambda: len(sql(server.database_url, "SELECT FROM agendas")) == 1)


def test_news_adds_up_behind_a_full_queue_and_none_is_lost(start_server, executor):
    server = start_server()
    t = corner(server, executor, group_for=0 * SECOND)
    executor.script(t.receiver, then=block())
    for _ in range(MOST_WAITING - 1):
        t.call("TestAlert", alert_id=t.id)
    t.told(MOST_WAITING - 1)
    for name in "abc":
        t.create(schedule_id=name)
        t.fails(name)
        eventually(lambda: has_read_the_log(server))
        assert len(t.notifications()) == MOST_WAITING
    *samples, stuck = executor.wait_for_calls(MOST_WAITING, behavior_id=t.receiver)
    executor.script(t.receiver, block())
    stuck.release(fail("HTTP 503"))
    eventually(lambda: metric(server, "tocsin_undelivered_alerts") == 1)
    with urllib.request.urlopen(server.http_url) as overview:
        assert "1 alert undelivered" in overview.read().decode()
    for call in [*samples, executor.wait_for_calls(MOST_WAITING + 1, behavior_id=t.receiver)[-1]]:
        call.release()
    assert t.gist(MOST_WAITING + 2)[-2:] == [("FAILED", ["a"]), ("FAILED", ["b", "c"])]
    eventually(lambda: metric(server, "tocsin_undelivered_alerts") == 0)
