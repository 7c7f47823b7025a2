"""The stream behind the live feed."""

import json
from contextlib import contextmanager

from tests.web.site import ADMIN_TOKEN
from tocsin.v1.execution_pb2 import Event, WatchExecutionsResponse
from tocsin.web.pages.feed import Digest


@contextmanager
def events(site, **headers):
    """Yields an iterator of (cursor, data)."""

    def read(response):
        for line in response:
            cursor, data = line.decode().removeprefix("id: ").strip(), next(response)
            next(response)
            yield cursor, json.loads(data.removeprefix(b"data: "))

    with site.connect() as connection:
        connection.request("GET", "/events", headers=headers)
        yield read(connection.getresponse())


def test_a_flood_is_thinned_but_keeps_its_failures():
    digest = Digest()
    failure = Event(state="EXECUTION_STATE_FAILED")
    flood = [Event(state="EXECUTION_STATE_SUCCEEDED", attempt=n) for n in range(5000)]
    digest.add(WatchExecutionsResponse(events=[failure, *flood], cursor="c"))
    kept, left_out = digest.take()
    assert (kept[0], kept[-1]) == (flood[-1], failure)
    assert len(kept) == 5001 - left_out < 50
    assert digest.take() == ([], 0)


def test_it_resumes_by_cursor(site):
    with events(site) as stream:
        cursor, _ = next(stream)
    site.run(site.create("while-away").schedule_id)
    with events(site, **{"Last-Event-ID": cursor}) as stream:
        data = next(data for _, data in stream if "Succeeded" in data["rows"])
    assert data["schedules"] == ["while-away"]


def test_a_cursor_that_is_no_use_starts_again_and_says_so(site):
    with events(site, **{"Last-Event-ID": "rubbish"}) as stream:
        assert "away too long" in next(stream)[1]["rows"]


def test_it_ends_when_the_server_stops(site):
    with events(site) as stream:
        next(stream)
        assert site.server.stop() == 0
        list(stream)
    assert "Traceback" not in "".join(site.server.output)
    site.server.start()


def test_it_holds_only_what_the_viewer_may_read(locked_site):
    locked_site.create("theirs")
    locked_site.create("mine")
    token = locked_site.token("READ", "mine").token
    with (
        events(locked_site, Authorization=f"Bearer {token}") as mine,
        events(locked_site, Authorization=f"Bearer {ADMIN_TOKEN}") as everything,
    ):
        locked_site.run("theirs")
        assert next(data for _, data in everything if data["rows"])["schedules"] == ["theirs"]
        locked_site.run("mine")
        assert next(data for _, data in mine if data["rows"])["schedules"] == ["mine"]
