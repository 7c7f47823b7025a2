"""The URLs that PostgreSQL's own clients take."""

import asyncio
import gc
import shutil
import socket
from types import SimpleNamespace

import pytest
import uvloop

from tests.support import Postgres, free_port
from tests.support.certificates import Authority
from tests.support.postgres import with_hosts
from tocsin.domain.errors import StartupError
from tocsin.store.hosts import Hosts, log_unhandled


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def encrypted(authority):
    with Postgres() as postgres:
        folder = postgres.data_dir / "postgres"
        for source, name in zip(authority.issue("db"), ["server.crt", "server.key"], strict=True):
            shutil.copy(source, folder / name)
            shutil.chown(folder / name, folder.stat().st_uid)
            (folder / name).chmod(0o600)
        postgres.configure(ssl="on")
        yield postgres


async def ask(url, query):
    connection = (await Hosts(url).connect()).connection
    try:
        return await connection.fetchval(query)
    finally:
        await connection.close()


def test_a_server_starts_on_the_url_of_a_hosted_database(encrypted, authority, start_server):
    options = "sslmode=require&channel_binding=require&connect_timeout=10&keepalives=1"
    url = f"{encrypted.create_database()}?{options}"
    start_server(database_url=url, env={"SSL_CERT_FILE": str(authority.ca)})


@pytest.mark.parametrize(
    "options",
    [
        "sslrootcert=system",
        "sslmode=verify-full&sslrootcert=system",
        "sslmode=require&channel_binding=require",
    ],
)
async def test_the_certificate_is_checked_against_the_roots_of_the_system(
    encrypted, authority, monkeypatch, options
):
    url = f"{encrypted.url()}?{options}"
    with pytest.raises(ConnectionError, match=r"certificate is not trusted.*sslrootcert"):
        await Hosts(url).connect()
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.ca))
    assert await ask(url, "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")


async def test_channel_binding_goes_by_the_root_certificate_that_is_named(encrypted, authority):
    url = f"{encrypted.url()}?channel_binding=require&sslrootcert={authority.ca}"
    assert await ask(url, "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")


async def test_channel_binding_is_never_met_by_a_plain_connection(postgres):
    with pytest.raises(ConnectionError, match="rejected SSL"):
        await Hosts(f"{postgres.url()}?channel_binding=require").connect()
    assert await ask(f"{postgres.url()}?channel_binding=prefer", "SELECT true")


@pytest.mark.parametrize("form", ["authority", "query"])
async def test_each_host_has_its_own_timeout(postgres, form):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        ports = silent.getsockname()[1], free_port(), postgres.port
        url = f"{with_hosts(postgres.url(), *ports)}?connect_timeout=1"
        if form == "query":
            places = f"host={','.join(['127.0.0.1'] * 3)}&port={','.join(map(str, ports))}"
            url = f"postgresql://tocsin@/postgres?{places}&connect_timeout=1"
        assert await ask(url, "SELECT inet_server_port()") == postgres.port


async def test_the_failure_of_each_host_is_named():
    ports = free_port(), free_port()
    with pytest.raises(ConnectionError, match=rf"^\[::1\]:{ports[0]}: .* 127.0.0.1:{ports[1]}: "):
        await Hosts(f"postgresql://me@[::1]:{ports[0]},127.0.0.1:{ports[1]}/db").connect()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("connect_timeout=soon", "connect_timeout must be a whole number"),
        ("channel_binding=yes", "channel_binding must be"),
        ("sslcert=/absent/me.pem", "cannot read the client certificate /absent/me.pem"),
    ],
)
def test_a_wrong_option_is_named(options, cause):
    with pytest.raises(StartupError, match=cause):
        Hosts(f"postgresql://me@127.0.0.1/db?{options}")


def assert_a_hang_up_is_an_outage(handed_over):
    """`handed_over` returns the protocol that asyncpg gets, and chooses when to `hang_up`."""

    async def connect(listener):
        loop = asyncio.get_running_loop()
        loop.set_exception_handler(log_unhandled)
        create_connection = loop.create_connection

        async def created(*arguments, **options):
            transport, protocol = await create_connection(*arguments, **options)

            async def hang_up():
                listener.accept()[0].close()
                while not transport.is_closing():
                    await asyncio.sleep(0.01)
                await asyncio.sleep(0.01)

            return transport, await handed_over(protocol, hang_up)

        loop.create_connection = created
        await Hosts(f"postgresql://tocsin@127.0.0.1:{listener.getsockname()[1]}/x").connect()

    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        pytest.raises(ConnectionError, match="closed the connection at once"),
    ):
        uvloop.run(connect(listener))


def test_a_host_that_hangs_up_as_it_declines_tls_is_an_outage():
    async def declining(protocol, hang_up):
        async def answer_late():
            await hang_up()
            return False

        protocol.on_data.cancel()
        return SimpleNamespace(on_data=answer_late())

    assert_a_hang_up_is_an_outage(declining)


def test_a_host_that_hangs_up_before_the_first_write_is_an_outage(caplog):
    async def late(protocol, hang_up):
        other = asyncio.get_running_loop().create_future()
        other.set_exception(ConnectionError("of something else"))
        await hang_up()
        return protocol

    assert_a_hang_up_is_an_outage(late)
    gc.collect()
    assert [str(record.exc_info[1]) for record in caplog.records] == ["of something else"]
