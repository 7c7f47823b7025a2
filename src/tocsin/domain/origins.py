"""Where a run comes from, and how runs from there are treated."""

from enum import StrEnum

from msgspec import Struct


class Origin(StrEnum):
    DUE_TIME = "DUE_TIME"
    CHAIN = "CHAIN"
    """An execution of the schedule that it follows has ended."""
    TRIGGER = "TRIGGER"
    RERUN = "RERUN"
    """A trigger for a due time before the latest."""
    INVOCATION = "INVOCATION"
    NOTIFICATION = "NOTIFICATION"
    SAMPLE = "SAMPLE"
    """The notification with which a user tests an alert."""


SCHEDULED_ORIGINS = frozenset({Origin.DUE_TIME, Origin.CHAIN})
ALERT_ORIGINS = frozenset({Origin.NOTIFICATION, Origin.SAMPLE})
UNLISTED_ORIGINS = ALERT_ORIGINS | {Origin.INVOCATION}
"""Their runs belong to no schedule."""


class RunPolicy(Struct, frozen=True):
    retried: bool = False
    obeys_holds: bool = False
    obeys_strict_holds: bool = False
    waits_for_executor: bool = False
    """Otherwise it fails when its executor cannot be reached."""
    failure_counts: bool = False
    """Its failure becomes the schedule's `last_error`."""
    success_counts: bool = False
    """Its success clears the schedule's retry state."""
    repeatable: bool = False
    """It is retried after an unknown outcome, whatever its behavior says."""
    in_order: bool = False
    """It waits until those of its agenda that have this policy, and were due sooner, have ended."""


_SCHEDULED = RunPolicy(
    retried=True,
    obeys_holds=True,
    waits_for_executor=True,
    failure_counts=True,
    success_counts=True,
)

POLICIES = {
    Origin.DUE_TIME: _SCHEDULED,
    Origin.CHAIN: _SCHEDULED,
    Origin.TRIGGER: RunPolicy(obeys_strict_holds=True, success_counts=True),
    Origin.RERUN: RunPolicy(obeys_strict_holds=True),
    Origin.INVOCATION: RunPolicy(obeys_strict_holds=True),
    Origin.NOTIFICATION: RunPolicy(
        retried=True, waits_for_executor=True, repeatable=True, in_order=True
    ),
    Origin.SAMPLE: RunPolicy(),
}
