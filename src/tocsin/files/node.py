"""A value in a YAML or JSON file, which knows where it stands.

A scalar is read as the type that its field has, from the text that was typed. So a label `1.10`
stays "1.10", and a date in `arguments` stays a string.
"""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct

from tocsin.domain.errors import Invalid
from tocsin.files.scalars import CORE, TEXT
from tocsin.files.source import Place, is_json, suggestion
from tocsin.structs import MAX_DEPTH

_T = TypeVar("_T")

_KINDS = {"map", "seq", "str", "int", "float", "bool", "null", "timestamp", "value", "merge"}
# Not 0644, 1_000 or 0x1F, which may as well be a file mode, a name or an id.
_NUMBER = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
# As numbers, a version such as 1.10 and a phone number such as +4930123 would lose a character.
# Programs write neither, though they do write 1.0.
_CHANGED_AS_NUMBER = re.compile(r"\+.*|-?[0-9]*\.[0-9]+0")
# Aliases let a few lines stand for billions of values. No more than this fit in `arguments`.
_MOST_VALUES = 2**17


class Node(Struct, frozen=True, gc=False):
    _raw: Any
    _path: Path
    _field: str = ""
    _key: Any = None

    @property
    def place(self) -> Place:
        return Place(self._path, (self._key or self._raw).start_mark.line + 1, self._field)

    @property
    def is_null(self) -> bool:
        return self._raw.tag != TEXT and self._kind == "null"

    @property
    def is_mapping(self) -> bool:
        return bool(self._raw.id == "mapping")

    @property
    def is_list(self) -> bool:
        return bool(self._raw.id == "sequence")

    def problem(self, cause: object) -> Invalid:
        return self.place.problem(cause)

    def entries(self) -> dict[str, "Node"]:
        """The keys and values of a mapping, with those that `<<` merges into it."""
        found: dict[str, Node] = {}
        waiting, merged = [self], set()
        while waiting:
            mapping = waiting.pop()
            if id(mapping._raw) in merged:
                continue
            merged.add(id(mapping._raw))
            for name, value in mapping._own_entries(self._field).items():
                if value._key.tag == f"{CORE}merge":
                    waiting += reversed(value.items()) if value.is_list else [value]
                else:
                    found.setdefault(name, value)
        return found

    def fields(self, known: Collection[str], ignored: Collection[str] = ()) -> dict[str, "Node"]:
        """The entries that have a value. A key that is not known or ignored is refused."""
        entries = {name: value for name, value in self.entries().items() if name not in ignored}
        for name, value in entries.items():
            if name not in known:
                raise value.problem(f"there is no such field: {suggestion(name, known)}")
        return {name: value for name, value in entries.items() if not value.is_null}

    def find(self, *names: str) -> "Node | None":
        """The value at the end of this path of keys, if there is one."""
        value = self.entries().get(names[0])
        if value is None or value.is_null:
            return None
        return value.find(*names[1:]) if names[1:] else value

    def need(self, *names: str) -> "Node":
        if found := self.find(*names):
            return found
        raise self.problem(f"{'.'.join(names)} is missing")

    def items(self) -> list["Node"]:
        if not self.is_list:
            raise self.problem("this must be a list")
        return [
            Node(item, self._path, f"{self._field}[{index}]")
            for index, item in enumerate(self._raw.value)
        ]

    def text(self) -> str:
        if self._raw.tag == TEXT and self._raw.id == "scalar":
            return self._typed()
        if self._raw.id != "scalar":
            raise self.problem("this must be one value: put it in quotes if it is text")
        if self.is_null:
            raise self.problem("this has no value: put it in quotes if it is text")
        return self._typed()

    def read(self, parse: Callable[[str], _T]) -> _T:
        """The text as `parse` reads it. Its refusal gains this place."""
        text = self.text()
        try:
            return parse(text)
        except Invalid as error:
            raise self.problem(error) from None

    def flag(self) -> bool:
        if (text := self.text()).lower() not in ("true", "false"):
            raise self.problem(f"{text!r} must be true or false")
        return text.lower() == "true"

    def number(self) -> float:
        text = self.text()
        if not _NUMBER.fullmatch(text):
            raise self.problem(f"{text!r} is not a plain number such as 7 or 0.5")
        number = float(text)
        if abs(number) >= 2**53:
            raise self.problem("a number from 2^53 up would be rounded: put it in quotes, as text")
        return number

    def integer(self) -> int:
        number = self.number()
        if number != int(number) or abs(number) >= 2**31:
            raise self.problem(f"{self.text()} must be a whole number below 2^31")
        return int(number)

    def data(self) -> dict[str, Any]:
        """A mapping whose content is the user's own, as JSON would hold it."""
        visits = count()
        return {key: value._data(2, visits) for key, value in self.entries().items()}

    def _data(self, depth: int, visits: Iterator[int]) -> object:
        if next(visits) > _MOST_VALUES:
            raise self.problem("the arguments are past the limit of 256 KiB")
        if (self.is_mapping or self.is_list) and depth > MAX_DEPTH:
            raise self.problem(f"this is nested past the limit of {MAX_DEPTH} levels")
        match self._kind:
            case "map":
                return {key: item._data(depth + 1, visits) for key, item in self.entries().items()}
            case "seq":
                return [item._data(depth + 1, visits) for item in self.items()]
            case "null":
                return None
            case "bool":
                return self.flag()
            case "int" | "float" if self._may_be_text:
                cause = "could be text or a number: put it in quotes, or write it like 7 or 0.5"
                raise self.problem(f"{self.text()} {cause}")
            case "int" | "float":
                return self.number()
        return self.text()

    @property
    def _may_be_text(self) -> bool:
        """JSON has quotes around all its text, so a number there is never in doubt."""
        text = self.text()
        in_doubt = not _NUMBER.fullmatch(text) or _CHANGED_AS_NUMBER.fullmatch(text)
        return bool(in_doubt) and not is_json(self._path)

    @property
    def _kind(self) -> str:
        kind: str = self._raw.tag.removeprefix(CORE)
        if kind not in _KINDS:
            raise self.problem(f"the tag {self._raw.tag} means nothing here: use quotes for text")
        return kind

    def _typed(self) -> str:
        text: str = self._raw.value
        if text.isascii():
            return text
        try:
            # JSON writes an emoji as two escapes, which the parser leaves apart.
            return text.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            raise self.problem("this has half of a Unicode surrogate pair") from None

    def _own_entries(self, parent: str) -> dict[str, "Node"]:
        if not self.is_mapping:
            raise self.problem("this must be a mapping of `key: value`")
        entries: dict[str, Node] = {}
        for raw_key, raw_value in self._raw.value:
            key = Node(raw_key, self._path, parent)
            name = key._typed() if key.is_null else key.text()
            value = Node(raw_value, self._path, f"{parent}.{name}" if parent else name, raw_key)
            if name in entries:
                raise value.problem(f"this key is already on line {entries[name].place.line}")
            entries[name] = value
        return entries
