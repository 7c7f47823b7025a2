"""Audit records. A transaction gathers its own, and writes them together as it commits."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from msgspec import Struct

from tocsin.domain.audit import AuditAction, AuditRecord, ResourceKind, as_json, differing
from tocsin.domain.holds import hold_id_of
from tocsin.domain.namespace import Namespace
from tocsin.store import namespaces
from tocsin.store.table import Table
from tocsin.store.transaction import Filter, Transaction, in_parts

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
    changed_timing="boolean",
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
    for part in in_parts(
        transaction.audit_records, lambda it: len(it.before or "") + len(it.after or "")
    ):
        await transaction.write(_RECORD.insert("audit_records"), _RECORD.rows(part))


async def page(
    transaction: Transaction,
    query: AuditQuery,
    only: Mapping[str, Namespace] | None,
    before: str,
    limit: int,
) -> list[AuditRecord]:
    """Newest first, and `only` of these namespaces."""
    where = Filter()
    if only is not None:
        where.require(f"({' OR '.join(_belongs_to(it, where) for it in only.values()) or 'false'})")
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


def _belongs_to(namespace: Namespace, where: Filter) -> str:
    """What its ids were before it was made was somebody else's."""
    name = f"{where.parameter(namespace.namespace_id)}::text"
    brakes = f"{where.parameter(hold_id_of(namespace.namespace_id))}::text"
    return f"""time >= {where.parameter(namespace.create_time)} AND (
        {namespaces.within("resource_id", name)}
        OR kind = 'HOLD' AND {namespaces.within("resource_id", brakes)}
        OR resource_id = {name} AND CASE kind
            WHEN 'GRANT' THEN (coalesce(after, before)::json ->> 'on_namespace')::boolean
            ELSE kind = 'NAMESPACE'
        END
    )"""
