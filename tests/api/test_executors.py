"""What an executor is sent, and what its answers mean, through `Execute` and `ExecuteBatch`."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest

from tests.api.vocabulary import MINUTE, SECOND, nested, now, state
from tests.support import Executor, block, eventually, fail, succeed
from tocsin.v1.executor_pb2 import ExecuteResponse

pytestmark = pytest.mark.usefixtures("side_by_side")
both_ways = pytest.mark.parametrize("batch", [False, True], ids=["single", "batch"])


def too_deep_for_protobuf():
    answer = ExecuteResponse()
    level = answer.result
    for _ in range(40):
        level = level.get_or_create_struct("in")
    return answer


UNFIT_RESULTS = {
    "large": succeed(text="x" * 300_000),
    "over-a-message": succeed(text="x" * 5_000_000),
    "deep": succeed(**nested(25)),
    "nan": succeed(ratio=float("nan")),
}


def due_together(tocsin, count, **fields):
    """Runs that are overdue from the start, so they are claimed together, with one attempt each."""
    fields |= {"at": now(), "retry_policy": {"max_retries": 0}}
    many = [tocsin.definition(schedule_id=f"{tocsin.id}-{n}", **fields) for n in range(count)]
    tocsin.call("ApplySchedules", schedules=many)
    return tocsin.calls(count)


@contextmanager
def bare_executor(**handlers):
    """The address of an executor that serves just these methods, in bytes."""
    service = grpc.method_handlers_generic_handler("tocsin.v1.ExecutorService", handlers)
    server = grpc.server(ThreadPoolExecutor(2), [service])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        server.stop(None)


@both_ways
def test_an_attempt_is_committed_and_then_sent_with_all_it_needs(tocsin, batch):
    tocsin.register(batch=batch, secret="hush-hush", timeout=5 * MINUTE)
    tocsin.answer(block())
    future = tocsin.start(entity_id="vm-7", arguments={"keep": 7}).future
    (call,) = tocsin.calls(1)
    sent = call.request
    assert state(tocsin.read(future)) == "RUNNING"
    assert (sent.execution_id, sent.due_time) == (future.execution_id, future.due_time)
    assert (sent.schedule_id, sent.entity_id, sent.arguments) == (tocsin.id, "vm-7", {"keep": 7})
    assert (sent.attempt, state(sent, "trigger"), sent.timeout.seconds) == (1, "SCHEDULED", 300)
    assert (call.batched, call.metadata["authorization"]) == (batch, "Bearer hush-hush")
    call.release(succeed(bytes=7, files=["a", None]))
    assert tocsin.wait(future).result == {"bytes": 7, "files": ["a", None]}


@both_ways
def test_an_empty_reply_is_a_success_and_an_invocation_has_no_schedule(tocsin, batch):
    tocsin.register(batch=batch)
    tocsin.answer(ExecuteResponse())
    run, sent = tocsin.wait(tocsin.invoke()), tocsin.calls(1)[0].request
    assert (state(run), run.schedule_id) == ("SUCCEEDED", "")
    assert (state(sent, "trigger"), sent.schedule_id) == ("MANUAL", "")


@both_ways
@pytest.mark.parametrize("status", ["UNAVAILABLE", "CANCELLED", "INTERNAL"])
def test_any_status_but_ok_is_a_failed_attempt(tocsin, batch, status):
    tocsin.register(batch=batch)
    tocsin.answer(grpc.StatusCode[status])
    run = tocsin.wait(tocsin.start().future)
    assert [attempt.error for attempt in run.attempts] == [f"{status}: as scripted", ""]


@both_ways
def test_a_timeout_ends_the_call_and_fails_the_attempt(tocsin, batch):
    tocsin.register(batch=batch, timeout=4 * SECOND)
    tocsin.answer(block())
    run = tocsin.wait(tocsin.invoke())
    assert state(run) == "FAILED/OUTCOME_UNKNOWN"
    assert "timeout" in run.attempts[0].error
    eventually(lambda: tocsin.calls(1)[0].cancelled)


@both_ways
@pytest.mark.parametrize("result", UNFIT_RESULTS)
def test_an_unfit_result_is_dropped_with_a_note_and_stays_a_success(tocsin, batch, result):
    tocsin.register(batch=batch)
    tocsin.answer(UNFIT_RESULTS[result])
    run = tocsin.wait(tocsin.invoke())
    assert (state(run), run.HasField("result")) == ("SUCCEEDED", False)
    assert "the result was dropped" in run.detail


def test_a_result_too_deep_for_protobuf_stays_a_success(tocsin):
    reply = too_deep_for_protobuf().SerializeToString()
    with bare_executor(Execute=grpc.unary_unary_rpc_method_handler(lambda *_: reply)) as address:
        tocsin.register(grpc={"address": address})
        run = tocsin.wait(tocsin.invoke())
    assert state(run) == "SUCCEEDED"
    assert "24 levels" in run.detail


@both_ways
def test_a_huge_error_is_cut_and_keeps_its_meaning(tocsin, batch):
    tocsin.register(batch=batch)
    tocsin.answer(fail("nul \0 " + "é" * 2_500_000 + " disk full", permanent=True))
    run = tocsin.wait(tocsin.start().future)
    error = run.attempts[0].error
    assert state(run) == "FAILED/PERMANENT_FAILURE"
    assert re.fullmatch(r"nul \ufffd é+ … \[cut\] … é+ disk full", error)
    assert len(error.encode()) <= 2048


def test_each_attempt_of_a_batch_has_its_own_end_and_a_slow_one_holds_up_none(tocsin):
    tocsin.register(batch=True)
    tocsin.answer(then=block())
    slow, good, bad, unwanted = due_together(tocsin, 4)
    tocsin.cancel(unwanted.request)
    eventually(lambda: unwanted.cancelled)
    good.release()
    bad.release(fail(permanent=True))
    assert state(tocsin.wait(good.request)) == "SUCCEEDED"
    assert state(tocsin.wait(bad.request)) == "FAILED/PERMANENT_FAILURE"
    assert (state(tocsin.read(slow.request)), slow.cancelled) == ("RUNNING", False)
    slow.release()
    assert state(tocsin.wait(slow.request)) == "SUCCEEDED"


def test_a_batch_never_outgrows_a_message(tocsin):
    tocsin.register(batch=True)
    calls = due_together(tocsin, 20, arguments={"text": "x" * 250_000})
    assert {state(tocsin.wait(call.request)) for call in calls} == {"SUCCEEDED"}


def test_an_executor_without_batches_is_told_apart(tocsin):
    with bare_executor() as address:
        tocsin.register(grpc={"address": address, "batch": True})
        assert "unset grpc.batch" in tocsin.wait(tocsin.invoke()).detail


def test_a_batch_that_ends_unanswered_fails_its_attempts(tocsin):
    silence = grpc.stream_stream_rpc_method_handler(lambda messages, _: iter(next(messages)[:0]))
    with bare_executor(ExecuteBatch=silence) as address:
        tocsin.register(grpc={"address": address, "batch": True})
        assert "without answering" in tocsin.wait(tocsin.invoke()).detail


@both_ways
def test_a_call_past_the_executors_limit_on_streams_waits_and_is_never_sent_stale(tocsin, batch):
    with Executor(options=[("grpc.max_concurrent_streams", 1)]) as narrow:
        tocsin.register(grpc={"address": narrow.address, "batch": batch})
        narrow.script(tocsin.id, block())
        first = tocsin.invoke()
        (call,) = narrow.wait_for_calls()
        due = now() + SECOND
        hasty = tocsin.definition(at=due, max_delay=2 * SECOND)
        patient = tocsin.definition(schedule_id=f"{tocsin.id}-patient", at=due)
        hasty, patient = tocsin.call("ApplySchedules", schedules=[hasty, patient]).schedules
        tocsin.passes(due + 2 * SECOND)
        call.release()
        assert state(tocsin.wait(hasty.future)) == "SKIPPED/OUTDATED"
        assert state(tocsin.wait(first)) == state(tocsin.wait(patient.future)) == "SUCCEEDED"
        assert len(narrow.calls) == 2
