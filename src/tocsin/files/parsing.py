"""Parses YAML 1.2 or JSON, and says what is wrong with its syntax."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError
from yaml import CBaseLoader, YAMLError, compose_all

from tocsin.domain.errors import Invalid
from tocsin.files.node import Node
from tocsin.files.scalars import CORE, TEXT, tag_of
from tocsin.files.source import Place, is_json, name_of, read_bytes, undecodable

# libyaml's composer would overflow the stack of the process.
_DEEPEST_FOR_LIBYAML = 100
# What it reads otherwise than YAML 1.2 does: an anchor with one of these marks in its name, a tag,
# Unicode's line breaks, a byte order mark past the start, and a tab. A zero byte shows UTF-16.
_MISREAD = re.compile(
    rb"&[\w-]+[?:%@`]|!(?<![^\s\[{,:]!)|\xc2\x85|\xe2\x80[\xa8\xa9]|\xef(?<!\A.)\xbb\xbf|[\t\0]"
)

_HINTS = {
    r"cron:\s*[*@]": "put a cron expression that starts with * or @ in quotes",
    r"^```": "this line is a Markdown fence: remove it",
    r"\t": "YAML takes spaces here, not a tab",
    r"^(<{7}|={7}|>{7})": "this line is left from a merge conflict",
}


def parse(path: Path) -> list[Node]:
    """The documents in a file. There is at least one."""
    data = read_bytes(path)
    yaml = YAML(typ="safe", pure=True)
    yaml.composer.warn_double_anchors = False
    try:
        source = _json_as_yaml(path, data) if is_json(path) else data
        documents = [Node(root, path) for root in _quickly(source) or yaml.compose_all(source)]
    except MarkedYAMLError as error:
        raise _syntax_problem(path, error) from None
    except ReaderError as error:
        if error.encoding != "unicode":
            raise undecodable(path, data[: error.position], error.encoding) from None
        before = data.decode(yaml.reader.encoding)[: error.position]
        cause = f"U+{error.character:04X} is a control character: save the file as plain UTF-8"
        raise Place(path, before.count("\n") + 1).problem(cause) from None
    except RecursionError:
        raise Invalid(f"{name_of(path)}: it is nested too deeply") from None
    except (AssertionError, ValueError, OverflowError) as error:
        # The parser lets these through for an unknown `%YAML` version or an escape past Unicode.
        raise Invalid(f"{name_of(path)}: it is not valid YAML: {error}") from None
    if documents := [document for document in documents if not document.is_null]:
        return documents
    raise Invalid(f"{name_of(path)}: it is empty")


def _quickly(source: bytes | str) -> list[Any] | None:
    """libyaml is fifteen times as fast, but it refuses some YAML 1.2 and explains less."""
    data = source.encode(errors="surrogatepass") if isinstance(source, str) else source
    with suppress(YAMLError, RecursionError, ValueError):
        if not _MISREAD.search(data):
            return list(compose_all(data, _Libyaml))
    return None


class _Libyaml(CBaseLoader):
    depth = 0

    def descend_resolver(self, *_: object) -> None:
        self.depth += 1
        if self.depth > _DEEPEST_FOR_LIBYAML:
            raise RecursionError

    def ascend_resolver(self) -> None:
        self.depth -= 1

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        if value is None:
            return f"{CORE}{kind.id[:3]}"
        return tag_of(value) if implicit[0] else TEXT


def _json_as_yaml(path: Path, data: bytes) -> str:
    """Only the YAML parser gives lines, but it would take a `//` comment or `NaN` for text."""

    def refuse(constant: str) -> None:
        raise Invalid(f"{path}: JSON has no {constant}: write a number, or put it in quotes")

    try:
        text = data.decode(json.detect_encoding(data))
        json.loads(text, parse_constant=refuse, parse_int=str)
    except UnicodeDecodeError as error:
        raise undecodable(path, error.object[: error.start], error.encoding) from None
    except json.JSONDecodeError as error:
        cause = f"this is not valid JSON at column {error.colno}: {error.msg}"
        hint = "" if text.strip() else " (the file is empty)"
        if re.match(r"/[/*]|#", text[error.pos :]) or text[: error.pos].rstrip().endswith(","):
            hint = " (JSON has no comments, and no comma before a closing bracket)"
        raise Place(path, error.lineno).problem(cause + hint) from None
    # In JSON a tab is only ever spacing, and these others are only ever text.
    text = text.replace("\t", " ")
    return re.sub("[\x7f-\x9f\u2028\u2029\ufffe\uffff]", lambda c: f"\\u{ord(c[0]):04x}", text)


def _syntax_problem(path: Path, error: MarkedYAMLError) -> Invalid:
    text = re.sub(r"\r\n?", "\n", error.problem_mark.buffer.removeprefix("\ufeff"))
    number = error.problem_mark.line
    # One that follows a key's colon or indents it is only noticed on a later line.
    odd_space = re.search(r"(?m)^[ \w-]*:?\xa0", text)
    if odd_space and (first := text.count("\n", 0, odd_space.start())) <= number:
        return Place(path, first + 1).problem("this line has a no-break space: type a plain one")
    line = "".join(text.split("\n")[number : number + 1])
    cause = f"this is not valid YAML: {error.problem}"
    if error.context_mark and error.context_mark.line != number:
        cause += f" ({error.context} from line {error.context_mark.line + 1})"
    hints = [hint for pattern, hint in _HINTS.items() if re.search(pattern, line)]
    return Place(path, number + 1).problem(hints[0] if hints else cause)
