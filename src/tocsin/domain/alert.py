"""An alert as its user defines it, and what makes a definition valid."""

from datetime import datetime, timedelta

from msgspec import Struct

from tocsin.domain import limits
from tocsin.domain.access import Caller
from tocsin.domain.behavior import Behavior
from tocsin.domain.errors import Checks, Invalid
from tocsin.domain.notification import AlertCondition
from tocsin.domain.selector import Selector, check_selector

MOST_ALERTS = 1000
MOST_ALERTS_PER_MEMBER = 100

_SECOND = timedelta(seconds=1)
_LONGEST_GROUP = timedelta(hours=24)
_SPAN_FIELDS = {AlertCondition.SLOW: "slow_after", AlertCondition.STALE: "stale_after"}


class Alert(Struct, frozen=True, omit_defaults=True):
    alert_id: str
    behavior_id: str
    selector: Selector = Selector()
    conditions: tuple[AlertCondition, ...] = ()
    slow_after: timedelta | None = None
    stale_after: timedelta | None = None
    group_for: timedelta = timedelta(seconds=10)
    repeat_every: timedelta = timedelta(hours=4)

    @property
    def spans(self) -> dict[AlertCondition, timedelta]:
        """The conditions that arise as time passes, with no event to tell of them."""
        return {c: span for c, name in _SPAN_FIELDS.items() if (span := getattr(self, name))}

    @property
    def effective_conditions(self) -> tuple[AlertCondition, ...]:
        spans = self.spans
        return self.conditions or tuple(
            c for c in AlertCondition if c in spans or c not in _SPAN_FIELDS
        )


class StoredAlert(Struct, frozen=True):
    alert: Alert
    owner: Caller
    """It sees what the grants of this caller, and of the groups that it had then, now allow."""
    agenda_id: str
    position: int
    """The latest event before it was created."""
    create_time: datetime
    update_time: datetime


def check_alert(alert: Alert) -> None:
    with Checks() as check:
        check(limits.check_id, "alert_id", alert.alert_id)
        check(limits.check_id, "behavior_id", alert.behavior_id)
        check(check_selector, alert.selector)
        check(limits.check_span, "repeat_every", alert.repeat_every, least=_SECOND)
        for condition, field in _SPAN_FIELDS.items():
            check(limits.check_span, field, getattr(alert, field), least=_SECOND)
            check(_check_has_span, alert, condition, field)
        if alert.conditions == (AlertCondition.RECOVERED,):
            message = "conditions has only RECOVERED, which follows another: add one such as FAILED"
            check.add(Invalid(message, field="conditions"))
        if alert.group_for > _LONGEST_GROUP:
            raise Invalid("group_for is longer than the limit of 24h", field="group_for")


def check_notifier(behavior: Behavior) -> None:
    if behavior.requires_entity:
        name = behavior.behavior_id
        message = f"behavior_id {name!r} has requires_entity, and a notification has no entity"
        raise Invalid(message, field="behavior_id")


def _check_has_span(alert: Alert, condition: AlertCondition, field: str) -> None:
    if condition in alert.conditions and condition not in alert.spans:
        raise Invalid(f"{field} is required, because conditions has {condition}", field=field)
    if condition in alert.spans and condition not in alert.effective_conditions:
        raise Invalid(f"{field} has no effect: add {condition} to conditions", field=field)
