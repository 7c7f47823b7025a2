"""Revisions, rollbacks and audit records."""

import pytest

from tests.api.vocabulary import HOUR, MINUTE, SECOND, invalid, now, refused, state, when
from tests.support import fail, sql

pytestmark = pytest.mark.usefixtures("side_by_side")


def revisions(tocsin, **fields):
    pages = tocsin.pages("ListRevisions", schedule_id=tocsin.id, **fields)
    return [revision for page in pages for revision in page.revisions]


def records(tocsin, **filters):
    """Oldest first."""
    pages = tocsin.pages("ListAuditRecords", **{"resource_id": tocsin.id} | filters)
    return [record for page in pages for record in page.records][::-1]


def roll_back(tocsin, number, **fields):
    return tocsin.call("RollbackSchedule", schedule_id=tocsin.id, number=number, **fields).schedule


def test_each_edit_makes_one_revision_and_nothing_else_does(tocsin):
    tocsin.create(arguments={"days": 7})
    edited = tocsin.update(arguments={"days": 30}, labels={"team": "db"})
    tocsin.update(arguments={"days": 30})
    tocsin.call("UpdateSchedule", schedule=tocsin.definition(every=MINUTE), validate_only=True)
    with invalid("cron"):
        tocsin.update(cron="soon")
    tocsin.wait(tocsin.trigger())
    tocsin.deactivate()
    tocsin.deactivate()
    selector = {"schedule_id": tocsin.id}
    tocsin.call("BulkChangeSchedules", selector=selector, action="BULK_ACTION_REACTIVATE")
    tocsin.delete()
    assert tocsin.create().revision == 6

    found = revisions(tocsin)
    assert [(r.number, state(r, "action"), r.changed_fields, state(r.schedule)) for r in found] == [
        (6, "CREATE", [], "ACTIVE"),
        (5, "DELETE", [], "ACTIVE"),
        (4, "UPDATE", ["state"], "ACTIVE"),
        (3, "UPDATE", ["state"], "DEACTIVATED"),
        (2, "UPDATE", ["labels", "arguments"], "ACTIVE"),
        (1, "CREATE", [], "ACTIVE"),
    ]
    second, first = found[-2:]
    assert (second.time, second.principal) == (edited.update_time, "admin")
    assert (first.schedule.arguments["days"], second.schedule.arguments["days"]) == (7, 30)
    assert revisions(tocsin, page_size=1) == found
    assert revisions(tocsin, max_number=2) == [second, first]
    deletion, again = records(tocsin, kinds=["RESOURCE_KIND_SCHEDULE"])[-2:]
    assert not deletion.HasField("after") and not again.HasField("before")


def test_a_revision_says_whether_it_changed_the_due_times(tocsin):
    tocsin.create(cron="0 0 * * *")
    for cron in ("@daily", "0 1 * * *"):
        tocsin.update("cron", cron=cron)
    tocsin.deactivate()
    query = "SELECT revision FROM audit_records WHERE resource_id = $1 AND changed_timing"
    assert [number for (number,) in sql(tocsin.server.database_url, query, tocsin.id)] == [3]


def test_a_revision_outlives_its_own_record(tocsin):
    tocsin.create(display_name="first")
    for name in ("second", "third"):
        tocsin.update(display_name=name)
    expire = f"DELETE FROM audit_records WHERE resource_id = '{tocsin.id}' AND revision <= "
    for expired, left in [
        (1, ["third", "second", "first"]),
        (2, ["third", "second"]),
        (3, ["third"]),
    ]:
        sql(tocsin.server.database_url, f"{expire}{expired}")
        assert [r.schedule.display_name for r in revisions(tocsin, page_size=1)] == left
    with refused("NOT_FOUND", "expired"):
        roll_back(tocsin, 2)


def test_an_attempt_names_the_revision_that_it_ran(tocsin):
    tocsin.answer(fail("not yet"))
    selector = {"schedule_id": tocsin.id}
    run = tocsin.start(retry_policy={"retry_delay": SECOND * 2}).future
    tocsin.reaches("RETRYING", run)
    tocsin.call("HoldDispatch", hold_id=tocsin.id, selector=selector)
    revision = tocsin.update(arguments={"fixed": True}).revision
    tocsin.call("ReleaseDispatch", hold_id=tocsin.id)
    assert [attempt.revision for attempt in tocsin.wait(run).attempts] == [revision - 1, revision]
    assert tocsin.wait(tocsin.invoke()).attempts[0].revision == 0


def test_why_goes_by_the_definition_of_that_time(tocsin):
    created = tocsin.create(start_time=now() + HOUR, time_zone="Asia/Tokyo")
    then = when(created.create_time) + SECOND
    tocsin.passes(then + SECOND)
    tocsin.update("*", **tocsin.definition(every=2 * HOUR))

    answer = tocsin.why(then)
    assert answer.revision == 1
    for words in ("JST: its start_time is", "under revision 1, whose timing was: Every 1h."):
        assert words in answer.explanation
    later = tocsin.why(now() + MINUTE)
    assert later.revision == 2 and "revision" not in later.explanation


