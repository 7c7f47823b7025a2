"""What a handler is given, and what becomes of what it returns or raises."""

import asyncio
import functools
import sys
from datetime import UTC, datetime, timedelta

import pytest

from tests.client.calls import attempt, open_batch, read_outcomes
from tocsin.client import Failure, Trigger
from tocsin.structs import from_struct


@pytest.fixture(params=["sync", "async", "async behind a plain decorator"])
def execute(request, kit, serve):
    """Runs a function as a handler of each kind, and checks that both RPCs answer alike."""

    async def run(function, **fields):
        async def awaited(run):
            return function(run)

        handlers = {"sync": function, "async": awaited}
        kit.behavior("job")(handlers.get(request.param, lambda run: awaited(run)))
        stub = await serve(kit)
        alone = await stub.Execute(attempt("job", **fields))
        batch = await open_batch(stub, [attempt("job", **fields)])
        assert await read_outcomes(batch, 1) == {"token": alone}
        return alone

    return run


def raising(error):
    def handler(run):
        raise error

    return handler


class Unprintable(Exception):
    def __str__(self):
        raise RuntimeError


async def test_a_run_has_plain_values(execute):
    runs = []
    due = datetime(2030, 1, 2, 3, tzinfo=UTC)
    ids = {"execution_id": "e", "schedule_id": "s", "entity_id": "vm-1", "traceparent": "t"}
    same = {**ids, "attempt": 2, "due_time": due, "timeout": timedelta(hours=1)}
    reply = await execute(runs.append, **same, trigger="TRIGGER_MANUAL", arguments={"keep": 30})

    assert reply.WhichOneof("outcome") is None
    assert {name: getattr(runs[0], name) for name in same} == same
    assert runs[0].trigger is Trigger.MANUAL
    assert repr(runs[0].arguments) == "{'keep': 30}"
    assert not runs[0].cancelled


async def test_a_dict_is_the_result(execute):
    reply = await execute(lambda run: {"files": [1, 2]})
    assert from_struct(reply.result) == {"files": [1, 2]}


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ({"file": object()}, "the result.file cannot be sent: JSON cannot hold the type object"),
        ({"log": "x" * 5_000_000}, "over 256 KiB"),
        ({"name": "\udcff"}, "not valid Unicode"),
        (False, "must be a dict"),
    ],
    ids=["type", "size", "text", "shape"],
)
async def test_a_result_that_cannot_be_sent_is_still_a_success(execute, value, cause):
    reply = await execute(lambda run: value)
    assert cause in reply.result["note"]


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (KeyError("disk"), "KeyError: 'disk'"),
        (Failure("the disk is full"), "the disk is full"),
        (Failure("caf\udce9 \0"), "caf\\udce9 \0"),
        (Failure("x" * 5_000_000 + "why"), "x" * 4093 + "why"),
        (Unprintable(), "Unprintable: <exception str() failed>"),
        (asyncio.CancelledError(), "CancelledError"),
    ],
    ids=["any", "own words", "odd text", "huge", "unprintable", "stray cancellation"],
)
async def test_an_exception_is_a_failure(execute, error, message):
    failure = (await execute(raising(error))).failure
    assert failure.message.endswith(message) and len(failure.message) <= 4096
    assert not failure.permanent and not failure.HasField("retry_after")


async def test_exiting_ends_only_the_attempt(execute):
    assert (await execute(lambda run: sys.exit(3))).failure.message == "SystemExit: 3"


async def test_a_failure_can_steer_the_retry(execute):
    error = Failure("no", permanent=True, retry_after=timedelta(seconds=1.5))
    failure = (await execute(raising(error))).failure
    assert failure.permanent
    assert failure.retry_after.ToTimedelta() == timedelta(seconds=1.5)


async def test_an_unknown_behavior_fails_by_name(kit, serve):
    reply = await (await serve(kit)).Execute(attempt("nope"))
    assert reply.failure.message == "this executor has no behavior 'nope'"


def test_a_handler_that_would_not_run_is_refused(kit):
    def generator(run):
        yield

    kit.behavior("job")(print)
    with pytest.raises(ValueError, match="already has a handler"):
        kit.behavior("job")(print)
    with pytest.raises(ValueError, match="would never run"):
        kit.behavior("other")(functools.partial(generator))
    with pytest.raises(ValueError, match="behavior_id must be a string"):
        kit.behavior(generator)
