"""The definitions that schedules have had.

The current one is the row in `schedules`. Each earlier one is in the record that replaced it.
"""

from collections.abc import Collection, Sequence
from datetime import datetime

import msgspec

from tocsin.domain.audit import AuditAction
from tocsin.domain.revisions import Revision, revision_of
from tocsin.domain.schedule import Schedule
from tocsin.store import schedules
from tocsin.store.transaction import Transaction

Key = tuple[str, int]
"""A schedule's id, and the number of a revision."""

_decode = msgspec.json.Decoder(Schedule).decode

# The first edit after the time $2, of the schedule in the query around it.
_NEXT_EDIT = """FROM audit_records
    WHERE schedules.update_time > $2 AND resource_id = schedules.schedule_id
    AND audit_records.revision > 0 AND time > $2 AND action <> 'CREATE'
    ORDER BY audit_records.revision LIMIT 1"""


async def read(transaction: Transaction, keys: Collection[Key]) -> dict[Key, Schedule]:
    """Those that are still kept. It needs a transaction that sees one snapshot."""
    replaced = await transaction.fetch(
        """SELECT before FROM unnest($1::text[], $2::bigint[]) AS wanted(id, number)
        JOIN audit_records ON resource_id = id AND revision = number + 1
        WHERE revision > 0 AND before IS NOT NULL""",
        [schedule_id for schedule_id, _ in keys],
        [number for _, number in keys],
    )
    found = {_key(schedule): schedule for schedule in (_decode(text) for (text,) in replaced)}
    if rest := {key[0] for key in keys if key not in found}:
        found |= {_key(it): it for it in await schedules.definitions(transaction, rest)}
    return found


async def how_many_fit(transaction: Transaction, keys: Sequence[Key], most_bytes: int) -> int:
    """Of these definitions, from the first on."""
    count: int = await transaction.fetchval(
        """SELECT count(*) FROM (
            SELECT sum(coalesce(
                (SELECT octet_length(before) FROM audit_records
                 WHERE resource_id = id AND revision = number + 1 AND revision > 0),
                (SELECT octet_length(arguments) + octet_length(concat(rules, labels))
                 FROM schedules WHERE schedule_id = id)
            )) OVER (ORDER BY place) AS bytes_so_far
            FROM unnest($1::text[], $2::bigint[]) WITH ORDINALITY AS wanted(id, number, place)
        ) AS sizes WHERE bytes_so_far <= $3""",
        *zip(*keys, strict=True),
        most_bytes,
    )
    return count


async def page(
    transaction: Transaction, schedule_id: str, latest: int, limit: int
) -> list[Revision]:
    """From the number `latest` backwards."""
    found = await transaction.fetch(
        """SELECT after, action, changed_fields FROM audit_records
        WHERE resource_id = $1 AND revision > 0 AND revision <= $2
        ORDER BY revision DESC LIMIT $3""",
        schedule_id,
        latest,
        limit,
    )
    revisions = [
        Revision(_decode(after), AuditAction(action), msgspec.json.decode(fields))
        for after, action, fields in found
    ]
    oldest = schedule_id, revisions[-1].number - 1 if revisions else latest
    if len(revisions) < limit and (schedule := (await read(transaction, [oldest])).get(oldest)):
        revisions.append(revision_of(schedule))
    return revisions


async def replaced_since(
    transaction: Transaction, schedule_id: str, time: datetime
) -> Schedule | None:
    """The definition of that time, or the oldest that is kept, unless it is the current one."""
    sql = f"SELECT (SELECT before {_NEXT_EDIT}) FROM schedules WHERE schedule_id = $1"
    text = await transaction.fetchval(sql, schedule_id, time)
    return _decode(text) if text else None


async def labels_at(
    transaction: Transaction, schedule_ids: Collection[str], time: datetime
) -> dict[str, dict[str, str]]:
    found = await transaction.fetch(
        f"""SELECT schedule_id,
            coalesce((SELECT before::json ->> 'labels' {_NEXT_EDIT}), labels::text)
        FROM schedules WHERE schedule_id = ANY($1)""",
        list(schedule_ids),
        time,
    )
    return {schedule_id: msgspec.json.decode(labels) for schedule_id, labels in found}


def _key(schedule: Schedule) -> Key:
    return schedule.schedule_id, schedule.spec.revision
