"""`tocsin audit`."""

from datetime import UTC, datetime
from typing import Annotated, Any

from tocsin.cli.listing import print_list
from tocsin.cli.messages import build
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.table import Row
from tocsin.cli.values import Id, Limit, Time, choice
from tocsin.cli.views.changes import difference_lines
from tocsin.domain.limits import TICK
from tocsin.v1.cluster_pb2 import (
    RESOURCE_KIND_GRANT,
    RESOURCE_KIND_TOKEN,
    AuditRecord,
    ListAuditRecordsRequest,
    Resource,
    ResourceKind,
)
from tocsin.wording.enums import word
from tocsin.wording.revisions import describe_change, differences
from tocsin.wording.times import stamp
from tocsin.wording.typed_times import Lean, parse_time, start_of

_HEADINGS = ("time", "principal", "kind", "id", "change")


async def audit(
    resource_id: Id = None,
    /,
    *,
    kind: Annotated[list[int] | None, choice(ResourceKind)] = None,
    id_prefix: Id = None,
    principal: Id = None,
    since: Time = None,
    until: Time = None,
    diff: bool = False,
    limit: Limit = 50,
    remote: Remote = DEFAULT_REMOTE,
) -> None:
    """List who changed what, and when, newest first.

    Parameters
    ----------
    resource_id
        Only of resources with this id, and of the grants on them.
    kind
        Only of this kind of resource. May be repeated.
    id_prefix
        Only of resources whose id starts with this.
    principal
        Only what this principal did.
    since
        Only from this time on, such as `1h` for an hour ago.
    until
        Only up to this time.
    diff
        Also show each value, before and after.
    """
    request = build(
        ListAuditRecordsRequest,
        resource_id=resource_id,
        kinds=kind,
        id_prefix=id_prefix,
        principal=principal,
        start_time=start_of(since, None, Lean.PAST),
        end_time=until and parse_time(until, None, datetime.now(UTC), Lean.PAST).last + TICK,
    )

    def row(record: AuditRecord) -> Row:
        before, after = _definition(record.before), _definition(record.after)
        did = describe_change(record.action, record.changed_fields, after)
        what = word(ResourceKind, record.kind)
        if record.kind in (RESOURCE_KIND_GRANT, RESOURCE_KIND_TOKEN):
            did += f" for {(after or before).principal}"
        cells = [stamp(record.time), record.principal, what, record.resource_id, did]
        return Row(cells, lines=difference_lines(differences(before, after)) if diff else ())

    if_empty = "No change on record matches."
    async with remote.connect() as connection:
        method = connection.cluster.ListAuditRecords
        await print_list(method, request, _HEADINGS, row, if_empty, json=remote.json, limit=limit)


def _definition(resource: Resource) -> Any:
    return next((value for _, value in resource.ListFields()), None)
