"""A valid request in JSON for every RPC, about things that exist on the server."""

from uuid import uuid4

from tests.api.vocabulary import METHODS
from tests.http_api.calls import send

KNOWN, SPARE = "known", "spare"
"""What is known stays as it is. What is spare is changed and deleted, and made again."""


class Examples:
    def __init__(self, tocsin, closed_address):
        self._server, self._webhook = tocsin.server, {"url": f"http://{closed_address}"}
        tocsin.register()
        tocsin.create()
        self._send("RegisterBehavior", {"behavior": {"behaviorId": "polled", "worker": {}}})
        for rpc, body in self._definitions(KNOWN).items():
            if rpc.startswith("Put"):
                self._send(rpc, body)
        ended = self._attempt()
        self._send("CompleteExecution", {"attemptToken": ended["attemptToken"], "log": "done\n"})
        self.ids = {f"{kind}Id": KNOWN for kind in ("schedule", "behavior", "calendar", "alert")}
        self.ids |= {"namespaceId": KNOWN, "executionId": ended["executionId"]}
        self._running = {"attemptToken": self._attempt()["attemptToken"]}

    def of(self, rpc):
        """Makes anew whatever the call uses up."""
        spare = self._definitions(SPARE)
        match rpc:
            case _ if rpc in spare:
                return spare[rpc]
            case "DeleteAlert" | "DeleteCalendar" | "DeleteNamespace":
                self._send(rpc.replace("Delete", "Put"))
                return {f"{rpc.removeprefix('Delete').lower()}Id": SPARE}
            case "DeleteBehavior":
                self._send("RegisterBehavior")
                return {"behaviorId": SPARE}
            case "DeleteGrant":
                self._send("SetGrant")
                return spare["SetGrant"]
            case "DeleteSchedule":
                self._send("ApplySchedules")
                return {"scheduleId": SPARE}
            case "ReleaseDispatch":
                self._send("HoldDispatch")
                return {"holdId": SPARE}
            case "RevokeToken":
                return {"tokenId": self._send("CreateToken")["info"]["tokenId"]}
            case "CancelExecution":
                return {"executionId": self._invoke(entityId="that no worker asks for")}
            case "CompleteExecution":
                return {"attemptToken": self._attempt()["attemptToken"]}
            case "CompleteAttempts":
                return {"completions": [self.of("CompleteExecution")]}
            case "HeartbeatExecution":
                return self._running
            case "HeartbeatAttempts":
                return {"heartbeats": [self._running]}
            case "PollAttempts":
                self._invoke()
                return {"behaviorIds": ["polled"], "workerId": KNOWN, "wait": "0s"}
            case "TriggerSchedule":
                return {"scheduleId": self._send("CreateSchedule")["schedule"]["scheduleId"]}
            case "CreateSchedule" | "PreviewSchedule":
                return {"schedule": self._schedule(str(uuid4()))}
        # The rest need no more than the id of what they are about, which comes first.
        first = [field.json_name for field in METHODS[rpc][1].input_type.fields[:1]]
        return {name: self.ids[name] for name in first if name in self.ids}

    def _definitions(self, name):
        selector = {"scheduleId": name}
        return {
            "PutAlert": {"alert": {"alertId": name, "behaviorId": KNOWN, "selector": selector}},
            "PutCalendar": {"calendar": {"calendarId": name, "weekends": True}},
            "PutNamespace": {"namespace": {"namespaceId": name}},
            "RegisterBehavior": {
                "behavior": {
                    "behaviorId": name,
                    "webhook": self._webhook | {"format": "WEBHOOK_FORMAT_PLAIN"},
                }
            },
            "ApplySchedules": {"schedules": [self._schedule(name)]},
            "UpdateSchedule": {"schedule": self._schedule(KNOWN)},
            "RollbackSchedule": {"scheduleId": KNOWN, "number": 1},
            "BulkChangeSchedules": {
                "selector": {"scheduleId": KNOWN},
                "action": "BULK_ACTION_REACTIVATE",
            },
            "HoldDispatch": {"holdId": name, "selector": selector},
            "CreateToken": {"principal": name},
            "SetGrant": {
                "grant": {"principal": name, "scheduleId": KNOWN, "level": "ACCESS_LEVEL_READ"}
            },
            "EndPolls": {"workerId": name},
        }

    def _schedule(self, name):
        return {"scheduleId": name, "behaviorId": KNOWN, "cron": "@yearly"}

    def _invoke(self, **fields):
        body = {"behaviorId": "polled", **fields}
        return self._send("InvokeBehavior", body)["execution"]["executionId"]

    def _attempt(self):
        entity_id = str(uuid4())
        self._invoke(entityId=entity_id)
        poll = {"behaviorIds": ["polled"], "entityIds": [entity_id], "workerId": KNOWN}
        return self._send("PollAttempts", poll)["attempts"][0]

    def _send(self, rpc, body=None):
        reply = send(self._server, "POST", rpc, body or self.of(rpc))
        assert reply.status == 200, (rpc, reply.data)
        return reply.json
