"""An executor that is being replaced can have Tocsin wait for longer than a lease."""

import grpc
import pytest

from tests.faults.driving import HOUR, ended, execution
from tests.faults.test_many_reports import detach
from tocsin.v1.execution_pb2 import HeartbeatAttemptsRequest


def test_a_lease_lasts_through_an_announced_absence_until_the_next_heartbeat(
    start_server, executor
):
    server = start_server(lease="2s")

    def heartbeat(attempt, **fields):
        heartbeats = [{"attempt_token": attempt.attempt_token}]
        request = HeartbeatAttemptsRequest(heartbeats=heartbeats, **fields)
        return server.api.executions.HeartbeatAttempts(request)

    away = detach(server, "away", executor)
    heartbeat(away, away_for=HOUR)
    silent = detach(server, "silent", executor)
    assert "lease lapsed" in ended(server, silent.execution_id).detail
    assert not execution(server, away.execution_id).HasField("end_time")
    with pytest.raises(grpc.RpcError, match="away_for must be from 0 to 1 hour"):
        heartbeat(away, away_for=2 * HOUR)
    assert not heartbeat(away).cancelled_attempt_tokens
    assert "lease lapsed" in ended(server, away.execution_id).detail
