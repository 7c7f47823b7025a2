"""What an alert reports, and when. That nothing was sent is shown by what is sent next."""

from urllib.parse import quote_plus

import grpc
import pytest

from tests.api.alerted import Alerted
from tests.api.vocabulary import DAY, HOUR, SECOND, invalid, now, refused, state, when
from tests.support import Executor, block, eventually, fail, succeed

pytestmark = pytest.mark.usefixtures("side_by_side")

NO_RETRY = {"max_retries": 0}


def alerted(tocsin, **fields):
    corner = Alerted(tocsin.server, tocsin.executor, tocsin.id).register_both()
    corner.put(**fields)
    return corner


def test_a_failure_says_what_why_what_next_and_where(tocsin):
    t = alerted(tocsin)
    t.answer(fail("disk\nfull"))
    run = t.wait(t.start(retry_policy=NO_RETRY).future)
    due = when(run.due_time)
    (told,) = t.told(1)
    assert told == {
        "alert_id": t.id,
        "condition": "FAILED",
        "summary": (
            f"{t.id} failed (due {due:%F %T} UTC): disk full (no retry was left). "
            f"Its next run is at {due + HOUR:%F %T} UTC."
        ),
        "count": 1,
        "unresolved": 1,
        "test": False,
        "schedules": [
            {
                "schedule_id": t.id,
                "due_time": due.isoformat().replace("+00:00", "Z"),
                "reason": "RETRIES_EXHAUSTED",
                "detail": run.detail,
                "url": f"{t.server.http_url}/schedule?id={quote_plus(t.id)}",
            }
        ],
    }
    (sent,) = t.until_notifications("SUCCEEDED")
    assert (sent.alert_id, sent.schedule_id, sent.behavior_id) == (t.id, "", t.receiver)
    assert t.stored().unresolved == 1


def test_a_schedule_that_goes_on_failing_is_reported_once_and_then_its_recovery(tocsin):
    t = alerted(tocsin)
    t.create()
    t.succeeds()
    t.fails()
    t.told(1)
    t.fails()
    t.fails()
    run = t.succeeds()
    assert t.gist(2) == [("FAILED", [t.id]), ("RECOVERED", [t.id])]
    assert t.told(2)[1]["summary"] == f"{t.id} has recovered: it succeeded. All is well again."
    assert (t.stored().unresolved, t.get().last_success_time) == (0, run.end_time)
    t.fails()
    assert t.gist(3)[2] == ("FAILED", [t.id])


def test_it_is_reported_again_after_repeat_every(tocsin):
    t = alerted(tocsin, repeat_every=2 * SECOND)
    t.answer(then=fail())
    t.create(every=SECOND, retry_policy=NO_RETRY)
    assert t.gist(2) == [("FAILED", [t.id])] * 2
    t.delete()
    first, second, *_ = t.notifications()
    assert when(second.due_time) - when(first.due_time) >= 2 * SECOND


@pytest.mark.parametrize("ending", ["deactivate", "delete"])
def test_switching_off_by_hand_is_a_recovery_even_with_no_future(tocsin, ending):
    t = alerted(tocsin)
    t.answer(fail())
    t.wait(t.create(at=now(), retry_policy=NO_RETRY).future)
    assert t.told(1)[0]["summary"].endswith("It has no further run.")
    getattr(t, ending)()
    told = t.told(2)[1]
    assert (told["condition"], told["unresolved"]) == ("RECOVERED", 0)
    assert f"it was {ending}d" in told["summary"]
    assert told["schedules"][0]["detail"] == f"admin {ending}d the schedule"


def test_a_schedule_that_deactivates_itself_is_news_although_it_was_reported(tocsin):
    t = alerted(tocsin)
    t.create(retry_policy={**NO_RETRY, "after_retries": "AFTER_RETRIES_DEACTIVATE"})
    t.fails()
    t.told(1)
    t.answer(fail("no route"))
    t.update(every=SECOND)
    told = t.told(2)[1]
    assert told["condition"] == "FAILED"
    assert "no route" in told["summary"]
    assert "It has deactivated itself, and will not run until" in told["summary"]


def test_an_overlap_is_missed_and_a_skip_by_hand_is_not(tocsin):
    t = alerted(tocsin)
    t.cancel(t.create(schedule_id=f"{t.id}-skipped").future)
    t.answer(block())
    t.create(every=SECOND)
    (told,) = t.told(1)
    t.delete()
    assert (told["condition"], told["count"]) == ("MISSED", 1)
    assert told["schedules"][0]["reason"] == "OVERLAP"
    assert "An attempt is running, and times out at" in told["summary"]


