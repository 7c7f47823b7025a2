"""Reads a PostgreSQL URL, and finds the host in it that takes writes."""

import asyncio
import os
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import asyncpg

from tocsin.domain.errors import StartupError

CONNECT_SECONDS = 3

# asyncpg would send these options of libpq to the server, which refuses them. Tocsin watches its
# connections and chooses its host by itself, so none of them is needed.
_UNNEEDED = {
    "fallback_application_name",
    "keepalives",
    "keepalives_count",
    "keepalives_idle",
    "keepalives_interval",
    "load_balance_hosts",
    "sslcompression",
    "target_session_attrs",
    "tcp_user_timeout",
}
_CERTIFICATE_FILES = {
    "sslrootcert": "root certificate",
    "sslcert": "client certificate",
    "sslkey": "client key",
    "sslcrl": "revocation list",
}
# An error's own message could quote a part of the password.
_MALFORMED = (
    "--database-url is not like postgresql://user:password@host:5432/name; "
    "percent-encode any special character in the password"
)
_LEFT_BY_ASYNCPG = repr(ConnectionError("unexpected connection_lost() call"))
_CONNECT_ERRORS = (
    OSError,
    asyncpg.PostgresError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
)


class OnlyStandbys(ConnectionError):
    """No primary answers, but a standby does."""


def cause_of(error: BaseException) -> str:
    """One line. It leaves out PostgreSQL's details, which can quote a user's row."""
    message = error.args[0] if isinstance(error, asyncpg.PostgresError) else error
    return " ".join(str(message).split()) or "no answer in time"


@dataclass(frozen=True)
class Host:
    name: str
    options: dict[str, Any] = field(repr=False)
    """The arguments of `asyncpg.connect`."""


@dataclass(frozen=True)
class Primary:
    host: Host
    connection: asyncpg.Connection
    read_only: bool


class Hosts:
    def __init__(self, url: str) -> None:
        try:
            self._hosts = _hosts_in(url)
        except ValueError:
            raise StartupError(_MALFORMED) from None

    async def connect(self) -> Primary:
        """The first host that takes writes, or else a primary that is set to be read-only.

        A standby is never used, since it may not have all that watchers have already seen.
        """
        causes, standbys = [], 0
        read_only: Host | None = None
        for host in self._hosts:
            try:
                primary = await _connect(host)
            except _CONNECT_ERRORS as error:
                causes.append(f"{host.name}: {_explain(error)}")
                standbys += isinstance(error, OnlyStandbys)
                continue
            if not primary.read_only:
                # Trying it first from now on avoids a former primary that comes back writable.
                self._hosts = [host, *(other for other in self._hosts if other is not host)]
                return primary
            primary.connection.terminate()
            read_only = read_only or host
        if read_only:
            return await _connect(read_only)
        raise (OnlyStandbys if standbys else ConnectionError)("; at ".join(causes))


async def open_connection(*arguments: Any, **options: Any) -> asyncpg.Connection:
    try:
        connection: asyncpg.Connection = await asyncpg.connect(*arguments, **options)
    except (RuntimeError, AttributeError) as error:
        # uvloop raises the first if the peer hangs up before a write, as a proxy may. If that is
        # just after the question about TLS, asyncpg raises the second as it handles the first.
        raise ConnectionResetError("it closed the connection at once") from error
    return connection


