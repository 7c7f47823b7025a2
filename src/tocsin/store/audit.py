"""Audit records. A transaction gathers its own, and writes them together as it commits."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from tocsin.domain.audit import AuditAction, AuditRecord, ResourceKind, as_json, differing
from tocsin.store.table import Table
from tocsin.store.transaction import Transaction

RECORD = Table(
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
    await transaction.write(RECORD.insert("audit_records"), RECORD.rows(transaction.audit_records))
