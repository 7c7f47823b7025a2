"""Wires a server together, and runs it until it is told to stop."""

import asyncio
import gc
import resource
import secrets
import signal
import socket
import sys
from contextlib import AsyncExitStack, ExitStack, closing, suppress
from dataclasses import dataclass, replace
from ipaddress import ip_address

import structlog
import uvloop

from tocsin import local_accounts
from tocsin.api.gateway import Gateway
from tocsin.api.grpc_server import GrpcServer
from tocsin.api.listening import (
    ListenAddress,
    ServerTls,
    cannot_listen,
    free_address,
    server_tls,
    token_file,
)
from tocsin.domain.errors import StartupError, TocsinError
from tocsin.engine.replica import Replica
from tocsin.engine.startup import prepare
from tocsin.logs import configure_logs
from tocsin.settings import Settings
from tocsin.store.database import Database
from tocsin.store.embedded import default_data_dir, embedded_postgres
from tocsin.store.hosts import log_unhandled
from tocsin.store.monitor import Monitor
from tocsin.store.vault import Vault, key_from_file
from tocsin.web.server import serve_http

log = structlog.get_logger()


@dataclass(frozen=True)
class _Listeners:
    grpc: ListenAddress
    http: ListenAddress
    tls: ServerTls | None
    made_token: str | None
    """It takes the place of the admin token where callers' accounts cannot be told."""


class _Stopped(Exception):
    """Ends the task group, and with it every loop."""


def serve(settings: Settings) -> None:
    configure_logs(settings.log_format)
    _allow_many_files()
    # After each system call the loop waits this long for a busy thread to give up the interpreter.
    sys.setswitchinterval(0.0002)
    is_guarded = settings.admin_token or local_accounts.can_tell_users()
    listeners = _Listeners(
        free_address("--listen", settings.listen, settings),
        free_address("--http-listen", settings.http_listen, settings),
        server_tls(settings),
        made_token=None if is_guarded else secrets.token_hex(32),
    )
    settings = replace(
        settings,
        admin_token=settings.admin_token or listeners.made_token,
        public_url=settings.public_url or _dashboard_url(listeners),
    )
    keys = settings.secret_key.split(",") if settings.secret_key else []
    with ExitStack() as stack:
        url, source = settings.database_url, "TOCSIN_SECRET_KEY"
        if url is None:
            data_dir = settings.data_dir or default_data_dir()
            url = stack.enter_context(embedded_postgres(data_dir, settings.postgres_bin))
            source = source if keys else "secret.key in the data directory"
            keys.append(key_from_file(data_dir / "secret.key"))
        uvloop.run(_run(settings, url, Vault(keys, source), listeners))


def _dashboard_url(listeners: _Listeners) -> str | None:
    address = listeners.http
    if ip_address(address.host).is_unspecified:
        address = replace(address, host=socket.gethostname())
    return f"{'https' if listeners.tls else 'http'}://{address}" if address.port else None


def _allow_many_files() -> None:
    """Each webhook call takes one, and the usual soft limit is only 1,024."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # macOS reports a hard limit that it does not grant.
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


async def _run(settings: Settings, url: str, vault: Vault, listeners: _Listeners) -> None:
    asyncio.get_running_loop().set_exception_handler(log_unhandled)
    database = Database(url, settings.lease)
    with closing(Monitor(database)) as monitor:
        try:
            async with asyncio.TaskGroup() as tasks:
                unblocking = tasks.create_task(monitor.end_silent_transactions())
                context = await prepare(settings, monitor, database, vault)
                unblocking.cancel()
                await _serve(Replica(context, monitor, tasks), tasks, listeners)
                raise _Stopped
        except* _Stopped:
            log.info("stopped")
        except* TocsinError as errors:
            raise StartupError(str(errors.exceptions[0])) from None


async def _serve(replica: Replica, tasks: asyncio.TaskGroup, listeners: _Listeners) -> None:
    stop, hurry = asyncio.Event(), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(
            number, lambda: (hurry if stop.is_set() else stop).set()
        )
    # A logout sends this more than once, so it never hurries. Under `nohup` it stays ignored.
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, stop.set)
    gateway, tls = Gateway(replica), listeners.tls
    grpc_server = GrpcServer(gateway)
    async with AsyncExitStack() as stack:
        grpc_port = await stack.enter_async_context(grpc_server.listening(listeners.grpc, tls))
        grpc_address = replace(listeners.grpc, port=grpc_port)
        if listeners.made_token:
            path = stack.enter_context(token_file(grpc_address, listeners.made_token))
            log.info("made an admin token", path=str(path))
        try:
            http_port = await stack.enter_async_context(
                serve_http(
                    gateway, listeners.http.host, listeners.http.port, tls.http if tls else None
                )
            )
        except OSError as error:
            raise cannot_listen("--http-listen", listeners.http, error) from None
        tasks.create_task(grpc_server.report_health(lambda: replica.serving))
        # What is loaded by now lives for good, and a burst should not keep rescanning it.
        gc.freeze()
        gc.set_threshold(20_000)
        replica.start()
        await asyncio.sleep(0)
        log.info(
            "serving",
            listen=str(grpc_address),
            http_listen=str(replace(listeners.http, port=http_port)),
            authentication=gateway.authenticates,
            tls=tls is not None,
        )
        await stop.wait()
        log.info("stopping")
        await replica.drain(hurry)
