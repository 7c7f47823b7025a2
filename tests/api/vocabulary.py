"""The few words that the API tests are written in. They use nothing but the generated stubs."""

from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import grpc
import pytest
from google.protobuf.message_factory import GetMessageClass

from tests.support import PATIENCE, eventually
from tocsin.v1 import (
    access_pb2,
    alert_pb2,
    behavior_pb2,
    calendar_pb2,
    cluster_pb2,
    execution_pb2,
    schedule_pb2,
)

SECOND, MINUTE, HOUR, DAY = (timedelta(seconds=n) for n in (1, 60, 3600, 86_400))

over_both_transports = pytest.mark.parametrize("transport", ["grpc", "http"])

METHODS = {
    method.name: (stub, method)
    for stub, module in {
        "access": access_pb2,
        "calendars": calendar_pb2,
        "alerts": alert_pb2,
        "behaviors": behavior_pb2,
        "cluster": cluster_pb2,
        "executions": execution_pb2,
        "schedules": schedule_pb2,
    }.items()
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}


class Tocsin:
    """One test's corner of a server. Its behavior and its schedule are both named `id`."""

    def __init__(self, server, executor, id):
        self.server, self.executor, self.id = server, executor, id
        self._false_starts = set()

    def call(self, rpc, **fields):
        return self.send(rpc, GetMessageClass(METHODS[rpc][1].input_type)(**fields))

    def send(self, rpc, request):
        return getattr(getattr(self.server.api, METHODS[rpc][0]), rpc)(request, timeout=PATIENCE)

    def pages(self, rpc, **fields):
        pages = [self.call(rpc, **fields)]
        while token := pages[-1].next_page_token:
            pages.append(self.call(rpc, **fields, page_token=token))
        return pages

    def register(self, *, batch=False, **fields):
        grpc = {"address": self.executor.address, "batch": batch}
        behavior = {"behavior_id": self.id, "grpc": grpc, **fields}
        return self.call("RegisterBehavior", behavior=behavior).behavior

    def definition(self, **fields):
        timing = {} if fields.keys() & {"cron", "at"} else {"every": HOUR}
        return {"schedule_id": self.id, "behavior_id": self.id, **timing, **fields}

    def create(self, **fields):
        """Hourly, unless another timing is given."""
        return self.call("CreateSchedule", schedule=self.definition(**fields)).schedule

    def start(self, **fields):
        """A schedule that is due at once, and then not for an hour."""
        # A start_time that has passed by the time it arrives would set only the phase.
        lead = SECOND / 4
        while True:
            first = now() + lead
            schedule = self.create(start_time=first, **fields)
            if when(schedule.future.due_time) == first:
                return schedule
            self._false_starts.add(schedule.future.execution_id)
            self.call("DeleteSchedule", schedule_id=schedule.schedule_id)
            lead *= 4

    def update(self, *paths, **fields):
        schedule = {"schedule_id": self.id, **fields}
        return self.call("UpdateSchedule", schedule=schedule, update_mask={"paths": paths}).schedule

    def get(self, schedule_id=None):
        return self.call("GetSchedule", schedule_id=schedule_id or self.id).schedule

    def deactivate(self):
        return self.call("DeactivateSchedule", schedule_id=self.id).schedule

    def reactivate(self):
        return self.call("ReactivateSchedule", schedule_id=self.id).schedule

    def delete(self):
        self.call("DeleteSchedule", schedule_id=self.id)

    def trigger(self, **fields):
        return self.call("TriggerSchedule", schedule_id=self.id, **fields).execution

    def invoke(self, **fields):
        return self.call("InvokeBehavior", behavior_id=self.id, **fields).execution

    def why(self, time=None):
        return self.call("ExplainSchedule", schedule_id=self.id, time=time)

    def read(self, execution):
        return self.call("GetExecution", execution_id=execution.execution_id).execution

    def wait(self, execution):
        return self.call("WaitExecution", execution_id=execution.execution_id).execution

    def cancel(self, execution):
        return self.call("CancelExecution", execution_id=execution.execution_id).execution

    def history(self, **filters):
        """Its behavior's executions, oldest first."""
        pages = self.pages("ListExecutions", behavior_id=self.id, **filters)
        listed = [execution for page in pages for execution in page.executions]
        return [e for e in reversed(listed) if e.execution_id not in self._false_starts]

    def until(self, holds, execution=None):
        """The schedule, or the given execution, once `holds` is true of it."""

        def check():
            seen = self.read(execution) if execution else self.get()
            assert holds(seen), seen
            return seen

        return eventually(check)

    def reaches(self, wanted, execution=None):
        return self.until(lambda seen: state(seen) == wanted, execution)

    def passes(self, time):
        """Waits until the server's clock is past `time`."""
        eventually(lambda: now() > time and when(self.call("GetStatus").time) > time)

    def answer(self, *answers, **then):
        self.executor.script(self.id, *answers, **then)

    def calls(self, count=None):
        """What its executor was sent: so far, or the first `count` once they have come."""
        if count is None:
            return self.executor.find_calls(behavior_id=self.id)
        return self.executor.wait_for_calls(count, behavior_id=self.id)


@contextmanager
def refused(code, *phrases):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    message = caught.value.details()
    assert caught.value.code().name == code, message
    assert all(phrase in message for phrase in phrases), message


def invalid(*phrases):
    return refused("INVALID_ARGUMENT", *phrases)


def state(message, field="state"):
    """An enum field by its short name, with the reason if there is one: `SKIPPED/OVERLAP`."""
    values = message.DESCRIPTOR.fields_by_name[field].enum_type.values_by_number
    name = values[getattr(message, field)].name.removeprefix(values[0].name[: -len("UNSPECIFIED")])
    has_reason = field == "state" and getattr(message, "reason", 0)
    return f"{name}/{state(message, 'reason')}" if has_reason else name


def states(messages):
    return [state(message) for message in messages]


def now():
    return datetime.now(UTC)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def when(timestamp):
    return timestamp.ToDatetime(UTC)


def around_today():
    """Exclusions that hold for a whole test, even one that runs over midnight."""
    return [{"first_date": str((now() - DAY).date()), "last_date": str((now() + DAY).date())}]


def nested(levels):
    return {"in": nested(levels - 1)} if levels > 1 else {"end": True}