def test_a_rollback_is_an_edit_that_leaves_the_state_alone(tocsin):
    first = tocsin.create(arguments={"days": 7})
    tocsin.update(cron="0 3 * * *", labels={"team": "db"}, arguments={"weeks": 1})
    tocsin.deactivate()
    with refused("ABORTED"):
        roll_back(tocsin, 1, etag=first.etag)
    with refused("NOT_FOUND", "its latest is 3"):
        roll_back(tocsin, 4)
    assert roll_back(tocsin, 1, validate_only=True).every == first.every != tocsin.get().every

    back = roll_back(tocsin, 1)
    assert (back.every, back.arguments, back.labels) == (first.every, first.arguments, {})
    assert (back.revision, state(back)) == (4, "DEACTIVATED")
    tocsin.reactivate()
    assert state(roll_back(tocsin, 3)) == "ACTIVE"


def test_a_rollback_brings_a_deleted_schedule_back(tocsin):
    tocsin.create(display_name="wanted", state="SCHEDULE_STATE_DEACTIVATED")
    tocsin.delete()
    with invalid("deletion"):
        roll_back(tocsin, 2)
    back = roll_back(tocsin, 1)
    assert (back.display_name, back.revision, state(back)) == ("wanted", 3, "DEACTIVATED")


def test_every_kind_of_resource_is_recorded(tocsin):
    name, selector = tocsin.id, {"schedule_id": tocsin.id}
    tocsin.register(timeout=MINUTE)
    tocsin.create()
    for changed in (False, False, True):
        span = HOUR if changed else MINUTE
        tocsin.call("PutCalendar", calendar={"calendar_id": name, "weekends": changed})
        alert = {"alert_id": name, "behavior_id": name, "selector": selector, "group_for": span}
        tocsin.call("PutAlert", alert=alert)
        tocsin.call("HoldDispatch", hold_id=name, selector=selector, strict=changed)
        grant = {"principal": "ann", "level": 1 + changed, **selector}
        tocsin.call("SetGrant", grant=grant)
    tocsin.call("DeleteGrant", grant=grant | {"level": 0})
    tocsin.call("ReleaseDispatch", hold_id=name)
    tocsin.call("DeleteAlert", alert_id=name)
    tocsin.call("DeleteCalendar", calendar_id=name)
    tocsin.update(display_name="new")
    tocsin.delete()
    tocsin.call("DeleteBehavior", behavior_id=name)

    for kind, field in {
        "behavior": "timeout",
        "schedule": "display_name",
        "calendar": "weekends",
        "alert": "group_for",
        "hold": "strict",
        "grant": "level",
    }.items():
        found = records(tocsin, kinds=[f"RESOURCE_KIND_{kind.upper()}"])
        assert [state(record, "action") for record in found] == ["CREATE", "UPDATE", "DELETE"]
        created, updated, deleted = found
        assert (created.after, updated.after) == (updated.before, deleted.before), kind
        assert updated.changed_fields == [field]
        old, new = (getattr(getattr(it, kind), field) for it in (updated.before, updated.after))
        assert old != new
    found = records(tocsin)
    assert found == records(tocsin, page_size=4, principal="admin")
    assert found == records(tocsin, resource_id="", id_prefix=name)
    assert found[3:9] == records(tocsin, start_time=found[3].time, end_time=found[9].time)
    assert not records(tocsin, principal="ann")


def test_what_the_server_does_by_itself_is_recorded(tocsin):
    tocsin.register(hold_after_failures={"count": 1, "within": HOUR})
    tocsin.answer(fail("broken"))
    policy = {"max_retries": 0, "after_retries": "AFTER_RETRIES_DEACTIVATE"}
    revision = tocsin.start(retry_policy=policy).revision
    assert tocsin.reaches("DEACTIVATED").revision == revision
    (record,) = records(tocsin, principal="tocsin")
    assert (state(record.before.schedule), state(record.after.schedule)) == (
        "ACTIVE",
        "DEACTIVATED",
    )
    (record,) = records(tocsin, resource_id=f"failures:{tocsin.id}")
    assert (record.principal, record.after.hold.selector.behavior_id) == ("tocsin", tocsin.id)
    tocsin.call("ReleaseDispatch", hold_id=record.resource_id)


def test_no_record_holds_a_secret(tocsin):
    for secret in ("hush-first", "hush-second"):
        webhook = {
            "url": f"https://ann:{secret}-password@127.0.0.1:1/{secret}-path?key={secret}-query",
            "format": "WEBHOOK_FORMAT_PLAIN",
            "secret_path": True,
            "headers": {"X-Api-Key": f"{secret}-header"},
            "secret_header": "X-Token",
        }
        behavior = {"behavior_id": tocsin.id, "webhook": webhook, "secret": secret}
        tocsin.call("RegisterBehavior", behavior=behavior)
    tocsin.call("DeleteBehavior", behavior_id=tocsin.id)
    made = tocsin.call("CreateToken", principal="ann")
    tocsin.call("RevokeToken", token_id=made.info.token_id)

    assert records(tocsin)[-2].changed_fields == ["webhook", "secret"]
    created, revoked = records(tocsin, resource_id=made.info.token_id)
    assert created.after.token == revoked.before.token == made.info
    stored = str(
        sql(tocsin.server.database_url, "SELECT string_agg(r::text, '') FROM audit_records r")[0][0]
    )
    assert "127.0.0.1:1/" in stored and "hush" not in stored and made.token not in stored
