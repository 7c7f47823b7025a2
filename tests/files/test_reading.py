import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from tests.files.samples import EVERY_FIELD
from tocsin.domain.errors import Invalid
from tocsin.files.definitions import read_definitions
from tocsin.files.kinds.behaviors import BEHAVIORS
from tocsin.files.kinds.schedules import SCHEDULES
from tocsin.files.writing import to_entry, to_yaml
from tocsin.structs import from_struct, to_struct
from tocsin.v1.schedule_pb2 import OVERLAP_QUEUE, Schedule

INPUTS = Path(__file__).with_name("inputs")
HEAD = "schedules:\n  - schedule_id: a\n"
AS_DATA = YAML(typ="safe").load(EVERY_FIELD)


@pytest.fixture
def read(write):
    return lambda text: read_definitions([write("f.yaml", HEAD + text)]).of(SCHEDULES)["a"].message


def messages(path):
    found = read_definitions([path])
    return [one.message for one in (*found.of(BEHAVIORS).values(), *found.of(SCHEDULES).values())]


def test_values_are_read_as_people_write_them(read):
    schedule = read(
        "    every: 1h 30m\n"
        "    maxDelay: 90s\n"
        "    overlap: queue\n"
        "    start_time: 2030-01-31 09:00+01:00\n"
        "    entity_id: 007\n"
        "    labels: {version: 1.10, live: no}\n"
        "    jitter:\n"
    )
    assert schedule.every.ToTimedelta() == timedelta(minutes=90)
    assert schedule.max_delay.seconds == 90
    assert schedule.overlap == OVERLAP_QUEUE == read("    overlap: OVERLAP_QUEUE").overlap
    assert schedule.start_time.ToDatetime(UTC) == datetime(2030, 1, 31, 8, tzinfo=UTC)
    assert schedule.entity_id == "007"
    assert schedule.labels == {"version": "1.10", "live": "no"}
    assert not schedule.HasField("jitter")


def test_arguments_keep_dates_times_and_words_as_typed(read):
    typed = "{a: 12:30, b: no, c: 2030-01-31, d: 2030-01-31 09:00:00, 5: 9007199254740991, e: ~}"
    assert from_struct(read(f"    arguments: {typed}").arguments) == {
        "a": "12:30",
        "b": "no",
        "c": "2030-01-31",
        "d": "2030-01-31 09:00:00",
        "5": 2**53 - 1,
        "e": None,
    }


