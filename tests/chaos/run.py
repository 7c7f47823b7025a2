"""One run: set up, break things, heal, drain, and gather the evidence."""

import threading
from contextlib import contextmanager, suppress

from tests.chaos import reading
from tests.chaos.evidence import Event, Evidence, Version
from tests.chaos.injecting import inject
from tests.chaos.stage import Stage
from tests.chaos.users import Users
from tests.chaos.workload import ALERTS, BEHAVIORS, RECEIVERS, SECOND, WORKERS, draw_schedules
from tests.faults.driving import Watcher, apply, fate, now, time_of
from tests.support import eventually
from tocsin.v1.alert_pb2 import PutAlertRequest

_WATCHER_STAY_SECONDS = 2


def run(seed, faults):
    """`seed` draws the schedules, and `faults` is a plan."""
    with Stage() as stage:
        stage.open()
        with _roaming_watcher(stage) as watcher:
            users = Users(seed, list(stage.replicas.values()), _define(stage, seed))
            with users.at_work():
                try:
                    windows = inject(stage, faults)
                except ExceptionGroup as error:
                    for name, member in stage.members.items():
                        error.add_note(f"{name} last wrote:\n{''.join(member.output[-20:])}")
                    raise
                for name in stage.members:
                    stage.revive(name)
            healed_time, url = now(), stage.database.primary_url
            _await_recovery(url, healed_time)
            locked = {v.schedule.schedule_id for v in users.versions if v.schedule.lock}
            _allow(lambda: reading.started(url, locked, healed_time) == locked)
            users.deactivate_all()
            _allow(lambda: reading.is_at_rest(url))
            committed = len(reading.read_events(url))
            _allow(lambda: len(watcher.events) >= committed)
        stage.stop_all()
        calls = [call for executor in stage.executors.values() for call in executor.calls()]
        receivers = {receiver.behavior_id for receiver in RECEIVERS}
        return Evidence(
            versions=users.versions,
            requests=users.requests,
            holds=users.holds,
            windows=windows,
            healed_time=healed_time,
            records=reading.read_records(url),
            calls=[call for call in calls if call.behavior_id not in receivers],
            notifications=reading.read_notifications(url),
            deliveries=[call for call in calls if call.behavior_id in receivers],
            deactivations=reading.read_deactivations(url),
            committed=reading.read_events(url),
            jumps=reading.read_jumps(url),
            moves=reading.read_moves(url),
            watched=[_plain(event) for event in watcher.events],
            watch_breaks=[code.name for code in watcher.breaks],
            exits=stage.exits,
            deaths={k: v for name in WORKERS for k, v in stage.executors[name].deaths.items()},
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
    """Returns the first version of each schedule."""
    replica = next(iter(stage.replicas.values()))
    reading.log_moves(stage.database.primary_url)
    for alert in ALERTS:
        replica.api.alerts.PutAlert(PutAlertRequest(alert=alert.message()))
    schedules = draw_schedules(seed, now().replace(microsecond=0) + SECOND)
    stored = apply(replica, [schedule.message() for schedule in schedules])
    return [
        Version(schedule, True, time_of(found.create_time), now())
        for schedule, found in zip(schedules, stored, strict=True)
    ]


def _await_recovery(url, healed_time):
    """Until each behavior has succeeded anew. A clock that was ahead has run some times already."""
    early = reading.open_executions(url) | reading.successes(url, healed_time)

    def recovered():
        return len({behavior for behavior, _ in reading.successes(url, healed_time) - early})

    _allow(lambda: recovered() == len(BEHAVIORS))


def _allow(condition):
    """Waits for it. If it never comes, the checker will say what is missing."""
    with suppress(AssertionError):
        eventually(condition)


def _plain(event):
    state, _, reason = fate(event).partition("/")
    due_time, time = time_of(event.due_time), time_of(event.time)
    return Event(
        event.execution_id, event.schedule_id, due_time, state, event.attempt, reason or None, time
    )
