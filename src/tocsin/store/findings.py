"""What each alert has found out about schedules, and which of it is still to be told."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime

import msgspec
from msgspec import Struct

from tocsin.domain.alert import StoredAlert
from tocsin.domain.alert_wording import News
from tocsin.domain.findings import Finding, Known
from tocsin.domain.notification import LISTED_SCHEDULES, AlertCondition
from tocsin.store import access
from tocsin.store.table import Table
from tocsin.store.transaction import Columns, Transaction

_FINDING = Table(
    Finding,
    schedule_id="text",
    condition="text",
    due_time="timestamptz",
    reason="text",
    detail="text",
    seen_time="timestamptz",
    report_time="timestamptz",
    ended="boolean",
)
_INSERT = Columns(alert_id="text", **_FINDING.types).insert("findings")

# OFFSET keeps it a probe. Otherwise PostgreSQL may first gather the recoveries of every alert.
NOT_RECOVERED = """NOT EXISTS (SELECT FROM findings AS recovery WHERE condition = 'RECOVERED'
    AND (alert_id, schedule_id) = (findings.alert_id, findings.schedule_id) OFFSET 0)"""


class Subject(Struct, frozen=True, gc=False):
    """What decides whether a schedule is an alert's business."""

    behavior_id: str
    entity_id: str
    labels: dict[str, str]
    deleted_by: str | None


async def subjects(transaction: Transaction, schedule_ids: Collection[str]) -> dict[str, Subject]:
    found = await transaction.fetch(
        """SELECT schedule_id, behavior_id, entity_id, labels,
            CASE WHEN delete_time IS NOT NULL THEN updated_by END
        FROM schedules WHERE schedule_id = ANY($1)""",
        list(schedule_ids),
    )
    return {
        schedule_id: Subject(behavior_id, entity_id, msgspec.json.decode(labels), deleted_by)
        for schedule_id, behavior_id, entity_id, labels, deleted_by in found
    }


async def exist(transaction: Transaction) -> bool:
    return bool(await transaction.fetchval("SELECT EXISTS (SELECT FROM findings)"))


async def known_to(transaction: Transaction, schedule_ids: Collection[str]) -> dict[str, list[str]]:
    """For each alert with findings on any of the schedules, which of them."""
    return await transaction.fetch_dict(
        """SELECT alert_id, array_agg(schedule_id) FROM findings
        WHERE schedule_id || '' = ANY($1) GROUP BY alert_id""",
        list(schedule_ids),
    )


async def read(
    transaction: Transaction, alert_id: str, schedule_ids: Collection[str]
) -> dict[str, Known]:
    known: dict[str, dict[AlertCondition, Finding]] = defaultdict(dict)
    for finding in _FINDING.read_all(
        await transaction.fetch(
            f"""SELECT found.* FROM unnest($2::text[]) AS wanted(id), LATERAL (
                SELECT {_FINDING.select} FROM findings
                WHERE alert_id = $1 AND schedule_id = wanted.id OFFSET 0
            ) AS found""",
            alert_id,
            list(schedule_ids),
        )
    ):
        known[finding.schedule_id][finding.condition] = finding
    return dict(known)


async def put(transaction: Transaction, alert_id: str, known: Mapping[str, Known]) -> None:
    """Replaces all that the alert knew of these schedules."""
    await _forget(transaction, alert_id, list(known))
    findings = [finding for one in known.values() for finding in one.values()]
    await transaction.write(_INSERT, [(alert_id, *row) for row in _FINDING.rows(findings)])


async def forget_unreadable(transaction: Transaction, stored: StoredAlert) -> None:
    """Drops the schedules on which the alert's owner has lost its grants."""
    if viewer := stored.owner.viewer:
        await transaction.execute(
            f"""DELETE FROM findings WHERE alert_id = $1 AND NOT EXISTS (
                SELECT FROM {access.on_schedule("findings.schedule_id")} WHERE principal = ANY($2)
            )""",
            stored.alert.alert_id,
            viewer,
        )


async def unresolved(transaction: Transaction, alert_ids: list[str]) -> dict[str, int]:
    return await transaction.fetch_dict(
        """SELECT alert_id, count(DISTINCT schedule_id) - count(*) FILTER (
            WHERE condition = 'RECOVERED'
        ) FROM findings WHERE alert_id = ANY($1) GROUP BY alert_id""",
        alert_ids,
    )


