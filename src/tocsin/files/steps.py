"""The account of a plan: what it changes, one behavior or schedule at a time."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from tocsin.client.connection import Connection
from tocsin.domain import webhook_headers, webhook_url
from tocsin.domain.behavior import WebhookFormat, usual_format
from tocsin.files import calls
from tocsin.files.definitions import Definitions
from tocsin.files.plan import Plan
from tocsin.files.writing import to_entry
from tocsin.v1.behavior_pb2 import Behavior
from tocsin.v1.change_pb2 import Change
from tocsin.v1.schedule_pb2 import Schedule


@dataclass(frozen=True)
class Step:
    kind: str
    id: str
    action: Literal["create", "update", "delete"]
    fields: list[str] = field(default_factory=list)
    old: dict[str, Any] | None = None
    new: dict[str, Any] | None = None

    @classmethod
    def of(cls, kind: str, change: Change) -> "Step":
        if change.created:
            return cls(kind, change.id, "create")
        return cls(kind, change.id, "update", list(change.fields))

    def between(self, old: Behavior | Schedule | None, new: Behavior | Schedule | None) -> "Step":
        """With the values: all of them, or for an update those that differ."""
        return replace(self, old=old and self._values(old), new=new and self._values(new))

    def _values(self, message: Behavior | Schedule) -> dict[str, Any]:
        entry = to_entry(message)
        del entry[f"{self.kind}_id"]
        if webhook := entry.get("webhook"):
            _mask(webhook)
        return {name: entry[name] for name in self.fields or entry if name in entry}

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


def _mask(webhook: dict[str, Any]) -> None:
    is_slack = webhook.get("format", usual_format(webhook["url"])) == WebhookFormat.SLACK
    secret_path = is_slack or "secret_path" in webhook
    webhook["url"] = webhook_url.masked(webhook["url"], secret_path=secret_path)
    if "headers" in webhook:
        webhook["headers"] = webhook_headers.masked(webhook["headers"])


async def differences(connection: Connection, files: Definitions, plan: Plan) -> list[Step]:
    """The steps that the plan would take, each with its old and new values."""
    edited = [change.id for _, change in plan.schedules if not change.created]
    stored = await calls.find_schedules(connection, edited)
    # The plan's behaviors hold their secrets, so the values shown are those of the files.
    steps = [
        Step.of("behavior", change).between(
            plan.stored_behaviors.get(change.id), files.behaviors[change.id].message
        )
        for _, change in plan.behaviors
    ]
    steps += [
        Step.of("schedule", change).between(stored.get(change.id), schedule.message)
        for schedule, change in plan.schedules
    ]
    return steps + [
        Step("schedule", one.schedule_id, "delete").between(one, None) for one in plan.deletions
    ]
