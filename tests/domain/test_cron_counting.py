"""Counting due times gives what stepping through them gives."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.domain.test_cron_properties import (
    EXPRESSIONS,
    ODD_ZONES,
    PLAIN_ZONES,
    near_a_clock_change,
    parse_or_discard,
    seeded,
)
from tocsin.domain.cron import parse_cron
from tocsin.domain.zones import load_zone


@seeded
@given(EXPRESSIONS, near_a_clock_change(PLAIN_ZONES + ODD_ZONES), st.integers(0, 40))
def test_counting_agrees_with_stepping(text, place, steps):
    cron, (zone, start) = parse_or_discard(text), place
    first = last = cron.at_or_before(start, zone)
    for count in range(1, steps + 2):
        assert cron.count(first, last, zone) == count
        if (last := cron.after(last, zone)) is None:
            break


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("* * * * * *", 365 * 86_400),
        ("*/20 * 2 * * *", 365 * 180),
        # The gap's 180 times are one, and those of the fold come once.
        ("*/20 0-59 2 * * *", 364 * 180 + 1),
        ("0 0 9 * * MON-FRI", 261),
        ("0 0 0 1 JUN,DEC ? 2026,2027,2030", 2),
    ],
)
def test_a_whole_year_in_paris(text, expected):
    cron, zone = parse_cron(text), load_zone("Europe/Paris")
    start = datetime(2027, 1, 1, tzinfo=UTC)
    first, last = cron.after(start, zone), cron.at_or_before(start + timedelta(days=365), zone)
    assert cron.count(first, last, zone) == expected
