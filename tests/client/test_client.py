"""The client, against a real server."""

import asyncio
from datetime import UTC, date, datetime, timedelta

import pytest
from grpc import StatusCode

from tocsin.client import (
    AlertCondition,
    Backoff,
    CallError,
    Exclusion,
    ExecutionState,
    GrpcExecutor,
    Reason,
    RetryPolicy,
    ScheduleState,
    Selector,
    Trigger,
    WebhookExecutor,
)

DAY = timedelta(days=1)


@pytest.fixture
async def behavior(client, shared_executor, name):
    await client.register_behavior(name, GrpcExecutor(shared_executor.address))
    return name


async def test_behaviors(client, shared_executor, name):
    webhook = WebhookExecutor(f"http://{shared_executor.address}/hook", format="VCF")
    policy = RetryPolicy(backoff=Backoff.EXPONENTIAL, max_retries=0)
    stored = await client.register_behavior(
        name, webhook, secret="sesame", timeout=DAY, retry_policy=policy
    )
    assert (stored.webhook, stored.grpc, stored.has_secret) == (webhook, None, True)
    assert (stored.timeout, stored.retry_policy) == (DAY, policy)
    assert await client.get_behavior(name) == stored
    assert stored in [behavior async for behavior in client.list_behaviors()]

    await client.delete_behavior(name)
    with pytest.raises(CallError, match=name) as caught:
        await client.get_behavior(name)
    assert caught.value.code is StatusCode.NOT_FOUND


async def test_the_life_of_a_schedule(client, behavior, name):
    kept = {"arguments": {"keep": 30}, "exclusions": (Exclusion(*[date(2099, 1, 1)] * 2),)}
    created = await client.create_schedule(
        name, behavior_id=behavior, every=DAY, jitter=timedelta(minutes=1), **kept
    )
    assert created.state is ScheduleState.ACTIVE
    assert created.future.state is ExecutionState.CREATED

    updated = await client.update_schedule(name, cron="0 0 0 1 1 *", jitter=None)
    assert (updated.cron, updated.every, updated.jitter) == ("0 0 0 1 1 *", None, None)
    assert {field: getattr(updated, field) for field in kept} == kept
    with pytest.raises(CallError) as caught:
        await client.update_schedule(name, etag=created.etag, display_name="late")
    assert caught.value.code is StatusCode.ABORTED

    assert (await client.cancel(updated.future.execution_id)).reason is Reason.REQUESTED
    assert (await client.deactivate_schedule(name)).state is ScheduleState.DEACTIVATED
    assert (await client.reactivate_schedule(name)).state is ScheduleState.ACTIVE
    assert (await client.explain(name, created.create_time - DAY)).execution is None
    await client.delete_schedule(name)
    with pytest.raises(CallError):
        await client.get_schedule(name)


async def test_lists_and_forecasts_cover_every_page(client, behavior, name):
    due = datetime.now(UTC).replace(microsecond=0) + DAY
    wanted = {f"{name}-{n:03}": {"behavior_id": behavior, "at": due} for n in range(210)}
    assert all(change.created for change in await client.apply_schedules(wanted))

    listed = [schedule async for schedule in client.list_schedules(behavior_id=behavior)]
    assert [schedule.schedule_id for schedule in listed] == list(wanted)
    futures = client.list_executions(behavior_id=behavior, states=[ExecutionState.CREATED])
    assert len({future.execution_id async for future in futures}) == 210
    forecast = await client.forecast(due + timedelta(seconds=1))
    assert sum(run.behavior_id == behavior for run in forecast.would_run) == 210


async def test_preview(client):
    noon = datetime(2030, 1, 1, 12, tzinfo=UTC)
    preview = await client.preview(cron="0 0 13 * * *", time_zone="Asia/Tokyo", after=noon, count=2)
    assert preview.times == (noon + timedelta(hours=16), noon + timedelta(hours=40))


async def test_manual_runs(client, behavior, name):
    await client.create_schedule(name, behavior_id=behavior, every=DAY)
    first = await client.trigger(name, request_id=name)
    assert (await client.trigger(name, request_id=name)).execution_id == first.execution_id

    done = await client.wait(first.execution_id)
    assert (done.state, done.trigger) == (ExecutionState.SUCCEEDED, Trigger.MANUAL)
    assert [attempt.number for attempt in done.attempts] == [1]
    assert await client.get_execution(done.execution_id) == done
    assert len({(await client.invoke(behavior)).execution_id for _ in range(2)}) == 2


async def test_hold_and_release(client):
    hold = await client.hold("upgrade")
    assert (hold.note, (await client.status()).hold) == ("upgrade", hold)
    await client.release()
    assert (await client.status()).hold is None


async def test_a_scoped_hold_and_its_forecast(client, behavior):
    selector = Selector(behavior_id=behavior)
    hold = await client.hold(selector=selector, strict=True)
    assert (hold.selector, (await client.status()).holds) == (selector, (hold,))
    forecast = await client.forecast(selector=selector, include_totals=True)
    assert forecast.totals.would_run == 0
    await client.release(hold.hold_id)
    assert not (await client.status()).holds


async def test_a_watch_outlives_a_callers_timeout_and_its_cursor_misses_nothing(client, behavior):
    async with client.watch(behavior_id=behavior) as events:
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(0.01):
                await anext(events)
        await client.wait((await client.invoke(behavior)).execution_id)
        assert (await anext(events)).state is ExecutionState.CREATED
        cursor = events.cursor

    async with client.watch(behavior_id=behavior, cursor=cursor) as events:
        states = [(await anext(events)).state]
        while states[-1] is not ExecutionState.SUCCEEDED:
            states.append((await anext(events)).state)
    assert states[-2:] == ["RUNNING", "SUCCEEDED"]


async def test_calendars(client, name):
    stored = await client.put_calendar(name, holidays="US", weekends=True)
    assert (7, 4) in {(day.month, day.day) for day in stored.upcoming_holidays}
    assert await client.get_calendar(name) == stored
    assert name in [calendar.calendar_id async for calendar in client.list_calendars()]
    assert all(t.weekday() < 5 for t in (await client.preview(every=DAY, calendars=[name])).times)
    await client.delete_calendar(name)
    with pytest.raises(CallError, match=name):
        await client.get_calendar(name)


async def test_alerts(client, behavior, name):
    selector = Selector(id_prefix=name, labels={"team": "db"})
    stored = await client.put_alert(name, behavior, selector=selector, stale_after=DAY)
    assert (stored.selector, stored.stale_after) == (selector, DAY)
    assert AlertCondition.STALE in stored.effective_conditions
    assert await client.get_alert(name) == stored
    assert stored in [alert async for alert in client.list_alerts()]

    sample = await client.test_alert(name)
    assert (await client.wait(sample.execution_id)).state is ExecutionState.SUCCEEDED
    sent = [execution.execution_id async for execution in client.list_executions(alert_id=name)]
    assert sent == [sample.execution_id]

    await client.delete_alert(name)
    with pytest.raises(CallError, match=name):
        await client.get_alert(name)
