"""Alerts, for people."""

from tocsin.cli.table import Row
from tocsin.cli.terminal import facts, say
from tocsin.cli.views.executions import state_of, summary_of
from tocsin.v1.alert_pb2 import Alert, AlertCondition
from tocsin.v1.execution_pb2 import Execution
from tocsin.wording.enums import word
from tocsin.wording.inputs import other_facts
from tocsin.wording.selectors import selected
from tocsin.wording.times import stamp
from tocsin.wording.values import counted

HEADINGS = ("alert", "notifies", "unresolved", "watches")
NOTIFICATION_HEADINGS = ("made", "delivery", "execution")


def alert_row(alert: Alert) -> Row:
    cells = [alert.alert_id, alert.behavior_id, f"{alert.unresolved:,}", selected(alert.selector)]
    return Row(cells, alert.delivery_error and f"Undelivered: {alert.delivery_error}", "red")


def notification_row(notification: Execution) -> Row:
    cells = (stamp(notification.due_time), state_of(notification.state))
    trouble = notification.detail and f" Not delivered: {notification.detail}"
    return Row([*cells, (notification.execution_id, "dim")], summary_of(notification) + trouble, "")


def show_alert(alert: Alert, headline: str = "") -> None:
    say(headline, (alert.alert_id, "bold"))
    facts(
        [
            ("Watches", selected(alert.selector)),
            ("Reports", ", ".join(word(AlertCondition, c) for c in alert.effective_conditions)),
            *other_facts(alert, ("selector", "conditions")),
            ("Unresolved", counted(alert.unresolved, "schedule") if alert.unresolved else ""),
            ("Undelivered", (alert.delivery_error, "red")),
            ("Owner", "" if headline else alert.owner),
            ("Changed", "" if headline else stamp(alert.update_time)),
        ]
    )
