"""What unquoted text means in YAML 1.2, and how to write a value so that it reads back the same."""

import json
import re

from ruamel.yaml.resolver import VersionedResolver

CORE = "tag:yaml.org,2002:"
TEXT = f"{CORE}str"

_PATTERNS_BY_INITIAL = VersionedResolver((1, 2)).versioned_resolver
_READ_AS_SYNTAX = re.compile(r"""^([-?:](?= |$)|[][{}#,&*!|>'"%@` ]|---|\.\.\.)|:( |$)| #| $""")


def tag_of(unquoted: str) -> str:
    for tag, pattern in _PATTERNS_BY_INITIAL.get(unquoted[:1], ()):
        if pattern.match(unquoted):
            return str(tag)
    return TEXT


def written(value: object) -> str:
    """Also takes an empty list or mapping."""
    if not isinstance(value, str):
        return json.dumps(value)
    if not value.isprintable():
        # Only double quotes have escapes, which keep controls from the reader's terminal.
        return f'"{"".join(map(_escaped, value))}"'
    if _READ_AS_SYNTAX.search(value) or tag_of(value) != TEXT:
        return "'" + value.replace("'", "''") + "'"
    return value


def _escaped(character: str) -> str:
    if character in '"\\':
        return f"\\{character}"
    return character if character.isprintable() else character.encode("unicode_escape").decode()
