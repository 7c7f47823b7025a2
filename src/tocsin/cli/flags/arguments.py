"""The flags that say what a run is given."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter
from google.protobuf.struct_pb2 import Struct

from tocsin.cli.values import Pairs, Text
from tocsin.domain.errors import Invalid
from tocsin.structs import from_struct
from tocsin.wording.values import about, parse_json, parse_object, to_arguments


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class ArgumentFlags:
    entity: Annotated[Text, Parameter(metavar="ID")] = None
    """What to run the behavior on."""

    arg: Pairs = ()
    """One argument: `name=text`, or `name:=JSON` as in `keep:=7`. May be repeated."""

    arguments: Annotated[Text, Parameter(metavar="JSON")] = None
    """All the arguments: a JSON object, `@FILE`, or `@-` for standard input."""

    def over(self, base: Struct | None = None) -> Struct | None:
        """`base` with these flags laid over it, or None if no argument was given."""
        if self.arguments is None and not self.arg:
            return None
        values = from_struct(base or Struct()) if self.arguments is None else _whole(self.arguments)
        return to_arguments(values | dict(map(_pair, self.arg)))


def _whole(text: str) -> dict[str, Any]:
    source: str | bytes = text
    if text.startswith("@"):
        source = sys.stdin.buffer.read() if text == "@-" else Path(text[1:]).read_bytes()
    with about("--arguments"):
        return parse_object(source)


def _pair(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not (equals and name.removesuffix(":")):
        raise Invalid(f"--arg {text!r} has no name and value: write name=text or name:=JSON")
    if not name.endswith(":"):
        return name, value
    with about(f"--arg {name[:-1]}"):
        return name[:-1], parse_json(value)


NO_ARGUMENT_FLAGS = ArgumentFlags()
