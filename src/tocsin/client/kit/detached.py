"""The attempts that outlast their call: which they are, and when each is stopped.

An attempt gets here in one of three ways. It is *offered* when it has run for a few seconds, and
leaves its call once Tocsin accepts a heartbeat for it. It is *kept* from the start if its behavior
says `detached`. Or it is *rescued* from a call that broke.
"""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass

from tocsin.client.connection import CallError, Connection, pauses
from tocsin.client.kit.completions import Completions
from tocsin.client.kit.heartbeats import Heartbeats, Verdict
from tocsin.client.kit.outcomes import log
from tocsin.client.kit.runner import CANCELLED, TIMED_OUT, HandlerCall
from tocsin.v1.execution_pb2 import HeartbeatAttemptsRequest
from tocsin.v1.executor_pb2 import ExecuteResponse

_PROBE_SECONDS = 5


@dataclass(frozen=True, slots=True)
class _Kept:
    call: HandlerCall
    timer: asyncio.TimerHandle | None
    rescued: bool


class Detached:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._loop = asyncio.get_running_loop()
        self._heartbeats = Heartbeats(connection, self._on_verdict)
        self._completions = Completions(connection)
        self._offered: dict[str, tuple[HandlerCall, Callable[[HandlerCall], None]]] = {}
        self._kept: dict[str, _Kept] = {}
        self._has_reached_tocsin = False
        self._has_explained = False
        self._closed = False
        self._worth_probing = asyncio.Event()
        self._probe = asyncio.create_task(self._probe_until_reached())

    def look_for_tocsin(self) -> None:
        """Says that Tocsin is up, so this is a good time to learn whether it can be reached."""
        self._worth_probing.set()

    def offer(self, call: HandlerCall, detach: Callable[[HandlerCall], None]) -> None:
        """Calls `detach` once a heartbeat is accepted, which no other Tocsin would do."""
        self._offered[call.token] = call, detach
        self._heartbeats.add(call.token, call.run.lease.total_seconds())

    def withdraw(self, token: str) -> None:
        if self._offered.pop(token, None):
            self._heartbeats.remove(token)

    def keep(self, call: HandlerCall, start: float, *, rescued: bool = False) -> None:
        """Takes over the lease, the timeout and the outcome. `start` is on the loop's clock."""
        timeout = call.run.timeout.total_seconds()
        # Tocsin may be away when the time is up, and so unable to say it.
        timer = self._loop.call_at(start + timeout, call.cancel, TIMED_OUT) if timeout else None
        self._kept[call.token] = _Kept(call, timer, rescued)
        call.report = self._on_outcome
        call.is_detached = True
        self._heartbeats.add(call.token, call.run.lease.total_seconds())

    def rescue(self, call: HandlerCall, start: float) -> None:
        """A call breaks when Tocsin cancels it, and also when a replica or a proxy dies."""
        self.withdraw(call.token)
        if not self._closed:
            self.keep(call, start, rescued=True)

    def rescue_outcome(self, token: str, outcome: ExecuteResponse, end: float) -> None:
        if self._has_reached_tocsin and not self._closed:
            self._completions.add(token, outcome, end)

    def cancel(self, token: str) -> None:
        if kept := self._kept.get(token):
            self._heartbeats.remove(token)
            kept.call.cancel(CANCELLED)

    async def idle(self) -> None:
        """Returns when Tocsin has the outcome of every handler that has ended."""
        await self._completions.idle()

    async def close(self) -> None:
        self._closed = True
        self._probe.cancel()
        await asyncio.gather(
            asyncio.wait([self._probe]), self._heartbeats.close(), self._completions.close()
        )
        left = [*(kept.call.run for kept in self._kept.values()), *self._completions.unreported()]
        await self._heartbeats.announce_absence([run for run in left if run.external])

    def _on_outcome(self, token: str, outcome: ExecuteResponse) -> None:
        kept = self._kept.pop(token)
        # A heartbeat tells Tocsin that the work is still going on, so none may follow its end.
        self._heartbeats.remove(token)
        if kept.timer:
            kept.timer.cancel()
        if self._closed:
            return
        run, end = kept.call.run, self._loop.time()
        if run.external and run.external.end is not None:
            end -= time.monotonic() - run.external.end
        if self._has_reached_tocsin or not kept.rescued:
            self._completions.add(token, outcome, end, run)
        elif run.external:
            run.external.on_reported()

    def _on_verdict(self, token: str, verdict: Verdict) -> None:
        self._has_reached_tocsin |= verdict is not Verdict.NO_ANSWER
        if kept := self._kept.get(token):
            self._judge_kept(kept, verdict)
        elif token in self._offered:
            self._judge_offered(token, verdict)

    def _judge_offered(self, token: str, verdict: Verdict) -> None:
        call, detach = self._offered[token]
        match verdict:
            case Verdict.GO_ON:
                del self._offered[token]
                detach(call)
            case Verdict.STOP:
                self.withdraw(token)
                call.cancel(CANCELLED)
            case Verdict.NOT_ITS_TOKEN:
                self.withdraw(token)
                self._explain_foreign_tocsin()

    def _judge_kept(self, kept: _Kept, verdict: Verdict) -> None:
        match verdict:
            case Verdict.STOP:
                self.cancel(kept.call.token)
            case Verdict.NOT_ITS_TOKEN:
                log.error(
                    "%r is stopped: it is not from %s", kept.call.run, self._connection.server
                )
                self.cancel(kept.call.token)
            # Where Tocsin never answers, a broken call is the only word of a cancellation.
            case Verdict.NO_ANSWER if kept.rescued and not self._has_reached_tocsin:
                self.cancel(kept.call.token)

    def _explain_foreign_tocsin(self) -> None:
        if not self._has_explained:
            self._has_explained = True
            log.warning(
                "long runs stay in their calls, since they are not from the Tocsin at %s",
                self._connection.server,
            )

    async def _probe_until_reached(self) -> None:
        """Only an executor that has reached Tocsin before can tell an outage from a firewall."""
        for pause in pauses(_PROBE_SECONDS):
            self._worth_probing.clear()
            try:
                request = HeartbeatAttemptsRequest()
                await self._connection.executions.HeartbeatAttempts(request, timeout=_PROBE_SECONDS)
            except CallError:
                await asyncio.sleep(pause)
                await self._worth_probing.wait()
            else:
                self._has_reached_tocsin = True
                return
