"""Bugs planted in the evidence of a good run, each with what the checker must say of it."""

from itertools import pairwise

import pytest
from msgspec.structs import replace

from tests.chaos.checks.index import Index, grouped
from tests.chaos.checks.tolerances import TRANSIT
from tests.chaos.evidence import Exit, Hold, Jump, Move, Request, Window
from tests.chaos.plan import POSTGRES, Kind
from tests.chaos.workload import KITS, ONE_WORKER, REPLICAS, SECOND, UNBATCHED, WORKERS, Timing

TICK = SECOND / 10**6


def changed(evidence, field, old, *new):
    """The evidence with one item of a list replaced by none, one or more."""
    items = getattr(evidence, field)
    place = items.index(old)
    return replace(evidence, **{field: [*items[:place], *new, *items[place + 1 :]]})


def with_attempt(evidence, start, **fields):
    attempts = list(start.record.attempts)
    attempts[start.number - 1] = replace(start.attempt, **fields)
    return changed(evidence, "records", start.record, replace(start.record, attempts=attempts))


def with_call(evidence, start, **fields):
    return changed(evidence, "calls", start.call, replace(start.call, **fields))


def successes(evidence):
    """First attempts at a due time that succeeded, with no window or step in their way."""
    index = Index(evidence)
    return [
        start
        for start in index.starts
        if start.answer == "succeeded"
        and not any(map(index.clock.window_at, (start.began, start.ended)))
        and start.number == 1
        and not (start.record.manual or start.schedule.after or start.schedule.start_within)
        and start.began == start.attempt.start_time == start.opening.event.time
    ]


def retries(evidence):
    return [start for start in Index(evidence).starts if start.number == 2 and start.call]


def with_schedules(evidence, change):
    versions = [replace(v, schedule=change(v.schedule)) for v in evidence.versions]
    return replace(evidence, versions=versions)


def with_behaviors(evidence, **fields):
    return with_schedules(evidence, lambda s: replace(s, behavior=replace(s.behavior, **fields)))


def granted(evidence, *methods):
    return next(r for r in evidence.requests if r.method in methods and r.status == "OK")


def two_in_turn(evidence):
    """Two successes of a schedule that allows no overlap, at an executor that never detaches."""
    starts = (
        start
        for start in successes(evidence)
        if start.schedule.overlap != "ALLOW" and start.behavior.route == UNBATCHED
    )
    groups = grouped(starts, lambda start: start.schedule).values()
    return next(pair for group in groups for pair in pairwise(group))


PLANTED = []


def planted(kind, words):
    def add(plant):
        PLANTED.append(pytest.param(plant, kind, words, id=plant.__name__))
        return plant

    return add


@planted("unaccounted", "has 0 records")
def a_due_time_with_no_record(evidence):
    return changed(evidence, "records", successes(evidence)[0].record)


@planted("unaccounted", "has 0 records")
def a_schedule_that_stops_early(evidence):
    schedule_id = evidence.versions[0].schedule.schedule_id
    cutoff = evidence.healed_time - 6 * SECOND
    kept = [r for r in evidence.records if r.schedule_id != schedule_id or r.due_time < cutoff]
    return replace(evidence, records=kept)


@planted("unaccounted", "has 2 records")
def a_due_time_with_two_records(evidence):
    record = successes(evidence)[0].record
    return changed(evidence, "records", record, record, replace(record, execution_id="twin"))


@planted("unaccounted", "not at a due time")
def a_record_off_the_timetable(evidence):
    record = successes(evidence)[0].record
    return changed(evidence, "records", record, replace(record, due_time=record.due_time + TICK))


@planted("unaccounted", "never ended")
def an_execution_left_running(evidence):
    record = successes(evidence)[0].record
    return changed(evidence, "records", record, replace(record, state="RUNNING", end_time=None))


@planted("unaccounted", "had no cause")
def a_skip_before_its_time(evidence):
    record = next(r for r in evidence.records if r.reason == "OUTDATED" and not r.manual)
    return changed(evidence, "records", record, replace(record, end_time=record.due_time))


@planted("unaccounted", "its executor logged nothing")
def a_success_that_never_ran(evidence):
    return changed(evidence, "calls", successes(evidence)[0].call)


