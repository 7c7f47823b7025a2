"""Two replicas hand the same locks on, and one of them dies holding one."""

from itertools import pairwise

from tests.api.vocabulary import Tocsin, now, state, when
from tests.support import block


def test_replicas_take_turns_and_a_dead_ones_lock_is_freed(start_server, executor):
    doomed = Tocsin(start_server(lease="2s"), executor, "job")
    doomed.register()
    doomed.answer(block())
    held = doomed.invoke(lock="0")
    doomed.calls(1)
    url = doomed.server.database_url
    other = Tocsin(start_server(database_url=url, lease="2s"), executor, "job")

    schedules = [
        other.definition(schedule_id=f"job-{n}", at=now(), lock=str(n % 3)) for n in range(30)
    ]
    runs = [it.future for it in other.call("ApplySchedules", schedules=schedules).schedules]
    ended = {n: other.wait(run) for n, run in enumerate(runs) if n % 3}
    doomed.server.kill()
    ended |= {n: other.wait(run) for n, run in enumerate(runs) if not n % 3}
    ended[-3] = other.read(held)

    assert state(ended[-3]) == "FAILED/OUTCOME_UNKNOWN"
    assert len(other.calls()) == 31
    for lock in range(3):
        attempts = [
            attempt for n, run in ended.items() if n % 3 == lock for attempt in run.attempts
        ]
        attempts.sort(key=lambda attempt: when(attempt.start_time))
        assert all(when(a.end_time) <= when(b.start_time) for a, b in pairwise(attempts))