def log_unhandled(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """A loop's exception handler. After such a hang-up asyncpg also leaves a failed future."""
    is_bare_future = type(context.get("future")) is asyncio.Future
    if not (is_bare_future and repr(context.get("exception")) == _LEFT_BY_ASYNCPG):
        loop.default_exception_handler(context)


async def _connect(host: Host) -> Primary:
    try:
        connection = await open_connection(**host.options)
    except asyncpg.ClientConfigurationError:
        raise
    except (ValueError, IndexError, OverflowError) as error:
        if isinstance(error, ssl.SSLError):
            raise
        raise StartupError(_MALFORMED) from None
    try:
        ((standby, read_only),) = await connection.fetch(
            "SELECT pg_is_in_recovery(), current_setting('transaction_read_only')::boolean",
            timeout=host.options["timeout"],
        )
        if standby:
            raise OnlyStandbys("it is a read-only standby")
    except BaseException:
        connection.terminate()
        raise
    return Primary(host, connection, read_only)


def _explain(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"its certificate is not trusted ({error.verify_message}). The URL must name a host "
            "that is in the certificate, and its authority's file as sslrootcert"
        )
    return cause_of(error)


def _hosts_in(url: str) -> list[Host]:
    """asyncpg has one timeout for all the hosts of a URL, so each gets a URL of its own."""
    scheme, _, rest = url.partition("://")
    # The brackets of several IPv6 hosts would not pass as one host.
    parts = urlsplit("//" + rest.replace("[", "%5B").replace("]", "%5D"))
    # With a stray `@`, a part of the password could be taken for a host, and be shown.
    stray = parts.netloc.count("@") > 1 or "@" in parts.path + parts.fragment
    if stray or scheme not in ("postgresql", "postgres"):
        raise ValueError
    query = dict(parse_qsl(parts.query, strict_parsing=True))
    query = {name: value for name, value in query.items() if name not in _UNNEEDED}
    options = {
        # With no named statements, and with settings made for each transaction, PgBouncer's
        # transaction mode needs nothing special.
        "statement_cache_size": 0,
        "server_settings": {"application_name": "tocsin"},
        "target_session_attrs": "any",
        "timeout": _take_timeout(query),
        "ssl": _take_tls(query),
    }
    user, at, addresses = parts.netloc.rpartition("@")

    def host(name: str, address: str, **place: str) -> Host:
        dsn = f"{scheme}://{user}{at}{address}{parts.path}?{urlencode(query | place)}"
        return Host(name or "its socket", options | {"dsn": dsn})

    if addresses or "host" not in query:
        addresses = addresses.replace("%5B", "[").replace("%5D", "]")
        return [host(address, address) for address in addresses.split(",")]
    names, ports = query["host"].split(","), query.get("port", "").split(",")
    return [
        host(f"{name}:{port}" if port else name, "", host=name, **({"port": port} if port else {}))
        for name, port in zip(names, ports * len(names) if len(ports) == 1 else ports, strict=True)
    ]


def _take_timeout(query: dict[str, str]) -> int:
    """To libpq zero means no limit, but then a silent host would hide the others for ever."""
    seconds = query.pop("connect_timeout", "0")
    if not seconds.isdecimal():
        raise StartupError("--database-url: connect_timeout must be a whole number of seconds")
    return int(seconds) or CONNECT_SECONDS


def _take_tls(query: dict[str, str]) -> ssl.SSLContext | None:
    """Settles the options that asyncpg lacks. With None, it goes by those that are left."""

    def option(name: str) -> str | None:
        return query.get(name) or os.environ.get(f"PG{name.upper()}")

    binding = query.pop("channel_binding", "prefer")
    if binding not in ("disable", "prefer", "require"):
        raise StartupError("--database-url: channel_binding must be disable, prefer or require")
    if binding == "require" and option("sslmode") not in ("verify-ca", "verify-full"):
        # asyncpg cannot bind a channel. Checking the certificate also proves who the server is.
        query.update(sslmode="verify-full", sslrootcert=option("sslrootcert") or "system")
    if option("sslmode") == "disable":
        return None
    system_roots = option("sslrootcert") == "system"
    for name, what in _CERTIFICATE_FILES.items():
        if (path := option(name)) and path != "system":
            try:
                Path(path).open().close()
            except OSError as error:
                raise StartupError(
                    f"--database-url: cannot read the {what} {path} ({name}): {error.strerror}"
                ) from None
    if not system_roots:
        return None
    context = ssl.create_default_context()
    try:
        if certificate := option("sslcert"):
            context.load_cert_chain(certificate, option("sslkey"), query.get("sslpassword", ""))
        if revoked := option("sslcrl"):
            context.load_verify_locations(revoked)
            context.verify_flags |= ssl.VERIFY_CRL_CHECK_CHAIN
    except ssl.SSLError as error:
        raise StartupError(f"--database-url: cannot use sslcert or sslcrl: {error}") from None
    return context
