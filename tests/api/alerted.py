"""The API tests' vocabulary, with an alert on a corner's schedules."""

from google.protobuf.json_format import MessageToDict

from tests.api.vocabulary import SECOND, Tocsin, state
from tests.support import eventually, fail, succeed

PROMPT = SECOND / 5


class Alerted(Tocsin):
    """Its alert is named `id`, watches the schedules of its behavior, and notifies `receiver`."""

    @property
    def receiver(self):
        return f"{self.id}-receiver"

    def register_both(self, **fields):
        self.register(**fields)
        self.register(behavior_id=self.receiver)
        return self

    def alert(self, **fields):
        selector = {"behavior_id": self.id}
        usual = {"behavior_id": self.receiver, "selector": selector, "group_for": PROMPT}
        return {"alert_id": self.id, **usual, **fields}

    def put(self, **fields):
        return self.call("PutAlert", alert=self.alert(**fields)).alert

    def stored(self):
        return self.call("GetAlert", alert_id=self.id).alert

    def run(self, answer, schedule_id=None):
        """Triggers a schedule, and waits for this outcome."""
        schedule_id = schedule_id or self.id
        self.executor.script(schedule_id, answer)
        return self.wait(self.call("TriggerSchedule", schedule_id=schedule_id).execution)

    def fails(self, schedule_id=None, message="disk full"):
        return self.run(fail(message), schedule_id)

    def succeeds(self, schedule_id=None):
        return self.run(succeed(), schedule_id)

    def told(self, count):
        """The arguments of the receiver's first `count` calls, once they have come."""
        calls = self.executor.wait_for_calls(count, behavior_id=self.receiver)
        return [MessageToDict(call.request.arguments) for call in calls]

    def gist(self, count):
        return [
            (told["condition"], [entry["schedule_id"] for entry in told["schedules"]])
            for told in self.told(count)
        ]

    def notifications(self):
        """Oldest first."""
        return self.call("ListExecutions", alert_id=self.id).executions[::-1]

    def until_notifications(self, *wanted):
        def check():
            found = self.notifications()
            assert [state(execution) for execution in found] == list(wanted)
            return found

        return eventually(check)
