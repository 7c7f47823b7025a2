"""What a team has in its namespace, and how it is kept from its neighbour's."""

from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from tests.api.alerted import PROMPT, Alerted
from tests.api.vocabulary import DAY, HOUR, now, refused, state
from tests.security.people import Team
from tests.support import accept, eventually, fail


@pytest.fixture
def db(admin):
    return admin.team()


@pytest.fixture
def web(admin):
    return admin.team()


def listed(person, **filters):
    pages = person.pages("ListSchedules", page_size=2, **filters)
    return [schedule.schedule_id for page in pages for schedule in page.schedules]


def start_holding(person, **fields):
    """Triggers its schedule or invokes its behavior. The attempt lasts until it is cancelled."""
    person.answer(accept())
    run = person.invoke(**fields) if fields else person.trigger()
    person.reaches("RUNNING", run)
    return run


def waits_for_lock(person, run):
    person.until(lambda seen: state(seen, "wait_cause") == "LOCK", run)


def child(person, parent_id, **fields):
    definition = {"schedule_id": f"{person.id}-child", "behavior_id": person.id, **fields}
    after = {"schedule_id": parent_id}
    return person.call("CreateSchedule", schedule={**definition, "after": after}).schedule


def test_a_list_has_the_namespace_and_what_was_shared_and_nothing_that_merely_sorts_near(db, web):
    near = [db.name, f"{db.name}.x/a", f"{db.name}0", f"{db.name}-2/a"]
    own = [f"{db.name}/", f"{db.name}/a/b", db.id]
    for name in near + own:
        db.create(schedule_id=name)
    web.create()
    assert listed(db.owner) == own
    web.owner.call("SetGrant", grant=web.grant(db.owner.principal, "READ"))
    assert listed(db.owner) == sorted([*own, web.id])
    assert db.owner.call("GetStatus").active_schedules == 4
    assert listed(web.owner) == [web.id]


def test_a_writer_controls_what_it_made_only_while_it_is_a_member(db):
    writer, theirs = db.member("READ_WRITE"), f"{db.id}-theirs"
    db.owner.create(schedule_id=theirs)
    generated = writer.create(schedule_id="").schedule_id
    assert generated.startswith(f"{db.name}/")
    writer.call("DeleteSchedule", schedule_id=generated)
    assert writer.outcome("DeleteSchedule", schedule_id=theirs) == "PERMISSION_DENIED"
    writer.create()
    run = writer.wait(writer.invoke())
    assert db.owner.read(run) == run

    db.owner.call("DeleteGrant", grant=db.level(writer.principal, "READ_WRITE"))
    assert listed(writer) == list(writer.call("ListExecutions").executions) == []
    assert writer.outcome("GetSchedule", schedule_id=db.id) == "NOT_FOUND"


def test_an_owner_cannot_lock_itself_out(db):
    with refused("FAILED_PRECONDITION", "another owner or the admin"):
        db.owner.call("SetGrant", grant=db.level(db.owner.principal, "READ"))
    with refused("FAILED_PRECONDITION", "another owner or the admin"):
        db.owner.call("DeleteGrant", grant=db.level(db.owner.principal, "FULL_CONTROL"))
    db.owner.register(max_concurrency=1)


def test_execute_on_a_namespace_lets_a_worker_poll_and_nothing_else(db):
    db.owner.call("RegisterBehavior", behavior={"behavior_id": db.id, "worker": {}})
    db.create()
    worker = db.member("EXECUTE")
    assert worker.outcome("PollAttempts", behavior_ids=[db.id], wait={}) == "OK"
    assert worker.outcome("GetBehavior", behavior_id=db.id) == "NOT_FOUND"
    assert listed(worker) == list(worker.call("ListNamespaces").namespaces) == []


def test_a_hold_covers_its_namespace_and_no_more(db, web):
    db.create()
    web.create()
    db.owner.call("HoldDispatch", hold_id=f"{db.name}/freeze", strict=True)
    for start in (db.trigger, db.invoke):
        with refused("FAILED_PRECONDITION", "strict hold"):
            start()
    assert state(web.wait(web.trigger())) == state(web.wait(web.invoke())) == "SUCCEEDED"
    for selector in ({"schedule_id": web.id}, {"id_prefix": db.name}):
        with refused("PERMISSION_DENIED", "outside the namespace"):
            db.owner.call("HoldDispatch", hold_id=db.id, selector=selector)
    for request in ({}, {"hold_id": f"failures:{web.id}"}, {"selector": {"behavior_id": web.id}}):
        assert db.owner.outcome("HoldDispatch", **request) == "PERMISSION_DENIED"
    by_selector = db.owner.call("HoldDispatch", selector={"behavior_id": db.id}).hold
    assert by_selector.hold_id.startswith(by_selector.selector.id_prefix)
    assert by_selector.selector.id_prefix == f"{db.name}/"


