"""Fixtures over `tests.support`. Those named `shared_…` last for a module, the rest for a test."""

import os
import signal
from collections import Counter
from contextlib import ExitStack, contextmanager

import pytest

from tests.support import Executor, Postgres, Server, clean_environment

LINES_SHOWN_ON_FAILURE = 60
# These take long for their number of tests, so at the end they would keep other workers waiting.
FIRST = (
    "chaos/",
    "bench/test_tiny_pass",
    "examples/",
    "web/test_every_page",
    "web/test_flows",
    "docs/test_manual",
    "cli/test_demo",
    "files/test_manual",
    "files/test_agent_across_networks",
)
# These start no process, so their files are short enough to fill the gaps at the end.
LAST = ("domain/", "wording/")

_open_servers = []


def pytest_configure():
    for name in os.environ.keys() - clean_environment().keys():
        del os.environ[name]
    # A script's background job ignores Ctrl-C, and the programs under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The same goes for the hang-up that `nohup` ignores. A handler, unlike that, is not inherited.
    if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: None)


def pytest_collection_modifyitems(items):
    """Workers take whole files in this order, so the longest should come first."""
    sizes = Counter(item.path for item in items)

    def place(item):
        name = item.nodeid.removeprefix("tests/")
        return not name.startswith(FIRST), name.startswith(LAST), -sizes[item.path]

    items.sort(key=place)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.failed:
        for server in _open_servers:
            tail = "".join(server.output[-LINES_SHOWN_ON_FAILURE:])
            report.sections.append((f"Log of the server on {server.flags['listen']}", tail))
    return report


@pytest.fixture(scope="session")
def postgres():
    """The `Postgres` that this process's tests share. To stop or crash one, take `own_postgres`."""
    with Postgres() as postgres:
        yield postgres
        # A clean stop would first write to disk every database that is about to be deleted.
        postgres.crash()


@pytest.fixture
def own_postgres():
    """A `Postgres` for this test alone."""
    with Postgres() as postgres:
        yield postgres


@pytest.fixture
def database_url(postgres):
    """An empty database."""
    return postgres.create_database()


@contextmanager
def _server_starter(postgres):
    with ExitStack() as stack:

        def start(*, wait=True, **flags):
            if "database_url" not in flags and "data_dir" not in flags:
                flags["database_url"] = postgres.create_migrated_database()
            server = Server(quick=True, **flags)
            _open_servers.append(server)
            stack.callback(_open_servers.remove, server)
            stack.callback(server.close)
            return server.start() if wait else server.spawn()

        yield start


@pytest.fixture
def start_server(postgres):
    """`start_server(**flags)` returns a `Server` that is serving, or with `wait=False` starting.

    It gets a new, migrated database unless given `database_url` or `data_dir`. So a second replica
    is `start_server(database_url=first.database_url)`.
    """
    with _server_starter(postgres) as start:
        yield start


@pytest.fixture(scope="module")
def start_shared_server(postgres):
    """`start_server`, for a module's own fixtures."""
    with _server_starter(postgres) as start:
        yield start


@pytest.fixture(scope="module")
def shared_server(start_shared_server):
    """A `Server` with default settings. Tests that share it keep apart by their ids."""
    return start_shared_server()


@pytest.fixture
def transport():
    """How the API tests reach the server. `over_both_transports` runs one over HTTP as well."""
    return "grpc"


@pytest.fixture
def executor():
    """A listening `Executor`."""
    with Executor() as executor:
        yield executor


@pytest.fixture(scope="module")
def shared_executor():
    """A listening `Executor`. Tests that share it keep apart by their ids."""
    with Executor() as executor:
        yield executor
