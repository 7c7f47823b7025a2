import pytest

from tests.faults.proxy import Proxy


@pytest.fixture
def proxy(database_url):
    """A `Proxy` in front of `database_url`."""
    with Proxy(database_url) as proxy:
        yield proxy