@planted("stalled", "did not succeed again")
def no_recovery(evidence):
    return replace(evidence, healed_time=max(record.due_time for record in evidence.records))


@planted("stale", "from its planned time")
def a_stale_commit(evidence):
    start = successes(evidence)[0]
    return with_attempt(evidence, start, start_time=start.send_by + TICK)


@planted("stale", "from its planned time")
def an_early_commit(evidence):
    start = successes(evidence)[0]
    return with_attempt(evidence, start, start_time=start.attempt.planned_time - TICK)


@planted("stale", "wrongly planned")
def a_retry_whose_planned_time_hides_its_lateness(evidence):
    start = retries(evidence)[0]
    return with_attempt(evidence, start, planned_time=start.attempt.planned_time + TICK)


@planted("stale", "past max_delay")
def a_stale_call(evidence):
    start = successes(evidence)[-1]
    return with_call(evidence, start, start_time=start.send_by + TRANSIT + TICK)


@planted("twice", "arrived 2 times")
def an_attempt_sent_twice(evidence):
    return replace(evidence, calls=[*evidence.calls, evidence.calls[0]])


@planted("twice", "not on record")
def an_attempt_that_is_not_on_record(evidence):
    return replace(evidence, calls=[*evidence.calls, replace(evidence.calls[0], attempt=9)])


@planted("twice", "before it was committed")
def an_attempt_sent_before_its_commit(evidence):
    start = successes(evidence)[0]
    return with_call(evidence, start, start_time=start.attempt.start_time - TICK)


@planted("twice", "more than max_retries")
def a_retry_of_what_runs_at_most_once(evidence):
    return with_schedules(evidence, lambda schedule: replace(schedule, max_retries=0))


@planted("overlap", "was committed during")
def an_overlap_on_record(evidence):
    first, _ = two_in_turn(evidence)
    end = Index(evidence).history[first.record.execution_id][-1].event
    return replace(evidence, committed=[*changed(evidence, "committed", end).committed, end])


@planted("events", "the times of")
def an_attempt_that_lasts_into_the_next_on_record(evidence):
    first, second = two_in_turn(evidence)
    return with_attempt(evidence, first, end_time=second.attempt.start_time + TICK)


@planted("overlap", "both ran until")
def an_overlap_of_handlers(evidence):
    first, second = two_in_turn(evidence)
    return with_call(evidence, first, end_time=second.call.start_time + TICK)


@planted("limit", "max_concurrency")
def too_many_at_once(evidence):
    return with_behaviors(evidence, max_concurrency=2)


@planted("limit", "max_starts_per_second")
def too_many_in_a_second(evidence):
    return with_behaviors(evidence, max_starts_per_second=3)


@planted("events", "lost")
def a_lost_event(evidence):
    return changed(evidence, "watched", evidence.watched[-1])


@planted("events", "one too many")
def a_repeated_event(evidence):
    event = evidence.watched[500]
    return changed(evidence, "watched", event, event, event)


@planted("events", "out of order")
def events_out_of_order(evidence):
    first, second, *rest = evidence.watched
    return replace(evidence, watched=[second, first, *rest])


@planted("events", "do not match its record")
def a_change_that_never_got_into_the_log(evidence):
    event = Index(evidence).history[successes(evidence)[0].record.execution_id][-2].event
    return changed(changed(evidence, "watched", event), "committed", event)


@planted("events", "OUT_OF_RANGE")
def a_refused_cursor(evidence):
    return replace(evidence, watch_breaks=["OUT_OF_RANGE"])


@planted("process", "while serving")
def a_replica_that_exits(evidence):
    time = evidence.healed_time
    return replace(evidence, exits=[Exit(REPLICAS[0], 0, "serving", time, time)])


@planted("process", "while starting")
def a_failed_start_with_the_database_up(evidence):
    time = evidence.healed_time
    return replace(evidence, exits=[Exit(REPLICAS[0], 1, "starting", time, time)])


@planted("process", "logged")
def a_traceback(evidence):
    return replace(evidence, output={REPLICAS[0]: ["Traceback (most recent call last):\n"]})


@planted("process", "while stopping")
def an_executor_that_does_not_drain_in_a_deploy(evidence):
    time = evidence.healed_time
    return replace(evidence, exits=[Exit(KITS[0], -9, "stopping", time, time)])


