"""A schedule as the texts of a form, and the edit that a sent form asks for.

The form carries a fingerprint of each text that it showed. Only a text that no longer matches is
read back, so an edit cannot round or erase what its author did not touch.
"""

import hashlib
import re
from collections.abc import Mapping
from typing import Any
from zoneinfo import ZoneInfo

from google.protobuf.field_mask_pb2 import FieldMask

from tocsin.domain.errors import Invalid
from tocsin.domain.zones import load_zone
from tocsin.v1.retry_pb2 import RetryPolicy
from tocsin.v1.schedule_pb2 import Schedule
from tocsin.web import fields
from tocsin.wording.times import zone_of
from tocsin.wording.typed_times import Lean, parse_moment
from tocsin.wording.values import (
    about,
    format_duration,
    format_struct,
    parse_count,
    parse_exclusion,
    parse_object,
    parse_typed_span,
    to_arguments,
)

_TIMINGS = ("cron", "every", "at")
_OF_POLICY = tuple(RetryPolicy.DESCRIPTOR.fields_by_name)
_TEXTS = ("display_name", "time_zone", "behavior_id", "entity_id", "cron")
_SPANS = ("every", "max_delay", "jitter", "retry_delay", "max_retry_delay")
_TIMES = ("at", "start_time", "end_time")
_INTEGERS = ("max_runs", "max_retries", "catch_up", "overlap", "backoff", "after_retries")
# The zone comes before the times, which are read in it.
_NAMES = (*_TEXTS, *_SPANS, *_TIMES, *_INTEGERS, "factor", "arguments", "labels", "exclusions")


def field_at_fault(error: Exception) -> str:
    """A refusal of a value, the API's or the form's, starts with the name of its field."""
    return re.split("[ :.]", str(error).removeprefix("retry_policy."), maxsplit=1)[0]


def texts_of(schedule: Schedule) -> dict[str, str]:
    present = [*schedule.ListFields(), *schedule.retry_policy.ListFields()]
    zone = zone_of(schedule)
    return {
        "timing": schedule.WhichOneof("timing") or "cron",
        **dict.fromkeys(_NAMES, ""),
        **{f.name: _show(f.name, value, zone) for f, value in present if f.name in _NAMES},
    }


def fingerprint(text: str) -> str:
    # A browser sends every line break as CR LF.
    return hashlib.sha256(text.replace("\r\n", "\n").encode()).hexdigest()[:16]


def touched(form: Mapping[str, str]) -> dict[str, str]:
    """The texts that the author changed. A form with no fingerprints is all theirs."""
    changed = {
        name: form[name]
        for name in ("timing", *_NAMES)
        if name in form and fingerprint(form[name]) != form.get(f"shown.{name}")
    }
    if changed.keys() & _TIMINGS:
        changed["timing"] = form.get("timing", "cron")
    return changed


def edited(stored: Schedule, changes: Mapping[str, str]) -> tuple[Schedule, FieldMask]:
    """`stored` with the changes made, and the fields that they reach."""
    schedule = Schedule()
    schedule.CopyFrom(stored)
    texts = {name: text.strip() for name, text in changes.items() if name not in _TIMINGS}
    timing = texts.pop("timing", None)
    if timing in _TIMINGS and (timing in changes or timing != stored.WhichOneof("timing")):
        texts[timing] = changes.get(timing, "").strip()
        if not texts[timing]:
            raise Invalid(f"{timing}: say when it should run")
    for name in _NAMES:
        if name in texts:
            _set(schedule, name, texts[name])
    if texts.keys() & _OF_POLICY and not schedule.retry_policy.ListFields():
        schedule.ClearField("retry_policy")
    paths = {"retry_policy" if name in _OF_POLICY else name for name in texts}
    return schedule, FieldMask(paths=sorted(paths))


def _set(schedule: Schedule, name: str, text: str) -> None:
    with about(name):
        values = {name: _read(name, text, schedule)} if text else {}
    owner: Any = schedule.retry_policy if name in _OF_POLICY else schedule
    owner.ClearField(name)
    owner.MergeFrom(type(owner)(**values))


def _show(name: str, value: Any, zone: ZoneInfo) -> str:
    match name:
        case _ if name in _SPANS:
            return format_duration(value)
        case _ if name in _TIMES:
            return fields.show_time(value, zone)
        case "factor":
            return str(value).removesuffix(".0")
        case "arguments":
            return format_struct(value, indent=2)
        case "labels":
            return fields.show_labels(value)
        case "exclusions":
            return fields.show_exclusions(value)
    return fields.show_line(str(value))


def _read(name: str, text: str, schedule: Schedule) -> object:
    match name:
        case _ if name in _SPANS:
            return parse_typed_span(text)
        case _ if name in _TIMES:
            return parse_moment(text, zone_of(schedule), Lean.FUTURE)
        case _ if name in _INTEGERS:
            return parse_count(text)
        case "time_zone":
            return load_zone(text).key
        case "factor":
            return fields.read_number(text)
        case "arguments":
            return to_arguments(parse_object(text))
        case "labels":
            return fields.read_labels(text.split("\n"), schedule.labels)
        case "exclusions":
            return [parse_exclusion(line) for line in text.splitlines() if line.strip()]
    return text
