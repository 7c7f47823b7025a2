"""Shows changes: those that `apply` made, and those that `diff` found."""

from collections import Counter
from collections.abc import Sequence
from difflib import unified_diff
from typing import Any

from tocsin.cli.terminal import say
from tocsin.files.steps import Step
from tocsin.files.writing import to_yaml

_STYLES = {"create": "green", "update": "yellow", "delete": "red", "+": "green", "-": "red"}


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
