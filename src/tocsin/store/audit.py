"""Audit records. A transaction gathers its own, and writes them together as it commits."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from tocsin.domain.audit import AuditAction, AuditRecord, ResourceKind, as_json, differing
from tocsin.store.table import Table
from tocsin.store.transaction import Filter, Transaction

_RECORD = Table(
    AuditRecord,
    kind="text",
    resource_id="text",
    action="text",
    principal="text",
    time="timestamptz",
    before="text",
    after="text",
    changed_fields="text",
    revision="bigint",
)


class AuditQuery(Struct, frozen=True):
    kinds: list[ResourceKind]
    resource_id: str = ""
    id_prefix: str = ""
    principal: str = ""
    start_time: datetime | None = None
    end_time: datetime | None = None


def record(
    transaction: Transaction,
    kind: ResourceKind,
    resource_id: str,
    by: str,
    now: datetime,
    before: Struct | None,
    after: Struct | None,
    fields: Sequence[str] = (),
) -> None:
    """None stands for a resource that does not exist. Neither definition may hold a secret.

    `fields` are those that changed, if comparing the two does not tell.
    """
    action = AuditAction.UPDATE if before and after else AuditAction.CREATE
    transaction.audit_records.append(
        AuditRecord(
            kind,
            resource_id,
            action if after else AuditAction.DELETE,
            by,
            now,
            as_json(before),
            as_json(after),
            tuple(fields or differing(before, after)),
        )
    )


async def write_gathered(transaction: Transaction) -> None:
    await transaction.write(
        _RECORD.insert("audit_records"), _RECORD.rows(transaction.audit_records)
    )


async def page(
    transaction: Transaction, query: AuditQuery, before: str, limit: int
) -> list[AuditRecord]:
    """Newest first."""
    where = Filter()
    where.add("record_id < {}", before and int(before))
    where.add("kind = ANY({})", query.kinds)
    where.add("resource_id = {}", query.resource_id)
    where.add("starts_with(resource_id, {})", query.id_prefix)
    where.add("principal = {}", query.principal)
    where.add("time >= {}", query.start_time)
    where.add("time < {}", query.end_time)
    sql = f"SELECT record_id, {_RECORD.select} FROM audit_records"
    found = await transaction.fetch(f"{sql} {where.page('record_id DESC', limit)}", *where.values)
    return _RECORD.read_all(found)
