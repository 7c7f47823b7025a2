"""The behaviors and schedules that a set of files defines."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from tocsin.domain.errors import Checks
from tocsin.files.fields import LISTS
from tocsin.files.node import Node
from tocsin.files.parsing import parse
from tocsin.files.reading import Secrets, fill
from tocsin.files.source import Place
from tocsin.v1.behavior_pb2 import Behavior
from tocsin.v1.schedule_pb2 import Schedule

_M = TypeVar("_M", Behavior, Schedule)


@dataclass(frozen=True)
class Definition(Generic[_M]):
    id: str
    message: _M
    node: Node
    secrets: Secrets

    def locate(self, field: str, description: str) -> str:
        """Puts the place of a field, or of the nearest thing that holds it, before its refusal."""
        node = self.node
        for name in field.split("."):
            if not (node.is_mapping and (child := node.find(name))):
                return f"{node.place}: {description}"
            node = child
        # The place already names the field.
        return f"{node.place}: {description.removeprefix(f'{field}: ').removeprefix(f'{field} ')}"


@dataclass(frozen=True)
class Definitions:
    behaviors: dict[str, Definition[Behavior]] = field(default_factory=dict)
    schedules: dict[str, Definition[Schedule]] = field(default_factory=dict)
    empty_files: list[Path] = field(default_factory=list)


def read_definitions(paths: Iterable[Path]) -> Definitions:
    definitions = Definitions()
    with Checks() as check:
        for path in dict.fromkeys(paths):
            items: list[tuple[str, Node]] = []
            with check.gathered():
                items = [item for document in parse(path) for item in _items(document)]
            if not items:
                definitions.empty_files.append(path)
            for key, node in items:
                with check.gathered():
                    _define(getattr(definitions, key), LISTS[key](), node)
    return definitions


def _items(document: Node) -> list[tuple[str, Node]]:
    lists = document.fields([*LISTS, "$schema"])
    return [(key, item) for key in LISTS if key in lists for item in lists[key].items()]


def _define(known: dict[str, Definition[Any]], message: Any, node: Node) -> None:
    secrets = fill(message, node)
    id_field = f"{message.DESCRIPTOR.name.lower()}_id"
    name = getattr(message, id_field)
    if not name:
        raise node.problem(f"{id_field} is missing")
    if name in known:
        first = known[name].node.place
        cause = f"{name!r} is already defined at {Place(first.path, first.line)}"
        raise (node.find(id_field) or node).problem(cause)
    known[name] = Definition(name, message, node, secrets)
