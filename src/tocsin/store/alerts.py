"""Alerts, their timers, and how the delivery of their notifications stands."""

from collections.abc import Sequence
from functools import lru_cache

import msgspec
import structlog
from msgspec import Struct

from tocsin.domain.access import ADMIN, Caller
from tocsin.domain.alert import MOST_ALERTS, StoredAlert
from tocsin.domain.alert_timers import Timers
from tocsin.store import access, rows
from tocsin.store.transaction import Columns, Filter, Transaction

log = structlog.get_logger()

FOLLOWER = "alerts"

# Why its owner may no longer have it send anything. It is null while all is well.
_LAPSE = f"""CASE WHEN viewer IS NULL THEN NULL WHEN NOT EXISTS (
        SELECT FROM {access.on_behavior("alerts.behavior_id")}
        WHERE principal = ANY(viewer) AND level = 'INVOKE' AND entity_id = ''
    ) THEN owner || ', who put it, has lost INVOKE on ' || behavior_id || ': put it again'
    WHEN NOT {access.by_namespace("alert_id", outside="true").format("viewer")}
    THEN owner || ', who put it, has left its namespace: put it again' END"""


class Undelivered(Struct, frozen=True):
    alert_id: str
    behavior_id: str
    detail: str
    waiting_notifications: int


async def read(
    transaction: Transaction, alert_id: str, caller: Caller = ADMIN
) -> StoredAlert | None:
    where = _visible(caller)
    where.require(f"alert_id = {where.parameter(alert_id)}")
    sql = f"SELECT definition FROM alerts {where.where()}"
    text = await transaction.fetchval(sql, *where.values)
    return _alert_from(text) if text else None


async def page(
    transaction: Transaction, caller: Caller, after: str, limit: int
) -> list[StoredAlert]:
    where = _visible(caller)
    where.add("alert_id > {}", after)
    sql = f"SELECT definition FROM alerts {where.page('alert_id', limit)}"
    return list(filter(None, map(_alert_from, await transaction.fetch_column(sql, *where.values))))


async def has_lapsed(transaction: Transaction, stored: StoredAlert) -> bool:
    sql = f"SELECT {_LAPSE} FROM alerts WHERE alert_id = $1"
    return not stored.owner.admin and bool(await transaction.fetchval(sql, stored.alert.alert_id))


async def with_timers(transaction: Transaction) -> list[tuple[StoredAlert, Timers]]:
    return [
        (stored, msgspec.json.decode(timers, type=Timers))
        for text, timers in await transaction.fetch("SELECT definition, timers FROM alerts")
        if (stored := _alert_from(text))
    ]


async def count(transaction: Transaction, owner: str = "") -> int:
    sql = "SELECT count(*) FROM alerts WHERE $1 IN ('', owner)"
    found: int = await transaction.fetchval(sql, owner)
    return found


async def notified_by(transaction: Transaction, behavior_id: str) -> str | None:
    """The id of an alert that uses the behavior, if any does."""
    sql = "SELECT min(alert_id) FROM alerts WHERE behavior_id = $1"
    alert_id: str | None = await transaction.fetchval(sql, behavior_id)
    return alert_id


async def put(transaction: Transaction, stored: StoredAlert) -> None:
    """Its scans are made anew."""
    await transaction.execute(
        """INSERT INTO alerts (alert_id, behavior_id, agenda_id, owner, definition, viewer, timers)
        VALUES ($1, $2, $3, $4, $5, $6, '{}') ON CONFLICT (alert_id) DO UPDATE
        SET behavior_id = $2, agenda_id = $3, owner = $4, definition = $5, viewer = $6,
            timers = alerts.timers::jsonb - 'scans'""",
        stored.alert.alert_id,
        stored.alert.behavior_id,
        stored.agenda_id,
        stored.owner.principal,
        rows.to_json(stored),
        stored.owner.viewer,
    )


async def put_timers(transaction: Transaction, timers: Sequence[tuple[str, Timers]]) -> None:
    await transaction.write(Columns(alert_id="text", timers="json").update("alerts"), timers)


async def delete(transaction: Transaction, alert_id: str) -> None:
    await transaction.execute("DELETE FROM alerts WHERE alert_id = $1", alert_id)


async def undelivered(
    transaction: Transaction, caller: Caller, alert_ids: Sequence[str] = ()
) -> list[Undelivered]:
    """Those that may not send, whose oldest open notification is stuck, or whose last was lost.

    A sample that arrives shows that the way is open again.
    """
    where = _visible(caller)
    where.add("alert_id = ANY({})", list(alert_ids))
    return await transaction.fetch_as(
        Undelivered,
        f"""SELECT alert_id, behavior_id, coalesce(lapse, trouble, loss) AS detail,
            coalesce(waiting, 0) AS waiting_notifications
        FROM alerts CROSS JOIN LATERAL (SELECT {_LAPSE} AS lapse) AS rights
        LEFT JOIN LATERAL (
            SELECT count(*) OVER () AS waiting, CASE WHEN wait_cause = 'UNREACHABLE' THEN detail
                ELSE coalesce(attempts::json -> -1 ->> 'error', attempts::json -> -2 ->> 'error')
            END AS trouble
            FROM open_executions WHERE schedule_id = agenda_id AND origin = 'NOTIFICATION'
            ORDER BY due_time LIMIT 1
        ) AS oldest ON true
        LEFT JOIN LATERAL (
            SELECT CASE WHEN state IN ('FAILED', 'SKIPPED') THEN detail END AS loss
            FROM ended_executions
            WHERE schedule_id = agenda_id AND (origin = 'NOTIFICATION' OR state = 'SUCCEEDED')
            ORDER BY execution_id DESC LIMIT 1
        ) AS latest ON true
        {where.where(["coalesce(lapse, trouble, loss) IS NOT NULL"])} ORDER BY alert_id""",
        *where.values,
    )


def _visible(caller: Caller) -> Filter:
    where = Filter()
    where.add(access.by_namespace("alert_id", outside="owner = ({}::text[])[1]"), caller.viewer)
    return where


@lru_cache(maxsize=2 * MOST_ALERTS)
def _alert_from(definition: str) -> StoredAlert | None:
    """One that cannot be read is as good as missing, until it is put again."""
    try:
        return msgspec.json.decode(definition, type=StoredAlert)
    except msgspec.DecodeError as error:
        log.error("unreadable alert", cause=str(error))
        return None