def test_anchors_merges_and_several_documents_work(write):
    text = """\
        schedules:
          - &base {schedule_id: a, every: 1h, behavior_id: x}
          - {<<: *base, schedule_id: b}
        ---
        schedules: [{schedule_id: c}]
        ---
        """
    a, b, c = messages(write("f.yaml", text))
    assert (b.schedule_id, b.every, b.behavior_id) == ("b", a.every, "x")
    assert c.schedule_id == "c"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("corn: x", "3: schedules[0].corn: there is no such field: did you mean 'cron'?"),
        ("overlap: SKP", "3: schedules[0].overlap: 'SKP' is not known: did you mean 'SKIP'?"),
        ("every: 60", "3: schedules[0].every: '60' is not a span"),
        ("at: 2030-01-31 09:00", "3: schedules[0].at: '2030-01-31 09:00' needs its offset"),
        ("max_runs: 1.5", "3: schedules[0].max_runs: 1.5 must be a whole number"),
        ("max_runs: 9999999999", "3: schedules[0].max_runs: 9999999999 must be a whole number"),
        ("schedule_id: b", "3: schedules[0].schedule_id: this key is already on line 2"),
        ("cron: x\n    every: 1h", "4: schedules[0].every: this cannot be set together with"),
        ("run_count: 3", "3: schedules[0].run_count: the server sets this field"),
        ("cron: */5 * * * *", "3: put a cron expression that starts with * or @ in quotes"),
        ("cron: @daily", "3: put a cron expression that starts with * or @ in quotes"),
        ("every:\t1h", "3: YAML takes spaces here, not a tab"),
        ("labels: [a]", "3: schedules[0].labels: this must be a mapping"),
        ("jitter:\xa01m\n    every: 1h", "3: this line has a no-break space"),
        ("exclusions:\n    - frist_date: x", "4: schedules[0].exclusions[0].frist_date: there is"),
        ("arguments: {n: [9007199254740993]}", "3: schedules[0].arguments.n[0]: a number from 2^"),
        ("arguments: {n: 1e999}", "3: schedules[0].arguments.n: a number from 2^53"),
        ("arguments: {n: .nan}", "3: schedules[0].arguments.n: .nan could be text or a number"),
        ("arguments: {n: 0644}", "3: schedules[0].arguments.n: 0644 could be text or a number"),
        ("arguments: {n: [2.50]}", "3: schedules[0].arguments.n[0]: 2.50 could be text or a"),
        ("arguments: {n: +4930123}", "3: schedules[0].arguments.n: +4930123 could be text or a"),
        ("arguments: {n: 1, n: 2}", "3: schedules[0].arguments.n: this key is already on line 3"),
        ("arguments: {n: !Ref x}", "3: schedules[0].arguments.n: the tag !Ref means nothing"),
        ('entity_id: "\\ud83d"', "3: schedules[0].entity_id: this has half of a Unicode"),
    ],
)
def test_a_mistake_is_refused_with_its_line_and_field(read, text, message):
    with pytest.raises(Invalid) as refusal:
        read(f"    {text}\n")
    assert str(refusal.value).startswith(f"f.yaml:{message}")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("f.yaml", "# nothing\n", "f.yaml: it is empty"),
        ("f.yaml", "schedule: []", "f.yaml:1: schedule: there is no such field: did you mean"),
        ("f.yaml", "schedules: [{every: 1h}]", "f.yaml:1: schedules[0]: schedule_id is missing"),
        ("f.yaml", "\n# é".encode("latin-1"), "f.yaml:2: this is not UTF-8"),
        ("f.json", '\n"é"'.encode("latin-1"), "f.json:2: this is not UTF-8"),
        ("f.yaml", HEAD.encode("utf-16")[:-1], "f.yaml:2: this is not UTF-16"),
        ("f.yaml", f"{HEAD}\a".encode("utf-16"), "f.yaml:3: U+0007 is a control character"),
        ("f.yaml", f"{HEAD}    cron: @daily".encode("utf-16"), "f.yaml:3: put a cron expression"),
        ("f.yaml", b"a: 1\rcron: @daily", "f.yaml:2: put a cron expression"),
        ("f.yaml", HEAD.encode("utf-16-le"), "f.yaml:1: U+0000 is a control character"),
        ("f.yaml", "- " * 5000, "f.yaml: it is nested too deeply"),
        ("f.json", '{\n// note\n"schedules": []}', "f.json:2: this is not valid JSON"),
        ("f.json", '{"schedules": NaN}', "f.json: JSON has no NaN"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_file_that_cannot_be_read_names_the_cause(write, name, content, message):
    with pytest.raises(Invalid) as refusal:
        read_definitions([write(name, content)])
    assert str(refusal.value).startswith(message)


def test_aliases_cannot_stand_for_endless_arguments(read):
    with pytest.raises(Invalid, match="limit of 24 levels"):
        read("    arguments: &a {again: *a}")
    layers = ", ".join(f"n{n}: &n{n} [{f'*n{n - 1},' * 20}]" for n in range(1, 9))
    with pytest.raises(Invalid, match="limit of 256 KiB"):
        read(f"    arguments: {{n0: &n0 0, {layers}}}")


@pytest.mark.parametrize(
    "executor",
    [
        "secret: hunter2",
        "secret: {env: hunter2!}",
        "grpc: {tls: {client_key: hunter2}}",
        "webhook: {url: 'https://me:hunter2@host/'}",
    ],
)
def test_an_inline_secret_is_refused_and_not_repeated(write, executor):
    with pytest.raises(Invalid, match=r"f\.yaml:1: behaviors\[0\]\.") as refusal:
        read_definitions([write("f.yaml", f"behaviors: [{{behavior_id: b, {executor}}}]")])
    assert "hunter2" not in str(refusal.value)


def test_every_problem_is_listed_and_an_id_is_unique_across_files(write):
    paths = [write("one.yaml", HEAD + "  - {corn: x}\n"), write("two.yaml", HEAD)]
    with pytest.raises(Invalid, match="2 problems") as refusal:
        read_definitions(paths)
    first, second = map(str, refusal.value.parts)
    assert first.startswith("one.yaml:3: schedules[1].corn")
    assert second == "two.yaml:2: schedules[0].schedule_id: 'a' is already defined at one.yaml:2"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("crlf.yaml", EVERY_FIELD.replace("\n", "\r\n")),
        ("cr.yaml", EVERY_FIELD.replace("\n", "\r")),
        ("bom.yaml", "\ufeff" + EVERY_FIELD),
        ("spaces.yaml", EVERY_FIELD.replace("\n", "  \n\n")),
        ("escaped.json", json.dumps(AS_DATA)),
        ("tabs.json", "\ufeff\t" + json.dumps(AS_DATA, indent="\t", ensure_ascii=False) + "\t"),
    ],
    ids=lambda value: value[:12],
)
def test_the_way_a_file_was_saved_makes_no_difference(write, name, content):
    assert messages(write(name, content.encode())) == messages(write("clean.yaml", EVERY_FIELD))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    ("name", "text"),
    [("f.yaml", EVERY_FIELD), ("f.json", json.dumps(AS_DATA))],
    ids=["yaml", "json"],
)
def test_utf_16_is_read(write, name, text, encoding):
    saved = write(name, f"\ufeff{text}".replace("\n", "\r\n").encode(encoding))
    assert messages(saved) == messages(write("clean.yaml", EVERY_FIELD))


