"""The client's enums, records and keywords, as source that type checkers and editors can read."""

import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

from scripts.generate.protos import comments, files
from tocsin.descriptors import Kind, info, is_list, kind_of, oneof_of, settable, short_names

_RENAMED = {
    "ExplainScheduleResponse": "Explanation",
    "ForecastDispatchResponse": "Forecast",
    "GetStatusResponse": "Status",
    "PreviewScheduleResponse": "Preview",
    "Tls": "ExecutorTls",
    "Worker": "WorkerInfo",
}
"""Every message but a request or a reply is a record of its own name, unless it is named here."""

_KEYWORDS = {
    "BehaviorOptions": ("Behavior", {"behavior_id", "executor", "secret"}),
    "ScheduleFields": ("Schedule", {"schedule_id"}),
    "NamespaceOptions": ("Namespace", {"namespace_id"}),
    "GrantTarget": ("Grant", {"principal", "level"}),
    "GrantFilter": ("ListGrantsRequest", set()),
    "CalendarOptions": ("Calendar", {"calendar_id"}),
    "PreviewFields": ("Schedule", {"schedule_id", "after"}),
    "AlertOptions": ("Alert", {"alert_id", "behavior_id"}),
    "HoldOptions": ("HoldDispatchRequest", {"note"}),
    "ForecastOptions": ("ForecastDispatchRequest", {"time"}),
    "ScheduleFilter": ("ListSchedulesRequest", set()),
    "ExecutionFilter": ("ListExecutionsRequest", set()),
    "AuditFilter": ("ListAuditRecordsRequest", set()),
    "EventFilter": ("WatchExecutionsRequest", {"cursor"}),
}
"""Each has a message's fields, less the fields and oneofs that its methods take by themselves."""

_ENVELOPES = ("Request", "Response")
_PAGING = {"page_size", "page_token", "next_page_token"}
_TYPES = {
    Kind.TEXT: "str",
    Kind.DATE: "date",
    Kind.BOOL: "bool",
    Kind.COUNT: "int",
    Kind.NUMBER: "float",
    Kind.TIME: "datetime",
    Kind.SPAN: "timedelta",
    Kind.JSON: "dict[str, Any]",
    Kind.MAP: "dict[str, str]",
}
_EMPTY = {"str": '""', "bool": "False", "int": "0", "float": "0"}
_IMPORTS = """
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from enum import StrEnum
from typing import Any, TypedDict

from tocsin.client.arguments import Arguments
"""


def modules() -> dict[str, str]:
    api = files()
    enums = {name: e for file in api.values() for name, e in file.enum_types_by_name.items()}
    del api["executor"]  # The executor kit has classes of its own for these messages.
    messages = {n: m for file in api.values() for n, m in file.message_types_by_name.items()}
    shown = [m for n, m in messages.items() if n in _RENAMED or not n.endswith(_ENVELOPES)]
    taken = {name: _taken(messages[source], less) for name, (source, less) in _KEYWORDS.items()}
    given = {*_nested(f for name, _ in _KEYWORDS.values() for f in _taken(messages[name], set()))}
    # A record comes after those that it holds.
    ordered = dict.fromkeys(m for top in shown for m in (*_nested(top.fields), top))
    records = {_name(m): _given_record(m) if m in given else _record(m) for m in ordered}
    executors = messages["Behavior"].oneofs_by_name["executor"].fields
    records["AnyExecutor"] = "AnyExecutor = " + " | ".join(map(_type, executors))
    return {
        "enums.py": _module(
            "The API's enums, without their prefixes. Each value equals its name as a string.",
            {name: _enum(enum) for name, enum in enums.items()},
        ),
        "records.py": _module(
            "What the client returns. Times are in UTC, and what is not set is `None`.",
            records,
            enums=enums,
        ),
        "keywords.py": _module(
            "The keyword arguments that the client takes: the API's fields, under the API's names.",
            {name: _keywords(name, fields) for name, fields in taken.items()},
            enums=enums,
            records=records,
        ),
    }


def _module(docstring: str, classes: dict[str, str], **imported: Iterable[str]) -> str:
    imports = [f"from tocsin.client.{m} import {', '.join(names)}" for m, names in imported.items()]
    offered = f"__all__ = {sorted(classes)}"
    return "\n".join([f'"""{docstring}"""', _IMPORTS, *imports, offered, *classes.values()])


def _class(heading: str, docstring: str, lines: Iterable[str]) -> str:
    prose = textwrap.wrap(f'"""{docstring}"""', 92)
    return "\n    ".join([heading, *prose, *lines])


def _enum(enum: Any) -> str:
    members = (f'{name} = "{name}"' for name in short_names(enum))
    return _class(f"class {enum.name}(StrEnum):", comments()[enum.full_name], members)


def _record(message: Any) -> str:
    fields = (f for f in message.fields if f.name not in _PAGING and not info(f).write_only)
    lines = (
        f"{f.name}: tuple[{_type(f)}, ...]" if is_list(f) else f"{f.name}: {_type_or_none(f)}"
        for f in fields
    )
    heading = f"@dataclass(frozen=True)\nclass {_name(message)}:"
    return _class(heading, comments()[message.full_name], lines)


def _given_record(message: Any) -> str:
    """One that users make, so it has defaults. It is positional if it has a required field."""
    fields = sorted(message.fields, key=lambda field: not info(field).required)
    options = "" if any(info(field).required for field in fields) else ", kw_only=True"
    heading = f"@dataclass(frozen=True{options})\nclass {_name(message)}:"
    return _class(heading, comments()[message.full_name], map(_given_field, fields))


def _given_field(field: Any) -> str:
    hint = f"Sequence[{_type(field)}]" if is_list(field) else _type_or_none(field)
    if info(field).required:
        return f"{field.name}: {hint}"
    default = "()" if is_list(field) else _EMPTY.get(hint, "None")
    if hint.startswith("dict"):
        default = "field(default_factory=dict)"
    elif info(field).write_only:
        default = f"field(default={default}, repr=False)"
    return f"{field.name}: {hint} = {default}"


def _keywords(name: str, fields: list[Any]) -> str:
    def hint(field: Any) -> str:
        if is_list(field):
            return f"Sequence[{_type(field)}]"
        if kind_of(field) is Kind.JSON:
            return "Arguments"
        return (_type if oneof_of(field) else _type_or_none)(field).replace("dict[", "Mapping[")

    docstring = f"Fields of `{fields[0].containing_type.name}`."
    lines = (f"{field.name}: {hint(field)}" for field in fields)
    return _class(f"class {name}(TypedDict, total=False):", docstring, lines)


def _taken(message: Any, less: set[str]) -> list[Any]:
    fields = (f for f in settable(message).values() if f.name not in less | _PAGING)
    return [f for f in fields if not (oneof_of(f) and oneof_of(f).name in less)]


def _nested(fields: Iterable[Any]) -> Iterator[Any]:
    """The messages in these fields at any depth, innermost first."""
    for field in fields:
        if kind_of(field) is Kind.MESSAGE:
            yield from (*_nested(field.message_type.fields), field.message_type)


def _name(kind: Any) -> str:
    return _RENAMED.get(kind.name, kind.name)


def _type(field: Any) -> str:
    return _TYPES.get(kind_of(field)) or _name(field.enum_type or field.message_type)


def _type_or_none(field: Any) -> str:
    kind = kind_of(field)
    may_lack = kind in (Kind.ENUM, Kind.DATE) or (field.has_presence and kind is not Kind.JSON)
    certain = info(field).required or info(field).always_set
    return f"{_type(field)} | None" if may_lack and not certain else _type(field)