def test_an_owner_releases_its_own_brake(db, web):
    db.owner.register(hold_after_failures={"count": 1})
    db.answer(fail(permanent=True))
    db.owner.start()
    (hold,) = eventually(
        lambda: [it for it in db.owner.call("GetStatus").holds if it.namespace_id == db.name]
    )
    assert web.owner.outcome("ReleaseDispatch", hold_id=hold.hold_id) == "PERMISSION_DENIED"
    db.owner.call("ReleaseDispatch", hold_id=hold.hold_id)
    assert hold not in db.call("GetStatus").holds


def test_a_lock_is_local_to_its_namespace(admin, db, web):
    lock = str(uuid4())
    db.owner.create(lock=lock)
    assert db.get().lock == lock
    held = start_holding(db.owner)
    for name in (lock, f"{db.name}/{lock}"):
        assert state(web.wait(web.owner.invoke(lock=name))) == "SUCCEEDED"
    assert state(admin.wait(admin.invoke(lock=lock))) == "SUCCEEDED"
    waiting = [db.owner.invoke(lock=lock), admin.invoke(lock=f"{db.name}/{lock}")]
    for run in waiting:
        waits_for_lock(db, run)
    db.cancel(held)
    assert [state(db.wait(run)) for run in waiting] == ["SUCCEEDED"] * 2


def test_a_guest_cannot_name_the_locks_of_others(admin, db):
    guest = db.person("guest", "INVOKE")
    admin.call("SetGrant", grant=admin.grant(guest.principal, "INVOKE"))
    lock, own = str(uuid4()), f"{admin.id}-guest"
    with refused("PERMISSION_DENIED", "to name a lock"):
        guest.invoke(lock=lock)
    with refused("PERMISSION_DENIED", "to name a lock"):
        guest.create(schedule_id=own, lock=f"{db.name}/{lock}")
    admin.create(lock=lock)
    with refused("PERMISSION_DENIED", "is in use"):
        guest.call("InvokeBehavior", behavior_id=admin.id, lock=lock)
    with refused("PERMISSION_DENIED", "is in use"):
        guest.create(schedule_id=own, lock=lock)
    admin.call("SetGrant", grant=admin.grant(guest.principal, "READ_WRITE"))
    guest.create(schedule_id=own, lock=lock)


def test_the_neighbour_can_neither_follow_nor_change_nor_borrow_a_calendar(db, web):
    db.owner.call("PutCalendar", calendar={"calendar_id": db.id, "weekends": True})
    before = db.owner.create(calendars=[db.id])
    with refused("NOT_FOUND", "to follow"):
        child(web.owner, db.id)
    with refused("PERMISSION_DENIED", "only a schedule in the namespace"):
        web.owner.create(calendars=[db.id])
    with refused("NOT_FOUND", "no calendar"):
        web.owner.call("PreviewSchedule", schedule=db.definition(calendars=[db.id]))
    everything = {"selector": {"id_prefix": "team-"}, "action": "BULK_ACTION_DELETE"}
    assert not web.owner.call("BulkChangeSchedules", **everything).results
    assert db.get().etag == before.etag


@pytest.mark.parametrize("in_bulk", [False, True])
def test_a_readers_child_is_deactivated_and_does_not_keep_its_parent(db, web, in_bulk):
    def delete():
        if not in_bulk:
            return db.owner.outcome("DeleteSchedule", schedule_id=db.id) == "OK"
        asked = {"selector": {"schedule_id": db.id}, "action": "BULK_ACTION_DELETE"}
        return db.owner.call("BulkChangeSchedules", **asked).results[0].changed

    db.owner.create()
    db.owner.call("SetGrant", grant=db.grant(web.owner.principal, "READ"))
    theirs, own = child(web.owner, db.id), child(db.owner, db.id)
    assert not delete()
    db.owner.call("DeleteSchedule", schedule_id=own.schedule_id)
    assert delete()
    orphan = web.get(theirs.schedule_id)
    assert (state(orphan), orphan.deactivated_by) == ("DEACTIVATED", "tocsin")
    with refused("FAILED_PRECONDITION", "which is gone"):
        web.owner.call("ReactivateSchedule", schedule_id=orphan.schedule_id)
    asked = {"selector": {"id_prefix": web.id}, "action": "BULK_ACTION_REACTIVATE"}
    assert "which is gone" in web.owner.call("BulkChangeSchedules", **asked).results[0].error