def started_again(evidence, route, error, outcome="cancelled"):
    """A call of this route ends so, and its work is started once more."""
    start = next(
        start
        for start in successes(evidence)
        if start.behavior.route.name == route and not start.behavior.idempotent
    )
    again = replace(start.call, attempt=2, start_time=start.call.end_time + TICK)
    evidence = changed(evidence, "calls", start.call, replace(start.call, outcome=outcome), again)
    return with_attempt(evidence, start, error=error), start


@planted("repeated", "started its work again")
def a_repeat_after_a_timeout(evidence):
    return started_again(evidence, "plain", "timeout")[0]


@planted("repeated", "started its work again")
def a_webhook_repeated_after_a_deploy(evidence):
    return started_again(evidence, "webhook", "its replica was shut down")[0]


@planted("repeated", "started its work again")
def a_repeat_after_a_504_from_nginx(evidence):
    return started_again(evidence, "proxied-grpc", "HTTP 504")[0]


@planted("repeated", "started its work again")
def a_repeat_after_a_502_for_an_executor_that_lived(evidence):
    windows = [window for window in evidence.windows if window.kind is not Kind.KILL_EXECUTOR]
    evidence = replace(evidence, windows=windows, exits=[])
    return started_again(evidence, "proxied-webhook", "HTTP 502")[0]


@planted("repeated", "started its work again")
def a_repeat_after_a_failure_that_was_never_heard(evidence):
    return started_again(evidence, "batched", "its lease lapsed", outcome="failed")[0]


@planted("repeated", "taken for a known failure")
def an_unknown_outcome_called_a_failure(evidence):
    start = next(start for start in successes(evidence) if not start.behavior.idempotent)
    attempts = [replace(start.attempt, error="timeout")]
    record = replace(start.record, state="FAILED", reason="RETRIES_EXHAUSTED", attempts=attempts)
    return changed(evidence, "records", start.record, record)


@planted("unaccounted", "had no cause to be FAILED/OUTCOME_UNKNOWN")
def an_idempotent_run_that_is_given_up(evidence):
    return with_behaviors(evidence, idempotent=True)


@planted("twice", "not on record")
def an_attempt_that_arrived_and_was_taken_back(evidence):
    record = successes(evidence)[0].record
    return changed(evidence, "records", record, replace(record, attempts=[]))


@planted("unaccounted", "has 0 records")
def an_edit_of_the_timing_that_is_ignored(evidence):
    return with_schedules(evidence, lambda s: replace(s, timing=Timing(1, 0)) if s.revision else s)


@planted("unaccounted", "not at a due time")
def a_run_while_deactivated(evidence):
    schedule_id = successes(evidence)[0].record.schedule_id
    first = Index(evidence).versions[schedule_id][0]
    return changed(evidence, "versions", first, replace(first, active=False))


@planted("unaccounted", "had no cause to be CANCELLED/RESCHEDULED")
def a_future_withdrawn_without_an_edit(evidence):
    events = reversed(evidence.committed)
    last = next(e for e in events if (e.state, e.reason) == ("CANCELLED", "DEACTIVATED"))
    record = Index(evidence).records[last.execution_id]
    return changed(evidence, "records", record, replace(record, reason="RESCHEDULED"))


@planted("request", "ran revision")
def a_run_with_the_arguments_from_before_an_edit(evidence):
    start = successes(evidence)[-1]
    return with_call(evidence, start, revision=start.call.revision - 1)


@planted("unaccounted", "has 2 records")
def a_skipped_time_that_runs(evidence):
    record = successes(evidence)[0].record
    ending = {"state": "CANCELLED", "reason": "REQUESTED", "end_time": record.due_time - TICK}
    skip = replace(record, execution_id="skip", attempts=[], **ending)
    return changed(evidence, "records", record, skip, record)


@planted("request", "granted, but is not on record")
def a_cancellation_that_is_forgotten(evidence):
    request = Request("CancelExecution", "OK", successes(evidence)[0].record.execution_id)
    return replace(evidence, requests=[*evidence.requests, request])


@planted("request", "was cancelled, though")
def a_skip_that_nobody_asked_for(evidence):
    return changed(evidence, "requests", granted(evidence, "CancelExecution"))


