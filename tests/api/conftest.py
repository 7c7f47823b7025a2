"""Each test gets its own corner of the module's server, so those that wait can wait together."""

import base64
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api.vocabulary import Tocsin


def _corner(test, server, executor):
    tocsin = Tocsin(server, executor, re.sub(r"\W+", "-", test.name.removeprefix("test_"))[:200])
    tocsin.register()
    return tocsin


@pytest.fixture(scope="module")
def shared_server(start_shared_server):
    secret_key = base64.urlsafe_b64encode(os.urandom(32)).decode()
    return start_shared_server(
        admin_token="the-admin-token-of-the-api-tests", secret_key=secret_key
    )


@pytest.fixture
def tocsin(request, shared_server, shared_executor, transport):
    """A `Tocsin` whose behavior is registered."""
    if "side_by_side" in request.fixturenames:
        return None
    return _corner(request.node, shared_server.over(transport), shared_executor)


@pytest.fixture(scope="module")
def side_by_side(request, shared_server, shared_executor):
    """Starts all of the module's tests at once. They may take `tocsin` and parameters, no more."""

    def run(test):
        parameters = test.callspec.params if hasattr(test, "callspec") else {}
        test.function(_corner(test, shared_server, shared_executor), **parameters)

    tests = [test for test in request.session.items if test.path == request.path]
    with ThreadPoolExecutor(len(tests)) as threads:
        yield {test: threads.submit(run, test) for test in tests}


def pytest_pyfunc_call(pyfuncitem):
    if started := pyfuncitem.funcargs.get("side_by_side"):
        started[pyfuncitem].result()
        return True
    return None
