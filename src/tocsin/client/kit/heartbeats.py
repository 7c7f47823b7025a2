"""Keeps leases alive, many to a call, and hears of cancellations as they happen."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from enum import Enum, auto

from tocsin.client.connection import CallError, Connection
from tocsin.client.kit.outcomes import log
from tocsin.client.kit.run import Run
from tocsin.v1.execution_pb2 import (
    HeartbeatAttemptsRequest,
    HeartbeatAttemptsResponse,
    HeartbeatExecutionRequest,
)

_MOST_TOKENS = 1000
_SECONDS_BETWEEN_CALLS = 0.5
_LAST_CALL_SECONDS = 3
_ABSENCE = timedelta(minutes=5)


class Verdict(Enum):
    GO_ON = auto()
    STOP = auto()
    NOT_ITS_TOKEN = auto()
    NO_ANSWER = auto()


OnVerdict = Callable[[str, Verdict], None]


class Heartbeats:
    """Tells `on_verdict` what each heartbeat showed, until the token is removed."""

    def __init__(self, connection: Connection, on_verdict: OnVerdict) -> None:
        self._connection = connection
        self._on_verdict = on_verdict
        self._groups: list[_Group] = []
        self._group_of: dict[str, _Group] = {}

    def add(self, token: str, lease: float) -> None:
        if token in self._group_of:
            return
        group = next((it for it in self._groups if len(it.tokens) < _MOST_TOKENS), None)
        if group is None:
            group = _Group(self._connection, self._on_verdict)
            self._groups.append(group)
        group.add(token, lease)
        self._group_of[token] = group

    def remove(self, token: str) -> None:
        if group := self._group_of.pop(token, None):
            group.tokens.remove(token)

    async def close(self) -> None:
        for group in self._groups:
            group.task.cancel()
        await asyncio.gather(*(group.task for group in self._groups), return_exceptions=True)

    async def announce_absence(self, runs: Sequence[Run]) -> None:
        """Has Tocsin wait for another process to take these attempts over."""
        for start in range(0, len(runs), _MOST_TOKENS):
            request = HeartbeatAttemptsRequest()
            request.away_for.FromTimedelta(_ABSENCE)
            for run in runs[start : start + _MOST_TOKENS]:
                log.info("leaving %r for the next executor", run)
                request.heartbeats.add(attempt_token=run.request.attempt_token)
            try:
                await self._connection.executions.HeartbeatAttempts(
                    request, timeout=_LAST_CALL_SECONDS
                )
            except CallError as error:
                log.warning("the next executor has only a lease in which to start: %s", error)


class _Group:
    """The tokens that share a call. It waits at the server, which answers it to cancel one."""

    def __init__(self, connection: Connection, on_verdict: OnVerdict) -> None:
        self._executions = connection.executions
        self._on_verdict = on_verdict
        self._lease = 0.0
        self._needs_verdict = False
        self._added = asyncio.Event()
        self._waiting: asyncio.Timeout | None = None
        self.tokens: set[str] = set()
        self.task = asyncio.create_task(self._run())

    def add(self, token: str, lease: float) -> None:
        self.tokens.add(token)
        self._lease = lease
        self._needs_verdict = True
        self._added.set()
        # The call that is waiting does not name this token, so it makes way for one that does.
        if waiting := self._waiting:
            self._waiting = None
            waiting.reschedule(0)

    async def _run(self) -> None:
        loop = asyncio.get_running_loop()
        failing = False
        while True:
            while not self.tokens:
                self._added.clear()
                await self._added.wait()
            next_call = loop.time() + min(_SECONDS_BETWEEN_CALLS, self._interval)
            tokens = list(self.tokens)
            try:
                with suppress(TimeoutError):
                    self._pass_on(tokens, await self._call(tokens))
                failing = False
            except CallError as error:
                if not failing:
                    log.warning("cannot send heartbeats yet, and will keep trying: %s", error)
                failing = self._needs_verdict = True
                for token in tokens:
                    self._on_verdict(token, Verdict.NO_ANSWER)
            await asyncio.sleep(next_call - loop.time())

    @property
    def _interval(self) -> float:
        return max(self._lease, 1) / 3

    async def _call(self, tokens: list[str]) -> HeartbeatAttemptsResponse:
        """Raises `TimeoutError` if a token is added while it waits."""
        wait = 0 if self._needs_verdict else self._interval
        self._needs_verdict = False
        request = HeartbeatAttemptsRequest(
            heartbeats=[HeartbeatExecutionRequest(attempt_token=token) for token in tokens]
        )
        request.wait.FromTimedelta(timedelta(seconds=wait))
        try:
            async with asyncio.timeout(None) as waiting:
                self._waiting = waiting if wait else None
                # A replica that hangs must leave enough of the lease to try another.
                timeout = wait + max(self._interval / 2, 1)
                return await self._executions.HeartbeatAttempts(request, timeout=timeout)
        finally:
            self._waiting = None

    def _pass_on(self, tokens: list[str], reply: HeartbeatAttemptsResponse) -> None:
        self._lease = reply.lease.ToTimedelta().total_seconds()
        verdicts = dict.fromkeys(tokens, Verdict.GO_ON)
        verdicts |= dict.fromkeys(reply.cancelled_attempt_tokens, Verdict.STOP)
        verdicts |= dict.fromkeys(reply.invalid_attempt_tokens, Verdict.NOT_ITS_TOKEN)
        for token, verdict in verdicts.items():
            self._on_verdict(token, verdict)
