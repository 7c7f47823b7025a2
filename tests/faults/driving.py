"""Short ways to set up and read a server, through the generated stubs."""

import itertools
import threading
import time
import urllib.request
from datetime import UTC, datetime, timedelta

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from prometheus_client.parser import text_string_to_metric_families

from tests.support import PATIENCE, eventually
from tocsin.v1 import behavior_pb2, execution_pb2, schedule_pb2
from tocsin.v1.execution_pb2 import ExecutionState, Reason

SECOND = timedelta(seconds=1)
HOUR = timedelta(hours=1)

# What a replica sends PostgreSQL to start an attempt, for `Proxy.intercept`.
CLAIM = b'["RUNNING"'
COMMIT = b"COMMIT\0"


def now():
    return datetime.now(UTC)


def time_of(timestamp):
    return timestamp.ToDatetime(UTC)


def sleep_until(moment):
    time.sleep(max(0, (moment - now()).total_seconds()))


def register(server, behavior_id, executor, *, batch=False, **fields):
    behavior = {"behavior_id": behavior_id, "grpc": {"address": executor.address, "batch": batch}}
    request = behavior_pb2.RegisterBehaviorRequest(behavior=behavior | fields)
    server.api.behaviors.RegisterBehavior(request)


def apply(server, schedules):
    request = schedule_pb2.ApplySchedulesRequest(schedules=schedules)
    return server.api.schedules.ApplySchedules(request).schedules


def create(server, name, executor, *, behavior=None, **fields):
    """A schedule with a behavior of the same name. With no timing it is due once, at once."""
    register(server, name, executor, **behavior or {})
    timing = {} if {"cron", "every", "at"} & fields.keys() else {"at": now()}
    return apply(server, [{"schedule_id": name, "behavior_id": name, **timing, **fields}])[0]


def schedule(server, schedule_id):
    request = schedule_pb2.GetScheduleRequest(schedule_id=schedule_id)
    return server.api.schedules.GetSchedule(request).schedule


def invoke(server, behavior_id):
    request = execution_pb2.InvokeBehaviorRequest(behavior_id=behavior_id)
    return server.api.executions.InvokeBehavior(request).execution.execution_id


def cancel(server, execution_id):
    request = execution_pb2.CancelExecutionRequest(execution_id=execution_id)
    return server.api.executions.CancelExecution(request).execution


def execution(server, execution_id):
    request = execution_pb2.GetExecutionRequest(execution_id=execution_id)
    return server.api.executions.GetExecution(request).execution


def ended(server, execution_id):
    request = execution_pb2.WaitExecutionRequest(execution_id=execution_id)
    return server.api.executions.WaitExecution(request, timeout=PATIENCE).execution


def executions(server, **filters):
    """Oldest first."""
    request, found = execution_pb2.ListExecutionsRequest(page_size=1000, **filters), []
    while True:
        page = server.api.executions.ListExecutions(request)
        found += page.executions
        if not page.next_page_token:
            return found[::-1]
        request.page_token = page.next_page_token


def fate(record):
    """Such as "SUCCEEDED" or "SKIPPED/OUTDATED", of an execution or an event."""
    state = ExecutionState.Name(record.state).removeprefix("EXECUTION_STATE_")
    reason = Reason.Name(record.reason).removeprefix("REASON_")
    return f"{state}/{reason}" if record.reason else state


def fates(server, schedule_id):
    return [fate(found) for found in executions(server, schedule_id=schedule_id)]


def refusal(call, *arguments):
    with pytest.raises(grpc.RpcError) as caught:
        call(*arguments)
    return caught.value


def serving(server, service=""):
    reply = server.api.health.Check(HealthCheckRequest(service=service))
    return reply.status == HealthCheckResponse.SERVING


def metric(server, name, *, token=None, **labels):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    request = urllib.request.Request(f"{server.http_url}/metrics", headers=headers)
    with urllib.request.urlopen(request, timeout=PATIENCE) as reply:
        families = list(text_string_to_metric_families(reply.read().decode()))
    samples = (sample for family in families for sample in family.samples)
    return next((s.value for s in samples if s.name == name and s.labels == labels), None)


class Watcher:
    """Collects `events` from now on. When a stream breaks it resumes on the next server."""

    def __init__(self, *servers, **filters):
        self.events = []
        self.breaks = []
        self.request = execution_pb2.WatchExecutionsRequest(**filters)
        self._servers = servers
        self._closed = False
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self):
        self._thread.start()
        eventually(lambda: self.request.cursor)
        return self

    def __exit__(self, *_):
        self._closed = True
        while self._thread.is_alive():
            self.move_on()
            self._thread.join(0.05)

    def move_on(self):
        self._stream.cancel()

    def fates(self, execution_id):
        return [fate(event) for event in self.events if event.execution_id == execution_id]

    def _watch(self):
        for server in itertools.cycle(self._servers):
            if self._closed:
                return
            try:
                self._stream = server.api.executions.WatchExecutions(self.request)
                for message in self._stream:
                    self.events += message.events
                    self.request.cursor = message.cursor
            except grpc.RpcError as error:
                self.breaks.append(error.code())
                time.sleep(0.05)
