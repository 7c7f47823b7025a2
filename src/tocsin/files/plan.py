"""What it would take to make a server match the files. Working it out changes nothing."""

from collections.abc import Callable, Mapping

from tocsin.client.connection import Connection
from tocsin.files.definitions import FileSet
from tocsin.files.kinds.catalogue import KINDS
from tocsin.files.kinds.kind import Plan, differs


async def make_plan(
    connection: Connection,
    files: FileSet,
    prune: Mapping[str, str],
    advance: Callable[[int], None],
) -> Plan:
    """Raises the first refusal that applying would meet.

    `prune` holds the labels, if any. `advance` is told how many more definitions were checked.
    """
    plan = Plan()
    for kind in KINDS:
        wanted = await kind.prepare(connection, [*files.of(kind).values()], plan.remarks.append)
        changes = {}
        async for change in kind.check(connection, wanted, plan):
            changes[change.id] = change
            advance(1)
        plan.edits[kind] = [(one, changes[one.id]) for one in wanted if differs(changes[one.id])]
    for kind in reversed(KINDS):
        # Files that do not speak of a kind leave it to whoever manages it otherwise.
        if prune and kind in files.by_kind:
            prunable = await kind.prunable(connection, prune, files.by_kind)
            doomed = [one for one in prunable if kind.id_of(one) not in files.of(kind)]
            ordered = kind.in_deletion_order(doomed, files.of(kind).values())
            plan.deletions.extend((kind, one) for one in ordered)
    return plan
