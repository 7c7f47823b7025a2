"""No request, however odd, is answered with INTERNAL or UNKNOWN, hangs, or stops the server."""

from uuid import uuid4

import grpc
import pytest
from hypothesis import HealthCheck, Phase, given, settings

from tests.api.generated import Requests
from tests.api.vocabulary import HOUR, METHODS, Tocsin, now, state

EXAMPLES = 30
DEFINING = {"CreateSchedule", "UpdateSchedule", "ApplySchedules", "PreviewSchedule"}
REFUSALS = {
    "INVALID_ARGUMENT",
    "NOT_FOUND",
    "ALREADY_EXISTS",
    "ABORTED",
    "FAILED_PRECONDITION",
    "OUT_OF_RANGE",
    "UNAUTHENTICATED",
}


def requests_about(tocsin):
    tocsin.create()
    alert = {"alert_id": tocsin.id, "behavior_id": tocsin.id}
    tocsin.call("PutAlert", alert=alert | {"selector": {"schedule_id": tocsin.id}})
    run, call = tocsin.wait(tocsin.trigger()), tocsin.calls(1)[0]
    ids = {
        "schedule_id": tocsin.id,
        "behavior_id": tocsin.id,
        "alert_id": tocsin.id,
        "execution_id": run.execution_id,
        "attempt_token": call.request.attempt_token,
        "principal": "someone",
    }
    whole = {
        "Schedule": tocsin.definition(),
        "Behavior": {"behavior_id": tocsin.id, "grpc": {"address": tocsin.executor.address}},
        "Alert": alert,
        "Grant": {"principal": "someone", "schedule_id": tocsin.id, "level": 1},
    }
    valid = ids | whole | {name.lower(): fields for name, fields in whole.items()}
    return Requests({name: [value] for name, value in ids.items()}, valid)


@pytest.mark.parametrize("rpc", METHODS)
def test_any_request_is_served_or_refused(tocsin, rpc):
    method = METHODS[rpc][1]

    @settings(
        max_examples=EXAMPLES * (5 if rpc in DEFINING else 1),
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(requests_about(tocsin).of(method.input_type))
    def send(request):
        if rpc == "CreateSchedule" and request.schedule.schedule_id == tocsin.id:
            request.schedule.schedule_id = str(uuid4())
        try:
            reply = tocsin.send(rpc, request)
            if method.server_streaming:
                next(reply)
                reply.cancel()
        except grpc.RpcError as error:
            assert error.code().name in REFUSALS, error.details()

    send()
    for hold in tocsin.call("GetStatus").holds:
        tocsin.call("ReleaseDispatch", hold_id=hold.hold_id)
    # What was accepted must also be fit to list, to forecast and to dispatch.
    tocsin.pages("ListSchedules", recent_executions=1)
    tocsin.pages("ForecastDispatch", time=now() + HOUR)
    witness = Tocsin(tocsin.server, tocsin.executor, f"after-{rpc}")
    witness.register()
    assert state(witness.wait(witness.create(at=now()).future)) == "SUCCEEDED"
    assert [line for line in tocsin.server.logs if line.get("level") == "error"] == []