def test_a_file_from_powershell_is_read():
    _, schedule = messages(INPUTS / "powershell-schedules.yaml")
    assert from_struct(schedule.arguments) == {"note": "équipe de nuit"}


def test_a_version_needs_quotes_only_where_it_could_be_a_number(read, write):
    with pytest.raises(Invalid, match=r":8: .*version: 1\.10 could be text or a number: put it in"):
        messages(INPUTS / "version-number.yaml")
    typed = read("    arguments: {a: '1.10', b: 1.0, c: 0.05, d: 100}").arguments
    assert from_struct(typed) == {"a": "1.10", "b": 1, "c": 0.05, "d": 100}
    as_json = '{"schedules": [{"schedule_id": "a", "arguments": {"price": 1.10}}]}'
    assert from_struct(messages(write("f.json", as_json))[0].arguments) == {"price": 1.1}


TRICKY = ["", "<<", "=", "~", "null", "010", "1_000", "1e3", "0x1F", ".5", "2030-01-31", " a", "😀"]
TRICKY += ["- a", "a: b", "a #b", "---", "a:", "[a]", "*/5", "\U000e0001"]
TEXT = st.sampled_from(TRICKY) | st.text() | st.text("\x85\u2028\ufeff\x7f\xa0 \n\t#:-'\"\\?a")
NUMBER = st.integers(1 - 2**53, 2**53 - 1) | st.floats(-1e15, 1e15).filter(bool)
VALUE = st.recursive(
    st.none() | st.booleans() | NUMBER | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize(
    ("typed", "read_as"),
    [
        ("&db:prod text", "text"),
        ('"\\ud83d\\ude00"', "😀"),
        ("[::1, yes, 1e3]", ["::1", "yes", 1000]),
    ],
)
def test_yaml_is_version_1_2_where_libyaml_would_differ(write, typed, read_as):
    text = f"schedules:\n- schedule_id: a\n  arguments:\n    key: {typed}\n"
    assert from_struct(messages(write("f.yaml", text.encode()))[0].arguments) == {"key": read_as}


def test_a_very_long_key_is_written_so_that_it_can_be_read(write):
    schedule = Schedule(schedule_id="a", arguments={"k" * 1100: {"j" * 1100: 1}})
    text = to_yaml({"schedules": [to_entry(schedule)]})
    assert messages(write("f.yaml", text.encode())) == [schedule]


def test_what_is_written_reads_back_the_same(write):
    @settings(max_examples=100, derandomize=True, deadline=None, database=None)
    @given(st.dictionaries(TEXT, VALUE, max_size=3), st.dictionaries(TEXT, TEXT, max_size=2))
    def check(arguments, labels):
        schedule = Schedule(schedule_id="a", arguments=to_struct(arguments), labels=labels)
        document = {"schedules": [to_entry(schedule)]}
        assert messages(write("f.yaml", to_yaml(document).encode())) == [schedule]
        as_json = json.dumps(document, ensure_ascii=False)
        assert messages(write("f.json", as_json.encode())) == [schedule]

    check()
