"""The attempts that this replica has committed and whose outcome is not yet written."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from datetime import datetime

from tocsin.delivery.call import Call, Target
from tocsin.delivery.link import Link
from tocsin.domain.agenda import Start
from tocsin.domain.outcome import AttemptKey, Failure, Outcome, Report
from tocsin.engine import attempt_tokens, telemetry
from tocsin.engine.context import Context
from tocsin.engine.recorder import Recorder
from tocsin.engine.tracing import Tracer
from tocsin.store.hints import Hint

_MOST_ATTEMPTS = 50_000


@dataclass(frozen=True)
class CallGroup:
    link: Link
    calls: list[Call]


class Sender:
    def __init__(self, context: Context, recorder: Recorder, tracer: Tracer | None) -> None:
        self._context = context
        self._recorder = recorder
        self._tracer = tracer
        self._calls: dict[AttemptKey, Call] = {}
        self.detached: list[AttemptKey] = []
        """Those that their executors have taken over, and whose lease may outlast their timeout."""
        self.note_backlog = recorder.make_way
        context.database.subscribers.append(self._on_hint)
        telemetry.IN_FLIGHT.set_function(lambda: _MOST_ATTEMPTS - self.room)

    @property
    def calls(self) -> int:
        return len(self._calls)

    @property
    def room(self) -> int:
        return _MOST_ATTEMPTS - len(self._calls) - len(self._recorder.reports)

    @property
    def unrecorded(self) -> Container[AttemptKey]:
        return self._recorder.reports

    def leased(self) -> list[AttemptKey]:
        """The attempts whose leases this replica must keep up."""
        sent = (attempt for attempt, call in self._calls.items() if call.sent)
        return [*sent, *self._recorder.reports]

    def prepare(self, target: Target, link: Link, starts: list[Start]) -> CallGroup:
        """Takes up room before the commit, so that two rounds cannot both count on it."""

        def on_end(call: Call, outcome: Outcome | None) -> None:
            link.count(-1)
            self._ended(call, outcome)

        calls = []
        for start in starts:
            attempt = start.execution.latest_attempt
            token = attempt_tokens.token_of(self._context, attempt)
            calls.append(Call(start, attempt, token, target, on_end))
            self._calls[attempt] = calls[-1]
        link.count(len(calls))
        return CallGroup(link, calls)

    def send(self, call_groups: list[CallGroup]) -> None:
        for call_group in call_groups:
            for call in call_group.calls:
                call.sent = True
                if self._tracer:
                    self._tracer.begin(call)
            call_group.link.send(call_group.calls)

    def call_off(self, call_groups: list[CallGroup]) -> None:
        """If their commit went through after all, their leases will lapse."""
        for call_group in call_groups:
            for call in call_group.calls:
                call.end(None)

    def renewed(self, lease_ends: Mapping[AttemptKey, datetime]) -> None:
        for attempt, lease_end in lease_ends.items():
            if call := self._calls.get(attempt):
                call.lease_end = lease_end

    def interrupt(self, attempt: AttemptKey) -> None:
        """Ends the call of an attempt that the database no longer has as running."""
        if call := self._calls.get(attempt):
            call.stop(None)

    def hand_over(self) -> None:
        """Fails what is left, so that other replicas can retry it without waiting out its lease."""
        for call in list(self._calls.values()):
            call.stop(Failure("its replica was shut down before the attempt finished"))

    def _on_hint(self, hint: Hint) -> None:
        for attempt in hint.interrupted:
            self.interrupt(attempt)

    def _ended(self, call: Call, outcome: Outcome | None) -> None:
        if self._calls.get(call.attempt) is call:
            del self._calls[call.attempt]
        if self._tracer:
            self._tracer.end(call, outcome)
        if outcome is not None:
            now = self._context.database.clock.now()
            self._recorder.add(Report(call.start.execution.schedule_id, call.attempt, outcome, now))
        elif call.sent and call.may_outlast_deadline:
            self.detached.append(call.attempt)
