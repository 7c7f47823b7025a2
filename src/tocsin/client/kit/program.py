"""What an executor and a worker share: decorated functions, registering them, and signals."""

import asyncio
import logging
import signal
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractAsyncContextManager, suppress
from datetime import timedelta
from typing import TypeVar, Unpack

from tocsin.client.connection import CallError, Connection, Tls, pauses
from tocsin.client.keywords import BehaviorOptions, ScheduleFields
from tocsin.client.kit.declarations import Declaration, declare
from tocsin.client.kit.handlers import implementation_of
from tocsin.client.kit.log_capture import FORMAT
from tocsin.client.kit.outcomes import log
from tocsin.client.kit.run import Handler
from tocsin.client.kit.runner import Implementation
from tocsin.v1.behavior_pb2 import Behavior

try:
    from uvloop import run as _run_loop
except ImportError:  # The light install does without it.
    from asyncio import run as _run_loop  # type: ignore[assignment]

DEFAULT_GRACE = timedelta(seconds=20)

_HandlerT = TypeVar("_HandlerT", bound=Handler)


class Program:
    def __init__(
        self, grace: timedelta, server: str | None, token: str | None, server_tls: Tls | None
    ) -> None:
        self._grace = grace.total_seconds()
        self._server = server
        self._token = token
        self._server_tls = server_tls
        self._implementations: dict[str, Implementation] = {}
        self._declarations: dict[str, Declaration] = {}

    def behavior(
        self,
        behavior_id: str,
        *,
        detached: bool = False,
        schedule: ScheduleFields | None = None,
        schedules: Mapping[str, ScheduleFields] | None = None,
        **options: Unpack[BehaviorOptions],
    ) -> Callable[[_HandlerT], _HandlerT]:
        """Decorates a function, sync or async, that takes a `Run` and returns a result or `None`.

        A `detached` run leaves its call at once, without the few seconds and the check that Tocsin
        can be reached. The rest is what is registered: the behavior's options, a `schedule` with
        the same id as the behavior, and more `schedules` by their ids.
        """
        if schedule is not None:
            schedules = {behavior_id: schedule, **(schedules or {})}
        declaration = Declaration.of(behavior_id, options, schedules)

        def add(handler: _HandlerT) -> _HandlerT:
            if behavior_id in self._implementations:
                raise ValueError(f"the behavior {behavior_id!r} already has a handler")
            implementation = implementation_of(behavior_id, handler, detached=detached)
            self._implementations[behavior_id] = implementation
            self._declarations[behavior_id] = declaration
            return handler

        return add

    def remove(self, behavior_id: str) -> None:
        """Drops a handler. Its running attempts go on, and the behavior stays in Tocsin."""
        del self._implementations[behavior_id], self._declarations[behavior_id]

    def run_until_signalled(self, serving: AbstractAsyncContextManager[object]) -> None:
        """Is `run`, for a program that wraps `serving` in a block of its own."""
        logging.basicConfig(level=logging.INFO, format=FORMAT)
        try:
            _run_loop(self._serve_until_signalled(serving))
        except (CallError, OSError, ValueError) as error:
            raise SystemExit(f"error: {error}") from None

    async def _serve_until_signalled(self, block: AbstractAsyncContextManager[object]) -> None:
        async def serve() -> None:
            async with block:
                try:
                    await asyncio.Event().wait()
                finally:
                    log.info("stopping: running attempts have %g s to finish", self._grace)

        # The first signal starts the drain, and a second cuts it short.
        serving = asyncio.create_task(serve())
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, serving.cancel)
        # A logout sends this more than once, so it never hurries. Under `nohup` it stays ignored.
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(
                signal.SIGHUP, lambda: serving.cancelling() or serving.cancel()
            )
        with suppress(asyncio.CancelledError):
            await serving

    async def _register_behaviors(self, shared: Behavior, entity_ids: Collection[str] = ()) -> None:
        """`shared` says where their executor is."""
        async with Connection(self._server, token=self._token, tls=self._server_tls) as connection:
            for pause in pauses(5):
                try:
                    await declare(connection, list(self._declarations.values()), shared, entity_ids)
                    break
                except CallError as error:
                    if not error.transient:
                        raise
                    log.warning("cannot register %s yet: %s", ", ".join(self._declarations), error)
                await asyncio.sleep(pause)
