"""A database of two real hosts, one of them a synchronous standby."""

import pytest

from tests.faults.driving import create, ended, fate, serving
from tests.faults.proxy import Proxy
from tests.support import Postgres, block, eventually, succeed
from tests.support.postgres import with_hosts


@pytest.fixture
def pair():
    with Postgres() as first, first.standby() as second:
        yield first, second


def assert_runs(server, name, executor):
    job = create(server, name, executor)
    assert fate(ended(server, job.future.execution_id)) == "SUCCEEDED"


def test_the_writable_host_is_found_when_the_first_goes_silent_or_comes_back_as_a_standby(
    pair, start_server, executor
):
    first, second = pair
    url = first.create_database()
    with Proxy(url) as proxy:
        both = proxy.url.replace("/test_", f",127.0.0.1:{second.port}/test_")
        server = start_server(database_url=f"{both}?connect_timeout=1")
        executor.script("long", block())
        create(server, "long", executor)
        (call,) = executor.wait_for_calls()

        proxy.black_hole()
        first.crash()
        second.promote()
        call.release(succeed())
        server.wait_for_log("database is back")
        assert fate(ended(server, call.request.execution_id)) == "SUCCEEDED"
        assert_runs(server, "after-silence", executor)

    first.follow(second)
    other = start_server(database_url=with_hosts(url, first.port, second.port))
    for number in range(5):
        assert_runs(other, f"beside-a-standby-{number}", executor)

    second.crash()
    eventually(lambda: not serving(other))
    first.promote()
    eventually(lambda: serving(other))
    assert_runs(other, "back-on-the-first", executor)
    assert len(executor.find_calls(schedule_id="long")) == 1
