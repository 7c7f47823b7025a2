"""JWTs, against an issuer that these tests run."""

import asyncio
import time
from contextlib import closing, suppress
from urllib.parse import urlsplit

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from tests.api.vocabulary import now, refused, state
from tests.security.issuer import AUDIENCE, Issuer
from tests.security.people import ADMIN_TOKEN, Person
from tests.support.receiver import hang_up, reply
from tocsin.api import oidc
from tocsin.domain.errors import Unauthenticated, Unavailable
from tocsin.settings import Settings
from tocsin.v1.cluster_pb2 import GetStatusRequest


def test_the_subject_and_its_groups_are_principals(admin, issuer):
    admin.create()
    for principal, level in (("user:admin", "READ"), ("group:ops", "READ_WRITE")):
        admin.call("SetGrant", grant=admin.grant(principal, level))
    alone = Person(admin, issuer.token(sub="admin", aud=["another", AUDIENCE]))
    status = alone.call("GetStatus")
    assert (status.principal, status.admin) == ("user:admin", False)
    assert state(alone.get(), "access_level") == "READ"
    for groups in (["dev", "ops", 7, "\0"], "ops"):
        member = Person(admin, issuer.token(sub="admin", groups=groups))
        assert member.deactivate().deactivated_by == "user:admin"
    with refused("NOT_FOUND"):
        Person(admin, issuer.token(sub="group:ops", groups=["user:admin"])).get()


@pytest.mark.parametrize(
    ("flaw", "cause"),
    [
        ({"exp": 1_000_000_000}, "expired"),
        ({"exp": None}, "exp"),
        ({"exp": "never"}, "refused"),
        ({"nbf": 9_000_000_000}, "not valid yet"),
        ({"aud": "another"}, "Audience"),
        ({"aud": None}, "aud"),
        ({"iss": "https://another.test"}, "issuer"),
        ({"sub": None}, "sub"),
        ({"sub": "a\nb"}, "subject"),
        ({"signer": ("ES256", ec.generate_private_key(ec.SECP256R1()))}, "Signature"),
        ({"signer": ("EdDSA", ed25519.Ed25519PrivateKey.generate())}, "refused"),
        ({"signer": ("HS256", "a shared secret of thirty-two bytes")}, "must be signed"),
        ({"signer": ("none", None)}, "must be signed"),
        ({"key_id": "made-up"}, "no such key"),
    ],
)
def test_a_flawed_jwt_is_refused(admin, issuer, flaw, cause):
    with refused("UNAUTHENTICATED", cause):
        Person(admin, issuer.token(**flaw)).call("GetStatus")


def test_a_new_key_works_at_the_first_try(admin, issuer):
    issuer.add_key("RS256", rsa.generate_private_key(65537, 2048))
    assert Person(admin, issuer.token()).outcome("GetStatus") == "OK"
    issuer.add_key()


@pytest.fixture
def own_issuer():
    with Issuer() as issuer:
        yield issuer


@pytest.fixture
def verify(own_issuer, monkeypatch):
    """A verifier in this process, so that its pauses can be short."""
    monkeypatch.setattr(oidc, "_BETWEEN_FETCHES_SECONDS", 0.1)
    settings = Settings(admin_token="x" * 16, oidc_issuer=own_issuer.url, oidc_audience=AUDIENCE)
    verifier = oidc.OidcVerifier(settings)
    return lambda token: verifier.caller(token, now())


async def test_a_withdrawn_key_stops_working(own_issuer, verify, monkeypatch):
    old = own_issuer.token()
    await verify(old)
    own_issuer.keys.clear()
    monkeypatch.setattr(oidc, "_KEYS_SECONDS", 0)
    with pytest.raises(Unauthenticated, match="no such key"):
        await verify(old)


async def test_known_keys_outlast_an_outage_and_others_wait(own_issuer, verify, monkeypatch):
    known = own_issuer.token()
    await verify(known)
    own_issuer.stop()
    own_issuer.add_key()
    monkeypatch.setattr(oidc, "_KEYS_SECONDS", 0)
    assert (await verify(known)).principal == "user:ann"
    with pytest.raises(Unavailable):
        await verify(own_issuer.token())
    own_issuer.start()
    assert (await verify(own_issuer.token())).principal == "user:ann"


@pytest.mark.parametrize(
    "answer",
    [hang_up, reply(500), reply(200, b"<html>"), reply(200, [1]), reply(200, {"jwks_uri": "x"})],
)
async def test_a_broken_issuer_is_an_outage(own_issuer, verify, answer):
    own_issuer.script(then=answer)
    with pytest.raises(Unavailable):
        await verify(own_issuer.token())


async def test_made_up_key_ids_do_not_flood_the_issuer(own_issuer, verify):
    started = time.monotonic()
    tokens = [own_issuer.token(key_id=str(number)) for number in range(50)]
    errors = await asyncio.gather(*map(verify, tokens), return_exceptions=True)
    assert {type(error) for error in errors} == {Unauthenticated}
    assert len(own_issuer.requests) <= 4
    with pytest.raises(Unauthenticated):
        await verify(tokens[0])
    assert own_issuer.requests[-1].time - started >= 0.1


async def test_the_issuer_is_reached_through_https_proxy(issuer, start_server, authority):
    tunnels = []

    async def copy(reader, writer):
        with suppress(ConnectionError), closing(writer):
            while data := await reader.read(2**16):
                writer.write(data)

    async def tunnel(reader, writer):
        tunnels.append((await reader.readuntil(b"\r\n\r\n")).decode().split()[1])
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))

    port = urlsplit(issuer.url).port
    async with await asyncio.start_server(tunnel, "127.0.0.1", 0) as proxy:
        url = f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
        env = {"HTTPS_PROXY": url, "https_proxy": url, "NO_PROXY": "", "no_proxy": ""}
        server = start_server(
            admin_token=ADMIN_TOKEN,
            oidc_issuer=issuer.url,
            oidc_audience=AUDIENCE,
            env=env | {"SSL_CERT_FILE": str(authority.ca)},
        )
        get_status = server.connect(issuer.token()).cluster.GetStatus
        assert (await asyncio.to_thread(get_status, GetStatusRequest())).principal == "user:ann"
    assert set(tunnels) == {urlsplit(issuer.url).netloc}