@planted("request", "nobody was granted")
def a_repeated_request_that_starts_a_second_run(evidence):
    record = next(record for record in evidence.records if record.manual)
    return changed(evidence, "records", record, record, replace(record, execution_id="twin"))


@planted("request", "has no record of its own")
def a_manual_run_that_vanishes(evidence):
    return changed(evidence, "records", next(r for r in evidence.records if r.manual))


@planted("request", "ended with INTERNAL")
def a_request_that_fails(evidence):
    return replace(evidence, requests=[Request("UpdateSchedule", "INTERNAL")])


@planted("twice", "not on record")
def a_failover_that_drops_a_commit(evidence):
    lost = successes(evidence)[-1]
    failover = Window(Kind.FAILOVER, POSTGRES, lost.began, lost.ended)
    return replace(changed(evidence, "records", lost.record), windows=[*evidence.windows, failover])


@planted("clock", "but there was none")
def a_late_reply_taken_for_a_step_of_the_clock(evidence):
    jump = Jump(evidence.versions[0].time - 120 * SECOND, 3 * SECOND, len(evidence.committed))
    return replace(evidence, jumps=[*evidence.jumps, jump])


@planted("unaccounted", "has 0 records")
def schedules_that_wait_for_a_false_time_to_come_again(evidence):
    step = next(window for window in evidence.windows if window.kind is Kind.STEP_CLOCK)
    return replace(evidence, records=[r for r in evidence.records if r.due_time < step.end_time])


@planted("events", "which is not on record")
def history_that_a_wrong_clock_deletes(evidence):
    record = successes(evidence)[0].record
    jump = Jump(record.due_time + TICK, 60 * SECOND, len(evidence.committed))
    return replace(changed(evidence, "records", record), jumps=[*evidence.jumps, jump])


def taken_by_a_worker(evidence):
    return next(start for start in successes(evidence) if start.behavior.route == ONE_WORKER)


@planted("twice", "arrived 2 times")
def an_attempt_that_two_workers_get(evidence):
    call = taken_by_a_worker(evidence).call
    return changed(evidence, "calls", call, call, replace(call, executor=WORKERS[1]))


@planted("worker", "did not take it")
def an_attempt_that_goes_to_another_worker(evidence):
    return with_call(evidence, taken_by_a_worker(evidence), executor=WORKERS[1])


@planted("worker", "was spent on")
def a_retry_spent_on_a_dead_worker(evidence):
    start = taken_by_a_worker(evidence)
    deaths = evidence.deaths | {start.attempt.worker_id: start.began - TRANSIT - TICK}
    windows = [window for window in evidence.windows if window.kind is not Kind.FREEZE_REPLICA]
    return replace(evidence, deaths=deaths, windows=windows)


def notifications(evidence, condition):
    return [found for found in evidence.notifications if found.condition == condition]


def with_notification(evidence, condition, **fields):
    notification = notifications(evidence, condition)[0]
    return changed(evidence, "notifications", notification, replace(notification, **fields))


@planted("alert", "never told FAILED")
def a_failure_that_nobody_is_told_of(evidence):
    return changed(evidence, "notifications", notifications(evidence, "FAILED")[0])


@planted("alert", "never told RECOVERED")
def recoveries_that_nobody_is_told_of(evidence):
    kept = [found for found in evidence.notifications if found.condition != "RECOVERED"]
    return replace(evidence, notifications=kept)


@planted("alert", "again, or though it was no news")
def a_miss_that_makes_two_notifications(evidence):
    again = notifications(evidence, "MISSED")
    return replace(evidence, notifications=[*evidence.notifications, *again])


@planted("alert", "before any trouble")
def a_recovery_from_nothing(evidence):
    return replace(evidence, notifications=notifications(evidence, "RECOVERED"))


@planted("alert", "does not watch")
def an_alert_that_ignores_its_selector(evidence):
    return with_notification(evidence, "FAILED", alert_id="another")


@planted("alert", "false count")
def a_notification_that_counts_one_too_many(evidence):
    return with_notification(
        evidence, "FAILED", count=notifications(evidence, "FAILED")[0].count + 1
    )


