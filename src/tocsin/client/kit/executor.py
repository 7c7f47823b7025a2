"""An executor made of plain functions."""

import os
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta

import grpc

from tocsin import local_accounts
from tocsin.client.connection import Connection, Tls, bearer
from tocsin.client.conversion import to_message
from tocsin.client.forks import turn_off_grpc_handlers
from tocsin.client.kit.exposure import CallerCheck, check_callable, check_exposure
from tocsin.client.kit.outcomes import log
from tocsin.client.kit.program import DEFAULT_GRACE, Program
from tocsin.client.kit.service import Service
from tocsin.client.records import ExecutorTls, GrpcExecutor
from tocsin.client.replicas import split_address
from tocsin.v1.behavior_pb2 import Behavior
from tocsin.v1.executor_pb2_grpc import add_ExecutorServiceServicer_to_server

DEFAULT_LISTEN = "127.0.0.1:7500"

_SERVER_OPTIONS = (
    ("grpc.so_reuseport", 0),
    # gRPC would drop calls once 1,000 are waiting for the loop, which a burst on the hour does.
    ("grpc.server.max_pending_requests", 100_000),
    ("grpc.server.max_pending_requests_hard_limit", 100_000),
    # Breaks the calls of a replica that went silent before, by default, their leases lapse.
    ("grpc.keepalive_time_ms", 5_000),
    ("grpc.keepalive_timeout_ms", 15_000),
    ("grpc.http2.ping_timeout_ms", 15_000),
)


class Executor(Program):
    """Serves functions as behaviors, and registers them with Tocsin.

    Args:
        secret: What callers must present. Default: `TOCSIN_EXECUTOR_SECRET`. Without one, only
            this account and root may call.
        tls: The certificate to serve TLS with.
        grace: How long running attempts get to finish when the executor stops.
        register: Whether to put the declared behaviors and schedules in Tocsin on starting.
        advertise: The `host:port` to register, if Tocsin cannot use the one listened on.
        advertise_tls: What Tocsin needs to connect over TLS, such as a private authority.
        server: Where Tocsin is, for registering and for detached runs. Default: `TOCSIN_SERVER`.
        token: An admin token, for registering. Default: `TOCSIN_TOKEN`.
        server_tls: TLS towards Tocsin. Default: as the environment says.
    """

    def __init__(
        self,
        *,
        secret: str | None = None,
        tls: Tls | None = None,
        grace: timedelta = DEFAULT_GRACE,
        register: bool = True,
        advertise: str | None = None,
        advertise_tls: ExecutorTls | None = None,
        server: str | None = None,
        token: str | None = None,
        server_tls: Tls | None = None,
    ) -> None:
        super().__init__(grace, server, token, server_tls)
        secret = os.environ.get("TOCSIN_EXECUTOR_SECRET") if secret is None else secret
        if secret is not None and not secret.strip():
            raise ValueError("the executor's secret is set but empty")
        if secret is None and register and not local_accounts.can_tell_users():
            secret = secrets.token_urlsafe(32)
        self._secret = secret and secret.strip()
        self._authorization = self._secret and bearer(self._secret, "the executor's secret")
        self._tls = tls
        self._register = register
        self._advertise = advertise
        self._advertise_tls = advertise_tls or (ExecutorTls() if tls else None)

    def run(self, listen: str = DEFAULT_LISTEN) -> None:
        """Is a program's main function: serves until SIGTERM, SIGINT or SIGHUP, then drains."""
        self.run_until_signalled(self.serving(listen))

    @asynccontextmanager
    async def serving(self, listen: str = DEFAULT_LISTEN) -> AsyncIterator[str]:
        """Serves during the block, and drains after it. Yields the address, with its real port."""
        turn_off_grpc_handlers()
        host, _ = split_address(listen)
        # An attempt's own token is all that a detached run needs, and no other can expire on it.
        async with Connection(self._server, token="", tls=self._server_tls) as connection:
            check_exposure(host, has_secret=bool(self._secret))
            if self._register and not self._advertise:
                check_callable(host, connection.server)
            server = grpc.aio.server(options=_SERVER_OPTIONS)
            port = self._bind(server, listen)
            address = f"{host}:{port}"
            callers = CallerCheck(self._authorization, host, port)
            service = Service(self._implementations, callers, connection)
            add_ExecutorServiceServicer_to_server(service, server)
            await server.start()
            try:
                if self._register:
                    reach = GrpcExecutor(
                        self._advertise or address, batch=True, tls=self._advertise_tls
                    )
                    shared = to_message(Behavior, grpc=reach, secret=self._secret)
                    await self._register_behaviors(shared)
                log.info("serving %s on %s", ", ".join(self._implementations), address)
                yield address
            finally:
                await service.stop(server, self._grace)

    def _bind(self, server: grpc.aio.Server, listen: str) -> int:
        try:
            if self._tls:
                return server.add_secure_port(listen, self._tls.server_credentials())
            return server.add_insecure_port(listen)
        except RuntimeError:
            raise OSError(f"cannot listen on {listen}: it is in use, or not allowed") from None
