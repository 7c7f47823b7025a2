"""Which schedules run after which. The follower's row is the lock for adding or moving a link."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from uuid import UUID

from msgspec import Struct

from tocsin.domain.agenda import STOPPED_STATES, Agenda, ScheduleState
from tocsin.domain.execution import Execution
from tocsin.store import access
from tocsin.store.rows import ENDED
from tocsin.store.shared_transactions import merged
from tocsin.store.transaction import Columns, Transaction, given

FOLLOWER = "chains"

_SPAN = Columns(id="uuid", last="timestamptz", count="bigint")


class ChainLink(Struct, frozen=True):
    schedule_id: str
    parent_id: str
    position: int
    """It follows what comes after this place in the event log."""
    readable: bool
    """Whoever last defined it may still read the parent."""
    by_reader: bool
    """They may do no more than that, so the child must not be in its parent's way."""


async def exist(transaction: Transaction) -> bool:
    return bool(await transaction.fetchval("SELECT EXISTS (SELECT FROM chain_links)"))


async def links_from(transaction: Transaction, parent_ids: Collection[str]) -> list[ChainLink]:
    return await transaction.fetch_as(
        ChainLink,
        f"""SELECT schedule_id, parent_id, position, viewer IS NULL OR reads AS readable,
            viewer IS NOT NULL AND writes IS NOT TRUE AS by_reader
        FROM chain_links, LATERAL (
            SELECT count(*) > 0 AS reads, bool_or(level <> 'READ') AS writes
            FROM {access.on_schedule("parent_id")} WHERE principal = ANY(viewer)
        ) AS author WHERE parent_id = ANY($1) ORDER BY schedule_id""",
        list(parent_ids),
    )


@merged("parent_ids")
async def children(transaction: Transaction, parent_ids: Collection[str]) -> dict[str, list[str]]:
    """Of those that have any."""
    return await transaction.fetch_dict(
        """SELECT id, children FROM unnest($1::text[]) AS id, LATERAL (
            SELECT array_agg(schedule_id) AS children FROM chain_links WHERE parent_id = id
        ) AS below WHERE children IS NOT NULL""",
        list(parent_ids),
    )


async def ancestry(transaction: Transaction, schedule_ids: Collection[str]) -> dict[str, str]:
    """The parent of each of these that has one, and so on up."""
    return await transaction.fetch_dict(
        """WITH RECURSIVE above AS (
            SELECT schedule_id, parent_id FROM chain_links WHERE schedule_id = ANY($1)
            UNION SELECT link.schedule_id, link.parent_id
            FROM above JOIN chain_links AS link ON link.schedule_id = above.parent_id
        ) SELECT * FROM above""",
        list(schedule_ids),
    )


async def members(
    transaction: Transaction, schedule_id: str, viewer: list[str] | None
) -> list[str]:
    """This id, and all that is joined to it through schedules that the viewer may read."""
    where = await access.visible(transaction, viewer)
    return await transaction.fetch_column(
        f"""WITH RECURSIVE chain AS (
            SELECT {where.parameter(schedule_id)}::text COLLATE "C" AS schedule_id
            UNION SELECT unnest(ARRAY[link.parent_id, link.schedule_id])
            FROM (SELECT schedule_id AS id FROM chain {where.where()}) AS reached
            JOIN chain_links AS link ON link.parent_id = id OR link.schedule_id = id
        ) TABLE chain""",
        *where.values,
    )


async def followable(
    transaction: Transaction, schedule_ids: Collection[str], *, lock: bool
) -> set[str]:
    """Those that exist. The lock keeps them from being deleted before their children are stored."""
    found = await transaction.fetch_column(
        f"""SELECT schedule_id FROM agendas
        WHERE schedule_id = ANY($1) AND state NOT IN ('DELETED', 'UNLISTED')
        ORDER BY schedule_id {"FOR SHARE" if lock else ""}""",
        list(schedule_ids),
    )
    return set(found)


