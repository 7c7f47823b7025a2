"""The attempts that this replica has committed and whose outcome is not yet written."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from typing import Protocol

from msgspec.structs import replace

from tocsin.delivery.call import Call, Target
from tocsin.delivery.link import Link
from tocsin.domain.agenda import Start
from tocsin.domain.gate import counted_bytes
from tocsin.domain.outcome import AttemptKey, Failed, Outcome, Report, Success, Unsent
from tocsin.engine import attempt_tokens, telemetry
from tocsin.engine.context import Context
from tocsin.engine.recorder import Recorder
from tocsin.engine.tracing import Tracer
from tocsin.store.hints import Hint

_MOST_ATTEMPTS = 50_000
_BURST = 500
_SECONDS_TO_SEND = 0.00005
# Of arguments that are on their way, and results that are not yet written. The copies that
# carry them take about three times as much.
_MOST_BYTES = 48 * 1024 * 1024


class Carrier(Protocol):
    """What takes calls to their executor: a link, or a worker's poll."""

    def count(self, calls: int) -> None: ...

    def send(self, calls: list[Call]) -> None: ...


@dataclass(frozen=True)
class CallGroup:
    carrier: Carrier
    calls: list[Call]


class Sender:
    def __init__(self, context: Context, recorder: Recorder, tracer: Tracer | None) -> None:
        self._context = context
        self._recorder = recorder
        self._tracer = tracer
        self.calls: dict[AttemptKey, Call] = {}
        """Those that have not ended."""
        self._bytes = 0
        self._bytes_by_behavior: Counter[str] = Counter()
        self.detached: list[AttemptKey] = []
        """Those that their executors have taken over, and whose lease may outlast their timeout."""
        self.note_backlog = recorder.make_way
        context.database.subscribers.append(self._on_hint)
        context.database.clock.subscribers.append(self._on_clock_step)
        telemetry.IN_FLIGHT.set_function(lambda: len(self.leased()))

    @property
    def room(self) -> int:
        # Any attempt may bring back a large result.
        if self._recorder.bytes > _MOST_BYTES:
            return 0
        return _MOST_ATTEMPTS - self._attempts

    def byte_room(self, target: Target | None) -> int:
        """A behavior gets no more than it leaves free, so that a slow one starves no other."""
        own = self._bytes_by_behavior[target.behavior.behavior_id] if target else 0
        return (_MOST_BYTES - self._bytes - own) // 2

    @property
    def _attempts(self) -> int:
        return len(self.calls) + len(self._recorder.reports)

    def leased(self) -> dict[AttemptKey, Call | None]:
        """The attempts whose leases this replica must keep up, each with its open call."""
        sent = {attempt: call for attempt, call in self.calls.items() if call.sent}
        return dict.fromkeys(self._recorder.reports) | sent

    def prepare(self, target: Target, carrier: Carrier, starts: list[Start]) -> CallGroup:
        """Takes up room before the commit, so that two rounds cannot both count on it."""

        def on_end(call: Call, outcome: Outcome | None) -> None:
            carrier.count(-1)
            self._ended(call, outcome)

        calls = []
        for start in starts:
            attempt = start.execution.latest_attempt
            token = attempt_tokens.token_of(self._context, attempt)
            calls.append(Call(start, attempt, token, target, on_end))
            self.calls[attempt] = calls[-1]
            self._count_bytes(start, 1)
        carrier.count(len(calls))
        return CallGroup(carrier, calls)

    async def encode(self, call_groups: list[CallGroup]) -> None:
        """For calls with time to spare. A trace's id is known only when its call is sent."""
        for call_group in () if self._tracer else call_groups:
            if isinstance(call_group.carrier, Link):
                await call_group.carrier.encode(call_group.calls)

    def send(self, call_groups: list[CallGroup]) -> None:
        for call_group in call_groups:
            for call in call_group.calls:
                call.sent = True
                if self._tracer:
                    self._tracer.begin(call)
            call_group.carrier.send(call_group.calls)
        if sent := [call.start.execution for it in call_groups for call in it.calls]:
            seconds = _SECONDS_TO_SEND * len(sent)
            if len(sent) >= _BURST:
                self.note_backlog(seconds)
            # Later, so that measuring how late they are does not make them later.
            now, loop = self._context.database.clock.now(), asyncio.get_running_loop()
            loop.call_later(seconds, telemetry.note_sent, sent, now)

    def call_off(self, call_groups: list[CallGroup], *, in_doubt: bool) -> None:
        """They are `in_doubt` if their commit failed, since it may have gone through after all."""
        unsent = Unsent("its replica lost the database before it could be sent")
        for call_group in call_groups:
            for call in call_group.calls:
                call.end(unsent if in_doubt else None)

    def hand_over(self) -> None:
        """Ends what is left, so that its schedules need not wait out its lease."""
        cause = "its replica was shut down before the attempt finished"
        for call in list(self.calls.values()):
            call.stop(Failed(cause, unknown=True))

    def _on_clock_step(self, step: timedelta) -> None:
        for call in self.calls.values():
            call.move(step)
        reports = self._recorder.reports
        for attempt, report in reports.items():
            start_time = report.start_time and report.start_time + step
            reports[attempt] = replace(report, time=report.time + step, start_time=start_time)

    def _on_hint(self, hint: Hint) -> None:
        for attempt in hint.interrupted:
            if call := self.calls.get(attempt):
                call.stop(None)

    def _count_bytes(self, start: Start, sign: int) -> None:
        if size := counted_bytes(start.execution.input_size(start.arguments)):
            self._bytes += sign * size
            self._bytes_by_behavior += Counter({start.execution.behavior_id: sign * size})

    def _ended(self, call: Call, outcome: Outcome | None) -> None:
        if self.calls.get(call.attempt) is call:
            del self.calls[call.attempt]
        self._count_bytes(call.start, -1)
        if self._tracer:
            self._tracer.end(call, outcome)
        if outcome is not None:
            execution, now = call.start.execution, self._context.database.clock.now()
            start_time = execution.attempts[-1].start_time
            awaited = execution.manual or execution.lock or call.target.behavior.limited
            self._recorder.add(
                Report(execution.schedule_id, call.attempt, outcome, now, start_time),
                urgent=bool(awaited) or not isinstance(outcome, Success),
            )
        elif call.sent and call.may_outlast_deadline:
            self.detached.append(call.attempt)