def test_an_alert_watches_its_namespace_even_if_its_owner_may_read_more(db, web):
    alerted = Alerted(db.owner.server, db.executor, db.id).register_both()
    db.create()
    web.create()
    web.call("SetGrant", grant=web.level(db.owner.principal, "READ_WRITE"))
    alerted.put(selector={})
    alerted.fails(web.id)
    alerted.fails()
    assert alerted.gist(1) == [("FAILED", [db.id])]
    assert db.member("READ").call("ListExecutions", alert_id=db.id).executions
    assert not web.owner.call("ListExecutions", alert_id=db.id).executions


def test_an_alert_is_silent_while_its_owner_lacks_invoke_and_loses_no_news(db):
    alerted = Alerted(db.server, db.executor, db.id).register_both()
    leaver = db.person("leaver")
    db.call("SetGrant", grant=db.level(leaver.principal, "FULL_CONTROL"))
    db.create()
    leaver.call("PutAlert", alert=alerted.alert())
    db.owner.call("SetGrant", grant=db.level(leaver.principal, "READ"))
    ended = alerted.fails().end_time.ToDatetime(now().tzinfo)
    eventually(lambda: alerted.stored().unresolved)
    alerted.passes(ended + 4 * PROMPT)
    (undelivered,) = db.owner.call("GetStatus").undelivered_alerts
    assert "has lost INVOKE" in undelivered.detail
    assert not alerted.notifications()
    assert db.owner.call("PutAlert", alert=alerted.alert()).change.fields == ["owner"]
    assert alerted.gist(1) == [("FAILED", [db.id])]


def test_max_schedules_is_neither_evaded_nor_used_up_by_ids_outside(admin):
    db = admin.team(max_schedules=2)
    guest = db.person("guest", "INVOKE")
    for number in range(2):
        guest.create(schedule_id=f"{admin.id}{number}")
    db.owner.create()
    with refused("FAILED_PRECONDITION", "would have 3 schedules, and its limit is 2"):
        more = [db.definition(schedule_id=f"{db.id}{number}") for number in range(2)]
        db.owner.call("ApplySchedules", schedules=more)
    db.owner.create(schedule_id=f"{db.id}-second")
    for name in (f"{db.id}-more", f"{admin.id}-more"):
        with refused("FAILED_PRECONDITION", "its limit is 2"):
            db.owner.create(schedule_id=name)
    db.owner.update(every=DAY)
    db.owner.delete()
    db.owner.create(every=2 * HOUR)


def test_concurrent_creations_stop_at_max_schedules(admin):
    db = admin.team(max_schedules=5)

    def create(number):
        schedule = db.definition(schedule_id=f"{db.id}{number}")
        return db.owner.outcome("CreateSchedule", schedule=schedule)

    with ThreadPoolExecutor(12) as pool:
        assert sorted(pool.map(create, range(12))) == ["FAILED_PRECONDITION"] * 7 + ["OK"] * 5


def test_a_behaviors_owner_sees_who_uses_it(admin, db):
    guest = db.person("guest", "INVOKE")
    guest.create(schedule_id=admin.id)
    seen = [person.call("GetBehavior", behavior_id=db.id) for person in (db.owner, guest)]
    assert [(it.schedule_ids, it.schedule_count) for it in seen] == [([admin.id], 1), ([], 0)]


def test_an_owner_may_stop_a_guests_schedule_only_once_the_guest_has_lost_invoke(admin, db, web):
    grant = db.grant(web.owner.principal, "INVOKE")
    db.owner.call("SetGrant", grant=grant)
    web.owner.create(behavior_id=db.id, arguments={"private": 1})
    db.create(schedule_id=admin.id)
    assert db.owner.outcome("DeactivateSchedule", schedule_id=web.id) == "NOT_FOUND"
    db.owner.call("DeleteGrant", grant=grant)
    for person, rpc, name in [
        (db.member("READ_WRITE"), "DeactivateSchedule", web.id),
        (db.owner, "DeactivateSchedule", admin.id),
        (db.owner, "DeleteSchedule", web.id),
    ]:
        assert person.outcome(rpc, schedule_id=name) == "NOT_FOUND"
    for _ in range(2):
        told = db.owner.call("DeactivateSchedule", schedule_id=web.id).schedule
        assert [field.name for field, _ in told.ListFields()] == ["schedule_id", "state"]
    assert web.owner.get().deactivated_by == db.owner.principal
    assert web.owner.outcome("ReactivateSchedule", schedule_id=web.id) == "PERMISSION_DENIED"


