"""Users who edit, skip, pause, hold and start runs by hand while the faults strike."""

import random
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from grpc import RpcError, StatusCode

from tests.chaos.evidence import Hold, Request, Version
from tests.chaos.workload import SECOND, Timing
from tests.faults.driving import now, time_of
from tests.support import PATIENCE, eventually
from tocsin.v1 import cluster_pb2, execution_pb2, schedule_pb2

_USERS = 4
_LONGEST_PAUSE_SECONDS = 1
_LEAD_SECONDS = 0.2
_LONGEST_AIM_SECONDS = 2


class Users:
    """Each has schedules of its own, so the order of a schedule's `versions` is known."""

    def __init__(self, seed, replicas, versions):
        self.versions = list(versions)
        self.requests = []
        self.holds = []
        self._seed = seed
        self._replicas = replicas
        self._schedules = {
            v.schedule.schedule_id: v.schedule for v in versions if not v.schedule.after
        }
        """A child is left as it is, so every end of its parent is one that it must follow."""

    @contextmanager
    def at_work(self):
        done = threading.Event()

        def work(number):
            chance = random.Random(f"user {number} {self._seed}")
            own = list(self._schedules)[number::_USERS]
            # Whole rounds, so that even a short run has every errand.
            while not done.is_set():
                for errand in chance.sample(_ERRANDS, len(_ERRANDS)):
                    done.wait(chance.uniform(0, _LONGEST_PAUSE_SECONDS))
                    schedule_id = chance.choice(own)
                    for action in errand:
                        action(self, schedule_id, chance)

        with ThreadPoolExecutor(_USERS) as threads:
            working = [threads.submit(work, number) for number in range(_USERS)]
            try:
                yield
            finally:
                done.set()
        for user in working:
            user.result()

    def deactivate_all(self):
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(self._deactivate, self._schedules))

    def _await_the_lead(self, schedule_id, chance):
        """Until just before its next run, when some replica has probably prepared that."""
        reply = self._ask("schedules", schedule_pb2.GetScheduleRequest(schedule_id=schedule_id))
        seconds = (time_of(reply.schedule.next_execution_time) - now()).total_seconds()
        # A longer wait is cut by whole seconds, and then ends in the lead of other schedules.
        time.sleep((seconds - chance.uniform(0, _LEAD_SECONDS)) % _LONGEST_AIM_SECONDS)

    def _edit_arguments(self, schedule_id, _):
        self._edit(schedule_id, self._schedules[schedule_id].timing)

    def _edit_timing(self, schedule_id, chance):
        self._edit(schedule_id, Timing.draw(chance))

    def _pause(self, schedule_id, _):
        self._deactivate(schedule_id)
        request = schedule_pb2.ReactivateScheduleRequest(schedule_id=schedule_id)
        self._note_version(self._ask("schedules", request), active=True)

    def _skip(self, schedule_id, _):
        """The future may start before this is heard, which then cancels a running attempt."""
        reply = self._ask("schedules", schedule_pb2.GetScheduleRequest(schedule_id=schedule_id))
        future_id = reply.schedule.future.execution_id
        self._ask("executions", execution_pb2.CancelExecutionRequest(execution_id=future_id))

    def _trigger(self, schedule_id, _):
        fields = {"schedule_id": schedule_id, "request_id": str(uuid.uuid4())}
        self._ask("schedules", schedule_pb2.TriggerScheduleRequest(**fields))

    def _invoke(self, schedule_id, _):
        schedule = self._schedules[schedule_id]
        request = execution_pb2.InvokeBehaviorRequest(
            behavior_id=schedule.behavior.behavior_id,
            lock=schedule.lock,
            arguments={"revision": 0},
            request_id=str(uuid.uuid4()),
        )
        self._ask("executions", request)

    def _hold_for_a_while(self, schedule_id, chance):
        """It begins and ends by itself."""
        behavior_id = self._schedules[schedule_id].behavior.behavior_id
        start_time = now() + chance.uniform(0, 0.5) * SECOND
        span = {"start_time": start_time, "end_time": start_time + chance.uniform(1, 2) * SECOND}
        request = cluster_pb2.HoldDispatchRequest(
            hold_id=str(uuid.uuid4()), selector={"behavior_id": behavior_id}, **span
        )
        if self._ask("cluster", request):
            self.holds.append(Hold(now(), behavior_id=behavior_id, **span))

    def _hold_and_release(self, schedule_id, chance):
        hold_id, alert_id = str(uuid.uuid4()), self._schedules[schedule_id].alert_id
        request = cluster_pb2.HoldDispatchRequest(
            hold_id=hold_id, selector={"labels": {"alert": alert_id}}, strict=chance.random() < 0.5
        )
        if self._ask("cluster", request):
            heard_time = now()
            time.sleep(chance.uniform(0, _LONGEST_PAUSE_SECONDS))
            hold = Hold(heard_time, alert_id=alert_id, strict=request.strict, release_time=now())
            self.holds.append(hold)
            self._ask("cluster", cluster_pb2.ReleaseDispatchRequest(hold_id=hold_id))

    def _edit(self, schedule_id, timing):
        edited = self._schedules[schedule_id] = self._schedules[schedule_id].edited(timing)
        mask = {"paths": ["cron", "every", "arguments"]}
        request = schedule_pb2.UpdateScheduleRequest(schedule=edited.message(), update_mask=mask)
        self._note_version(self._ask("schedules", request), active=True)

    def _deactivate(self, schedule_id):
        request = schedule_pb2.DeactivateScheduleRequest(schedule_id=schedule_id)
        self._note_version(self._ask("schedules", request), active=False)

    def _note_version(self, reply, *, active):
        if reply:
            schedule = self._schedules[reply.schedule.schedule_id]
            time = time_of(reply.schedule.update_time)
            self.versions.append(Version(schedule, active, time, now()))

    def _ask(self, service, request):
        """Repeats the request until some replica answers it. Returns None if it is refused.

        It waits for a frozen replica, which could otherwise carry out a request after later ones.
        """
        method = request.DESCRIPTOR.name.removesuffix("Request")

        def answer():
            stub = getattr(random.choice(self._replicas).api, service)
            try:
                return StatusCode.OK, getattr(stub, method)(request, timeout=PATIENCE)
            except RpcError as error:
                return None if error.code() is StatusCode.UNAVAILABLE else (error.code(), None)

        status, reply = eventually(answer, what=f"an answer to {method}")
        execution_id = getattr(getattr(reply, "execution", request), "execution_id", "")
        lock = getattr(request, "lock", "")
        self.requests.append(Request(method, status.name, execution_id, lock))
        return reply


_ERRANDS = (
    (Users._await_the_lead, Users._edit_arguments),
    (Users._edit_timing,),
    (Users._pause,),
    (Users._await_the_lead, Users._skip),
    # Each of these plans anew, and must leave the skipped time skipped.
    (Users._skip, Users._pause),
    (Users._skip, Users._edit_timing),
    (Users._trigger,),
    (Users._trigger,),
    (Users._invoke,),
    (Users._hold_for_a_while,),
    (Users._await_the_lead, Users._hold_and_release),
)
