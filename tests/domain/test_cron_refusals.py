import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tocsin.domain.cron import describe_cron, parse_cron
from tocsin.domain.errors import Invalid


def refusal(text):
    with pytest.raises(Invalid) as caught:
        parse_cron(text)
    return str(caught.value)


def suggestions(message):
    return re.findall(
        r"'([^']* [^']*|@[^']*)'(?:$|, | if | for )", message.partition(": write ")[2]
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "and this has 0"),
        ("0 0 0 31 2 *", "never fires"),
        ("0 0 0 29 2 ? 2025-2027", "never fires"),
        ("0 0 */31 * MON#2", "never fires"),
        ("0 0 9 * 0 *", "'0' is not a valid month"),
        ("0 24 * * *", "'24' is not a valid hour (0 to 23)"),
        ("0 0 9 * * mnday", "'MNDAY' is not a valid weekday"),
        ("0 0 0 * * * 2200", "'2200' is not a valid year (1970 to 2199)"),
        ("0 0 0 * * * 2040-2030", "run backwards: write '2030-2040'"),
        ("1,,2 * * * *", "comma with no value"),
        ("*/0 * * * *", "step of 0"),
        ("*/90 * * * *", "set every to '90m'"),
        ("0 9 31W * *", "'LW' is the last weekday"),
        ("0 9 L-28 * *", "'L-27' is the limit"),
        ("0 9 * * L", "'SATL' for the last Saturday"),
        ("0 9 * * MON#6", "a count from 1 to 5"),
        ("5 0 9 1-7 * MON", "'MON#1'"),
        ("H(0-29) * * * *", "set jitter"),
        ("@every 5m", "set every"),
        ("@reboot", "names no time"),
        ("@fortnightly", "not one of @yearly"),
        ("\x1b[2J * * * *", r"'\x1b' has no meaning"),
        ("1," * 300, "the limit is 512"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_refusal_names_its_cause(text, cause):
    assert cause in refusal(text)


@pytest.mark.parametrize(
    ("text", "spellings"),
    [
        ("0 0 9 13 * FRI", ["0 9 13 * FRI"]),
        ("0 0 9 * * */2", ["0 0 9 * * SUN,TUE,THU,SAT"]),
        ("0 0 9 * * mon-fri/2", ["0 0 9 * * MON,WED,FRI"]),
        ("0 0 9 ? * 2", ["0 0 9 ? * MON", "0 0 9 ? * TUE"]),
        ("0 9 ? * 6L", ["0 9 ? * FRIL", "0 9 ? * SATL"]),
        ("0 0 9 ? * 6#3", ["0 0 9 ? * FRI#3", "0 0 9 ? * SAT#3"]),
        ("0 0 9 ? * 2/2", ["0 0 9 ? * MON,WED,FRI", "0 0 9 ? * TUE,THU,SAT"]),
        ("0 0 9 ? * 0", ["0 0 9 ? * SUN"]),
        ("0 0 9 ? * 0-7", ["0 0 9 ? * SUN,MON,TUE,WED,THU,FRI,SAT"]),
        ("0 0 9 * * 1-5 2030", ["0 0 9 * * SUN-THU 2030", "0 0 9 * * MON-FRI 2030"]),
        ("0 12 * * ? *", ["0 0 12 * * ? *"]),
        ("cron(15 10 ? * 2-6 2030)", ["0 15 10 ? * MON-FRI 2030"]),
        ("0 5 * * * /usr/bin/backup", ["0 5 * * *"]),
        ("0 5 * * * sudo reboot", ["0 5 * * *"]),
        ("0 0 5 * * mon # weekly", ["0 0 5 * * mon"]),
        ("@daily backup.sh", ["@daily"]),
        ("CRON_TZ=Asia/Tokyo 0 9 * * *", ["0 9 * * *"]),
        ('"0 9 * * *"', ["0 9 * * *"]),
        ("0, 30 9 * * MON - FRI", ["0,30 9 * * MON-FRI"]),
        ("/5 * * * *", ["*/5 * * * *"]),
        ("\ufeff٥ ９ * * 1–5", ["5 9 * * 1-5"]),
    ],
    ids=ascii,
)
def test_a_refusal_gives_the_spelling_that_works(text, spellings):
    assert suggestions(refusal(text)) == spellings
    for spelling in spellings:
        parse_cron(spelling)


PIECES = [*"*?,-/#LWH@~ 0127", "31", "60", "2030", "9" * 80, "MON", "feb", "_", "ſ", "²", "\0", "'"]
PLAIN_FIELDS = st.sampled_from(["*", "*", "*", "?", "0", "1", "2-6", "*/2"])
ODD_FIELDS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join)


@st.composite
def near_misses(draw):
    words = draw(st.lists(PLAIN_FIELDS, min_size=4, max_size=6))
    words.insert(draw(st.integers(0, len(words))), draw(ODD_FIELDS))
    return " ".join(words)


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(st.text(st.characters(exclude_categories=())) | near_misses())
def test_any_text_is_read_or_briefly_refused(text):
    try:
        assert describe_cron(parse_cron(text))
    except Invalid as error:
        message = str(error)
        assert message.isprintable()
        assert len(message) < 400
        for spelling in suggestions(message):
            parse_cron(spelling)
