"""What jumps of the clock mean for history and for the due times of a schedule."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.domain.clock_world import DAY, HOUR, MINUTE, SETTINGS, START, World
from tocsin.domain import editing
from tocsin.domain.clock_jumps import Jump, cutoff, doubtful, moved, undone
from tocsin.domain.deciding import decide
from tocsin.domain.execution import Reason
from tocsin.domain.gate import Gate
from tocsin.domain.outcome import Report, Unsent
from tocsin.domain.settling import settle


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([5 * MINUTE, -HOUR, HOUR, 30 * DAY, 60 * DAY, -60 * DAY]), max_size=4)
)
def test_after_any_false_times_each_due_time_has_one_record(offsets):
    world = World(cron="* * * * *")
    world.run(3)
    for offset in offsets:
        world.set_clock(offset)
        world.run(2)
        world.set_clock(timedelta(0))
        world.run(1)
    world.run(15)
    assert world.started[-1] == world.now
    world.set_clock(90 * DAY)
    world.run(1)
    assert len(world.started) == len(set(world.started))
    records = sorted(world.records.values(), key=lambda record: record.first)
    for before, after in pairwise(record for record in records if record.first > START):
        assert after.first == before.last + MINUTE


def test_two_steps_forward_are_undone_by_one_back():
    world = World(at=START + 45 * DAY)
    for offset in (30 * DAY, 60 * DAY, timedelta(0)):
        world.set_clock(offset)
        world.run(1)
    assert world.agenda.future.due_time == START + 45 * DAY
    assert not world.records


def test_due_times_whose_records_have_expired_do_not_start_again():
    world = World(cron="* * * * *")
    world.set_clock(DAY)
    world.run(5)
    world.records, world.expired_until = {}, world.now
    world.set_clock(timedelta(0))
    world.run(1)
    assert world.started[-1] == world.now
    world.set_clock(DAY - 6 * MINUTE)
    world.run(10)
    assert world.started[-1] == world.now
    assert len(world.started) == len(set(world.started))


def test_a_correction_undoes_every_jump_over_now_and_no_outage_since():
    sizes = [60 * DAY, -60 * DAY, 61 * DAY, -61 * DAY]
    times = [START + 60 * DAY, START + MINUTE, START + 61 * DAY + 2 * MINUTE, START + 3 * MINUTE]
    jumps = [Jump(time, size, observed=True) for time, size in zip(times, sizes, strict=True)]
    jumps.append(Jump(START + HOUR, MINUTE, observed=False))
    assert undone(jumps[::-1], START + 3 * MINUTE) == [jumps[0], jumps[2]]


def test_a_run_that_was_skipped_by_hand_stays_skipped():
    world = World(cron="0 2 * * *")
    world.take(editing.cancel(world.agenda, world.agenda.future, "ann", world.now))
    for offset in (60 * DAY, timedelta(0)):
        world.set_clock(offset)
        world.run(1)
    world.take(editing.deactivate(world.agenda, "ann", world.now))
    world.take(editing.reactivate(world.agenda, world.now))
    assert world.agenda.future.due_time == START + DAY + 2 * HOUR


def test_a_step_back_does_not_fire_an_interval_that_was_just_created():
    world = World(every=7 * DAY)
    world.set_clock(-MINUTE)
    assert world.agenda.future.due_time == START + 7 * DAY


@pytest.mark.parametrize("size", [60 * DAY, -60 * DAY, HOUR])
def test_a_false_time_makes_nothing_expire_early_or_stay_for_good(size):
    away = Jump(START + size, size, observed=True)
    assert cutoff([away], START + size + MINUTE, 7 * DAY) <= START + MINUTE - 7 * DAY
    jumps = [Jump(START + MINUTE, -size, observed=True), away]
    for later in (MINUTE, DAY, 7 * DAY + MINUTE / 2):
        assert cutoff(jumps, START + later, 7 * DAY) <= START + later - 7 * DAY
    assert cutoff(jumps, START + 8 * DAY, 7 * DAY) == START + DAY


def test_an_overdue_future_is_cancelled_around_the_times_that_have_run():
    world = World(every=MINUTE)
    world.set_clock(5.5 * MINUTE)
    world.run(1)
    world.set_clock(timedelta(0))
    (ran,) = world.started
    decision = editing.deactivate(world.agenda, "ann", ran + 2 * MINUTE)
    spans = [(e.due_time, e.covers_until) for e in decision.changes]
    assert spans == [(START + MINUTE, ran - MINUTE), (ran + MINUTE, ran + 2 * MINUTE)]


def test_a_future_that_comes_due_before_the_new_plan_has_one_record():
    world = World(cron="* * * * *")
    world.set_clock(HOUR)
    world.run(1)
    world.now -= HOUR
    world.take(editing.deactivate(world.agenda, "ann", world.now))
    world.take(editing.reactivate(world.agenda, world.now))
    overdue = world.agenda.future.due_time
    world.now += HOUR + MINUTE
    world.set_clock(timedelta(0))
    world.run(1)
    assert len(world.records_of(overdue)) == 1


def test_a_run_that_was_taken_back_is_not_superseded_by_an_earlier_due_time():
    world = World(cron="* * * * *")
    world.set_clock(HOUR)
    world.take(decide(world.agenda, Gate(), SETTINGS, world.now)[0])
    (run,) = world.agenda.open
    unsent = Report("it", run.latest_attempt, Unsent("refused"), world.now)
    world.take(settle(world.agenda, [unsent], SETTINGS, world.now))
    world.agenda = replace(world.agenda, open=(moved(world.agenda.open[0], -HOUR),))
    world.set_clock(timedelta(0))
    world.run(1)
    assert world.started.count(run.due_time) == 2


def test_a_finer_timing_has_its_times_between_those_that_a_wrong_clock_ran():
    world = World(cron="*/2 * * * *")
    world.set_clock(HOUR)
    world.run(4)
    world.set_clock(timedelta(0))
    world.retime(cron="* * * * *")
    world.run(61)
    assert [world.started.count(START + HOUR + n * MINUTE) for n in (2, 3, 4)] == [1, 1, 1]


def test_a_future_that_has_run_is_not_repeated_by_a_late_new_plan():
    world = World(cron="* * * * *")
    world.run(2)
    world.now = START
    world.take(editing.deactivate(world.agenda, "ann", world.now))
    world.take(editing.reactivate(world.agenda, world.now))
    world.now += 1.5 * MINUTE
    world.set_clock(timedelta(0))
    world.run(2)
    assert world.started == [START + n * MINUTE for n in (1, 2, 3)]
    assert len(world.records_of(START + MINUTE)) == 1


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_second_false_step_back_keeps_the_skips_that_the_first_caused(by_hand):
    world = World(cron="* * * * *")
    world.run(1)
    world.set_clock(-DAY)
    world.now += 30 * MINUTE
    world.set_clock(timedelta(0))
    if by_hand:
        world.take(editing.cancel(world.agenda, world.agenda.future, "ann", world.now))
    world.run(1)
    missed = [START + n * MINUTE for n in range(2, 15)]
    before = [world.records_of(due) for due in missed]
    world.retime(cron="0 0 1 6 *")
    for offset in (-DAY, timedelta(0)):
        world.set_clock(offset)
        world.run(1)
    assert all(before)
    assert [world.records_of(due) for due in missed] == before


def test_an_edit_under_a_false_clock_does_not_keep_what_the_leap_skipped():
    world = World(cron="0 2 * * *")
    world.set_clock(60 * DAY)
    world.run(1)
    world.retime(cron="30 0 * * *")
    world.set_clock(timedelta(0))
    world.run(30)
    assert world.started == [START + 30 * MINUTE]


def test_only_a_recent_large_step_forward_that_stands_puts_the_time_in_doubt():
    day, minute = timedelta(days=1), timedelta(minutes=1)
    step = Jump(datetime(2030, 1, 1, tzinfo=UTC), day, observed=True)
    assert doubtful([step], step.time + 59 * minute)
    assert not doubtful([step], step.time + 60 * minute)
    assert not doubtful([step], step.time - day)
    others = [replace(step, observed=False), replace(step, size=minute), replace(step, size=-day)]
    assert not doubtful(others, step.time)


@pytest.mark.parametrize("before_the_new_plan", [False, True])
def test_a_finer_timing_has_its_times_within_a_span_that_a_wrong_clock_skipped(before_the_new_plan):
    world = World(cron="*/5 * * * *")
    world.set_clock(HOUR)
    world.run(1)
    world.now += 15 * MINUTE
    world.take(editing.cancel(world.agenda, world.agenda.future, "ann", world.now))
    if before_the_new_plan:
        world.retime(cron="* * * * *")
    world.set_clock(timedelta(0))
    world.retime(cron="* * * * *")
    world.run(60)
    minutes = [(due - START - HOUR) // MINUTE for due in world.started]
    assert [minute for minute in minutes if 5 <= minute <= 15] == [6, 7, 8, 9, 11, 12, 13, 14]


def test_a_long_stretch_of_records_does_not_cost_a_finer_timing_its_times_in_a_short_one():
    world = World(cron="*/2 * * * *")
    world.run(240)
    world.set_clock(HOUR)
    world.run(4)
    for offset in (timedelta(0), -DAY, timedelta(0)):
        world.set_clock(offset)
    world.retime(cron="* * * * *")
    world.run(65)
    assert [world.started.count(START + 5 * HOUR + n * MINUTE) for n in (2, 3, 4)] == [1, 1, 1]


@pytest.mark.parametrize("cron", ["* * * * *", "*/2 * * * *"])
def test_a_skip_by_hand_under_a_false_clock_keeps_the_times_that_had_come_before_it(cron):
    world = World(cron="* * * * *")
    world.now += 3.5 * MINUTE
    world.set_clock(60 * DAY)
    world.take(editing.cancel(world.agenda, world.agenda.future, "ann", world.now))
    world.retime(cron=cron)
    world.set_clock(timedelta(0))
    world.run(1)
    skip, *_ = world.records.values()
    assert (skip.reason, skip.last, skip.due_count) == (Reason.REQUESTED, START + 3 * MINUTE, 3)
    assert world.started == [START + 4 * MINUTE]
    assert all(world.records_of(START + n * MINUTE) == [skip] for n in (1, 2, 3))


def test_a_reactivation_before_the_new_plan_does_not_bring_back_a_skipped_time():
    world = World(cron="* * * * *", start_time=START + MINUTE)
    world.now += 2 * MINUTE
    world.run(1)
    world.take(editing.deactivate(world.agenda, "ann", world.now))
    world.now -= HOUR
    world.take(editing.reactivate(world.agenda, world.now))
    world.now += HOUR
    for offset in (-HOUR, timedelta(0)):
        world.set_clock(offset)
        world.run(1)
    assert len(world.records_of(START + MINUTE)) == 1


def test_a_skip_by_hand_is_cut_back_to_its_own_leap_and_not_to_one_before():
    world = World(cron="* * * * *")
    world.set_clock(HOUR)
    world.set_clock(timedelta(0))
    world.now += 3.5 * MINUTE
    world.set_clock(HOUR)
    world.take(editing.cancel(world.agenda, world.agenda.future, "ann", world.now))
    world.set_clock(timedelta(0))
    world.run(1)
    assert world.started == [START + 4 * MINUTE]
    (skip,) = world.records_of(START + 3 * MINUTE)
    assert (skip.reason, skip.due_count) == (Reason.REQUESTED, 3)
