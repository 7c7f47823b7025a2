"""Asks Tocsin for as many attempts as there is room for, and starts them."""

import asyncio
import math
from collections.abc import Callable, Mapping
from contextlib import suppress

from grpc import StatusCode

from tocsin.client.connection import CallError, Connection, pauses
from tocsin.client.kit.detached import Detached
from tocsin.client.kit.outcomes import log
from tocsin.client.kit.runner import Implementation, Runner
from tocsin.v1.execution_pb2 import EndPollsRequest, PollAttemptsRequest, PollAttemptsResponse
from tocsin.v1.executor_pb2 import ExecuteRequest, ExecuteResponse

_WAIT_SECONDS = 20
_LEFT_OUT_SECONDS = 5
_SLACK_SECONDS = 10
_MOST_PER_POLL = 500
# While one poll's attempts are on their way, Tocsin can already fill the next.
_MOST_POLLS = 4
_ENDING_SECONDS = 3
_END_AGAIN_SECONDS = 0.25
_CLEAN_UP_SECONDS = 10
_STOPPED = "the worker was stopped"


class Polling:
    def __init__(
        self,
        connection: Connection,
        implementations: Mapping[str, Implementation],
        request: PollAttemptsRequest,
        concurrency: int,
    ) -> None:
        """`request` names the worker and its entities."""
        self._executions = connection.executions
        self._latest = implementations
        self._implementations = dict(implementations)
        """Those that the open polls ask for, and must be able to run."""
        self._request = request
        self._concurrency = concurrency
        self._loop = asyncio.get_running_loop()
        self._runner = Runner(connection)
        self._detached = Detached(connection)
        self._room = concurrency
        """What neither a running attempt nor an open poll has taken."""
        self._freed = asyncio.Event()
        self._pollers: list[asyncio.Task[None]] = []
        self._wanted = False
        self._failing = False
        self._left_out: dict[str, float] = {}
        """The behaviors that Tocsin has refused, each with the time of its next try."""

    async def restart(self) -> None:
        """Returns after a first poll, so that a wrong token is raised from here."""
        await self._pause()
        self._implementations = dict(self._latest)
        self._left_out.clear()
        self._wanted = bool(self._implementations)
        if self._wanted:
            # It is a task so that, like any poll, it is not cancelled along with its caller.
            first = asyncio.create_task(self._poll_until_answered(0, _may_pass))
            count = min(math.ceil(self._concurrency / _MOST_PER_POLL), _MOST_POLLS)
            self._pollers = [first]
            self._pollers += [asyncio.create_task(self._keep_polling(first)) for _ in range(count)]
            if self._room > 0:
                await asyncio.shield(first)

    async def _pause(self) -> None:
        """Has Tocsin end the open polls, since a cancelled one may lose a reply on its way."""
        self._wanted = False
        self._freed.set()
        request = EndPollsRequest(worker_id=self._request.worker_id)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(_ENDING_SECONDS):
                    # A poll that was still on its way to Tocsin escapes the first call.
                    while open_polls := [task for task in self._pollers if not task.done()]:
                        with suppress(CallError):
                            await self._executions.EndPolls(request)
                        await asyncio.wait(open_polls, timeout=_END_AGAIN_SECONDS)
        finally:
            for task in self._pollers:
                task.cancel()
            await asyncio.gather(*self._pollers, return_exceptions=True)

    async def stop(self, grace: float) -> None:
        """Lets attempts finish, then cancels the rest and lets them clean up.

        Cancelling this coroutine cuts the first wait short.
        """
        try:
            await self._pause()
            await self._idle(grace)
        finally:
            self._runner.cancel_all(_STOPPED)
            await self._idle(_CLEAN_UP_SECONDS)
            self._runner.close()
            await self._detached.close()

    def _start(self, attempt: ExecuteRequest) -> None:
        self._room -= 1
        implementation = self._implementations[attempt.behavior_id]
        call = self._runner.start(implementation, attempt, lambda *_: None)
        self._detached.keep(call, self._loop.time())
        hand_in = call.report

        def report(token: str, outcome: ExecuteResponse) -> None:
            hand_in(token, outcome)
            self._give_back(1)

        call.report = report

    def _give_back(self, room: int) -> None:
        self._room += room
        self._freed.set()

    async def _idle(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._runner.idle()
                await self._detached.idle()

    async def _keep_polling(self, first: asyncio.Task[None]) -> None:
        await asyncio.wait([first])
        while self._wanted:
            await self._poll_until_answered(_WAIT_SECONDS, lambda _: True)

    async def _poll_until_answered(self, wait: int, goes_on: Callable[[CallError], bool]) -> None:
        for pause in pauses():
            while self._wanted and self._room <= 0:
                self._freed.clear()
                await self._freed.wait()
            if not self._wanted:
                return
            try:
                await self._poll(wait)
            except CallError as error:
                if not goes_on(error):
                    raise
                if not self._failing:
                    log.warning("cannot ask for work yet, and will keep trying: %s", error)
                self._failing = True
                await asyncio.sleep(pause)
            else:
                if self._failing:
                    log.info("asking for work again")
                self._failing = False
                return

    async def _poll(self, wait: int) -> None:
        room, asked_at = min(self._room, _MOST_PER_POLL), self._loop.time()
        left_out = {name for name, until in self._left_out.items() if asked_at < until}
        behavior_ids = [name for name in self._implementations if name not in left_out]
        if not behavior_ids:
            await asyncio.sleep(_END_AGAIN_SECONDS)
            return
        request = PollAttemptsRequest(behavior_ids=behavior_ids, max_attempts=room)
        request.MergeFrom(self._request)
        request.wait.seconds = min(wait, _LEFT_OUT_SECONDS) if left_out else wait
        self._room -= room
        try:
            reply = await self._executions.PollAttempts(request, timeout=wait + _SLACK_SECONDS)
        except CallError as error:
            self._leave_out(behavior_ids, error)
            return
        finally:
            self._give_back(room)
        for name in self._left_out.keys() & behavior_ids:
            log.info("now working on %s", name)
            del self._left_out[name]
        self._start_all(reply, self._loop.time() - asked_at)

    def _leave_out(self, behavior_ids: list[str], error: CallError) -> None:
        """A behavior that is missing or not granted must not stop the others. Raises any other."""
        fields = {violation.field for violation in error.violations}
        refused = [name for at, name in enumerate(behavior_ids) if f"behavior_ids[{at}]" in fields]
        if not refused:
            raise error
        for name in refused:
            if name not in self._left_out:
                log.warning("cannot work on %s yet, and will keep trying: %s", name, error)
            self._left_out[name] = self._loop.time() + _LEFT_OUT_SECONDS

    def _start_all(self, reply: PollAttemptsResponse, took: float) -> None:
        age = max(0, took - reply.waited.ToTimedelta().total_seconds())
        if reply.attempts and age > reply.attempts[0].lease.ToTimedelta().total_seconds():
            log.warning("%d attempts lapsed while this worker was held up", len(reply.attempts))
            return
        for attempt in reply.attempts:
            self._start(attempt)


def _may_pass(error: CallError) -> bool:
    return error.transient or error.code is StatusCode.RESOURCE_EXHAUSTED