@planted("undelivered", "never reached its receiver")
def a_notification_given_up_after_an_unknown_outcome(evidence):
    record = notifications(evidence, "FAILED")[0].record
    given_up = replace(record, state="FAILED", reason="OUTCOME_UNKNOWN")
    return with_notification(evidence, "FAILED", record=given_up)


@planted("undelivered", "more often than it is on record")
def a_notification_sent_twice(evidence):
    return replace(evidence, deliveries=[*evidence.deliveries, evidence.deliveries[0]])


@planted("undelivered", "overtook")
def notifications_that_do_not_wait_for_each_other(evidence):
    ids = {notification.record.execution_id for notification in evidence.notifications}
    ends_last = sorted(
        evidence.committed, key=lambda e: e.execution_id in ids and e.state == "SUCCEEDED"
    )
    return replace(evidence, committed=ends_last)


def sharing_a_lock(evidence, *schedule_ids):
    """Only these have a lock."""
    return with_schedules(
        evidence, lambda s: replace(s, lock="shared" if s.schedule_id in schedule_ids else "")
    )


@planted("lock", "was committed during")
def two_holders_on_record(evidence):
    return with_schedules(evidence, lambda schedule: replace(schedule, lock="shared"))


@planted("lock", "both ran until")
def two_holders_at_the_executors(evidence):
    first = successes(evidence)[0]
    second = next(s for s in reversed(successes(evidence)) if s.schedule != first.schedule)
    evidence = sharing_a_lock(evidence, first.record.schedule_id, second.record.schedule_id)
    return with_call(evidence, first, end_time=second.call.start_time + TICK)


@planted("starved", "kept passing")
def a_waiter_that_is_passed_again_and_again(evidence):
    by_schedule = grouped(successes(evidence), lambda start: start.record.schedule_id)
    busiest = max(by_schedule, key=lambda schedule_id: len(by_schedule[schedule_id]))
    return replace(sharing_a_lock(evidence, busiest), moves=[Move("waiter", "shared", 0)])


@planted("starved", "did not get its lock")
def a_lock_that_is_never_given_again(evidence):
    schedule_id = next(v.schedule.schedule_id for v in evidence.versions if v.schedule.lock)
    return replace(evidence, records=[r for r in evidence.records if r.schedule_id != schedule_id])


@planted("held", "under a hold")
def a_start_just_before_the_release(evidence):
    start = successes(evidence)[0]
    times = {"heard_time": start.began - TICK, "release_time": start.began + TICK}
    return replace(evidence, holds=[Hold(alert_id=start.schedule.alert_id, **times)])


@planted("held", "under a hold")
def a_start_as_a_hold_begins_by_itself(evidence):
    start = successes(evidence)[0]
    span = {"start_time": start.began, "end_time": start.began + TICK}
    return replace(evidence, holds=[Hold(start.began - SECOND, start.behavior.behavior_id, **span)])


@planted("stale", "after its window had closed")
def a_start_past_its_window(evidence):
    return with_schedules(evidence, lambda schedule: replace(schedule, start_within=TICK))


@planted("unaccounted", "had no cause to be SKIPPED/WINDOW_CLOSED")
def a_window_that_closes_early(evidence):
    return with_schedules(evidence, lambda schedule: replace(schedule, start_within=3600 * SECOND))


def a_child(evidence):
    """One that ran, since its parent had succeeded."""
    index = Index(evidence)
    return next(
        record
        for record in evidence.records
        if record.parent_execution_id
        and record.attempts
        and index.schedule_of(record).after.outcome == "SUCCESS"
    )


@planted("chain", "has 0 children")
def a_parent_run_with_no_child(evidence):
    return changed(evidence, "records", a_child(evidence))


@planted("chain", "has 2 children")
def a_parent_run_with_two_children(evidence):
    child = a_child(evidence)
    return changed(evidence, "records", child, child, replace(child, execution_id="twin"))


@planted("chain", "follows no execution")
def a_child_of_nothing(evidence):
    parent = Index(evidence).records[a_child(evidence).parent_execution_id]
    return changed(evidence, "records", parent)


@planted("chain", "after a parent that is FAILED")
def a_child_that_runs_after_a_failure(evidence):
    parent = Index(evidence).records[a_child(evidence).parent_execution_id]
    return changed(evidence, "records", parent, replace(parent, state="FAILED"))
