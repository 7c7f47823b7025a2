"""Expressions that come from other schedulers."""

from datetime import timedelta

import pytest
from msgspec.structs import replace

from tests.domain.simulation import Simulation, at
from tests.domain.test_cron_refusals import refusal, suggestions
from tocsin.api.preview import preview
from tocsin.domain.cron import parse_cron
from tocsin.v1.schedule_pb2 import PreviewScheduleRequest, Schedule

FOLD, GAP = "2027-10-31", "2027-03-28"


@pytest.mark.parametrize(
    ("text", "dialect", "spelling"),
    [
        ("*-*-* 05:45:00", "systemd", "0 45 5 * * *"),
        ("OnCalendar=Mon..Fri 09:00", "systemd", "0 0 9 * * MON-FRI"),
        ("*:0/15", "systemd", "0 0/15 * * * *"),
        ("2030-01,07-01 Europe/Paris", "zone belongs in time_zone", "0 0 0 1 1,7 * 2030"),
        ("daily", "systemd", "0 0 * * *"),
        ("weekly", "systemd", "0 0 * * MON"),
        ("FREQ=DAILY;BYHOUR=5;BYMINUTE=45", "RRULE", "0 45 5 * * *"),
        ("RRULE:FREQ=WEEKLY;BYDAY=MO,WE;BYHOUR=9;BYMINUTE=0", "RRULE", "0 0 9 * * MON,WED"),
        ("FREQ=MONTHLY;BYDAY=2TU,-1FR;BYHOUR=9;BYMINUTE=0", "RRULE", "0 0 9 * * TUE#2,FRIL"),
        ("FREQ=MONTHLY;BYMONTHDAY=-1;BYHOUR=9;BYMINUTE=0", "RRULE", "0 0 9 L * *"),
        ("20 7 * * WED *", "supercronic and AWS", "0 20 7 * * WED *"),
        ("20 7 * * 1 2030", "supercronic", "0 20 7 * * MON 2030"),
        ("20 7 ? * 1 2030", "AWS", "0 20 7 ? * SUN 2030"),
        ("20 7 * * WED 30", "croniter", "30 20 7 * * WED"),
    ],
)
def test_a_dialect_is_named_with_the_spelling_that_works(text, dialect, spelling):
    assert dialect in refusal(text)
    assert suggestions(refusal(text)) == [spelling]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("rate(20 minutes)", "AWS rate: set every to '20m'"),
        ("rate(1 day)", "AWS rate: set every to '1d'"),
        ("at(2030-01-31T09:00:00)", "set at to '2030-01-31T09:00:00Z'"),
        ("FREQ=HOURLY;INTERVAL=5", "RRULE, and not cron: set every to '5h'"),
        ("FREQ=DAILY", "'0 0 0 * * *' with the time of its start"),
        ("FREQ=WEEKLY;INTERVAL=2;BYDAY=MO", "RRULE, and not cron: give its days"),
        ("FREQ=DAILY;COUNT=3", "COUNT is max_runs"),
        ("Mon *-*-1..7 09:00", "systemd"),
    ],
)
def test_what_cron_cannot_say_exactly_gets_advice_and_no_false_spelling(text, advice):
    assert advice in refusal(text)
    assert not suggestions(refusal(text))


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("0 0 0/1 * * ?", "0 0 * * * ?"),
        ("0 0 0-23 * * ? *", "0 0 * * * ?"),
        ("0 0 0/2 * * ?", "0 0 */2 * * ?"),
        ("0 0/15 1-4 * * ?", "0 */15 1-4 * * ?"),
        ("0 0/1 * * *", "0 0-23 * * *"),
    ],
)
def test_two_spellings_agree_on_clock_changes(text, same):
    assert parse_cron(text).meaning == parse_cron(same).meaning


def test_every_hour_includes_the_repeated_one():
    night = Simulation(at("23:30", "2027-10-30"), cron="0 0 0/1 * * ?", time_zone="Europe/Paris")
    assert night.run_until(at("02:30", FOLD)).started == ["00:00", "01:00", "02:00"]


def upgraded(day, time):
    """A schedule whose next run was planned by fixed times, which five fields still have."""
    began = at("00:00", day) - timedelta(minutes=1)
    night = Simulation(began, cron="30 0/1 * * *", time_zone="Europe/Paris")
    spec = night.run_until(at(time, day)).agenda.spec
    spec = replace(spec, rules=replace(spec.rules, cron="0 30 0/1 * * ?"))
    night.agenda = replace(night.agenda, spec=spec)
    return night


@pytest.mark.parametrize(
    ("day", "time", "started"),
    [
        (FOLD, "00:15", ["00:30", "01:30", "02:30", "03:30"]),
        (FOLD, "00:45", ["00:30", "02:30", "03:30"]),
        (FOLD, "01:45", ["00:30", "02:30", "03:30"]),
        (GAP, "00:45", ["00:30", "01:00", "01:30", "02:30", "03:30"]),
    ],
)
def test_a_run_planned_by_fixed_times_still_starts_once(day, time, started):
    assert upgraded(day, time).run_until(at("03:45", day)).started == started


def test_a_planned_time_that_is_no_longer_named_is_skipped_once_when_too_late():
    night = upgraded(GAP, "00:45")
    spec = night.agenda.spec
    spec = replace(spec, rules=replace(spec.rules, max_delay=timedelta(minutes=5)))
    night.agenda = replace(night.agenda, spec=spec)
    night.outage_until(at("01:20", GAP)).run_until(at("01:45", GAP))
    assert night.started == ["00:30", "01:30"]
    assert night.records[1:-1] == ["01:00 OUTDATED"]


@pytest.mark.parametrize(
    ("cron", "differs"),
    [("0 6 */2 * MON", True), ("0 6 1-7 * */7", True), ("0 6 1 * MON", False), ("@daily", False)],
)
async def test_the_preview_says_where_kubernetes_takes_either_day(cron, differs):
    request = PreviewScheduleRequest(schedule=Schedule(cron=cron))
    description = (await preview(request, at("12:00"), timedelta(hours=1))).description
    assert ("Kubernetes takes either" in description) == differs
