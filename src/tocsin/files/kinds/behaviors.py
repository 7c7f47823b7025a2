"""Behaviors, whose secrets a file names and never holds."""

from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any

from tocsin.client.connection import Connection, listed
from tocsin.domain import webhook_headers, webhook_url
from tocsin.domain.behavior import WebhookFormat, usual_format
from tocsin.domain.errors import Checks
from tocsin.domain.limits import PAGE_SIZE
from tocsin.files.kinds.kind import EntryKind, FileEntry
from tocsin.files.write_only import entries_naming_secrets, with_secrets
from tocsin.v1.behavior_pb2 import Behavior, ListBehaviorsRequest, RegisterBehaviorRequest
from tocsin.v1.change_pb2 import Change


class Behaviors(EntryKind[Behavior]):
    def stored(self, connection: Connection) -> AsyncIterator[Behavior]:
        return listed(connection.behaviors.ListBehaviors, ListBehaviorsRequest(page_size=PAGE_SIZE))

    async def put_one(
        self, connection: Connection, resource: Behavior, validate_only: bool
    ) -> Change:
        request = RegisterBehaviorRequest(behavior=resource, validate_only=validate_only)
        return (await connection.behaviors.RegisterBehavior(request)).change

    async def prepare(
        self,
        connection: Connection,
        entries: Sequence[FileEntry[Behavior]],
        remark: Callable[[str], None],
    ) -> Sequence[FileEntry[Behavior]]:
        stored = await self.find(connection, [one.id for one in entries if one.secrets])
        prepared = []
        with Checks() as check:
            for one in entries:
                with check.gathered():
                    prepared.append(with_secrets(one, stored.get(one.id), remark))
        return prepared

    def exported(self, resources: Sequence[Behavior]) -> list[dict[str, Any]]:
        return entries_naming_secrets(resources)

    def shown(self, resource: Behavior) -> dict[str, Any]:
        entry = super().shown(resource)
        if webhook := entry.get("webhook"):
            _mask(webhook)
        return entry


def _mask(webhook: dict[str, Any]) -> None:
    is_slack = webhook.get("format", usual_format(webhook["url"])) == WebhookFormat.SLACK
    secret_path = is_slack or "secret_path" in webhook
    webhook["url"] = webhook_url.masked(webhook["url"], secret_path=secret_path)
    if "headers" in webhook:
        webhook["headers"] = webhook_headers.masked(webhook["headers"])


BEHAVIORS = Behaviors(Behavior)
