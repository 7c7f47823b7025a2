"""What is taken away on one replica stops working on another, in open streams too."""

import time

import pytest

from tests.api.vocabulary import SECOND, invalid, now, refused
from tests.security.people import Person
from tests.support import eventually
from tocsin.v1.execution_pb2 import WaitExecutionRequest

PROMISED_SECONDS = 5


@pytest.fixture(scope="module")
def replica(server, start_shared_server):
    flags = {name: value for name, value in server.flags.items() if "listen" not in name}
    return start_shared_server(**flags, env=server.env)


def watching(admin, token, replica):
    person = Person(admin, token, server=replica)
    stream = person.call("WatchExecutions")
    next(stream)
    return person, stream


def test_a_revoked_token(admin, replica):
    ann = admin.person("ann")
    kept = Person(admin, admin.person("ann").token, server=replica)
    elsewhere, stream = watching(admin, ann.token, replica)
    admin.call("RevokeToken", token_id=ann.token_id)
    revoked = time.monotonic()
    with refused("UNAUTHENTICATED", "revoked"):
        list(stream)
    assert time.monotonic() - revoked < PROMISED_SECONDS
    assert elsewhere.outcome("GetStatus") == "UNAUTHENTICATED"
    assert kept.outcome("GetStatus") == "OK"


def test_an_expired_token_or_jwt(admin, replica, issuer):
    assert Person(admin, issuer.token(), server=replica).outcome("GetStatus") == "OK"
    end = now() + 3 * SECOND
    tokens = admin.person("ann", expire_time=end).token, issuer.token(exp=end.timestamp())
    for person, stream in [watching(admin, token, replica) for token in tokens]:
        with refused("UNAUTHENTICATED", "expired"):
            list(stream)
        assert (now() - end).total_seconds() < PROMISED_SECONDS
        assert person.outcome("GetStatus") == "UNAUTHENTICATED"
    with invalid("already passed"):
        admin.call("CreateToken", principal="ann", expire_time=end)


def test_a_deleted_grant(admin, replica):
    admin.create()
    ann = admin.person("ann", "READ", "INVOKE")
    elsewhere, stream = watching(admin, ann.token, replica)
    events = (event for message in stream for event in message.events)
    seen = admin.wait(admin.trigger())
    while (event := next(events)).state != seen.state:
        assert event.execution_id == seen.execution_id

    admin.call("DeleteGrant", grant=admin.grant(ann.principal, "READ"))
    assert elsewhere.outcome("GetSchedule", schedule_id=admin.id) == "NOT_FOUND"
    admin.wait(admin.trigger())
    own = elsewhere.invoke()
    assert next(events).execution_id == own.execution_id
    stream.cancel()


def test_a_wait_gives_nothing_to_a_token_that_was_revoked_meanwhile(admin, replica):
    future = admin.create().future
    ann = admin.person("ann", "READ")
    elsewhere = Person(admin, ann.token, server=replica)
    waiting = elsewhere.server.api.executions.WaitExecution.future(
        WaitExecutionRequest(execution_id=future.execution_id)
    )
    assert elsewhere.read(future) == future
    admin.call("RevokeToken", token_id=ann.token_id)
    eventually(lambda: elsewhere.outcome("GetStatus") == "UNAUTHENTICATED")
    admin.cancel(future)
    with refused("UNAUTHENTICATED"):
        waiting.result()


def test_a_log_ends_for_whoever_loses_the_token_or_the_grant(admin, replica):
    future = admin.create().future
    ann, bob = admin.person("ann", "READ"), admin.person("bob", "READ")
    request = {"execution_id": future.execution_id, "follow": True}
    streams = [
        Person(admin, it.token, server=replica).call("StreamLog", **request) for it in (ann, bob)
    ]
    assert [next(stream).attempt for stream in streams] == [1, 1]
    admin.call("RevokeToken", token_id=ann.token_id)
    admin.call("DeleteGrant", grant=admin.grant(bob.principal, "READ"))
    for stream, code in zip(streams, ["UNAUTHENTICATED", "NOT_FOUND"], strict=True):
        with refused(code):
            list(stream)
