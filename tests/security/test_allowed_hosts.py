"""An owner's behavior reaches only its allowed hosts. Every server here is the test's own."""

import pytest

from tests.api.vocabulary import refused, state
from tests.support.mail import MailServer
from tests.support.receiver import Receiver, reply


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def mail():
    with MailServer() as server:
        yield server


@pytest.fixture(params=["grpc", "webhook", "email"])
def executor_at(request, shared_executor, receiver, mail):
    """Gives the fields of a behavior that reaches one of these servers by a host of choice."""
    field, place, rest = {
        "grpc": ("address", shared_executor.address, {}),
        "webhook": ("url", receiver.url, {"format": "WEBHOOK_FORMAT_PLAIN"}),
        "email": ("smtp_url", mail.url, {"from_address": "a@b", "to_addresses": ["c@d"]}),
    }[request.param]
    return lambda host: {request.param: {field: place.replace("127.0.0.1", host), **rest}}


def allow(team, *hosts):
    team.call("PutNamespace", namespace={"namespace_id": team.name, "allowed_hosts": hosts})


def register(person, **fields):
    person.call("RegisterBehavior", behavior={"behavior_id": person.id, **fields})


def run(team):
    return team.wait(team.invoke(arguments={"text": "hello"}))


def test_it_is_judged_when_it_is_put_and_again_when_it_connects(admin, executor_at):
    team = admin.team()
    for hosts in ([], ["127.0.0.2"], ["*.localhost", "db.example.com"]):
        allow(team, *hosts)
        for host in ("127.0.0.1", "localhost"):
            with refused("PERMISSION_DENIED", f"{host} is outside", "allowed_hosts"):
                register(team.owner, **executor_at(host), idempotent=True)

    for hosts in (["127.0.0.0/30"], ["localhost"]):
        allow(team, *hosts)
        register(team.owner, **executor_at("localhost"))
        assert state(run(team)) == "SUCCEEDED"

    # The name now resolves outside the range, and an edit by the admin does not lift the rule.
    allow(team, "127.0.0.2")
    register(team, **executor_at("localhost"), max_concurrency=5)
    stopped = run(team)
    assert state(stopped).startswith("FAILED")
    assert "localhost is outside the allowed_hosts" in stopped.detail


def test_each_address_of_a_grpc_executor_is_judged(admin):
    team = admin.team()
    with refused("PERMISSION_DENIED", "127.0.0.2 is outside"):
        register(team.owner, grpc={"address": f"{admin.executor.address},127.0.0.2:1"})


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_not_followed(admin, receiver, status):
    team = admin.team()
    allow(team, "localhost")
    with Receiver() as elsewhere:
        receiver.script(reply(status, location=elsewhere.url))
        url = receiver.url.replace("127.0.0.1", "localhost")
        register(team.owner, webhook={"url": url, "format": "WEBHOOK_FORMAT_PLAIN"})
        assert str(status) in run(team).detail
        assert not elsewhere.requests
