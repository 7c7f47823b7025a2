"""What unquoted text means in YAML 1.2, and how to write a value so that it reads back the same."""

import json
import re
from functools import lru_cache

from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.resolver import VersionedResolver

CORE = "tag:yaml.org,2002:"

_RESOLVER = VersionedResolver((1, 2))
_READ_AS_SYNTAX = re.compile(r"""^([-?:](?= |$)|[][{}#,&*!|>'"%@` ]|---|\.\.\.)|:( |$)| #| $""")


@lru_cache(maxsize=4096)
def tag_of(unquoted: str) -> str:
    return str(_RESOLVER.resolve(ScalarNode, unquoted, (True, False)))


def written(value: object) -> str:
    """Also takes an empty list or mapping."""
    if not isinstance(value, str):
        return json.dumps(value)
    if not value.isprintable():
        # Only double quotes have escapes, which keep controls from the reader's terminal.
        return f'"{"".join(map(_escaped, value))}"'
    if _READ_AS_SYNTAX.search(value) or tag_of(value) != f"{CORE}str":
        return "'" + value.replace("'", "''") + "'"
    return value


def _escaped(character: str) -> str:
    if character in '"\\':
        return f"\\{character}"
    return character if character.isprintable() else character.encode("unicode_escape").decode()
