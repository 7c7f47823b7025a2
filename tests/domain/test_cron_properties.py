"""Random expressions, zones and clock changes, against cronsim and against the rules themselves."""

from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import pairwise

from cronsim import CronSim, CronSimError
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tocsin.domain.cron import parse_cron
from tocsin.domain.errors import Invalid
from tocsin.domain.zones import load_zone

MINUTE = timedelta(minutes=1)
INSTANT = timedelta(microseconds=1)
# cronsim steps by whole hours, so it can be trusted only where clocks change by one, on the hour.
PLAIN_ZONES = [
    *("UTC", "Asia/Kathmandu", "America/New_York", "Europe/Berlin", "Europe/Dublin"),
    *("Australia/Sydney", "Africa/Casablanca", "Africa/Cairo", "America/Santiago"),
]
ODD_ZONES = ["Australia/Lord_Howe", "Pacific/Chatham", "Antarctica/Troll", "America/St_Johns"]

seeded = settings(max_examples=200, derandomize=True, deadline=None, database=None)


def field(low, high, *specials):
    """Any field that cronsim can read."""
    spans = [(a, b) for a in range(low, high + 1) for b in range(a, high + 1)]
    number = st.integers(low, high).map(str)
    span = st.sampled_from([f"{a}-{b}" for a, b in spans])
    stepped = st.builds("{}/{}".format, st.just("*") | number | span, st.integers(1, 7))
    term = st.one_of(number, span, stepped, *map(st.sampled_from, specials))
    return st.just("*") | st.lists(term, min_size=1, max_size=2).map(",".join)


NIGHT_HOURS = st.sampled_from(["0", "1", "2", "3", "23", "0-3", "1,2"])
CLOCKS = st.builds("{} {}".format, field(0, 59), NIGHT_HOURS | field(0, 23))
CALENDARS = st.builds(
    "{} {} {}".format,
    field(1, 31, ["L", "LW"]),
    field(1, 12),
    field(0, 7, ["0L", "5L", "1#1", "7#2", "3#5"]),
)
EXPRESSIONS = st.builds("{} {}".format, CLOCKS, st.just("* * *") | CALENDARS)


@cache
def clock_changes(zone, year):
    """The first whole hour after each."""
    new_year = datetime(year, 1, 1, tzinfo=UTC)

    def changes(start, step, count):
        times = (start + n * step for n in range(count + 1))
        return [
            (a, b)
            for a, b in pairwise(times)
            if a.astimezone(zone).utcoffset() != b.astimezone(zone).utcoffset()
        ]

    weeks = changes(new_year, timedelta(days=7), 52)
    hours = [b for a, _ in weeks for _, b in changes(a, timedelta(hours=1), 7 * 24)]
    return hours or [new_year]


@st.composite
def near_a_clock_change(draw, zones):
    zone = load_zone(draw(st.sampled_from(zones)))
    year = draw(st.integers(2008, 2040) | st.integers(2041, 8900))
    change = draw(st.sampled_from(clock_changes(zone, year)))
    minutes = draw(st.sampled_from(range(-180, 90)))
    return zone, change + minutes * MINUTE + draw(st.sampled_from([0, 1, 59_999_999])) * INSTANT


def parse_or_discard(text):
    try:
        return parse_cron(text)
    except Invalid as error:
        assert "never fires" in str(error)
        assume(False)


def assert_agrees_with_cronsim(text, zone, time):
    try:
        oracle = CronSim(text, time.astimezone(zone))
        # From the second pass of a fold, cronsim offers fixed times of the first.
        expected = (due for due in (local.astimezone(UTC) for local in oracle) if due > time)
        due = next(expected)
    except (CronSimError, StopIteration):
        assume(False)
    cron = parse_cron(text)
    for _ in range(5):
        assert cron.after(time, zone) == due
        time = due
        due = next(expected)


@seeded
@given(EXPRESSIONS, near_a_clock_change(PLAIN_ZONES))
def test_five_fields_agree_with_cronsim(text, place):
    assert_agrees_with_cronsim(text, *place)


@settings(seeded, max_examples=100)
@given(field(0, 59), field(0, 59), near_a_clock_change(PLAIN_ZONES))
def test_seconds_agree_with_cronsim(second, minute, place):
    # With six fields cronsim always follows real time, as a wildcard hour does here.
    assert_agrees_with_cronsim(f"{second} {minute} * * * *", *place)


@seeded
@given(EXPRESSIONS, near_a_clock_change(PLAIN_ZONES + ODD_ZONES))
def test_stepping_back_mirrors_stepping_on(text, place):
    cron, (zone, time) = parse_or_discard(text), place
    earlier, later = cron.at_or_before(time, zone), cron.after(time, zone)
    assert earlier <= time < later
    assert cron.after(earlier, zone) == later
    assert cron.after(earlier - INSTANT, zone) == earlier
    assert cron.at_or_before(later - INSTANT, zone) == earlier
    assert cron.at_or_before(later, zone) == later


@settings(seeded, max_examples=100)
@given(CLOCKS, near_a_clock_change(ODD_ZONES))
def test_due_times_are_those_of_someone_who_watches_the_clock(clock, place):
    zone, start = place[0], place[1].replace(second=0, microsecond=0) - 180 * MINUTE
    text = f"{clock} * * *"
    fields = CronSim(text, start)
    fixed = not any(word.startswith("*") for word in clock.split())

    expected = []
    furthest = start.astimezone(zone).replace(tzinfo=None)
    assume(not start.astimezone(zone).fold)
    for now in (start + n * MINUTE for n in range(1, 480)):
        shown = now.astimezone(zone).replace(tzinfo=None)
        newly_passed = [shown - n * MINUTE for n in range((shown - furthest) // MINUTE)]
        furthest = max(furthest, shown)
        walls = newly_passed if fixed else [shown]
        if any(wall.hour in fields.hours and wall.minute in fields.minutes for wall in walls):
            expected.append(now)

    cron = parse_cron(text)
    for earlier, later in pairwise([start, *expected]):
        assert cron.after(earlier, zone) == later
    assert cron.after(max([start, *expected]), zone) > now
