"""One action on many schedules: what may be asked, and what it does to each."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from tocsin.domain import editing, limits
from tocsin.domain.access import RULES, Rule
from tocsin.domain.agenda import Agenda, Decision, ScheduleState
from tocsin.domain.errors import Checks, Invalid
from tocsin.domain.selector import Selector, check_selector


class BulkAction(StrEnum):
    DEACTIVATE = "DEACTIVATE"
    REACTIVATE = "REACTIVATE"
    TRIGGER = "TRIGGER"
    DELETE = "DELETE"

    @property
    def rule(self) -> Rule:
        """That of the call which does the same to one schedule."""
        return RULES[f"{self.title()}Schedule"]

    def decide(self, agenda: Agenda, by: str, now: datetime) -> Decision:
        match self:
            case BulkAction.DEACTIVATE:
                return editing.deactivate(agenda, by, now)
            case BulkAction.REACTIVATE:
                return editing.reactivate(agenda, now)
            case BulkAction.TRIGGER:
                return editing.trigger(agenda, None, by, now)
            case BulkAction.DELETE:
                return editing.delete(agenda, by, now)


class BulkChange(Struct, frozen=True):
    action: BulkAction | None = None
    selector: Selector = Selector()
    states: list[ScheduleState] = []
    failing: bool = False
    needs_attention: bool = False
    search: str = ""
    etags: dict[str, str] = {}
    validate_only: bool = False
    request_id: str = ""


class BulkResult(Struct, frozen=True, omit_defaults=True):
    schedule_id: str
    etag: str
    changed: bool = False
    error: str = ""
    error_reason: str = ""
    execution_id: str = ""


class BulkPage(Struct, frozen=True):
    results: list[BulkResult]
    last_id: str
    """Where the next page goes on. Empty if there is none."""


def checked_action(change: BulkChange) -> BulkAction:
    with Checks() as check:
        check(check_selector, change.selector)
        check(limits.check_entries, "etags", change.etags, limits.BULK_SCHEDULES)
        for schedule_id in change.etags:
            check(limits.check_name, "etags", schedule_id, "etags: an id")
        filters = change.states, change.failing, change.needs_attention, change.search, change.etags
        if change.selector == Selector() and not any(filters):
            message = "the selection is empty, and would be every schedule: set selector, states "
            check.add(Invalid(f"{message}or failing", field="selector"))
        if change.action is None:
            raise Invalid(f"action is required: one of {', '.join(BulkAction)}", field="action")
    return change.action