async def link(
    transaction: Transaction, parents: Mapping[str, str], viewer: list[str] | None
) -> None:
    """One that keeps its parent keeps its place in the log."""
    await transaction.execute(
        """INSERT INTO chain_links AS stored (schedule_id, parent_id, position, viewer)
        SELECT id, parent_id, position, $3::text[]
        FROM unnest($1::text[], $2::text[]) AS given(id, parent_id), event_positions
        ON CONFLICT (schedule_id) DO UPDATE
        SET parent_id = excluded.parent_id, viewer = excluded.viewer, position = CASE
            WHEN stored.parent_id = excluded.parent_id THEN stored.position ELSE excluded.position
        END""",
        list(parents),
        list(parents.values()),
        viewer,
    )


async def unlink(transaction: Transaction, schedule_ids: Collection[str]) -> None:
    if schedule_ids:
        sql = "DELETE FROM chain_links WHERE schedule_id = ANY($1)"
        await transaction.execute(sql, list(schedule_ids))


async def note_switched(transaction: Transaction, children: Sequence[Agenda]) -> None:
    """A deleted child follows nothing, and a reactivated one makes up nothing."""
    await unlink(transaction, [a.schedule_id for a in children if a.state is ScheduleState.DELETED])
    if resumed := [a.schedule_id for a in children if a.state not in STOPPED_STATES]:
        await transaction.execute(
            """UPDATE chain_links SET position = (SELECT position FROM event_positions)
            WHERE schedule_id = ANY($1)""",
            resumed,
        )


async def lock_ended(transaction: Transaction, execution_ids: Sequence[str]) -> list[Execution]:
    """In the order given, less any that are withdrawn. The others cannot be until the commit."""
    found = await transaction.fetch(
        f"""SELECT {ENDED.select} FROM ended_executions WHERE execution_id = ANY($1)
        ORDER BY array_position($1, execution_id) FOR KEY SHARE""",
        execution_ids,
    )
    return ENDED.read_all(found)


async def withdraw(transaction: Transaction, execution_ids: list[str]) -> None:
    """Removes ended executions, and the records that they have left further down their chains.

    Each level takes two statements, so that the second sees what the first had to wait for.
    """
    while execution_ids:
        removed = await transaction.fetch_dict(
            """DELETE FROM ended_executions WHERE execution_id = ANY($1)
            RETURNING execution_id, schedule_id""",
            execution_ids,
        )
        execution_ids = list(await _skips_after(transaction, removed))


async def shorten(transaction: Transaction, spans: Mapping[str, tuple[datetime, int]]) -> None:
    """Gives records an earlier last due time and a lower count, and so their children's skips."""
    while spans:
        changed = await transaction.fetch_dict(
            f"""UPDATE ended_executions SET due_count = given.count,
                covers_until = CASE WHEN given.count > 1 THEN given.last END
            FROM {_SPAN.given} WHERE execution_id = given.id AND due_count > given.count
            RETURNING execution_id, schedule_id""",
            *given((execution_id, *span) for execution_id, span in spans.items()),
        )
        children = await _skips_after(transaction, changed)
        spans = {child: spans[parent] for child, parent in children.items()}


async def _skips_after(transaction: Transaction, parents: Mapping[UUID, str]) -> dict[str, str]:
    """From executions and their schedules, their children that never ran, each with its parent."""
    # A child's id begins with the same due time as its parent's.
    return await transaction.fetch_dict(
        """SELECT child.execution_id::text, parent.execution_id::text
        FROM unnest($1::uuid[], $2::text[]) AS parent(execution_id, schedule_id)
        JOIN chain_links AS link ON link.parent_id = parent.schedule_id
        JOIN ended_executions AS child ON child.schedule_id = link.schedule_id
        AND child.execution_id
            BETWEEN (left(parent.execution_id::text, 13) || repeat('0', 20))::uuid
            AND (left(parent.execution_id::text, 13) || repeat('f', 20))::uuid
        WHERE child.parent_execution_id = parent.execution_id AND child.attempts = '[]'""",
        list(parents),
        list(parents.values()),
    )
