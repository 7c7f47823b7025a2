"""One run: set up, break things, heal, drain, and gather the evidence."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from grpc import RpcError

from tests.chaos import reading
from tests.chaos.evidence import Event, Evidence
from tests.chaos.injecting import inject
from tests.chaos.stage import Stage
from tests.chaos.workload import BATCHED, BEHAVIORS, SECOND, draw_schedules
from tests.faults.driving import Watcher, apply, fate, now, register
from tests.support import PATIENCE, eventually
from tocsin.v1.schedule_pb2 import DeactivateScheduleRequest

_WATCHER_STAY_SECONDS = 2


def run(seed, faults):
    """`seed` draws the schedules, and `faults` is a plan."""
    with Stage() as stage:
        stage.open()
        url = stage.database_url
        with _roaming_watcher(stage) as watcher:
            schedules = _define(stage, seed)
            windows = inject(stage, faults)
            for name in stage.members:
                stage.revive(name)
            healed_time = now()
            _allow(
                lambda: len(reading.behaviors_that_succeeded(url, healed_time)) == len(BEHAVIORS)
            )
            stop_time = now()
            _deactivate(stage, schedules)
            _allow(lambda: not reading.count_open(url))
            committed = len(reading.read_events(url))
            _allow(lambda: len(watcher.events) >= committed)
        stage.stop_all()
        return Evidence(
            schedules=schedules,
            windows=windows,
            healed_time=healed_time,
            stop_time=stop_time,
            records=reading.read_records(url),
            calls=[call for executor in stage.executors.values() for call in executor.calls()],
            committed=reading.read_events(url),
            watched=[_plain(event) for event in watcher.events],
            watch_breaks=[code.name for code in watcher.breaks],
            exits=stage.exits,
            output={name: member.output for name, member in stage.members.items()},
        )


@contextmanager
def _roaming_watcher(stage):
    """It keeps moving to the next replica, which also gets it away from a frozen one."""
    done = threading.Event()

    def roam():
        while not done.wait(_WATCHER_STAY_SECONDS):
            watcher.move_on()

    with Watcher(*stage.replicas.values()) as watcher:
        threading.Thread(target=roam, daemon=True).start()
        try:
            yield watcher
        finally:
            done.set()


def _define(stage, seed):
    replica = next(iter(stage.replicas.values()))
    for behavior in BEHAVIORS:
        register(
            replica,
            behavior.behavior_id,
            stage.executors[behavior.executor],
            batch=behavior.executor == BATCHED,
            timeout=behavior.timeout,
            max_concurrency=behavior.max_concurrency,
            max_starts_per_second=behavior.max_starts_per_second,
        )
    schedules = draw_schedules(seed, now().replace(microsecond=0) + SECOND)
    stored = apply(replica, [schedule.message() for schedule in schedules])
    # A schedule is due from its creation on, which on a busy machine is after its `start_time`.
    return [
        schedule.created_at(found.create_time.ToDatetime(schedule.start_time.tzinfo))
        for schedule, found in zip(schedules, stored, strict=True)
    ]


def _deactivate(stage, schedules):
    def answered(request):
        for replica in stage.replicas.values():
            with suppress(RpcError):
                return replica.api.schedules.DeactivateSchedule(request, timeout=PATIENCE)
        return None

    def deactivate(schedule):
        request = DeactivateScheduleRequest(schedule_id=schedule.schedule_id)
        eventually(lambda: answered(request), what="a replica to answer")

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(deactivate, schedules))


def _allow(condition):
    """Waits for it. If it never comes, the checker will say what is missing."""
    with suppress(AssertionError):
        eventually(condition)


def _plain(event):
    state, _, reason = fate(event).partition("/")
    return Event(event.execution_id, state, event.attempt, reason or None)
