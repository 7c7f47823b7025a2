"""One server with authentication serves most of these tests. They keep apart by their ids."""

import re

import pytest
from cryptography.fernet import Fernet

from tests.security.issuer import AUDIENCE, Issuer
from tests.security.people import ADMIN_TOKEN, DATABASE_PASSWORD, METRICS_TOKEN, Admin
from tests.support import Server
from tests.support.certificates import Authority


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("tls"))


@pytest.fixture(scope="session")
def issuer(authority):
    with Issuer(authority.server_context("issuer")) as issuer:
        yield issuer


@pytest.fixture(scope="session")
def server(postgres, issuer, authority):
    with Server(
        database_url=postgres.create_database().replace("@", f":{DATABASE_PASSWORD}@"),
        admin_token=ADMIN_TOKEN,
        metrics_token=METRICS_TOKEN,
        secret_key=Fernet.generate_key().decode(),
        oidc_issuer=issuer.url,
        oidc_audience=AUDIENCE,
        env={"SSL_CERT_FILE": str(authority.ca)},
    ) as server:
        yield server


@pytest.fixture
def admin(request, server, shared_executor, transport):
    """An `Admin` whose behavior is registered."""
    name = re.sub(r"\W+", "-", request.node.name)[:200]
    admin = Admin(server.over(transport), shared_executor, name)
    admin.register()
    return admin
