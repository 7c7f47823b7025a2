"""Alerts, which have no labels but those in their selectors."""

from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any

from grpc import StatusCode

from tocsin.client.connection import CallError, Connection, pages
from tocsin.domain.limits import PAGE_SIZE
from tocsin.files.kinds.behavior_users import BehaviorUser
from tocsin.files.kinds.kind import Definition, located
from tocsin.v1.alert_pb2 import Alert, DeleteAlertRequest, ListAlertsRequest, PutAlertRequest
from tocsin.v1.behavior_pb2 import Behavior
from tocsin.v1.change_pb2 import Change


class Alerts(BehaviorUser[Alert]):
    async def stored(self, connection: Connection) -> AsyncIterator[Alert]:
        request = ListAlertsRequest(page_size=PAGE_SIZE)
        async for page in pages(connection.alerts.ListAlerts, request):
            for alert in page.alerts:
                yield alert

    async def labelled(self, connection: Connection, labels: Mapping[str, str]) -> list[Alert]:
        """Those that watch only schedules with these labels."""
        return [
            alert
            async for alert in self.stored(connection)
            if labels.items() <= dict(alert.selector.labels).items()
        ]

    async def put(
        self,
        connection: Connection,
        definitions: Sequence[Definition[Alert]],
        *,
        validate_only: bool,
    ) -> AsyncIterator[Change]:
        for one in definitions:
            request = PutAlertRequest(alert=one.message, validate_only=validate_only)
            try:
                yield (await connection.alerts.PutAlert(request)).change
            except CallError as error:
                raise located(error, {"alert": one}) from None

    async def prune(self, connection: Connection, resources: Sequence[Alert]) -> AsyncIterator[str]:
        for alert in resources:
            try:
                await connection.alerts.DeleteAlert(DeleteAlertRequest(alert_id=alert.alert_id))
                yield alert.alert_id
            except CallError as error:
                if error.code is not StatusCode.NOT_FOUND:
                    raise

    def check_offline(self, resource: Alert, behavior: Behavior, *, exists: bool) -> None:
        from tocsin.files import offline  # It loads much of the server.

        offline.check_alert_use(resource, behavior)

    def exported(self, resources: Sequence[Alert]) -> list[dict[str, Any]]:
        entries = super().exported(resources)
        return [{key: value for key, value in entry.items() if value != {}} for entry in entries]


ALERTS = Alerts(Alert)
