"""The fields that people set in a definition. Flags, forms and lists of facts are made of these."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import tzinfo
from functools import cache, cached_property
from typing import Any

from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper

from tocsin.descriptors import Kind, info, is_list, kind_of, oneof_of, settable, short_names
from tocsin.domain.errors import Invalid
from tocsin.v1 import options_pb2
from tocsin.v1.comments import COMMENTS
from tocsin.wording import values
from tocsin.wording.enums import word, words
from tocsin.wording.times import Zone, stamp
from tocsin.wording.typed_times import Lean, parse_moment


@dataclass(frozen=True)
class Input:
    """One flag or control. A nested message has one for each of its fields."""

    path: tuple[Any, ...]
    """The descriptors of the fields that lead to it from the resource, and its own."""

    @property
    def field(self) -> Any:
        return self.path[-1]

    @property
    def kind(self) -> Kind:
        return kind_of(self.field)

    @property
    def name(self) -> str:
        """As errors give it: `retry_policy.factor`."""
        return ".".join(field.name for field in self.path)

    @property
    def flag(self) -> str:
        return info(self.field).flag or self._stem.replace("_", "-")

    @property
    def label(self) -> str:
        stem = self.flag if self.path[1:] else self._stem
        return info(self.field).label or re.sub("[-_]", " ", stem).capitalize()

    @property
    def section(self) -> int:
        return next(filter(None, (info(field).section for field in reversed(self.path))), 0)

    @property
    def alternative(self) -> str:
        """The member of the resource's oneof that holds it, if any: `grpc` for `grpc.batch`."""
        return str(self.path[0].name) if oneof_of(self.path[0]) else ""

    @cached_property
    def enum(self) -> Any:
        return EnumTypeWrapper(self.field.enum_type)

    @property
    def _stem(self) -> str:
        return re.sub("_(id|time)$", "", self.field.name)

    def help(self, *, in_form: bool = False) -> str:
        """Its comment in the protos, with fields and enum values named as flags or forms do."""
        names = _shown_names(self.path[0].containing_type, in_form)
        comment = COMMENTS[self.field.full_name]
        text = re.sub(r"`\w+`|\w+", lambda found: names.get(found[0], found[0]), comment)
        return re.sub(r"(^|\. )[a-z]", lambda start: start[0].upper(), text)

    def get(self, resource: Any) -> Any:
        """None if it is not set."""
        for field in self.path:
            resource = None if resource is None else dict(resource.ListFields()).get(field)
        return resource

    def set(self, resource: Any, value: object) -> None:
        """Replaces its value, or with None clears it."""
        for field in self.path[:-1]:
            resource = getattr(resource, field.name)
        resource.SetInParent()
        resource.ClearField(self.field.name)
        resource.MergeFrom(type(resource)(**{self.field.name: value}))

    def parse(self, text: str, zone: tzinfo) -> object:
        """Its value or, if it is a list, one item."""
        match self.kind:
            case Kind.COUNT:
                return values.parse_count(text)
            case Kind.NUMBER:
                return values.parse_number(text)
            case Kind.SPAN:
                return values.parse_typed_span(text)
            case Kind.TIME:
                return parse_moment(text, zone, Lean.FUTURE)
            case Kind.JSON:
                return values.to_arguments(values.parse_object(text))
            case Kind.ENUM | Kind.BOOL:
                known = words(self.enum) if self.kind is Kind.ENUM else {"yes": True}
                if text not in known:
                    raise Invalid(f"{text!r} is not one of {', '.join(known)}")
                return known[text]
            case Kind.MESSAGE:  # The only lists of messages that people set are ranges of dates.
                return values.parse_exclusion(text)
        return text

    def texts(self, resource: Any, zone: Zone = None) -> list[str]:
        """One for each item, in words that can be typed back in. There is none if it is not set."""
        if (value := self.get(resource)) is None:
            return []
        if self.kind is Kind.MAP:
            return values.format_labels(value)
        return [self._text(item, zone) for item in (value if is_list(self.field) else [value])]

    def choices(self) -> dict[str, str]:
        """The text of each value that it can have, with what a form calls that. Often none."""
        if self.kind is not Kind.ENUM:
            return {"yes": "Yes"} if self.kind is Kind.BOOL else {}
        declared = self.field.enum_type.values_by_number
        return {
            text: declared[number].GetOptions().Extensions[options_pb2.choice]
            or text.replace("-", " ").capitalize()
            for text, number in words(self.enum).items()
        }

    def _text(self, value: Any, zone: Zone) -> str:
        match self.kind:
            case Kind.NUMBER:
                return str(value).removesuffix(".0")
            case Kind.SPAN:
                return values.format_duration(value)
            case Kind.TIME:
                return stamp(value, zone)
            case Kind.JSON:
                return values.format_struct(value, indent=2)
            case Kind.ENUM:
                return word(self.enum, value)
            case Kind.MESSAGE if is_list(self.field):
                return values.format_exclusion(value)
            case Kind.BOOL | Kind.MESSAGE:
                return "yes"
        return str(value)


@cache
def inputs_of(resource: Any) -> list[Input]:
    """All but its own id, which names it, and its `state`, which commands change."""
    apart = (f"{resource.name.lower()}_id", "state")
    fields = (field for name, field in settable(resource).items() if name not in apart)
    return [found for field in fields for found in _inputs((field,))]


def other_inputs(resource: Any, shown: Collection[str]) -> list[Input]:
    """Those that are set, and are not in the fields that a view has `shown` in its own words."""
    return [
        found
        for found in inputs_of(resource.DESCRIPTOR)
        if not any(f"{found.name}.".startswith(f"{name}.") for name in shown)
        and found.get(resource) is not None
    ]


def other_facts(resource: Any, shown: Collection[str], zone: Zone = None) -> list[tuple[str, str]]:
    fields = other_inputs(resource, shown)
    return [(field.label, ", ".join(field.texts(resource, zone))) for field in fields]


@cache
def _shown_names(resource: Any, in_form: bool) -> dict[str, str]:
    """By how comments write them: a field in backticks, and an enum value in capitals."""
    names = {}
    for field in inputs_of(resource):
        names[f"`{field.field.name}`"] = field.label if in_form else f"`--{field.flag}`"
        if field.kind is Kind.ENUM:
            shown = [f"“{name}”" if in_form else text for text, name in field.choices().items()]
            names |= zip(short_names(field.field.enum_type), shown, strict=True)
    return names


def _inputs(path: tuple[Any, ...]) -> Iterator[Input]:
    field = path[-1]
    nested = kind_of(field) is Kind.MESSAGE and not is_list(field)
    if not nested or info(field).flag or not field.message_type.fields:
        yield Input(path)
    for inner in settable(field.message_type).values() if nested else ():
        yield from _inputs((*path, inner))
