"""Status, hold and forecast, and what a server offers to any gRPC client."""

import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from tests.api.vocabulary import (
    DAY,
    HOUR,
    METHODS,
    MINUTE,
    SECOND,
    Tocsin,
    around_today,
    now,
    state,
    states,
    when,
)
from tests.support import block, fail

KEEP_ALL = {"catch_up": "CATCH_UP_ALL", "max_delay": HOUR}


@pytest.fixture(autouse=True)
def leave_nothing_due(tocsin):
    yield
    for schedule in tocsin.call("ListSchedules").schedules:
        tocsin.call("DeleteSchedule", schedule_id=schedule.schedule_id)
    tocsin.call("ReleaseDispatch")


def forecast(tocsin, **fields):
    whole, *later = tocsin.pages("ForecastDispatch", **fields)
    for page in later:
        whole.MergeFrom(page)
    return whole


def places(executions):
    return sorted((execution.schedule_id, when(execution.due_time)) for execution in executions)


def last_reasons(executions):
    """A hold goes on skipping, so only a schedule's last due time is judged as if after a gap."""
    in_order = sorted(executions, key=lambda execution: when(execution.due_time))
    return {execution.schedule_id: state(execution) for execution in in_order}


def test_reflection_describes_every_service(tocsin):
    reflection = ProtoReflectionDescriptorDatabase(tocsin.server.api.channel)
    services = {method.containing_service.full_name for _, method in METHODS.values()}
    assert services | {"grpc.health.v1.Health"} < set(reflection.get_services())
    assert all(reflection.FindFileContainingSymbol(name).service for name in services)


@pytest.mark.parametrize("service", ["", "liveness", "tocsin.v1.ScheduleService"])
def test_health_is_serving(tocsin, service):
    status = tocsin.server.api.health.Check(HealthCheckRequest(service=service)).status
    assert status == HealthCheckResponse.SERVING


def test_status_counts_schedules_by_state(tocsin):
    tocsin.executor.script("busy", block())
    tocsin.executor.script("failing", fail())
    tocsin.create(schedule_id="off", state="SCHEDULE_STATE_DEACTIVATED")
    tocsin.create(schedule_id="busy", at=now())
    tocsin.wait(tocsin.create(schedule_id="done", at=now()).future)
    failing = tocsin.create(schedule_id="failing", at=now(), retry_policy={"retry_delay": HOUR})
    tocsin.reaches("RETRYING", failing.future)
    status = tocsin.call("GetStatus")
    counts = ("active", "retry", "deactivated", "finished", "waiting")
    assert [getattr(status, f"{name}_schedules") for name in counts] == [1, 1, 1, 1, 0]
    assert (status.running_executions, status.HasField("hold")) == (1, False)


def test_a_hold_stops_scheduled_runs_but_not_manual_ones(tocsin):
    hold = tocsin.call("HoldDispatch", note="moving racks").hold
    assert tocsin.call("HoldDispatch", note="second").hold == hold
    future = tocsin.create(at=now()).future
    tocsin.until(lambda run: run.detail == "waiting: dispatch is held", future)
    assert tocsin.why().explanation == "It is overdue: dispatch is held."
    status = tocsin.call("GetStatus")
    assert (status.hold.note, status.waiting_schedules) == ("moving racks", 1)
    assert status.oldest_waiting_time == future.due_time
    assert state(tocsin.wait(tocsin.trigger())) == "SUCCEEDED"
    assert state(tocsin.read(future)) == "CREATED"
    tocsin.call("ReleaseDispatch")
    assert state(tocsin.wait(future)) == "SUCCEEDED"


def test_a_plain_hold_and_its_release_leave_a_planned_freeze_alone(tocsin):
    freeze = tocsin.call("HoldDispatch", start_time=now() + DAY, strict=True).hold
    assert tocsin.call("HoldDispatch", note="moving racks").hold.hold_id == ""
    tocsin.call("ReleaseDispatch")
    (left,) = tocsin.call("GetStatus").holds
    tocsin.call("ReleaseDispatch", hold_id=left.hold_id)
    assert (left.start_time, left.strict) == (freeze.start_time, True)