def test_a_slow_attempt_is_reported_while_it_runs(tocsin):
    t = alerted(tocsin, slow_after=SECOND)
    t.answer(block())
    run = t.start().future
    (told,) = t.told(1)
    assert told["condition"] == "SLOW"
    assert "an attempt has run for over 1s" in told["summary"]
    started = when(t.read(run).attempts[0].start_time)
    assert when(t.notifications()[0].due_time) >= started + SECOND
    t.calls(1)[0].release()
    assert t.gist(2)[1] == ("RECOVERED", [t.id])


def test_stale_counts_from_the_last_success_and_only_for_active_schedules(tocsin):
    t = alerted(tocsin, stale_after=2 * SECOND)
    t.create(schedule_id=f"{t.id}-off", state="SCHEDULE_STATE_DEACTIVATED")
    t.create(schedule_id=f"{t.id}-later", start_time=now() + DAY)
    t.create()
    assert t.gist(1) == [("STALE", [t.id])]
    run = t.succeeds()
    eventually(lambda: [gist[0] for gist in t.gist(len(t.notifications()))].count("STALE") == 2)
    assert when(t.notifications()[-1].due_time) >= when(run.end_time) + 2 * SECOND


def test_only_what_is_selected_and_asked_for_is_reported(tocsin):
    selector = {"labels": {"team": "db"}, "id_prefix": f"{tocsin.id}/", "entity_id": "vm"}
    conditions = ["ALERT_CONDITION_FAILED"]
    t = alerted(tocsin, selector=selector, conditions=conditions)
    matching = {"labels": {"team": "db", "tier": "1"}, "entity_id": "vm"}
    schedules = {
        f"{t.id}/other-team": matching | {"labels": {"team": "web"}},
        f"{t.id}/other-entity": matching | {"entity_id": "host"},
        f"{t.id}-outside": matching,
        f"{t.id}/first": matching,
    }
    for name, fields in schedules.items():
        t.create(schedule_id=name, **fields)
        t.fails(name)
    t.told(1)
    t.succeeds(f"{t.id}/first")
    t.fails(f"{t.id}/first")
    assert t.gist(2) == [("FAILED", [f"{t.id}/first"])] * 2

    t.put(selector=selector, stale_after=SECOND)
    assert t.gist(3)[2] == ("STALE", [f"{t.id}/first"])


def test_what_happened_before_an_alert_was_put_is_not_reported(tocsin):
    t = Alerted(tocsin.server, tocsin.executor, tocsin.id).register_both()
    t.create()
    t.create(schedule_id=f"{t.id}-before")
    t.fails(f"{t.id}-before")
    t.put()
    t.fails()
    assert t.gist(1) == [("FAILED", [t.id])]


def test_unresolved_counts_down_as_schedules_recover(tocsin):
    t = alerted(tocsin)
    for name in (t.id, f"{t.id}-2"):
        t.create(schedule_id=name)
        t.fails(name)
        t.told(1 + (name != t.id))
    t.succeeds()
    assert t.told(3)[2]["summary"].endswith("1 other schedule has not recovered.")
    t.succeeds(f"{t.id}-2")
    assert [told["unresolved"] for told in t.told(4)] == [1, 2, 1, 0]


def test_a_notification_is_retried_whatever_the_outcome_and_is_not_overtaken(tocsin):
    t = alerted(tocsin)
    t.executor.script(t.receiver, grpc.StatusCode.DEADLINE_EXCEEDED, block())
    t.create()
    t.fails()
    t.told(2)
    t.succeeds()
    t.until_notifications("RUNNING", "CREATED")
    assert "DEADLINE_EXCEEDED" in t.stored().delivery_error
    t.executor.wait_for_calls(2, behavior_id=t.receiver)[1].release(fail("HTTP 503"))
    t.until_notifications("SUCCEEDED", "SUCCEEDED")
    assert [condition for condition, _ in t.gist(4)] == ["FAILED"] * 3 + ["RECOVERED"]
    assert not t.stored().delivery_error


def test_notifications_wait_for_their_receiver_and_show_as_undelivered(tocsin):
    t = alerted(tocsin)

    def undelivered():
        return [u for u in t.call("GetStatus").undelivered_alerts if u.alert_id == t.id]

    with Executor() as receiver:
        receiver.stop()
        t.register(behavior_id=t.receiver, grpc={"address": receiver.address})
        t.create()
        t.fails()
        t.succeeds()
        eventually(lambda: [u.waiting_notifications for u in undelivered()] == [2])
        assert receiver.address in undelivered()[0].detail
        receiver.start()
        calls = receiver.wait_for_calls(2)
        sent = t.until_notifications("SUCCEEDED", "SUCCEEDED")
    assert [call.request.arguments["condition"] for call in calls] == ["FAILED", "RECOVERED"]
    assert [len(execution.attempts) for execution in sent] == [1, 1]
    assert undelivered() == []


