"""Alerts, which have no labels but those in their selectors."""

from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any

from tocsin.client.connection import Connection, listed
from tocsin.domain.limits import PAGE_SIZE
from tocsin.domain.namespace import namespace_id_of
from tocsin.files.kinds.behavior_users import BehaviorUser
from tocsin.files.kinds.namespaces import NAMESPACES
from tocsin.v1.access_pb2 import ACCESS_LEVEL_FULL_CONTROL
from tocsin.v1.alert_pb2 import Alert, DeleteAlertRequest, ListAlertsRequest, PutAlertRequest
from tocsin.v1.behavior_pb2 import Behavior
from tocsin.v1.change_pb2 import Change


class Alerts(BehaviorUser[Alert]):
    def stored(self, connection: Connection) -> AsyncIterator[Alert]:
        return listed(connection.alerts.ListAlerts, ListAlertsRequest(page_size=PAGE_SIZE))

    async def labelled(self, connection: Connection, labels: Mapping[str, str]) -> list[Alert]:
        """Those that watch only schedules with these labels."""
        return [
            alert
            async for alert in self.stored(connection)
            if labels.items() <= dict(alert.selector.labels).items()
        ]

    async def undeletable(self, connection: Connection, resources: Sequence[Alert]) -> set[str]:
        others = {
            it.namespace_id
            async for it in NAMESPACES.stored(connection)
            if it.access_level != ACCESS_LEVEL_FULL_CONTROL
        }
        return {it.alert_id for it in resources if namespace_id_of(it.alert_id) in others}

    async def put_one(self, connection: Connection, resource: Alert, validate_only: bool) -> Change:
        request = PutAlertRequest(alert=resource, validate_only=validate_only)
        return (await connection.alerts.PutAlert(request)).change

    async def delete_one(self, connection: Connection, resource: Alert) -> None:
        await connection.alerts.DeleteAlert(DeleteAlertRequest(alert_id=resource.alert_id))

    def check_offline(self, resource: Alert, behavior: Behavior, *, exists: bool) -> None:
        from tocsin.files import offline  # It loads much of the server.

        offline.check_alert_use(resource, behavior)

    def exported(self, resources: Sequence[Alert]) -> list[dict[str, Any]]:
        entries = super().exported(resources)
        return [{key: value for key, value in entry.items() if value != {}} for entry in entries]


ALERTS = Alerts(Alert)
