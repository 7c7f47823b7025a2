import re

import pytest

from tests.api.vocabulary import Tocsin
from tests.http_api.calls import ADMIN_TOKEN
from tests.support import Server


@pytest.fixture(scope="session")
def server(postgres):
    with Server(
        database_url=postgres.create_database(), admin_token=ADMIN_TOKEN, secret_key="A" * 43 + "="
    ) as server:
        yield server


@pytest.fixture
def tocsin(request, server, shared_executor):
    """A `Tocsin` that speaks gRPC, and whose behavior is registered."""
    tocsin = Tocsin(server, shared_executor, re.sub(r"\W+", "-", request.node.name)[:100])
    tocsin.register()
    return tocsin
