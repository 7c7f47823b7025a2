"""Which workers were seen when, and the waiting runs that this bears on."""

import hashlib
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from msgspec import Struct

from tocsin.domain.workers import REMEMBERED_FOR, Work, WorkerInfo, WorkerName
from tocsin.store import access
from tocsin.store.transaction import Columns, Filter, Transaction

_SEEN = Columns(
    row_key="uuid",
    behavior_id="text",
    entity_id="text",
    worker_id="text",
    principal="text",
    seen_time="timestamptz",
)


class WorkerQuery(Struct, frozen=True):
    behavior_id: str
    entity_id: str
    only_gone: bool = False


async def note_polls(
    transaction: Transaction, polls: Mapping[tuple[WorkerName, Work], datetime]
) -> None:
    """Only this waits for locks, and it takes them in order. So call it first."""
    rows = {}
    for (name, work), time in sorted(polls.items(), key=lambda poll: poll[1]):
        for pair in work.pairs():
            names = (*pair, name.worker_id, name.principal)
            key = hashlib.blake2b("\0".join(names).encode(), digest_size=16).hexdigest()
            rows[key] = (key, *names, time)
    await transaction.write(
        f"""{_SEEN.insert("workers")} ON CONFLICT (row_key)
        DO UPDATE SET seen_time = greatest(workers.seen_time, excluded.seen_time)""",
        sorted(rows.values()),
    )


async def note_heartbeats(transaction: Transaction) -> None:
    """A worker that has no room to poll is seen by the heartbeats of its attempts.

    An attempt names no principal, so of the workers with its id it counts for those that asked.
    """
    await transaction.execute(
        """WITH running AS (
            SELECT attempts::json -> -1 ->> 'worker_id' AS worker_id, behavior_id, alive_time,
                unnest(ARRAY['', entity_id]) AS entity_id
            FROM open_executions WHERE state = 'RUNNING' AND alive_time IS NOT NULL
            AND EXISTS (TABLE workers)
            AND behavior_id = ANY(ARRAY(SELECT DISTINCT behavior_id FROM workers))
        ), busy AS (
            SELECT worker_id, principal, max(alive_time) AS time
            FROM running JOIN workers USING (worker_id, behavior_id, entity_id) GROUP BY 1, 2
        ), free AS (
            SELECT row_key, time FROM busy JOIN workers USING (worker_id, principal)
            WHERE seen_time < time FOR UPDATE OF workers SKIP LOCKED
        ) UPDATE workers SET seen_time = time FROM free WHERE workers.row_key = free.row_key"""
    )


async def forget(transaction: Transaction, now: datetime, absence: timedelta) -> None:
    """Drops the workers that are long gone, and what the others have stopped asking for."""
    await transaction.execute(
        """DELETE FROM workers WHERE row_key = ANY(ARRAY(
            SELECT row_key FROM workers WHERE row_key = ANY(ARRAY(
                SELECT row_key FROM (
                    SELECT *, max(seen_time) OVER (PARTITION BY worker_id, principal) AS latest
                    FROM workers
                ) AS seen WHERE seen_time < greatest($1, latest - $2::interval)
            )) FOR UPDATE SKIP LOCKED
        ))""",
        now - REMEMBERED_FOR,
        absence,
    )


async def move_times(transaction: Transaction, step: timedelta) -> None:
    await transaction.execute("UPDATE workers SET seen_time = seen_time + $1", step)


async def served(
    transaction: Transaction, pairs: Collection[tuple[str, str]], since: datetime
) -> set[tuple[str, str]]:
    """Those pairs of a behavior and an entity for which a worker was seen after that time."""
    found = await transaction.fetch(
        """SELECT * FROM unnest($1::text[], $2::text[]) AS pair(behavior, entity) WHERE EXISTS (
            SELECT FROM workers WHERE behavior_id = behavior AND entity_id IN ('', entity)
            AND seen_time > $3
        )""",
        *zip(*pairs, strict=True),
        since,
    )
    return {(behavior_id, entity_id) for behavior_id, entity_id in found}


async def wake_misfiled(
    transaction: Transaction,
    behavior_ids: Collection[str],
    now: datetime,
    since: datetime,
    *,
    gone_too: bool,
) -> None:
    """Has dispatch look again at the waiting runs whose workers have come back, or have gone."""
    looked_at = "true" if gone_too else "wait_cause = 'UNREACHABLE'"
    woken = await transaction.fetchval(
        f"""WITH present AS MATERIALIZED (
            SELECT DISTINCT behavior_id, entity_id FROM workers
            WHERE behavior_id = ANY($1) AND seen_time > $3
        ) UPDATE agendas SET wake_time = $2 WHERE schedule_id = ANY(ARRAY(
            SELECT schedule_id FROM agendas
            WHERE wait_behavior_id = ANY($1) AND wake_time > $2 AND {looked_at}
            AND (wait_cause = 'UNREACHABLE') = (
                (wait_behavior_id, '') IN (TABLE present)
                OR (wait_behavior_id, wait_entity_id) IN (TABLE present)
            ) FOR NO KEY UPDATE SKIP LOCKED
        )) RETURNING true""",
        list(behavior_ids),
        now,
        since,
    )
    if woken:
        transaction.hint.wake_by(now)


def place_of(worker: WorkerInfo) -> str:
    """Where a page that ends with this worker leaves off."""
    return f"{worker.worker_id}\n{worker.principal}"


async def page(
    transaction: Transaction,
    query: WorkerQuery,
    viewer: list[str] | None,
    since: datetime,
    after: str,
    limit: int,
) -> list[WorkerInfo]:
    where = Filter()
    where.add(
        "(worker_id, principal) > (({}::text[])[1], ({}::text[])[2])",
        after and after.split("\n", 1),
    )
    where.add(
        f"""(principal = ANY({{}}) OR EXISTS (
            SELECT FROM {access.on_behavior("workers.behavior_id")}
            WHERE granted.principal = ANY({{}}) AND level <> 'EXECUTE'
            AND (granted.entity_id IN ('', workers.entity_id) OR workers.entity_id = '')
        ))""",
        viewer,
    )
    gone = f"max(seen_time) <= {where.parameter(since)}"
    return await transaction.fetch_as(
        WorkerInfo,
        f"""SELECT worker_id, principal, array_agg(DISTINCT behavior_id) AS behavior_ids,
            CASE WHEN bool_or(entity_id = '') THEN '{{}}' ELSE array_agg(DISTINCT entity_id) END
                AS entity_ids, max(seen_time) AS last_seen_time, {gone} AS gone
        FROM workers {where.where()} GROUP BY 1, 2 HAVING bool_or(
            {where.parameter(query.behavior_id)}::text IN ('', behavior_id)
            AND (entity_id = '' OR {where.parameter(query.entity_id)}::text IN ('', entity_id))
        ) AND {gone if query.only_gone else "true"} ORDER BY 1, 2 LIMIT {where.parameter(limit)}""",
        *where.values,
    )
