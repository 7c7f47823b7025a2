"""A schedule as the texts of a form, and the edit that a sent form asks for.

The form carries each text that it showed. Only a text that no longer matches is
read back, so an edit cannot round or erase what its author did not touch.
"""

import re
from collections.abc import Mapping
from datetime import UTC

from google.protobuf.field_mask_pb2 import FieldMask

from tocsin.descriptors import Kind, is_list
from tocsin.domain.errors import Checks, Invalid, TocsinError
from tocsin.domain.zones import load_zone
from tocsin.v1.options_pb2 import SECTION_RETRIES
from tocsin.v1.retry_pb2 import RetryPolicy
from tocsin.v1.schedule_pb2 import Schedule
from tocsin.wording.inputs import Input, inputs_of
from tocsin.wording.times import zone_of
from tocsin.wording.values import about, split_label, without_conflicts

CONTROLS = {
    field.flag.replace("-", "_") if field.path[1:] else field.name: field
    for field in inputs_of(Schedule.DESCRIPTOR)
}
"""By their names in the form."""

_EXAMPLES = {
    Kind.TIME: "Write it like 2030-03-01 02:00.",
    Kind.MAP: "One key=value a line.",
    Kind.MESSAGE: "One date a line, or a range such as 2030-12-24..2030-12-26.",
}


def names_in(section: int) -> list[str]:
    return [name for name, field in CONTROLS.items() if field.section == section]


def hint_of(field: Input) -> str:
    example = _EXAMPLES.get(field.kind, "One a line." if is_list(field.field) else "")
    return f"{field.help(in_form=True)} {example}".replace("`", "").strip()


def refused_controls(error: TocsinError) -> dict[str, str]:
    """What the API or the form said of each control that it refused."""
    names = {field.name: name for name, field in CONTROLS.items()}
    paths = {p.violations[0].field: str(p) for p in error.parts or [error] if p.violations}
    return {names.get(path, path): refusal for path, refusal in paths.items()}


def texts_of(schedule: Schedule) -> dict[str, str]:
    texts = {name: _show(field, schedule) for name, field in CONTROLS.items()}
    return {"timing": schedule.WhichOneof("timing") or "cron", **texts}


def touched(form: Mapping[str, str]) -> dict[str, str]:
    """The texts that the author changed. A form that showed nothing is all theirs."""
    changed = {
        name: form[name]
        for name in ("timing", *CONTROLS)
        if name in form and form[name] != form.get(f"shown.{name}")
    }
    if any(field.alternative for name, field in CONTROLS.items() if name in changed):
        changed["timing"] = form.get("timing", "cron")
    return changed


def edited(
    stored: Schedule, changes: Mapping[str, str], inherited: RetryPolicy | None = None
) -> tuple[Schedule, FieldMask]:
    """`stored` with the changes made, and the fields that they reach.

    A policy is taken whole, so a schedule's first one starts from the one that it `inherited`.
    """
    schedule = Schedule()
    schedule.CopyFrom(stored)
    timing = changes.get("timing", "")
    shown = {name: field for name, field in CONTROLS.items() if field.alternative in ("", timing)}
    texts = {name: changes[name].strip() for name in shown if name in changes}
    if inherited and not stored.HasField("retry_policy"):
        retries = names_in(SECTION_RETRIES)
        texts = {name: text for name, text in texts.items() if text or name not in retries}
        if texts.keys() & retries:
            schedule.retry_policy.CopyFrom(inherited)
    first = next((name for name, field in shown.items() if field.alternative), None)
    if first and not texts.get(first, timing == stored.WhichOneof("timing")):
        raise Invalid("say when it should run").within(first)
    # Times come last, since they are read in the zone.
    with Checks() as check:
        for name in sorted(texts, key=lambda name: shown[name].kind is Kind.TIME):
            check(_set, name, texts[name], schedule)
    for parent in {shown[name].path[0].name for name in texts if shown[name].path[1:]}:
        if not getattr(schedule, parent).ListFields():
            schedule.ClearField(parent)
    return schedule, FieldMask(paths=sorted({shown[name].path[0].name for name in texts}))


def _set(name: str, text: str, schedule: Schedule) -> None:
    with about(name):
        value = _read(CONTROLS[name], text, schedule) if text else None
    CONTROLS[name].set(schedule, value)


def _show(field: Input, schedule: Schedule) -> str:
    if field.kind is Kind.TIME and (time := field.get(schedule)):
        # With its offset, so that it stays the same moment if the zone is edited.
        return str(time.ToDatetime(UTC).astimezone(zone_of(schedule)).isoformat(" "))
    texts = field.texts(schedule)
    return "\n".join(texts if field.kind is Kind.JSON else map(one_line, texts))


def _read(field: Input, text: str, schedule: Schedule) -> object:
    if field.name == "time_zone":
        return load_zone(text).key
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    if field.kind is Kind.MAP:
        return read_pairs(lines, field.get(schedule) or {})
    if is_list(field.field):
        return [field.parse(line, zone_of(schedule)) for line in lines]
    return field.parse(text, zone_of(schedule))


def read_pairs(lines: list[str], stored: Mapping[str, str]) -> dict[str, str]:
    """A line that shows a `stored` pair means that pair, even with spaces or = in its key."""
    shown = {one_line(f"{key}={value}").strip(): (key, value) for key, value in stored.items()}
    pairs = []
    for line in filter(None, map(str.strip, lines)):
        key, value = shown.get(line) or map(str.strip, split_label(line))
        pairs.append((key, value))
    return without_conflicts(pairs)


def one_line(text: str) -> str:
    """A browser would drop a line break from an input, and the text would seem to be edited."""
    return re.sub("[\r\n]+", " ", text)
