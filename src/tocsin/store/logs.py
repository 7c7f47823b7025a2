"""Attempts' logs and progress. A trigger deletes them with their execution."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from tocsin.domain.attempt_log import Chunk, LogEnd
from tocsin.domain.execution import Execution, Progress
from tocsin.domain.outcome import AttemptKey
from tocsin.store.rows import attempt_arrays
from tocsin.store.shared_transactions import merged
from tocsin.store.transaction import Transaction, in_parts

_NAMED = "unnest($1::uuid[], $2::integer[]) AS named(id, number)"
_END = "end_offset, end_position, recent, withheld"


class Reporter(Struct, frozen=True):
    """An attempt that is on record."""

    behavior_id: str
    end_time: datetime | None


async def reporters(
    transaction: Transaction, attempts: Collection[AttemptKey]
) -> dict[AttemptKey, Reporter]:
    """Ended executions are locked, so that none expires before its late output is written."""
    columns = """id::text, number, behavior_id,
        (attempts::json -> (number - 1) ->> 'end_time')::timestamptz"""
    found = await transaction.fetch(
        f"""WITH ended AS (
            SELECT {columns} FROM {_NAMED} JOIN ended_executions ON execution_id = id
            FOR KEY SHARE OF ended_executions SKIP LOCKED
        ) SELECT {columns} FROM {_NAMED}, LATERAL (
            SELECT behavior_id, attempts FROM open_executions WHERE execution_id = id LIMIT 1
        ) AS open UNION ALL SELECT * FROM ended""",
        *attempt_arrays(attempts),
    )
    return {AttemptKey(id, number): Reporter(behavior, end) for id, number, behavior, end in found}


async def lock_ends(
    transaction: Transaction, progress: Mapping[AttemptKey, Progress | None]
) -> dict[AttemptKey, LogEnd]:
    """Also stores each attempt's progress, where there is any."""
    found = await transaction.fetch(
        f"""INSERT INTO attempt_logs AS stored
            (execution_id, attempt, progress_fraction, progress_message)
        SELECT * FROM unnest($1::uuid[], $2::integer[], $3::float8[], $4::text[]) ORDER BY 1, 2
        ON CONFLICT (execution_id, attempt) DO UPDATE SET
            progress_fraction = coalesce(excluded.progress_fraction, stored.progress_fraction),
            progress_message = coalesce(excluded.progress_message, stored.progress_message)
        RETURNING execution_id::text, attempt, {_END}""",
        *attempt_arrays(progress),
        [it and it.fraction for it in progress.values()],
        [it and it.message for it in progress.values()],
    )
    return {AttemptKey(id, number): LogEnd(*end) for id, number, *end in found}


async def extend(
    transaction: Transaction, logs: Mapping[AttemptKey, tuple[LogEnd, list[Chunk]]]
) -> None:
    ends = [
        (it.execution_id, it.number, end.offset, end.position, end.recent, end.withheld)
        for it, (end, _) in logs.items()
    ]
    chunks = [
        (it.execution_id, it.number, chunk.position, chunk.offset, chunk.data)
        for it, (_, added) in logs.items()
        for chunk in added
    ]
    middles = [
        (it.execution_id, it.number, end.left_out.start, end.left_out.stop)
        for it, (end, added) in logs.items()
        if added and end.left_out
    ]
    numbers = "$1::uuid[], $2::integer[], $3::bigint[], $4::bigint[]"
    for rows, sql in (
        (
            ends,
            f"""UPDATE attempt_logs SET ({_END}) = (a, b, c, d)
            FROM unnest({numbers}, $5::bytea[], $6::bytea[]) AS given(id, number, a, b, c, d)
            WHERE execution_id = id AND attempt = number""",
        ),
        (
            chunks,
            f"""INSERT INTO log_chunks (execution_id, attempt, start_position, start_offset, data)
            SELECT * FROM unnest({numbers}, $5::bytea[])""",
        ),
        (
            middles,
            f"""DELETE FROM log_chunks USING unnest({numbers}) AS middle(id, number, start, stop)
            WHERE execution_id = id AND attempt = number
            AND start_position >= start AND start_position + length(data) < stop""",
        ),
    ):
        for part in in_parts(rows, lambda row: len(row[-1]) if isinstance(row[-1], bytes) else 0):
            await transaction.execute(sql, *zip(*part, strict=True))


async def read(
    transaction: Transaction, attempt: AttemptKey, offset: int
) -> tuple[LogEnd, list[Chunk]]:
    """The log's end, and the chunks that reach past an offset."""
    key, where = (attempt.execution_id, attempt.number), "execution_id = $1 AND attempt = $2"
    row: Any = await transaction.fetchrow(f"SELECT {_END} FROM attempt_logs WHERE {where}", *key)
    end = LogEnd(*row or ())
    if offset >= end.offset - len(end.recent):
        return end, []
    return end, await transaction.fetch_as(
        Chunk,
        f"""SELECT start_position AS position, start_offset AS offset, data FROM log_chunks
        WHERE {where} AND start_offset + length(data) > $3 ORDER BY start_position""",
        *key,
        offset,
    )


async def with_progress(
    transaction: Transaction, executions: Sequence[Execution]
) -> list[Execution]:
    progress = await _progress(transaction, [it.latest_attempt for it in executions if it.attempts])
    return [replace(it, progress=progress.get(it.latest_attempt)) for it in executions]


@merged("attempts")
async def _progress(
    transaction: Transaction, attempts: Collection[AttemptKey]
) -> dict[AttemptKey, Progress]:
    if not attempts:
        return {}
    found = await transaction.fetch(
        f"""SELECT id::text, number, progress_fraction, progress_message FROM {_NAMED}
        JOIN attempt_logs ON execution_id = id AND attempt = number
        WHERE progress_fraction IS NOT NULL""",
        *attempt_arrays(attempts),
    )
    return {AttemptKey(id, number): Progress(*progress) for id, number, *progress in found}
