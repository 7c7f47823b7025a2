"""One description of a table's columns, from which its rows are both read and written."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any, Generic, TypeVar, get_origin

import msgspec
from msgspec import Struct

from tocsin.store.transaction import Columns

T = TypeVar("T", bound=Struct)

Row = Mapping[str, Any]


class Table(Columns, Generic[T]):
    """A column holds the attribute of its name, unless its type comes with a function for it.

    A tuple or a dict is stored as JSON. A column that is no field of the struct is only written.
    """

    def __init__(self, kind: type[T], /, **columns: str | tuple[str, Callable[[T], object]]):
        described = {
            name: (column, attrgetter(name)) if isinstance(column, str) else column
            for name, column in columns.items()
        }
        super().__init__(**{name: sql_type for name, (sql_type, _) in described.items()})
        # UUIDs are read as the text that the rest of the program uses. To sort by one through its
        # index, put the table's name before it.
        self.select = ", ".join(
            f"{name}::text" if sql_type == "uuid" else name for name, sql_type in self.types.items()
        )
        self._kind = kind
        self._getters = [getter for _, getter in described.values()]
        self._decoders = [
            (field.name, msgspec.json.Decoder(field.type).decode)
            for field in msgspec.structs.fields(kind)
            if field.name in columns and get_origin(field.type) in (tuple, dict)
        ]

    def only(self, *names: str) -> "Table[T]":
        return Table(self._kind, **{name: self.types[name] for name in names})

    def rows(self, values: Sequence[T]) -> Sequence[Sequence[object]]:
        """For `Transaction.write`."""
        return list(zip(*(map(getter, values) for getter in self._getters), strict=True))

    def read(self, row: Row, **fields: object) -> T:
        """`fields` are those that have no column."""
        values: dict[str, Any] = dict(row.items(), **fields)
        for name, decode in self._decoders:
            values[name] = decode(values[name])
        return msgspec.convert(values, self._kind)

    def by_name(self, values: Iterable[object]) -> Row:
        """From the value of `ROW(select)`."""
        return dict(zip(self.types, values, strict=True))

    def read_all(self, rows: Iterable[Any]) -> list[T]:
        return list(map(self.read, rows))
