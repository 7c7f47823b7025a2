"""Taking what attempts report as they go, and streaming their logs."""

import time
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress

from msgspec import Struct

from tocsin.domain import limits
from tocsin.domain.access import Permit
from tocsin.domain.attempt_log import LATE_OUTPUT, Piece, appended, is_closed, shown
from tocsin.domain.errors import NotFound, WrongState
from tocsin.domain.execution import OPEN_STATES, Progress
from tocsin.domain.log_masking import Masker
from tocsin.domain.outcome import AttemptKey
from tocsin.engine.context import Context
from tocsin.engine.feed import Feed
from tocsin.engine.operations.guard import Guard
from tocsin.offloading import in_turn
from tocsin.store import behaviors, logs

_POLL_SECONDS = 0.9


class Output(Struct):
    """What one call reports for one attempt."""

    pieces: list[Piece] = []
    progress: Progress | None = None


class LogQuery(Struct, frozen=True):
    execution_id: str = ""
    attempt: int = 0
    offset: int = 0
    follow: bool = False
    later_attempts: bool = False


class LogText(Struct, frozen=True):
    text: str
    attempt: int
    next_offset: int


async def record(context: Context, outputs: Mapping[AttemptKey, Output]) -> set[AttemptKey]:
    """Returns the attempts that have ended. It touches no row that dispatch or a lease needs."""
    if not outputs:
        return set()
    async with context.database.transaction() as transaction:
        now, found = await transaction.now(), await logs.reporters(transaction, outputs)
        stored = await behaviors.read(transaction, {it.behavior_id for it in found.values()})
        secrets = {}
        for behavior_id in {it.behavior_id for it in found.values()}:
            sealed = stored[behavior_id].sealed_secrets if behavior_id in stored else None
            # What cannot be masked is dropped, and the other attempts of the call go on.
            with suppress(WrongState):
                secrets[behavior_id] = context.vault.open(behavior_id, sealed)
        progress, maskers = {}, {}
        for attempt, reporter in found.items():
            in_time = now - (reporter.end_time or now) <= LATE_OUTPUT
            if in_time and (hidden := secrets.get(reporter.behavior_id)) is not None:
                maskers[attempt] = Masker(hidden.texts())
                given = None if reporter.end_time else outputs[attempt].progress
                progress[attempt] = given and Progress(
                    given.fraction,
                    limits.cut_error(hidden.hide(given.message), limits.PROGRESS_BYTES),
                )
        ends = await logs.lock_ends(transaction, progress)
        grown = {
            attempt: appended(end, outputs[attempt].pieces, maskers[attempt])
            async for _, (attempt, end) in in_turn(ends.items())
            if outputs[attempt].pieces
        }
        await logs.extend(transaction, grown)
    return outputs.keys() - {attempt for attempt, it in found.items() if not it.end_time}


async def stream(
    context: Context, feed: Feed, permit: Permit, query: LogQuery
) -> AsyncGenerator[LogText, None]:
    """Each look at the log checks the caller's grants again, and yields at least once."""
    limits.check_count("attempt", query.attempt, 2**31 - 1)
    limits.check_count("offset", query.offset, limits.LOG_OFFSET)
    number, offset = query.attempt, query.offset
    async with aclosing(feed.follow(None)) as batches:
        if query.follow:
            await anext(batches)
        while True:
            async with context.database.transaction(read_only=True, batch=1) as transaction:
                execution = await Guard(transaction, permit).execution(query.execution_id)
                count, final = len(execution.attempts), execution.state not in OPEN_STATES
                number = number or count or 1
                if number > max(count, 1) and (final or not query.follow):
                    message = f"attempt: there is no attempt {number}; it has had {count}"
                    raise NotFound(message, field="attempt")
                attempt = AttemptKey(execution.execution_id, number)
                end, chunks = await logs.read(transaction, attempt, offset)
                now = await transaction.now()
            closed = is_closed(execution, number, now) if number <= count else final
            for text, after in list(shown(end, chunks, offset, closed=closed)) or [("", offset)]:
                offset = after
                yield LogText(text, number, offset)
            if query.later_attempts and number < count and (closed or not query.follow):
                number, offset = number + 1, 0
            elif not query.follow or (closed and (final or not query.later_attempts)):
                return
            else:
                next_look = time.monotonic() + _POLL_SECONDS
                async for batch in batches:
                    if attempt.execution_id in batch.ended or time.monotonic() > next_look:
                        break
