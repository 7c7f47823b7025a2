"""A worker made of plain functions."""

import os
import secrets
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta

from grpc import StatusCode

from tocsin.client.connection import CallError, Connection, Tls
from tocsin.client.forks import turn_off_grpc_handlers
from tocsin.client.kit.outcomes import log
from tocsin.client.kit.polling import Polling
from tocsin.client.kit.program import DEFAULT_GRACE, Program
from tocsin.v1.behavior_pb2 import Behavior, WorkerExecutor
from tocsin.v1.execution_pb2 import PollAttemptsRequest


class Worker(Program):
    """Asks Tocsin for the runs of its functions. It opens no port, and any number may run at once.

    Args:
        entity_ids: Take only the runs of these entities. Default: all runs.
        concurrency: The most attempts that it runs at once.
        worker_id: Its name in Tocsin. Default: the host's name, its process id and a random part.
        grace: How long running attempts get to finish when the worker stops.
        register: Whether to put the declared behaviors and schedules in Tocsin on starting, if the
            token may do that.
        server: Where Tocsin is. Default: `TOCSIN_SERVER`.
        token: One with EXECUTE on the behaviors. Default: `TOCSIN_TOKEN`.
        server_tls: TLS towards Tocsin. Default: as the environment says.
    """

    def __init__(
        self,
        *,
        entity_ids: Sequence[str] = (),
        concurrency: int = 100,
        worker_id: str | None = None,
        grace: timedelta = DEFAULT_GRACE,
        register: bool = True,
        server: str | None = None,
        token: str | None = None,
        server_tls: Tls | None = None,
    ) -> None:
        if isinstance(entity_ids, str):
            raise TypeError(f"entity_ids is a list: write [{entity_ids!r}]")
        if concurrency < 1:
            raise ValueError("concurrency must be at least 1")
        super().__init__(grace, server, token, server_tls)
        self._entity_ids = list(entity_ids)
        self._concurrency = concurrency
        self._worker_id = worker_id
        self._register = register
        self._polling: Polling | None = None

    def run(self) -> None:
        """Is a program's main function: works until SIGTERM, SIGINT or SIGHUP, then drains."""
        self.run_until_signalled(self.serving())

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[str]:
        """Works during the block, and drains after it. Yields the worker's id."""
        turn_off_grpc_handlers()
        # It is made only now, since a web server may have forked after importing the app.
        worker_id = (
            self._worker_id or f"{socket.gethostname()}-{os.getpid()}-{secrets.token_hex(2)}"
        )
        request = PollAttemptsRequest(worker_id=worker_id, entity_ids=self._entity_ids)
        async with Connection(self._server, token=self._token, tls=self._server_tls) as connection:
            polling = Polling(connection, self._implementations, request, self._concurrency)
            self._polling = polling
            try:
                await self.refresh()
                log.info("working on %s as %s", ", ".join(self._implementations), worker_id)
                yield worker_id
            finally:
                self._polling = None
                await polling.stop(self._grace)

    async def refresh(self) -> None:
        """Takes up the handlers that were added or removed while serving."""
        if (polling := self._polling) is None:
            raise RuntimeError("the worker is not serving")
        if self._register:
            try:
                await self._register_behaviors(Behavior(worker=WorkerExecutor()), self._entity_ids)
            except CallError as error:
                if error.code is not StatusCode.PERMISSION_DENIED:
                    raise
                log.info("this token may not register behaviors, so they stay as Tocsin has them")
                if any(declaration.schedules for declaration in self._declarations.values()):
                    log.warning("the declared schedules were not applied: %s", error)
        await polling.restart()
