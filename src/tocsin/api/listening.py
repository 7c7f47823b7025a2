"""Where and how the server may listen. It is all checked before anything else starts."""

import os
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path

import grpc

from tocsin import local_accounts
from tocsin.domain.errors import StartupError
from tocsin.settings import Settings


@dataclass(frozen=True)
class ListenAddress:
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def free_address(flag: str, text: str, settings: Settings) -> ListenAddress:
    """Resolves `host:port`, so that the address that was judged is the one that is bound."""
    host, colon, port = text.rpartition(":")
    if not (colon and port.isascii() and port.isdigit() and int(port) < 65536):
        raise StartupError(f"{flag} must be host:port, such as 127.0.0.1:7420, not {text!r}")
    try:
        found = socket.getaddrinfo(host.strip("[]") or "0.0.0.0", port, type=socket.SOCK_STREAM)
        family, kind, _, _, place = min(found, key=lambda info: info[0] != socket.AF_INET)
        address = ListenAddress(str(place[0]), int(port))
        if not ip_address(address.host).is_loopback and not settings.admin_token:
            raise StartupError(
                f"{flag} {text} is beyond loopback, where anyone could run your jobs: "
                "set TOCSIN_ADMIN_TOKEN first"
            )
        # gRPC would not say why it cannot bind.
        with socket.socket(family, kind) as trial:
            trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            trial.bind(place)
    except (OSError, UnicodeError) as error:
        raise cannot_listen(flag, text, error) from None
    return address


def cannot_listen(flag: str, address: object, error: Exception) -> StartupError:
    cause = getattr(error, "strerror", None) or error
    return StartupError(f"cannot listen on {address} ({flag}): {cause}")


def hang_up(port: int) -> None:
    """Stops listening on gRPC's port, and then ends its connections. gRPC has no call for this."""
    # gRPC still owns the listener's descriptor, and logs an error if that no longer listens.
    with socket.create_server(("127.0.0.1", 0)) as idle:
        idle.setblocking(False)
        for listener in _sockets_on(port):
            with suppress(OSError):
                if listener.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN):
                    os.dup2(idle.fileno(), listener.fileno(), inheritable=False)
    for connection in _sockets_on(port):
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)


def _sockets_on(port: int) -> Iterator[socket.socket]:
    for descriptor in Path("/dev/fd").iterdir():
        with suppress(OSError):
            borrowed = socket.socket(fileno=int(descriptor.name))
            try:
                if borrowed.getsockname()[1:2] == (port,):
                    yield borrowed
            finally:
                borrowed.detach()


@contextmanager
def token_file(address: ListenAddress, token: str) -> Iterator[Path]:
    """Leaves the token where the CLI and the client of this account look for it."""
    path = local_accounts.token_path(str(address))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.touch(0o600, exist_ok=False)
        path.write_text(token)
    except OSError as error:
        raise StartupError(
            "this system does not tell which account is calling, and a token cannot be left in "
            f"{path.parent} ({error.strerror}): set TOCSIN_ADMIN_TOKEN"
        ) from None
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


@dataclass(frozen=True)
class ServerTls:
    grpc: grpc.ServerCredentials
    http: ssl.SSLContext


def server_tls(settings: Settings) -> ServerTls | None:
    cert, key, client_ca = settings.tls_cert, settings.tls_key, settings.tls_client_ca
    if cert is None or key is None:
        return None
    try:
        pair = (key.read_bytes(), cert.read_bytes())
        authorities = client_ca.read_bytes() if client_ca else None
        # Not a default context, which would also trust the machine's authorities for clients.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(cert, key, password="")
        if client_ca:
            context.load_verify_locations(client_ca)
            context.verify_mode = ssl.CERT_REQUIRED
    except ssl.SSLError as error:
        raise StartupError(
            "--tls-cert and --tls-key must be a matching, unencrypted pair in PEM, and "
            f"--tls-client-ca certificates in PEM ({error.reason or error.strerror})"
        ) from None
    except OSError as error:
        raise StartupError(f"cannot read {error.filename}: {error.strerror}") from None
    return ServerTls(grpc.ssl_server_credentials([pair], authorities, bool(authorities)), context)
