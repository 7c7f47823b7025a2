import re

import pytest
from cryptography.fernet import Fernet

from tests.api.vocabulary import Tocsin
from tests.support.certificates import Authority
from tests.support.receiver import Receiver


@pytest.fixture(scope="module")
def shared_server(start_shared_server):
    return start_shared_server(secret_key=Fernet.generate_key().decode())


@pytest.fixture
def tocsin(request, shared_server, executor):
    return Tocsin(shared_server, executor, re.sub(r"\W+", "-", request.node.name)[:200])


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("tls"))
