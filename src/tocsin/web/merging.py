"""Lays a sent form over a schedule that someone else may have changed since the form was shown."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tocsin.descriptors import Kind
from tocsin.domain.errors import Invalid
from tocsin.v1.schedule_pb2 import Schedule
from tocsin.web.schedule_form import CONTROLS, one_line, read_pairs, texts_of, touched
from tocsin.wording.values import format_labels, parse_object

_ABSENT = object()


class Clash(NamedTuple):
    """One field or key that both have changed, each in another way."""

    what: str
    theirs: str
    yours: str


@dataclass
class FormEdit:
    shown: dict[str, str]
    """The texts that the changes are changes to."""
    changes: dict[str, str]
    clashes: list[Clash] = field(default_factory=list)


def merge(form: Mapping[str, str], stored: Schedule) -> FormEdit:
    """Where there is a clash, the changes have the author's value."""
    edit = FormEdit(texts_of(stored), touched(form))
    for name, theirs in list(edit.shown.items()):
        before, control = form.get(f"shown.{name}", theirs), CONTROLS.get(name)
        yours = edit.changes.get(name)
        if control and control.alternative and "timing" in edit.changes:
            yours = yours if control.alternative == edit.changes["timing"] else ""
        if yours is None or theirs in (before, yours.strip()):
            continue
        if not control or control.kind not in (Kind.MAP, Kind.JSON):
            edit.clashes.append(Clash(control.label if control else "Timing", theirs, yours))
            continue
        try:
            versions = [_parse(control.kind, text, stored) for text in (before, theirs, yours)]
        except Invalid:
            # It is merged once the author has mended it.
            edit.shown[name] = before
        else:
            edit.clashes += _merge_keys(control.label, *versions)
            edit.changes[name] = _format(control.kind, versions[-1])
    return edit


def _merge_keys(
    path: str, before: dict[str, Any], theirs: dict[str, Any], yours: dict[str, Any]
) -> Iterator[Clash]:
    """Makes their changes in `yours`."""
    for key in {**before, **theirs}:
        values = [version.get(key, _ABSENT) for version in (before, theirs, yours)]
        old, their, your = map(_text, values)
        if their in (old, your):
            continue
        if your == old and key in theirs:
            yours[key] = theirs[key]
        elif your == old:
            del yours[key]
        elif all(isinstance(value, dict) for value in values):
            yield from _merge_keys(f"{path} › {key}", *values)
        else:
            yield Clash(f"{path} › {key}", their, your)


def _text(value: object) -> str:
    """Values are compared as JSON, since in Python 1 == True."""
    return "" if value is _ABSENT else json.dumps(value, sort_keys=True, ensure_ascii=False)


def _parse(kind: Kind, text: str, stored: Schedule) -> dict[str, Any]:
    if kind is Kind.MAP:
        return read_pairs(text.split("\n"), stored.labels)
    return parse_object(text) if text.strip() else {}


def _format(kind: Kind, values: dict[str, Any]) -> str:
    if kind is Kind.MAP:
        return "\n".join(map(one_line, format_labels(values)))
    return json.dumps(values, indent=2, ensure_ascii=False)