def test_an_owner_pages_through_the_grants_of_every_kind_that_it_owns(admin, db, web):
    def grants(person, **filters):
        pages = person.pages("ListGrants", page_size=1, **filters)
        found = [grant for page in pages for grant in page.grants]
        return [(it.WhichOneof("resource"), getattr(it, it.WhichOneof("resource"))) for it in found]

    for corner in (admin, db, web):
        corner.create()
        corner.person("guest", "INVOKE", "READ")
    admin.call("SetGrant", grant=admin.grant(db.owner.principal, "FULL_CONTROL"))
    admin.call("SetGrant", grant=web.level(db.owner.principal, "READ_WRITE"))
    inside = [("behavior_id", db.id), ("namespace_id", db.name), ("schedule_id", db.id)]
    outside = 2 * [("schedule_id", admin.id)]
    assert grants(db.owner) == sorted(inside + outside)
    assert grants(admin, namespace_id=db.name) == inside
    assert grants(db.owner, behavior_id=db.id) == inside[:1]


def test_the_grant_that_a_creator_gets_is_on_record_once(admin):
    creator = admin.person("creator", "INVOKE")
    name = creator.create(schedule_id=f"{admin.id}-own").schedule_id
    creator.call("DeleteSchedule", schedule_id=name)
    creator.create(schedule_id=name)
    grants = {"resource_id": name, "kinds": ["RESOURCE_KIND_GRANT"]}
    (record,) = admin.call("ListAuditRecords", **grants).records
    assert [record.after.grant] == list(admin.call("ListGrants", schedule_id=name).grants)


def test_a_new_namespace_takes_in_what_exists_and_is_deleted_only_when_empty(admin):
    name, lock = f"team-{uuid4().hex[:12]}", str(uuid4())
    db, namespace = Team(admin.server, admin.executor, f"{name}/job"), {"namespace_id": name}
    db.register()
    db.create(lock=lock, overlap="OVERLAP_ALLOW")
    held, waiting = start_holding(db), db.trigger()
    waits_for_lock(db, waiting)
    db.call("HoldDispatch", hold_id=db.id, start_time=now() + DAY)
    with refused("FAILED_PRECONDITION", "covers schedules outside it"):
        db.call("PutNamespace", namespace=namespace)
    db.call("ReleaseDispatch", hold_id=db.id)
    db.call("PutNamespace", namespace=namespace)

    owner = db.member("FULL_CONTROL")
    later = owner.invoke(lock=lock)
    waits_for_lock(owner, later)
    assert state(admin.wait(admin.invoke(lock=lock))) == "SUCCEEDED"
    owner.cancel(held)
    # The admin chose the behavior's address, so it needs no allowed host until an owner edits it.
    assert state(owner.wait(waiting)) == state(owner.wait(later)) == "SUCCEEDED"
    with refused("PERMISSION_DENIED", "allowed_hosts"):
        owner.register(max_concurrency=1)

    with refused("FAILED_PRECONDITION", "not empty", db.id):
        db.call("DeleteNamespace", **namespace)
    owner.delete()
    owner.call("DeleteBehavior", behavior_id=db.id)
    db.call("DeleteNamespace", **namespace)
    db.call("PutNamespace", namespace=namespace)
    assert owner.outcome("GetExecution", execution_id=held.execution_id) == "NOT_FOUND"