async def untold_of_recovered(transaction: Transaction, alert_id: str) -> list[AlertCondition]:
    """The conditions that are still to be told of schedules that have since recovered."""
    found = await transaction.fetch(
        f"""SELECT DISTINCT condition FROM findings WHERE alert_id = $1 AND report_time IS NULL
        AND condition <> 'RECOVERED' AND NOT {NOT_RECOVERED}""",
        alert_id,
    )
    return [AlertCondition(condition) for (condition,) in found]


async def peers(
    transaction: Transaction, alert_id: str, since: datetime
) -> tuple[int, datetime | None]:
    """Looks at the schedules that were reported together with those that have recovered.

    Returns their number, and the soonest next try among those that have had none `since`.
    """
    ((count, soonest),) = await transaction.fetch(
        f"""WITH recovered AS (
            SELECT DISTINCT report_time FROM findings WHERE alert_id = $1 AND NOT {NOT_RECOVERED}
        ), peer AS (
            SELECT schedule_id, bool_or(condition = 'RECOVERED') OR max(seen_time) > $2 AS tried
            FROM findings WHERE alert_id = $1 GROUP BY schedule_id
            HAVING bool_or(report_time = ANY(ARRAY(TABLE recovered)))
        ) SELECT count(*), min((
            SELECT CASE WHEN last_execution_status = 'RUNNING' THEN $2 ELSE wake_time END
            FROM agendas WHERE schedule_id = peer.schedule_id AND wait_cause IS DISTINCT FROM 'HOLD'
        )) FILTER (WHERE NOT tried) FROM peer""",
        alert_id,
        since,
    )
    return count, soonest


async def take_news(
    transaction: Transaction, stored: StoredAlert, condition: AlertCondition, now: datetime
) -> News | None:
    """Marks it as told. A schedule whose recovery is told is forgotten."""
    alert = stored.alert
    # Schedules that go on failing are repeated together, not each at its own next failure.
    repeated = f"seen_time > report_time AND report_time + $4 <= $3 AND {NOT_RECOVERED}"
    ((schedule_ids, reasons, detail, stopped),) = await transaction.fetch(
        f"""WITH told AS (
            UPDATE findings SET report_time = $3
            WHERE alert_id = $1 AND condition = $2 AND (report_time IS NULL OR {repeated})
            RETURNING *
        ) SELECT array_agg(schedule_id ORDER BY schedule_id),
            (SELECT json_object_agg(reason, count)
                FROM (SELECT reason, count(*) FROM told GROUP BY reason) AS counted),
            mode() WITHIN GROUP (ORDER BY detail COLLATE "C"),
            count(*) FILTER (WHERE NOT EXISTS (
                SELECT FROM agendas WHERE schedule_id = told.schedule_id AND (
                    future_id IS NOT NULL OR state IN ('ACTIVE', 'RETRY') AND EXISTS (
                        SELECT FROM chain_links WHERE schedule_id = told.schedule_id
                    )
                )
            ))
        FROM told""",
        alert.alert_id,
        condition,
        now,
        alert.repeat_every,
    )
    if not schedule_ids:
        return None
    listed = schedule_ids[:LISTED_SCHEDULES]
    known = await read(transaction, alert.alert_id, listed)
    if condition is AlertCondition.RECOVERED:
        await _forget(transaction, alert.alert_id, schedule_ids)
    return News(
        condition,
        [known[schedule_id][condition] for schedule_id in listed],
        msgspec.json.decode(reasons),
        detail,
        stopped,
        (await unresolved(transaction, [alert.alert_id])).get(alert.alert_id, 0),
    )


async def _forget(transaction: Transaction, alert_id: str, schedule_ids: list[str]) -> None:
    await transaction.execute(
        """DELETE FROM findings WHERE ctid = ANY(ARRAY(
            SELECT found.ctid FROM unnest($2::text[]) AS wanted(id), LATERAL (
                SELECT ctid FROM findings WHERE alert_id = $1 AND schedule_id = wanted.id OFFSET 0
            ) AS found
        ))""",
        alert_id,
        schedule_ids,
    )
