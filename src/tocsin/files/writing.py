"""Writes messages of the API in the form that files have."""

import io
from collections.abc import Iterable
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from tocsin.descriptors import Kind, info, is_list, kind_of, settable, short_names
from tocsin.domain.spans import format_span
from tocsin.structs import from_struct
from tocsin.wording.printable import printable


def to_entry(message: Any) -> dict[str, Any]:
    """The fields that are set, but for secrets and those that the server sets."""
    return {
        field.name: [_value(field, v) for v in value] if is_list(field) else _value(field, value)
        for field, value in message.ListFields()
        if field.name in settable(message.DESCRIPTOR) and not info(field).write_only
    }


def to_yaml(document: dict[str, Any], remarks: Iterable[str] = ()) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _Representer
    yaml.default_flow_style = False
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.width = 2**30
    yaml.indent(sequence=4, offset=2)
    text = io.StringIO()
    text.writelines(f"# {printable(remark)}\n" for remark in remarks)
    yaml.dump(document, text)
    return text.getvalue()


def _value(field: Any, value: Any) -> object:
    match kind_of(field):
        case Kind.SPAN:
            return format_span(value.ToTimedelta())
        case Kind.TIME:
            return value.ToJsonString()
        case Kind.JSON:
            return from_struct(value)
        case Kind.NUMBER if value.is_integer():
            return int(value)
        case Kind.ENUM:
            return {n: name for name, n in short_names(field.enum_type).items()}.get(value, value)
        case Kind.MAP:
            return dict(sorted(value.items()))
        case Kind.MESSAGE:
            return to_entry(value)
    return value


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> Any:
        # Only double quotes have escapes, which keep controls from the reader's terminal.
        style = None if text.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=style)


_Representer.add_representer(str, _Representer.represent_text)