def test_the_flag_holds_before_the_first_dispatch_and_outlasts_a_restart(start_server, executor):
    tocsin = Tocsin(start_server(hold=True), executor, "held")
    tocsin.register()
    future = tocsin.create(at=now()).future
    tocsin.server.restart(hold=None)
    assert tocsin.call("GetStatus").HasField("hold")
    assert (state(tocsin.read(future)), tocsin.calls()) == ("CREATED", [])
    tocsin.call("ReleaseDispatch")
    assert state(tocsin.wait(future)) == "SUCCEEDED"


@pytest.mark.parametrize("ending", ["RESCHEDULED", "REQUESTED"])
def test_due_times_that_a_hold_kept_are_accounted_for_when_their_future_ends(tocsin, ending):
    tocsin.call("HoldDispatch")
    future = tocsin.create(every=SECOND, **KEEP_ALL).future
    second = when(future.due_time) + SECOND
    tocsin.passes(second)
    assert tocsin.why(second).explanation.startswith("It was due then, but nothing has started")
    tocsin.update(every=HOUR) if ending == "RESCHEDULED" else tocsin.cancel(future)
    ended = tocsin.read(future)
    assert state(ended) == f"CANCELLED/{ending}"
    assert when(ended.end_time) - when(ended.covers_until) < SECOND
    assert tocsin.why(second).explanation.startswith("Every due time from ")


def test_a_forecast_for_next_year_is_short_and_changes_nothing(tocsin):
    first = now() + HOUR
    schedule = tocsin.create(every=SECOND, start_time=first)
    foreseen = forecast(tocsin, time=first + 365 * DAY)
    assert states(foreseen.would_skip) == ["SKIPPED/OUTDATED", "SKIPPED/SUPERSEDED"]
    assert foreseen.would_skip[0].execution_id == schedule.future.execution_id
    assert [when(run.due_time) for run in foreseen.would_run] == [first + 365 * DAY]
    assert tocsin.get() == schedule


def test_the_forecast_is_what_then_happens(tocsin):
    tocsin.answer(then=block())
    tocsin.executor.script("retry", block(), block())
    for name in ("retry", "overlap", "queue", "replace"):
        tocsin.create(schedule_id=name, at=now(), retry_policy={"retry_delay": SECOND / 10})
    calls = {call.request.schedule_id: call for call in tocsin.calls(4)}
    tocsin.call("HoldDispatch")
    calls["retry"].release(fail())

    # Three due times each and then no more, so that how soon the release comes does not matter.
    first = now() + 3 * SECOND
    thrice = {"every": SECOND, "start_time": first, "end_time": first + 2 * SECOND}
    kinds = {
        "latest": {},
        "all": KEEP_ALL | {"overlap": "OVERLAP_ALLOW"},
        "stale": {"max_delay": SECOND / 10},
        "excluded": {"exclusions": around_today()},
        "overlap": {},
        "queue": {"overlap": "OVERLAP_QUEUE", "max_delay": MINUTE * 30},
        "replace": {"overlap": "OVERLAP_REPLACE"},
    }
    many = [tocsin.definition(schedule_id=name, **thrice, **kind) for name, kind in kinds.items()]
    tocsin.call("ApplySchedules", schedules=many)
    foreseen = forecast(tocsin, time=first + 3 * SECOND, page_size=3)
    assert {run.schedule_id for run in foreseen.would_run} == {"retry", "latest", "all", "replace"}
    assert [run.schedule_id for run in foreseen.would_wait] == ["queue"]
    tocsin.passes(when(foreseen.time))
    assert state(tocsin.read(calls["replace"].request)) == "RUNNING"
    assert places(forecast(tocsin).would_run) == places(foreseen.would_run)

    tocsin.call("ReleaseDispatch")
    started = [call.request for call in tocsin.calls(4 + len(foreseen.would_run))[4:]]
    assert places(map(tocsin.read, started)) == places(foreseen.would_run)

    ended = [run for run in tocsin.history() if run.HasField("end_time")]
    assert places(ended) == places(foreseen.would_skip)
    assert last_reasons(ended) == last_reasons(foreseen.would_skip)
    assert tocsin.get("queue").future.due_time == foreseen.would_wait[0].due_time
