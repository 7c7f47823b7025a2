"""Shows changes: those that `apply` made, and those that `diff` found."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import unified_diff
from typing import Any, Literal

from tocsin.cli.terminal import say
from tocsin.files.writing import to_entry, to_yaml
from tocsin.v1.behavior_pb2 import Behavior
from tocsin.v1.change_pb2 import Change
from tocsin.v1.schedule_pb2 import Schedule

_STYLES = {"create": "green", "update": "yellow", "delete": "red", "+": "green", "-": "red"}


@dataclass(frozen=True)
class Step:
    kind: str
    id: str
    action: Literal["create", "update", "delete"]
    fields: list[str] = field(default_factory=list)
    old: dict[str, Any] | None = None
    new: dict[str, Any] | None = None

    @classmethod
    def of(cls, kind: str, change: Change) -> "Step":
        if change.created:
            return cls(kind, change.id, "create")
        return cls(kind, change.id, "update", list(change.fields))

    def between(self, old: Behavior | Schedule | None, new: Behavior | Schedule | None) -> "Step":
        """With the values: all of them, or for an update those that differ."""
        return replace(self, old=old and self._values(old), new=new and self._values(new))

    def _values(self, message: Behavior | Schedule) -> dict[str, Any]:
        entry = to_entry(message)
        del entry[f"{self.kind}_id"]
        return {name: entry[name] for name in self.fields or entry if name in entry}

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


def show_done(step: Step) -> None:
    fields = f" ({', '.join(step.fields)})" if step.fields else ""
    say((f"{step.action}d", _STYLES[step.action]), f" {step.kind} {step.id}", (fields, "dim"))


def show_difference(step: Step) -> None:
    say((step.action, _STYLES[step.action]), (f" {step.kind} {step.id}", "bold"))
    old, new = step.old or {}, step.new or {}
    if step.action == "create":
        lines = [f"+{line}" for line in _lines(new)]
    else:
        lines = [line for name in step.fields for line in _field_difference(name, old, new)]
    for line in lines:
        say((f"  {line[0]} {line[1:]}", _STYLES.get(line[0], "")))


def tally(steps: Sequence[Step], wording: str) -> str:
    """Such as "2 to create, 1 to delete", for the wording "to {}"."""
    counts = Counter(step.action for step in steps)
    return ", ".join(f"{count:,} {wording.format(action)}" for action, count in counts.items())


def _field_difference(name: str, old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    before, after = (_lines({name: side[name]}) if name in side else [] for side in (old, new))
    if before == after:
        return [f"~{name}: a secret differs"]
    lines = list(unified_diff(before, after, n=len(before), lineterm=""))
    return lines[3:]


def _lines(entry: dict[str, Any]) -> list[str]:
    return to_yaml(entry).splitlines()
