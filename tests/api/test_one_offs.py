"""Schedules that delete themselves."""

from tests.api.vocabulary import DAY, HOUR, SECOND, now, state, states
from tests.support import eventually, fail
from tocsin.domain.access import SYSTEM
from tocsin.domain.agenda import ScheduleEvent, ScheduleState
from tocsin.domain.findings import stopped

AT_ONCE = 0 * SECOND


def listed(tocsin):
    found = tocsin.call("ListSchedules", behavior_id=tocsin.id).schedules
    return {it.schedule_id.removeprefix(tocsin.id): state(it) for it in found}


def test_only_a_finished_schedule_that_asked_for_it_is_deleted(tocsin):
    def create(name, span, **fields):
        fields = {"at": now(), "delete_after_finish": span} | fields
        tocsin.create(schedule_id=tocsin.id + name, **fields)

    create("-kept", None)
    create("-tomorrow", DAY)
    create("-pending", AT_ONCE, at=now() + HOUR)
    create("-off", AT_ONCE, state="SCHEDULE_STATE_DEACTIVATED")
    create("-now", AT_ONCE)
    create("-soon", SECOND)
    kept = {"-kept": "FINISHED", "-pending": "ACTIVE", "-off": "DEACTIVATED"}
    eventually(lambda: listed(tocsin) == kept | {"-tomorrow": "FINISHED"})
    tocsin.update(schedule_id=tocsin.id + "-tomorrow", delete_after_finish=SECOND)
    eventually(lambda: listed(tocsin) == kept)
    assert states(tocsin.history(order="EXECUTION_ORDER_END_TIME")) == ["SUCCEEDED"] * 4


def test_a_parent_outlasts_its_children(tocsin):
    child, other = tocsin.id + "-child", tocsin.id + "-other"
    tocsin.create(at=now() + HOUR, delete_after_finish=AT_ONCE)
    tocsin.create(schedule_id=child, every=None, after={"schedule_id": tocsin.id})
    tocsin.cancel(tocsin.get().future)
    tocsin.create(schedule_id=other, at=now(), delete_after_finish=AT_ONCE)
    eventually(lambda: listed(tocsin) == {"": "FINISHED", "-child": "ACTIVE"})
    tocsin.call("DeleteSchedule", schedule_id=child)
    eventually(lambda: not listed(tocsin))


def test_applying_it_again_does_not_run_it_again(tocsin):
    def apply(**fields):
        reply = tocsin.call("ApplySchedules", schedules=[definition | fields])
        return reply.changes[0].created, state(reply.schedules[0])

    tocsin.answer(fail(permanent=True))
    definition = tocsin.definition(at=now(), delete_after_finish=AT_ONCE)
    assert apply() == (True, "ACTIVE")
    eventually(lambda: not listed(tocsin))
    assert apply() == (False, "FINISHED")
    assert not listed(tocsin)
    assert len(tocsin.calls()) == 1
    assert apply(at=now() + HOUR) == (True, "ACTIVE")


def test_to_an_alert_it_is_gone_and_has_not_failed():
    found = stopped(ScheduleEvent("once", ScheduleState.DELETED, SYSTEM), now())
    assert (found.condition, found.detail) == ("RECOVERED", "the schedule deleted itself")
