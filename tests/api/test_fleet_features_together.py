"""Chains, locks, holds, windows and the brake, where they meet."""

import pytest

from tests.api.vocabulary import SECOND, now, state, when
from tests.support import block, eventually, fail

pytestmark = pytest.mark.usefixtures("side_by_side")


def child_of(tocsin, **fields):
    name = f"{tocsin.id}-child"
    schedule = {"schedule_id": name, "behavior_id": tocsin.id, "after": {"schedule_id": tocsin.id}}
    tocsin.call("CreateSchedule", schedule=schedule | fields)
    return lambda: tocsin.call("ListExecutions", schedule_id=name).executions


def waits_for(tocsin, run, cause):
    return tocsin.until(lambda seen: state(seen, "wait_cause") == cause, run)


def test_chained_runs_go_from_a_hold_to_a_locks_line_and_start_in_order(tocsin):
    tocsin.create()
    runs = child_of(tocsin, lock=tocsin.id)
    tocsin.call("HoldDispatch", hold_id=tocsin.id, selector={"behavior_id": tocsin.id})
    for _ in range(3):
        tocsin.wait(tocsin.trigger())
    eventually(lambda: len(runs()) == 3)
    piled_up = sorted(runs(), key=lambda run: when(run.due_time))
    waits_for(tocsin, piled_up[0], "HOLD")
    tocsin.answer(block())
    tocsin.invoke(lock=tocsin.id)
    holder = tocsin.calls(4)[3]
    tocsin.call("ReleaseDispatch", hold_id=tocsin.id)
    waits_for(tocsin, piled_up[0], "LOCK")
    holder.release()
    starts = [when(tocsin.wait(run).attempts[0].start_time) for run in piled_up]
    assert starts == sorted(starts)


def test_a_held_childs_window_closes(tocsin):
    tocsin.create()
    runs = child_of(tocsin, start_within=SECOND)
    tocsin.call("HoldDispatch", hold_id=tocsin.id, selector={"behavior_id": tocsin.id})
    tocsin.trigger()
    (run,) = eventually(runs)
    assert state(tocsin.wait(run)) == "SKIPPED/WINDOW_CLOSED"


def test_the_brake_stops_a_locks_line_until_the_release(tocsin):
    tocsin.register(hold_after_failures={"count": 1})
    tocsin.answer(fail(permanent=True))
    many = [
        tocsin.definition(schedule_id=f"{tocsin.id}-{n}", at=now(), lock=tocsin.id)
        for n in range(4)
    ]
    runs = [one.future for one in tocsin.call("ApplySchedules", schedules=many).schedules]
    failed = tocsin.calls(1)[0].request.execution_id
    others = [waits_for(tocsin, run, "HOLD") for run in runs if run.execution_id != failed]
    assert len(tocsin.calls()) == 1
    tocsin.call("ReleaseDispatch", hold_id=f"failures:{tocsin.id}")
    assert [state(tocsin.wait(run)) for run in others] == ["SUCCEEDED"] * 3
