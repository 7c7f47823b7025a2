"""What a server holds, as a document that `apply` takes."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from tocsin.client.connection import Connection
from tocsin.files.kinds.behaviors import BEHAVIORS
from tocsin.files.kinds.catalogue import KINDS
from tocsin.files.kinds.kind import EntryKind
from tocsin.files.kinds.schedules import SCHEDULES

# Any other list is left out if it is empty, since in a file it lets `--prune` delete its kind.
_ALWAYS_LISTED = (BEHAVIORS, SCHEDULES)


async def export_document(connection: Connection, labels: Mapping[str, str]) -> dict[str, Any]:
    """With `labels`, only what they select, and what that refers to."""
    found: dict[EntryKind[Any], list[Any]] = {}
    needed: defaultdict[EntryKind[Any], set[str]] = defaultdict(set)
    for kind in reversed(KINDS):
        if not labels:
            found[kind] = await kind.exportable(connection)
            continue
        chosen = {kind.id_of(one): one for one in await kind.labelled(connection, labels)}
        chosen |= await kind.find(connection, sorted(needed[kind] - chosen.keys()))
        found[kind] = [*chosen.values()]
        for resource in found[kind]:
            for other, name in kind.references(resource):
                needed[other].add(name)
    return {
        kind.key: kind.exported(found[kind])
        for kind in KINDS
        if found[kind] or kind in _ALWAYS_LISTED
    }
