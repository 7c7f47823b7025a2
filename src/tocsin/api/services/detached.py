"""The calls of `ExecutionService` that executors make, for one attempt or for many."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from datetime import timedelta
from functools import partial

from tocsin.api.convert.reading import read_span
from tocsin.api.convert.writing import to_message
from tocsin.api.services.service import Service
from tocsin.delivery import payloads
from tocsin.domain import limits
from tocsin.domain.attempt_log import Piece
from tocsin.domain.errors import Invalid, Unauthenticated, Unavailable
from tocsin.domain.execution import Progress
from tocsin.domain.outcome import AttemptKey
from tocsin.engine import attempt_tokens
from tocsin.engine.operations import detached, logs
from tocsin.engine.operations.detached import Completion
from tocsin.offloading import aside_if_large, in_turn
from tocsin.store.clock import steady
from tocsin.v1 import execution_pb2 as pb

# The executor's next outcomes wait for this call, so one locked schedule must not prolong it.
_PATIENCE_WITH_LOCKS = timedelta(seconds=0.5)
_LONGEST_ABSENCE = timedelta(hours=1)


class DetachedAttemptCalls(Service):
    async def HeartbeatExecution(
        self, request: pb.HeartbeatExecutionRequest
    ) -> pb.HeartbeatExecutionResponse:
        attempt = attempt_tokens.attempt_of(self.context, request.attempt_token)
        stopped = await self._heartbeat([request], {request.attempt_token: attempt}, timedelta())
        lease = self.context.settings.lease
        return to_message(pb.HeartbeatExecutionResponse, cancelled=bool(stopped), lease=lease)

    async def HeartbeatAttempts(
        self, request: pb.HeartbeatAttemptsRequest
    ) -> pb.HeartbeatAttemptsResponse:
        limits.check_count("heartbeats", len(request.heartbeats), limits.REPORTED_ATTEMPTS)
        wait, away_for = read_span(request, "wait"), read_span(request, "away_for")
        if away_for and not timedelta() < away_for <= _LONGEST_ABSENCE:
            raise Invalid("away_for must be from 0 to 1 hour", field="away_for")
        attempts, invalid = self._verify(it.attempt_token for it in request.heartbeats)
        stopped = await self._heartbeat(
            request.heartbeats, attempts, wait if wait and not invalid else timedelta(), away_for
        )
        return to_message(
            pb.HeartbeatAttemptsResponse,
            cancelled_attempt_tokens=[token for token, it in attempts.items() if it in stopped],
            invalid_attempt_tokens=invalid,
            lease=self.context.settings.lease,
        )

    async def CompleteExecution(
        self, request: pb.CompleteExecutionRequest
    ) -> pb.CompleteExecutionResponse:
        attempt = attempt_tokens.attempt_of(self.context, request.attempt_token)
        completion = await _read_completion(request, steady())
        await logs.record(self.context, _outputs([request], {request.attempt_token: attempt}))
        done = await detached.complete(
            self.context, {attempt: completion}, self.context.settings.lease
        )
        if done.postponed:
            raise Unavailable("the outcome cannot be recorded yet: send it again")
        return pb.CompleteExecutionResponse(recorded=bool(done.recorded))

    async def CompleteAttempts(
        self, request: pb.CompleteAttemptsRequest
    ) -> pb.CompleteAttemptsResponse:
        limits.check_count("completions", len(request.completions), limits.REPORTED_ATTEMPTS)
        now = steady()
        attempts, invalid = self._verify(it.attempt_token for it in request.completions)
        completions: dict[AttemptKey, Completion] = {}
        async for _, given in in_turn(request.completions):
            attempt = attempts.get(given.attempt_token)
            if attempt and attempt not in completions:
                completions[attempt] = await _read_completion(given, now)
        await logs.record(self.context, _outputs(request.completions, attempts))
        done = await detached.complete(self.context, completions, _PATIENCE_WITH_LOCKS)
        accepted = done.recorded | done.postponed
        return pb.CompleteAttemptsResponse(
            unrecorded_attempt_tokens=[t for t, it in attempts.items() if it not in accepted],
            postponed_attempt_tokens=[t for t, it in attempts.items() if it in done.postponed],
            invalid_attempt_tokens=invalid,
        )

    async def _heartbeat(
        self,
        heartbeats: Sequence[pb.HeartbeatExecutionRequest],
        attempts: Mapping[str, AttemptKey],
        wait: timedelta,
        away_for: timedelta | None = None,
    ) -> Set[AttemptKey]:
        """Returns the attempts that must stop."""
        ended = await logs.record(self.context, _outputs(heartbeats, attempts))
        renewing = {it.attempt_token for it in heartbeats if not it.report_only}
        alive = {attempt for token, attempt in attempts.items() if token in renewing}
        wait = timedelta() if ended else wait
        lease = max(self.context.settings.lease, away_for or timedelta())
        return ended | await detached.heartbeat(
            self.context, self.interruptions, alive, wait, lease
        )

    def _verify(self, tokens: Iterable[str]) -> tuple[dict[str, AttemptKey], list[str]]:
        """The attempt of each valid token, and the others. One bad token must not fail the rest."""
        attempts, invalid = {}, []
        for token in tokens:
            limits.check_text("attempt_token", token)
            try:
                attempts[token] = attempt_tokens.attempt_of(self.context, token)
            except Unauthenticated:
                invalid.append(token)
        return attempts, invalid


def _outputs(
    reports: Iterable[pb.HeartbeatExecutionRequest | pb.CompleteExecutionRequest],
    attempts: Mapping[str, AttemptKey],
) -> dict[AttemptKey, logs.Output]:
    outputs: defaultdict[AttemptKey, logs.Output] = defaultdict(logs.Output)
    for report in reports:
        if not (attempt := attempts.get(report.attempt_token)):
            continue
        limits.check_count("log_offset", report.log_offset, limits.LOG_OFFSET)
        if data := report.log.encode():
            outputs[attempt].pieces.append(Piece(report.log_offset, data))
        if isinstance(report, pb.HeartbeatExecutionRequest) and report.HasField("progress"):
            if not 0 <= report.progress.fraction <= 1:
                raise Invalid("progress.fraction must be from 0 to 1", field="progress.fraction")
            outputs[attempt].progress = Progress(report.progress.fraction, report.progress.message)
    return outputs


async def _read_completion(request: pb.CompleteExecutionRequest, now: float) -> Completion:
    ended_at = now - (read_span(request, "ended_ago") or timedelta()).total_seconds()
    if request.HasField("failure"):
        return Completion(payloads.failure_of(request.failure), ended_at)
    result = request.result.SerializeToString()
    success = await aside_if_large(len(result), partial(payloads.success_of, result))
    return Completion(success, ended_at)
