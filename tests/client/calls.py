"""Calls an executor the way Tocsin does."""

from tocsin.v1.executor_pb2 import ExecuteBatchRequest, ExecuteRequest


def attempt(behavior_id, token="token", **fields):
    return ExecuteRequest(behavior_id=behavior_id, attempt_token=token, **fields)


async def open_batch(stub, attempts, **options):
    call = stub.ExecuteBatch(**options)
    await call.write(ExecuteBatchRequest(attempts=attempts))
    return call


async def read_outcomes(call, count):
    """The next `count` outcomes, by token."""
    outcomes = {}
    while len(outcomes) < count:
        for outcome in (await call.read()).outcomes:
            assert outcome.attempt_token not in outcomes
            outcomes[outcome.attempt_token] = outcome.response
    assert len(outcomes) == count
    return outcomes
