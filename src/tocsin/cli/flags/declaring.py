"""Declares a flag for each field of a resource, from what the protos say of it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from cyclopts import Group, Parameter

from tocsin.cli.values import Count, File, HostPort, Id, Pairs, Span, Text, Time, choice
from tocsin.descriptors import Kind, info, is_list
from tocsin.v1 import options_pb2 as options
from tocsin.wording.inputs import Input, inputs_of

_ClassT = TypeVar("_ClassT", bound=type)

_TIMING = Group("Timing", sort_key=1)
_GROUPS: dict[int, Group] = {
    options.SECTION_EXECUTOR: Group("Executor", sort_key=1),
    options.SECTION_TIMING: _TIMING,
    options.SECTION_LIMITS: _TIMING,
    options.SECTION_LATE_RUNS: Group("Late runs", sort_key=2),
    options.SECTION_RETRIES: Group("Retries", sort_key=3),
}
_TYPES: dict[Kind, Any] = {
    Kind.TEXT: Text,
    Kind.DATE: Annotated[Text, Parameter(metavar="DATE")],
    Kind.BOOL: bool,
    Kind.COUNT: Count,
    Kind.NUMBER: float | None,
    Kind.TIME: Time,
    Kind.SPAN: Span,
    Kind.MAP: Pairs,
    Kind.MESSAGE: bool,
}
_TEXT_TYPES: dict[int, Any] = {
    options.TEXT_FORMAT_ADDRESS: HostPort,
    options.TEXT_FORMAT_URL: Annotated[Text, Parameter(metavar="URL")],
    options.TEXT_FORMAT_PEM: File,
}


def flags_for(
    resource: Any, *, less: Collection[str] = (), sections: Collection[int] = ()
) -> Callable[[_ClassT], _ClassT]:
    """Makes the class a set of flags: its own, then the resource's, or those in `sections`."""

    def declare(flags: _ClassT) -> _ClassT:
        hints = flags.__annotations__
        for field in inputs_of(resource.DESCRIPTOR):
            if field.path[0].name in less or (sections and field.section not in sections):
                continue
            group = Parameter(group=_GROUPS[field.section]) if field.section else Parameter()
            for name, (hint, text) in _declarations(field).items():
                # A flag that several executors share is listed after the last of them.
                hints[name] = hints.pop(name, Annotated[hint, Parameter(help=text), group])
                setattr(
                    flags, name, () if field.field.is_repeated else False if hint is bool else None
                )
        Parameter(name="*")(dataclass(frozen=True, kw_only=True)(flags))
        return flags

    return declare


def attribute_of(field: Input) -> str:
    return field.flag.replace("-", "_")


def is_named_secret(field: Input) -> bool:
    """A flag's value shows in `ps` and in history, so these have `-env` and `-file` flags."""
    return info(field.field).write_only and info(field.field).format != options.TEXT_FORMAT_PEM


def _declarations(field: Input) -> dict[str, tuple[Any, str]]:
    """The type and the help of each of its flags."""
    name, text = attribute_of(field), field.help()
    if not is_named_secret(field):
        return {name: (_type(field), text + " May be repeated." * field.field.is_repeated)}
    holds = f"that holds the {field.label.lower()}."
    return {
        f"{name}_env": (
            Annotated[Text, Parameter(metavar="NAME")],
            f"The environment variable {holds} {text} Without one, the stored one is kept.",
        ),
        f"{name}_file": (File, f"The file {holds}"),
    }


def _type(field: Input) -> Any:
    if field.kind is Kind.ENUM:
        return Annotated[list[int] if is_list(field.field) else int | None, choice(field.enum)]
    if is_list(field.field):
        metavar = "DATE[..DATE]" if field.kind is Kind.MESSAGE else "TEXT"
        return Annotated[Sequence[str], Parameter(metavar=metavar)]
    if "id" in field.field.name.split("_"):
        return Id
    return _TEXT_TYPES.get(info(field.field).format, _TYPES[field.kind])