def test_a_lost_notification_raises_no_alert_and_shows_until_a_sample_arrives(tocsin):
    t = alerted(tocsin, selector={"behavior_id": f"{tocsin.id}-receiver"})
    t.executor.script(t.receiver, fail("no such channel", permanent=True))
    t.create(behavior_id=t.receiver)
    t.fails()
    t.until_notifications("FAILED/PERMANENT_FAILURE")
    assert "no such channel" in t.stored().delivery_error
    assert state(t.wait(t.call("TestAlert", alert_id=t.id).execution)) == "SUCCEEDED"
    assert t.told(3)[2]["test"]
    assert (t.stored().delivery_error, t.stored().unresolved) == ("", 1)
    t.until_notifications("FAILED/PERMANENT_FAILURE", "SUCCEEDED")


def test_waiting_notifications_follow_a_new_behavior_and_end_with_their_alert(tocsin):
    t = alerted(tocsin)
    t.executor.script(t.receiver, then=fail(retry_after=HOUR))
    t.create()
    t.fails()
    t.until_notifications("RETRYING")
    t.register(behavior_id=f"{t.id}-new")
    t.executor.script(f"{t.id}-new", succeed(), then=fail(retry_after=HOUR))
    t.put(behavior_id=f"{t.id}-new")
    t.succeeds()
    t.until_notifications("SUCCEEDED", "RETRYING")
    with refused("FAILED_PRECONDITION", "first delete its alerts", t.id):
        t.call("DeleteBehavior", behavior_id=f"{t.id}-new")
    with refused("FAILED_PRECONDITION", "while alert"):
        t.register(behavior_id=f"{t.id}-new", requires_entity=True)
    t.call("DeleteAlert", alert_id=t.id)
    t.until_notifications("SUCCEEDED", "CANCELLED/REQUESTED")
    t.call("DeleteBehavior", behavior_id=f"{t.id}-new")


def test_a_put_reports_its_change_and_a_dry_run_stores_nothing(tocsin):
    t = Alerted(tocsin.server, tocsin.executor, tocsin.id).register_both()
    assert t.call("PutAlert", alert=t.alert(), validate_only=True).change.created
    with refused("NOT_FOUND", "there is no alert"):
        t.stored()
    first = t.put(group_for=None)
    assert (first.group_for.seconds, first.repeat_every.seconds) == (10, 4 * 3600)
    assert first.effective_conditions == [1, 2, 5, 6]
    again = t.call("PutAlert", alert=first)
    assert (again.alert, again.change.created, again.change.fields) == (first, False, [])
    edit = t.alert(group_for=None, stale_after=DAY)
    assert t.call("PutAlert", alert=edit, validate_only=True).change.fields == ["stale_after"]
    assert [a for a in t.call("ListAlerts").alerts if a.alert_id == t.id] == [first]


def test_a_wrong_alert_is_refused_by_field_and_not_stored(tocsin):
    t = Alerted(tocsin.server, tocsin.executor, tocsin.id).register_both()
    with refused("NOT_FOUND", "there is no behavior", f"did you mean {t.receiver!r}"):
        t.put(behavior_id=t.receiver[:-1])
    for fields, phrase in [
        ({"alert_id": "two words"}, "holds a space"),
        ({"conditions": ["ALERT_CONDITION_SLOW"]}, "slow_after is required"),
        ({"conditions": ["ALERT_CONDITION_FAILED"], "stale_after": DAY}, "add STALE"),
        ({"conditions": ["ALERT_CONDITION_RECOVERED"]}, "only RECOVERED"),
        ({"conditions": [99]}, "conditions must be one of"),
        ({"group_for": 2 * DAY}, "group_for is longer"),
        ({"repeat_every": SECOND / 2}, "repeat_every must be"),
        ({"selector": {"id_prefix": "a\0"}}, "selector.id_prefix"),
        ({"selector": {"labels": {"": "x"}}}, "selector: labels"),
    ]:
        with invalid(phrase):
            t.put(**fields)
    with refused("NOT_FOUND"):
        t.stored()


def test_a_child_is_not_said_to_have_no_further_run(tocsin):
    t = alerted(tocsin, selector={"id_prefix": f"{tocsin.id}-"})
    t.answer(fail())
    t.create(retry_policy=NO_RETRY)
    for name in "ab":
        t.create(schedule_id=f"{t.id}-{name}", after={"schedule_id": t.id})
    t.wait(t.trigger())
    assert t.told(1)[0]["summary"].endswith("Each is tried again at its next due time.")
