"""The resources that a set of files defines."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tocsin.domain.errors import Checks
from tocsin.files.kinds.catalogue import KINDS
from tocsin.files.kinds.kind import EntryKind, FileEntry, M
from tocsin.files.node import Node
from tocsin.files.parsing import parse
from tocsin.files.reading import fill
from tocsin.files.source import Place


@dataclass(frozen=True)
class FileSet:
    by_kind: dict[EntryKind[Any], dict[str, FileEntry[Any]]] = field(default_factory=dict)
    """The kinds for which some file has a list, even an empty one."""
    empty_files: list[Path] = field(default_factory=list)

    def of(self, kind: EntryKind[M]) -> dict[str, FileEntry[M]]:
        return self.by_kind.get(kind, {})

    def __len__(self) -> int:
        return sum(map(len, self.by_kind.values()))


def read_definitions(paths: Iterable[Path]) -> FileSet:
    definitions = FileSet()
    with Checks() as check:
        for path in dict.fromkeys(paths):
            lists: list[tuple[EntryKind[Any], list[Node]]] = []
            with check.gathered():
                lists = [found for document in parse(path) for found in _lists(document)]
            if not any(nodes for _, nodes in lists):
                definitions.empty_files.append(path)
            for kind, nodes in lists:
                known = definitions.by_kind.setdefault(kind, {})
                for node in nodes:
                    with check.gathered():
                        _define(known, kind, node)
    return definitions


def _lists(document: Node) -> list[tuple[EntryKind[Any], list[Node]]]:
    anchor_holders = [key for key in document.entries() if key.startswith("x-")]
    lists = document.fields([*(kind.key for kind in KINDS), "$schema"], ignored=anchor_holders)
    return [(kind, lists[kind.key].items()) for kind in KINDS if kind.key in lists]


def _define(known: dict[str, FileEntry[M]], kind: EntryKind[M], node: Node) -> None:
    message = kind.message()
    secrets = fill(message, node)
    name = kind.id_of(message)
    if not name:
        raise node.problem(f"{kind.id_field} is missing")
    if name in known:
        first = known[name].node.place
        cause = f"{name!r} is already defined at {Place(first.path, first.line)}"
        raise (node.find(kind.id_field) or node).problem(cause)
    known[name] = FileEntry(name, message, node, secrets)
