"""The tables of the cron manual are true."""

import re
from pathlib import Path

import pytest

from tocsin.domain.cron import describe_cron, parse_cron
from tocsin.domain.errors import Invalid

MANUAL = (Path(__file__).parents[2] / "docs/reference/cron.md").read_text("utf-8")


def table(heading):
    rows = MANUAL.partition(heading)[2].partition("\n\n")[0].splitlines()[2:]
    assert rows
    return [row.strip("| ").split(" | ") for row in rows]


@pytest.mark.parametrize(("macros", "meaning"), table("| macro |"))
def test_macros(macros, meaning):
    meant = parse_cron(meaning.strip("`"))
    for cron in (parse_cron(macro.strip("`")) for macro in macros.split(", ")):
        assert (cron.times, cron.dates) == (meant.times, meant.dates)


@pytest.mark.parametrize(("text", "words"), table("| expression | in words |"))
def test_examples(text, words):
    assert describe_cron(parse_cron(text.strip("`"))) == words


@pytest.mark.parametrize(("text", "_why", "instead"), table("| refused |"))
def test_refusals(text, _why, instead):
    with pytest.raises(Invalid):
        parse_cron(text.strip("`"))
    if spelling := re.match(r"`([0-9][^`]*)`", instead):
        parse_cron(spelling[1])
