"""Strategies for any request, from its descriptor: nearly valid, with a few extreme values."""

from functools import cache

from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.message_factory import GetMessageClass
from hypothesis import strategies as st

from tests.api.vocabulary import nested

YEAR_9000, YEAR_10000, CENTURY = 221_845_392_000, 253_402_300_800, 3_155_760_000

# The server would connect to what these name, so they are never generated.
EXECUTOR_FIELDS = {"grpc", "webhook"}

ANY_TEXT = st.sampled_from(["", " ", "\0", "%_\\'\"", "🌙" * 255, "x" * 256]) | st.text(max_size=9)
LIKELY_TEXT = {
    "cron": ["* * * * * *", "@yearly", "0 0 0 29 2 *", "0 0 0 LW * ? 2199", "0 2 * 3 SUN#2"],
    "time_zone": ["Pacific/Kiritimati", "Etc/GMT+12", "Australia/Lord_Howe", "../UTC", "Asia"],
    "first_date": ["0001-01-01", "2030-01-01", "9999-12-31"],
    "last_date": ["2030-01-01", "8999-12-31", "9999-12-31"],
    "paths": ["*", "at", "every", "state", "labels", "labels.", "retry_policy.factor", "arguments"],
}
NANOS = st.sampled_from([0, 0, 0, 1, 999_999_999, -1, 10**9])
SCALARS = {
    Field.CPPTYPE_BOOL: st.booleans(),
    Field.CPPTYPE_INT32: st.sampled_from([0, 1, 2, 50, 1000, 1001, 2**31 - 1, -1, -(2**31)]),
    Field.CPPTYPE_INT64: st.sampled_from([0, 1, 2**31, 2**62, 2**63 - 1, -1, -(2**63)]),
    Field.CPPTYPE_DOUBLE: st.sampled_from([0.00001, 0.01, 1, 1000, 1e6]) | st.floats(),
}
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | ANY_TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(ANY_TEXT, inner, max_size=2),
    max_leaves=3,
)


def _seconds(*choices):
    return st.fixed_dictionaries({"seconds": st.sampled_from(choices), "nanos": NANOS})


WELL_KNOWN = {
    "Duration": _seconds(0, 1, 60, 86_400, CENTURY - 1, CENTURY, -1, 2**63 - 1),
    "Timestamp": _seconds(
        *(0, 1_700_000_000, 4_000_000_000, YEAR_9000 - 86_400, YEAR_9000 - 1, YEAR_10000 - 1),
        *(-1, -62_135_596_800, 2**63 - 1, -(2**63)),
    ),
    "Struct": st.dictionaries(st.text(max_size=3), JSON, max_size=2) | st.just(nested(24)),
}


class Requests:
    """`known` gives real values, such as ids, by field name. `valid` gives, by field or message
    name, what a message holds before a few of its fields are changed."""

    def __init__(self, known, valid):
        self._texts, self._valid = LIKELY_TEXT | known, valid
        self._fields = cache(self._fields)

    def of(self, descriptor):
        return self._fields(descriptor).map(lambda fields: GetMessageClass(descriptor)(**fields))

    def _fields(self, descriptor):
        valid = {f.name: self._valid[f.name] for f in descriptor.fields if f.name in self._valid}
        valid = self._valid.get(descriptor.name, valid)
        fields = [f for f in descriptor.fields if f.name not in EXECUTOR_FIELDS]
        if descriptor.name == "Schedule":
            fields = fields[: list(descriptor.fields_by_name).index("etag") + 1]
        changes = st.one_of([st.tuples(st.just(f.name), self._field(f)) for f in fields])
        some = st.lists(changes, min_size=1, max_size=3) if fields else st.just([])
        return some.map(lambda changed: valid | dict(changed))

    def _field(self, field):
        if field.message_type and field.message_type.GetOptions().map_entry:
            return st.dictionaries(ANY_TEXT, ANY_TEXT, max_size=2)
        return st.lists(self._value(field), max_size=2) if field.is_repeated else self._value(field)

    def _value(self, field):
        if field.message_type:
            name = field.message_type.name
            return WELL_KNOWN[name] if name in WELL_KNOWN else self._fields(field.message_type)
        if field.enum_type:
            return st.sampled_from([*field.enum_type.values_by_number, 99, -1])
        if field.cpp_type != Field.CPPTYPE_STRING:
            return SCALARS[field.cpp_type]
        likely = st.sampled_from(self._texts.get(field.name, ["plain"]))
        return st.booleans().flatmap(lambda wild: ANY_TEXT if wild else likely)
