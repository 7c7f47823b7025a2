"""An attempt goes to the one worker that its record names, and never to a dead one."""

from tests.chaos.checks.tolerances import last_poll
from tests.chaos.plan import Kind
from tests.chaos.workload import ONE_WORKER


def takers(index):
    for start in _of_workers(index):
        worker_id = start.attempt.worker_id
        takers = [start.call.executor] if start.call else start.behavior.route.executors
        if worker_id not in index.evidence.deaths or worker_id.partition(".")[0] not in takers:
            yield f"{start} is on record for {worker_id!r}, which did not take it"


def the_dead(index):
    """Such an attempt would cost its run a retry, or all of them."""
    for start in _of_workers(index):
        death = index.evidence.deaths.get(start.attempt.worker_id)
        if death and start.began > last_poll(death, index.evidence.windows):
            yield f"{start} was spent on {start.attempt.worker_id}, dead since {death:%T.%f}"


def waited_for_a_dead_worker(index):
    """The attempts that were planned while their only worker was dead, and that its heir ran."""
    kills = [
        window
        for window in index.evidence.windows
        if window.kind is Kind.KILL_WORKER and window.target in ONE_WORKER.executors
    ]
    for start in index.starts:
        if start.call and start.behavior.route == ONE_WORKER:
            planned = start.began - (start.attempt.start_time - start.attempt.planned_time)
            if any(kill.start_time < planned < kill.end_time for kill in kills):
                yield start


def _of_workers(index):
    return (start for start in index.starts if start.behavior.route.protocol == "poll")
