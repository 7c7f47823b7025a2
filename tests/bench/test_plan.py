"""The checks and figures that every workload rests on."""

from datetime import UTC, datetime, timedelta

import pytest

from bench.expressions import coinciding
from bench.plan import Faults, Plan, Start, lateness_ms, rate
from bench.systems import BrokenPromise, require_faultless
from tocsin.domain.cron import parse_cron
from tocsin.domain.zones import load_zone

PLAN = Plan(count=2, first=100, ticks=2)
FIRST, *OTHERS = [Start(name, due, due + 0.01) for name in PLAN.schedule_ids for due in (100, 101)]


@pytest.mark.parametrize(
    ("in_place_of_the_first", "faults"),
    [
        ([], Faults(lost=1, repeated=0, early=0)),
        ([FIRST, FIRST._replace(time=100.5)], Faults(lost=0, repeated=1, early=0)),
        ([FIRST._replace(time=99.999)], Faults(lost=0, repeated=0, early=1)),
        ([OTHERS[0]], Faults(lost=1, repeated=1, early=0)),
        ([FIRST._replace(due=99)], Faults(lost=1, repeated=0, early=0)),
        ([FIRST._replace(schedule_id="other")], Faults(lost=1, repeated=0, early=0)),
        ([FIRST, FIRST._replace(due=86_500)], Faults(lost=0, repeated=0, early=1)),
    ],
)
def test_a_lost_repeated_or_early_start_is_caught(in_place_of_the_first, faults):
    assert PLAN.faults([*in_place_of_the_first, *OTHERS]) == faults
    with pytest.raises(BrokenPromise):
        require_faultless(faults, "starts")


def test_ticks_outside_the_plan_are_neither_faults_nor_measured():
    starts = [FIRST._replace(due=99), FIRST, *OTHERS, FIRST._replace(due=102, time=102)]
    assert not any(PLAN.faults(starts))
    assert PLAN.measured(starts) == [FIRST, *OTHERS]


def test_the_rate_counts_from_the_due_second_and_not_from_the_first_start():
    assert rate([Start("a", 100, 101.5), Start("b", 100, 102)]) == 1


def test_lateness_is_by_nearest_rank():
    starts = [Start("a", 0, seconds) for seconds in range(200, 0, -1)]
    assert (lateness_ms(starts, 50), lateness_ms(starts, 99)) == (100_000, 198_000)


@pytest.mark.parametrize(
    "due",
    [datetime(2026, 12, 31, 23, 59, 7, tzinfo=UTC), datetime(2026, 10, 25, 1, 30, tzinfo=UTC)],
    ids=["as the year ends", "as Europe repeats an hour"],
)
def test_varied_expressions_differ_and_are_due_together(due):
    timings = coinciding(due, 1000)
    assert len({cron for cron, _ in timings}) == 1000
    assert len({zone for _, zone in timings}) > 300
    before = due - timedelta(minutes=9)
    assert {parse_cron(cron).after(before, load_zone(zone)) for cron, zone in timings} == {due}
