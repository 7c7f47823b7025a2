"""Which https connections carry a second request, and that no request is lost or sent twice."""

import asyncio
import ssl
import time
from contextlib import asynccontextmanager, suppress

import aiohttp
import pytest

from tests.api.vocabulary import state
from tests.delivery.hooks import register_as, run
from tests.support.receiver import Receiver, reply
from tocsin.delivery import kept_connections
from tocsin.delivery.kept_connections import KeptConnections


@pytest.fixture
def served(authority, monkeypatch):
    """Yields a function that makes a request, and the connection that each request came on."""
    monkeypatch.setattr(kept_connections, "_KEPT_SECONDS", 60)

    @asynccontextmanager
    async def serving(before_reply=None):
        arrivals = []

        async def serve(reader, writer):
            with suppress(asyncio.IncompleteReadError, OSError):
                while await reader.readuntil(b"\r\n\r\n"):
                    arrivals.append(writer)
                    if before_reply:
                        await before_reply()
                    writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")
            writer.close()

        async def request():
            async with session.post(f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}"):
                pass

        tls = authority.server_context("kept")
        connector = KeptConnections(ssl=ssl.create_default_context(cafile=authority.ca), limit=0)
        async with (
            await asyncio.start_server(serve, "127.0.0.1", 0, ssl=tls) as server,
            aiohttp.ClientSession(connector=connector) as session,
        ):
            yield request, arrivals

    return serving


async def test_a_burst_shares_connections(served):
    async with served() as (request, arrivals):
        await asyncio.gather(*(request() for _ in range(150)))
    assert len(arrivals) == 150 > len(set(arrivals))


async def test_slow_requests_do_not_wait_for_each_other(served):
    async with served(asyncio.Barrier(20).wait) as (request, arrivals):
        await asyncio.gather(*(request() for _ in range(20)))
    assert len(set(arrivals)) == 20


async def test_a_server_that_closed_an_idle_connection_gets_new_ones_from_then_on(served):
    async with served() as (request, arrivals):
        await request()
        await request()
        assert len(set(arrivals)) == 1
        arrivals[0].close()
        await request()
        await request()
    assert (len(arrivals), len(set(arrivals))) == (4, 3)


def test_a_request_that_breaks_a_kept_connection_is_unknown_and_not_sent_again(tocsin, authority):
    unanswered = []

    def answer_and_hang_up_on_the_next(request):
        reply()(request)
        if following := request.connection.recv(4096):
            unanswered.append(following)

    with Receiver(authority.server_context("rude")) as receiver:
        trust = {"ca_certificate": authority.ca.read_text()}
        # aiohttp would repeat a PUT by itself.
        register_as(tocsin, "PLAIN", receiver.url, tls=trust, method="PUT")
        receiver.script(then=answer_and_hang_up_on_the_next)
        ended, give_up = [], time.monotonic() + 60
        while not unanswered and time.monotonic() < give_up:
            ended.append(state(run(tocsin)))
    assert ended == ["SUCCEEDED"] * len(receiver.requests) + ["FAILED/OUTCOME_UNKNOWN"]
