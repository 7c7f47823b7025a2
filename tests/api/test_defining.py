"""Creating, updating and applying schedules."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from tests.api.vocabulary import (
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    invalid,
    now,
    refused,
    state,
    states,
    when,
)
from tests.support import sql
from tocsin.v1.retry_pb2 import RetryPolicy
from tocsin.v1.schedule_pb2 import Schedule

NIGHTLY = "0 0 2 * * *"
DEACTIVATED = "SCHEDULE_STATE_DEACTIVATED"


def at_once(call, times=6):
    """What each of several simultaneous calls returned, or the name of its status."""

    def outcome(number):
        try:
            return call(number)
        except grpc.RpcError as error:
            return error.code().name

    with ThreadPoolExecutor(times) as threads:
        return list(threads.map(outcome, range(times)))


def row_versions(tocsin):
    query = """SELECT agendas.xmin::text, schedules.xmin::text
        FROM agendas JOIN schedules USING (schedule_id) WHERE schedule_id = $1"""
    return sql(tocsin.server.database_url, query, tocsin.id)


def test_a_schedule_reads_back_as_it_was_sent(tocsin):
    sent = tocsin.definition(
        cron=NIGHTLY,
        time_zone="Europe/Paris",
        display_name="Nächtlich 🌙",
        labels={"team": "ops", "empty": ""},
        entity_id="vm-7",
        arguments={"keep": 7, "ratio": 0.1, "paths": ["/a", None, {"nul": "\0"}], "none": {}},
        retry_policy={"max_retries": 0},
        max_delay=HOUR,
        catch_up="CATCH_UP_ALL",
        overlap="OVERLAP_ALLOW",
        start_time=now() + DAY,
        end_time=now() + 90 * DAY,
        max_runs=30,
        jitter=MINUTE,
        exclusions=[{"first_date": "2020-12-24", "last_date": "2020-12-26"}],
    )
    created, wanted = tocsin.create(**sent), Schedule(**sent)
    assert tocsin.get() == created
    assert {f: getattr(created, f) for f in sent} == {f: getattr(wanted, f) for f in sent}


def test_a_new_schedule_has_its_defaults_and_one_future(tocsin):
    schedule = tocsin.create(schedule_id="")
    assert schedule.schedule_id
    assert (state(schedule), schedule.time_zone) == ("ACTIVE", "UTC")
    assert schedule.effective_max_delay.ToTimedelta() == 1000 * SECOND
    assert state(schedule.effective_retry_policy, "backoff") == "EXPONENTIAL"
    assert when(schedule.next_execution_time) == when(schedule.create_time) + HOUR
    assert tocsin.history() == [schedule.future]
    assert state(schedule.future) == "CREATED"


def test_the_retry_policy_is_taken_whole(tocsin):
    tocsin.register(retry_policy={"backoff": "BACKOFF_QUADRATIC", "max_retries": 9})
    inherited = tocsin.create().effective_retry_policy
    assert (inherited.max_retries, inherited.factor) == (9, 10)
    assert state(inherited, "after_retries") == "FOLLOW_SCHEDULE"
    own = tocsin.update(retry_policy={"backoff": "BACKOFF_EXPONENTIAL"}).effective_retry_policy
    assert (own.max_retries, own.factor, own.retry_delay.seconds) == (3, 2, 1)
    assert state(own, "after_retries") == "RETRY_AGAIN"


def test_a_schedule_can_be_created_deactivated(tocsin):
    schedule = tocsin.create(state=DEACTIVATED)
    assert state(schedule) == "DEACTIVATED"
    assert not schedule.HasField("next_execution_time")
    assert tocsin.history() == []


def test_validate_only_stores_nothing_and_spends_no_request_id(tocsin):
    request = {"schedule": tocsin.definition(), "request_id": "once"}
    assert tocsin.call("CreateSchedule", **request, validate_only=True).schedule.upcoming_times
    assert tocsin.history() == []
    created = tocsin.call("CreateSchedule", **request).schedule
    edit = {"schedule_id": tocsin.id, "cron": NIGHTLY}
    assert tocsin.call("UpdateSchedule", schedule=edit, validate_only=True).schedule.cron == NIGHTLY
    assert tocsin.get() == created
    assert tocsin.history() == [created.future]


def test_one_of_several_creations_of_an_id_wins(tocsin):
    outcomes = at_once(lambda _: tocsin.create())
    assert outcomes.count("ALREADY_EXISTS") == len(outcomes) - 1
    assert states(tocsin.history()) == ["CREATED"]


def test_twins_with_one_request_id_make_one_schedule(tocsin):
    request = {"schedule": tocsin.definition(schedule_id=""), "request_id": "twins"}
    made = at_once(lambda _: tocsin.call("CreateSchedule", **request).schedule.schedule_id)
    assert set(made) == {future.schedule_id for future in tocsin.history()}
    assert len(set(made)) == 1


@pytest.mark.parametrize("rpc", ["TriggerSchedule", "InvokeBehavior"])
def test_twins_with_one_request_id_start_one_run(tocsin, rpc):
    tocsin.create(state=DEACTIVATED)
    target = {"schedule_id" if rpc == "TriggerSchedule" else "behavior_id": tocsin.id}
    runs = at_once(lambda _: tocsin.call(rpc, **target, request_id="twins").execution)
    ended = tocsin.wait(runs[0])
    assert {run.execution_id for run in runs} == {ended.execution_id}
    assert tocsin.call(rpc, **target, request_id="twins").execution == ended
    assert tocsin.history() == [ended]


def test_without_a_mask_only_what_is_set_changes(tocsin):
    old = tocsin.create(arguments={"a": 1}, labels={"team": "ops"}, max_runs=5)
    new = tocsin.update(display_name="Backup", arguments={"b": 2})
    assert (new.display_name, dict(new.arguments.items())) == ("Backup", {"b": 2})
    assert (new.labels, new.max_runs, new.future) == (old.labels, 5, old.future)
    assert new.etag != old.etag


def test_a_mask_changes_what_it_names_and_clears_what_is_not_sent(tocsin):
    tocsin.create(display_name="Old", max_runs=5, labels={"a": "1", "b": "2"})
    new = tocsin.update("max_runs", "labels.a", "labels.c", display_name="New", labels={"c": "3"})
    assert (new.display_name, new.max_runs, new.labels) == ("Old", 0, {"b": "2", "c": "3"})
    new = tocsin.update("*", cron=NIGHTLY, behavior_id=tocsin.id)
    assert (new.display_name, new.labels, new.WhichOneof("timing")) == ("", {}, "cron")


def test_a_mask_reaches_into_the_retry_policy(tocsin):
    tocsin.create(retry_policy={"retry_delay": MINUTE})
    new = tocsin.update("retry_policy.max_retries", retry_policy={"max_retries": 0})
    assert new.retry_policy == RetryPolicy(retry_delay=MINUTE, max_retries=0)


def test_clearing_part_of_a_policy_that_it_lacks_keeps_the_behaviors(tocsin):
    tocsin.register(retry_policy={"max_retries": 0})
    old = tocsin.create()
    assert tocsin.update("retry_policy.factor") == old


def test_a_bad_mask_is_refused_with_the_fix(tocsin):
    tocsin.create(state=DEACTIVATED)
    with invalid("update_mask", "did you mean 'time_zone'"):
        tocsin.update("timezone")
    with invalid("ReactivateSchedule"):
        tocsin.update("state", state="SCHEDULE_STATE_ACTIVE")


def test_an_edit_that_changes_nothing_writes_nothing(tocsin):
    sent = tocsin.definition(cron=NIGHTLY, arguments={"b": [1.5, 2], "a": {}}, jitter=HOUR)
    old, versions = tocsin.create(**sent), row_versions(tocsin)
    assert tocsin.update(**sent) == tocsin.update() == tocsin.reactivate() == old
    assert tocsin.call("UpdateSchedule", schedule=old).schedule == old
    (change,) = tocsin.call("ApplySchedules", schedules=[sent]).changes
    assert (change.created, change.fields) == (False, [])
    assert row_versions(tocsin) == versions


def test_a_stale_etag_is_aborted(tocsin):
    etag = tocsin.create().etag
    outcomes = at_once(lambda n: tocsin.update(etag=etag, display_name=f"Writer {n}"))
    assert outcomes.count("ABORTED") == len(outcomes) - 1
    with refused("ABORTED", "etag"):
        tocsin.call("DeleteSchedule", schedule_id=tocsin.id, etag=etag)
    with refused("ABORTED", "schedules[0]"):
        tocsin.call("ApplySchedules", schedules=[tocsin.definition(etag=etag)])


def test_an_etag_does_not_bring_back_a_deleted_schedule(tocsin):
    read_earlier = tocsin.create()
    tocsin.delete()
    with refused("ABORTED", "deleted"):
        tocsin.call("ApplySchedules", schedules=[read_earlier])


def test_runs_do_not_change_the_etag(tocsin):
    old = tocsin.start()
    tocsin.wait(old.future)
    assert (tocsin.get().etag, tocsin.get().update_time) == (old.etag, old.update_time)


def test_only_a_change_of_timing_replaces_the_future(tocsin):
    old = tocsin.create(cron="0 0 2 1 JAN *")
    same = tocsin.update(cron="0  0 2 1 jan *", max_delay=MINUTE, entity_id="vm-7")
    assert same.future.execution_id == old.future.execution_id
    new = tocsin.update(time_zone="Asia/Tokyo")
    assert state(tocsin.read(old.future)) == "CANCELLED/RESCHEDULED"
    assert when(new.future.due_time).hour == 17


def test_a_cron_moved_to_just_before_now_runs_neither_now_nor_at_the_old_time(tocsin):
    soon, lately = now() + 30 * MINUTE, now() - MINUTE
    old = tocsin.create(cron=f"{soon.minute} {soon.hour} * * *")
    new = tocsin.update(cron=f"{lately.minute} {lately.hour} * * *")
    assert when(new.next_execution_time) == lately.replace(second=0, microsecond=0) + DAY
    assert state(tocsin.read(old.future)) == "CANCELLED/RESCHEDULED"


def test_editing_a_deactivated_schedule_keeps_the_rest_and_its_state(tocsin):
    old = tocsin.create(state=DEACTIVATED, arguments={"a": 1}, time_zone="Asia/Tokyo")
    new = tocsin.update(cron=NIGHTLY)
    assert (new.arguments, new.time_zone, state(new)) == (
        old.arguments,
        "Asia/Tokyo",
        "DEACTIVATED",
    )
    assert tocsin.history() == []


def test_apply_creates_and_replaces_but_never_reactivates(tocsin):
    tocsin.create(state=DEACTIVATED, display_name="Old")
    both = [tocsin.definition(cron=NIGHTLY), tocsin.definition(schedule_id="applied")]
    planned = tocsin.call("ApplySchedules", schedules=both, validate_only=True, changes_only=True)
    assert not planned.schedules
    assert tocsin.get().display_name == "Old"
    done = tocsin.call("ApplySchedules", schedules=both)
    assert planned.changes == done.changes
    assert [(change.created, change.fields) for change in done.changes] == [
        (False, ["display_name", "cron", "every"]),
        (True, []),
    ]
    assert states(done.schedules) == ["DEACTIVATED", "ACTIVE"]


@pytest.mark.parametrize(
    ("code", "last"),
    [
        ("INVALID_ARGUMENT", {"cron": "never"}),
        ("INVALID_ARGUMENT", {"schedule_id": "fresh"}),
        ("INVALID_ARGUMENT", {"at": now() - DAY}),
        ("NOT_FOUND", {"behavior_id": "unknown"}),
    ],
)
def test_apply_is_all_or_nothing(tocsin, code, last):
    old = tocsin.create()
    fields = [{"cron": NIGHTLY}, {"schedule_id": "fresh"}, {"schedule_id": "last"} | last]
    with refused(code, "schedules[2]"):
        tocsin.call("ApplySchedules", schedules=[tocsin.definition(**f) for f in fields])
    assert (tocsin.get(), tocsin.history()) == (old, [old.future])


def test_applies_in_opposite_orders_both_go_through(tocsin):
    many = [tocsin.definition(schedule_id=f"crossed-{n}") for n in range(30)]
    replies = at_once(lambda n: tocsin.call("ApplySchedules", schedules=many[:: (-1) ** n]))
    assert sum(change.created for reply in replies for change in reply.changes) == 30


def test_a_deleted_schedule_keeps_its_history_and_frees_its_id(tocsin):
    tocsin.create()
    tocsin.delete()
    for use in (tocsin.get, tocsin.update, tocsin.delete, tocsin.trigger, tocsin.reactivate):
        with refused("NOT_FOUND", tocsin.id):
            use()
    tocsin.create()
    assert states(tocsin.history()) == ["CANCELLED/DELETED", "CREATED"]