def test_a_reader_may_ask_whether_an_entry_is_unchanged_but_cannot_try_a_secret(db):
    reader, behavior = db.member("READ"), {"grpc": {"address": db.executor.address}}
    db.register(secret="the-secret")
    db.create()
    db.call("PutCalendar", calendar={"calendar_id": db.id})
    alert = {"alert_id": db.id, "behavior_id": db.id}
    db.call("PutAlert", alert=alert)
    namespace = {"namespace_id": db.name, "allowed_hosts": ["127.0.0.1"]}
    for rpc, field, same, edit in [
        (
            "RegisterBehavior",
            "behavior",
            {"behavior_id": db.id, **behavior},
            {"secret": "the-secret"},
        ),
        ("PutCalendar", "calendar", {"calendar_id": db.id}, {"weekends": True}),
        ("PutAlert", "alert", alert, {"group_for": HOUR}),
        ("PutNamespace", "namespace", namespace, {"max_schedules": 5}),
        ("SetGrant", "grant", db.level(reader.principal, "READ"), {"principal": "other"}),
        ("ApplySchedules", "schedules", db.definition(), {"every": DAY}),
    ]:
        outcomes = [
            reader.outcome(rpc, validate_only=dry, **{field: [it] if field == "schedules" else it})
            for it, dry in ((same, True), (same, False), (same | edit, True))
        ]
        assert outcomes == ["OK", "PERMISSION_DENIED", "PERMISSION_DENIED"], rpc


def test_an_owner_reads_the_records_of_its_namespace_and_no_others(admin, db):
    admin.create(schedule_id=db.name)
    admin.call("SetGrant", grant={**admin.grant("guest", "READ"), "schedule_id": db.name})
    db.owner.create()
    records = db.owner.call("ListAuditRecords").records[::-1]
    assert [(state(record, "kind"), record.resource_id) for record in records] == [
        ("NAMESPACE", db.name),
        ("GRANT", db.name),
        ("BEHAVIOR", db.id),
        ("SCHEDULE", db.id),
    ]
    assert records[0].after.namespace.allowed_hosts == ["127.0.0.1"]
    assert records[1].after.grant.namespace_id == db.name


def schedule_events(person, **request):
    stream = person.call("WatchSchedules", **request)
    try:
        for message in stream:
            yield from message.events
    finally:
        stream.cancel()


def test_a_mirror_gains_and_loses_what_is_shared_with_it(db, web):
    db.create(arguments={"n": 1})
    grant, cursor = db.grant(web.owner.principal, "READ"), web.owner.call("ListSchedules").cursor
    seen, owners = (schedule_events(it, cursor=cursor) for it in (web.owner, db.owner))
    db.owner.call("SetGrant", grant=grant)
    shared = next(seen)
    assert (state(shared, "kind"), state(shared.schedule)) == ("PUT", "ACTIVE")
    assert shared.schedule.arguments["n"] == 1
    cursor = web.owner.call("ListSchedules").cursor
    db.owner.call("DeleteGrant", grant=grant)
    db.update(arguments={"n": 2})
    web.create()
    for events in (seen, schedule_events(web.owner, cursor=cursor)):
        hidden = next(events)
        assert state(hidden, "kind") == "DELETE"
        assert [value for _, value in hidden.schedule.ListFields()] == [db.id]
        assert next(events).schedule.schedule_id == web.id
    assert next(owners).schedule.revision == 2


def test_a_mirror_must_list_again_when_it_gains_or_loses_a_namespace(db, web):
    grant = db.level(web.owner.principal, "READ")
    db.call("DeleteBehavior", behavior_id=db.id)
    for rpc, fields in [
        ("SetGrant", {"grant": grant}),
        ("DeleteGrant", {"grant": grant}),
        ("SetGrant", {"grant": grant}),
        ("DeleteNamespace", {"namespace_id": db.name}),
    ]:
        cursor = web.owner.call("ListSchedules").cursor
        db.call(rpc, **fields)
        made = web.create(schedule_id=f"{web.name}/{uuid4()}")
        with refused("OUT_OF_RANGE", f"your access to the namespace {db.name!r}"):
            next(schedule_events(web.owner, cursor=cursor))
        own = schedule_events(web.owner, cursor=cursor, selector={"id_prefix": f"{web.name}/"})
        assert next(own).schedule.schedule_id == made.schedule_id


@pytest.mark.parametrize("rpc", ["WatchSchedules", "WatchExecutions"])
def test_a_watch_from_an_earlier_cursor_shows_the_neighbour_only_its_own(db, web, rpc):
    cursor = web.owner.call(f"List{rpc.removeprefix('Watch')}").cursor
    for owner in (db.owner, web.owner):
        owner.create()
        owner.wait(owner.invoke())
        owner.delete()
    web.owner.create(schedule_id=f"{web.id}-last")
    stream, said = web.owner.call(rpc, cursor=cursor), ""
    while f"{web.id}-last" not in said:
        said += str(next(stream))
    stream.cancel()
    assert f'"{web.id}"' in said
    assert db.name not in said
