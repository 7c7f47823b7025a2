"""A worker that a test drives one call at a time."""

from datetime import timedelta

from tests.support.waiting import PATIENCE, eventually
from tocsin.v1.cluster_pb2 import ListWorkersRequest
from tocsin.v1.execution_pb2 import (
    CompleteExecutionRequest,
    HeartbeatExecutionRequest,
    PollAttemptsRequest,
)


class Poller:
    def __init__(self, api, worker_id, *behavior_ids, entity_ids=()):
        self.api, self.worker_id = api, worker_id
        self._fields = {"behavior_ids": behavior_ids, "entity_ids": entity_ids}

    def begin(self, wait=55, **fields):
        """A poll that is under way, as a future."""
        fields = self._fields | fields
        request = PollAttemptsRequest(
            worker_id=self.worker_id, wait=timedelta(seconds=wait), **fields
        )
        return self.api.executions.PollAttempts.future(request, timeout=PATIENCE)

    def open(self, **fields):
        """A poll that the server is known to hold. It must be this worker's first."""
        poll = self.begin(**fields)
        eventually(self.listed)
        return poll

    def poll(self, wait=55, **fields):
        return list(self.begin(wait, **fields).result().attempts)

    def listed(self):
        request = ListWorkersRequest(page_size=1000)
        workers = self.api.cluster.ListWorkers(request, timeout=PATIENCE).workers
        return next((worker for worker in workers if worker.worker_id == self.worker_id), None)

    def heartbeat(self, attempt):
        request = HeartbeatExecutionRequest(attempt_token=attempt.attempt_token)
        return self.api.executions.HeartbeatExecution(request, timeout=PATIENCE)

    def complete(self, attempt, **outcome):
        request = CompleteExecutionRequest(attempt_token=attempt.attempt_token, **outcome)
        return self.api.executions.CompleteExecution(request, timeout=PATIENCE).recorded
