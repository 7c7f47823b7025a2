# Written by `make stubs`. Change the protos, not this file.
"""The API's enums, without their prefixes. Each value equals its name as a string."""

from enum import StrEnum

__all__ = [
    "AccessLevel",
    "AfterOutcome",
    "AfterRetries",
    "AlertCondition",
    "AuditAction",
    "Backoff",
    "BulkAction",
    "CatchUp",
    "ExecutionOrder",
    "ExecutionState",
    "OnExcluded",
    "Overlap",
    "ProblemCause",
    "Reason",
    "ResourceKind",
    "ScheduleEventKind",
    "ScheduleState",
    "Trigger",
    "WaitCause",
    "WebhookFormat",
]


class AccessLevel(StrEnum):
    """What a grant allows. Each of the first three includes those before it. On a namespace, a
    level applies to all that is in it."""

    READ = "READ"
    READ_WRITE = "READ_WRITE"
    FULL_CONTROL = "FULL_CONTROL"
    INVOKE = "INVOKE"
    EXECUTE = "EXECUTE"


class AlertCondition(StrEnum):
    """What an alert reports."""

    FAILED = "FAILED"
    MISSED = "MISSED"
    SLOW = "SLOW"
    STALE = "STALE"
    HELD = "HELD"
    RECOVERED = "RECOVERED"


class WebhookFormat(StrEnum):
    """How a webhook's request is written and signed."""

    STANDARD = "STANDARD"
    VCF = "VCF"
    PLAIN = "PLAIN"
    SLACK = "SLACK"
    PAGERDUTY = "PAGERDUTY"


class AuditAction(StrEnum):
    """What a recorded change did to its resource."""

    CREATE = "CREATE"
    UPDATE = "UPDATE"
    DELETE = "DELETE"


class ProblemCause(StrEnum):
    """What is wrong with a replica."""

    DATABASE_UNREACHABLE = "DATABASE_UNREACHABLE"
    DATABASE_READ_ONLY = "DATABASE_READ_ONLY"
    DATABASE_FULL = "DATABASE_FULL"
    DATABASE_AWAITS_STANDBY = "DATABASE_AWAITS_STANDBY"
    REPLICA_OUTDATED = "REPLICA_OUTDATED"
    REPLICA_STOPPING = "REPLICA_STOPPING"
    DISPATCH_STUCK = "DISPATCH_STUCK"
    STATEMENT_REFUSED = "STATEMENT_REFUSED"
    CLOCK_STEPPED = "CLOCK_STEPPED"
    FOLLOWER_STUCK = "FOLLOWER_STUCK"


class ResourceKind(StrEnum):
    """What an audit record is about."""

    SCHEDULE = "SCHEDULE"
    BEHAVIOR = "BEHAVIOR"
    CALENDAR = "CALENDAR"
    ALERT = "ALERT"
    HOLD = "HOLD"
    GRANT = "GRANT"
    TOKEN = "TOKEN"
    NAMESPACE = "NAMESPACE"


class ExecutionState(StrEnum):
    """Where an execution stands. The last four are final."""

    CREATED = "CREATED"
    RUNNING = "RUNNING"
    RETRYING = "RETRYING"
    SUCCEEDED = "SUCCEEDED"
    FAILED = "FAILED"
    SKIPPED = "SKIPPED"
    CANCELLED = "CANCELLED"


class WaitCause(StrEnum):
    """What an execution waits for. Waiting costs no retry, and `max_delay` goes on applying."""

    HOLD = "HOLD"
    UNREACHABLE = "UNREACHABLE"
    CONNECTING = "CONNECTING"
    LIMIT = "LIMIT"
    MEMORY = "MEMORY"
    EARLIER_RUN = "EARLIER_RUN"
    UNCONFIRMED_RUN = "UNCONFIRMED_RUN"
    WORKER = "WORKER"
    LOCK = "LOCK"


class Reason(StrEnum):
    """Why an execution ended without success."""

    OUTDATED = "OUTDATED"
    SUPERSEDED = "SUPERSEDED"
    OVERLAP = "OVERLAP"
    REPLACED = "REPLACED"
    EXCLUDED = "EXCLUDED"
    PERMANENT_FAILURE = "PERMANENT_FAILURE"
    RETRIES_EXHAUSTED = "RETRIES_EXHAUSTED"
    GAVE_WAY = "GAVE_WAY"
    DEACTIVATED = "DEACTIVATED"
    DELETED = "DELETED"
    RESCHEDULED = "RESCHEDULED"
    REQUESTED = "REQUESTED"
    RESOLVED = "RESOLVED"
    UNREACHABLE = "UNREACHABLE"
    OUTCOME_UNKNOWN = "OUTCOME_UNKNOWN"
    UPSTREAM = "UPSTREAM"
    WINDOW_CLOSED = "WINDOW_CLOSED"


class ExecutionOrder(StrEnum):
    """What a list of executions goes by. The latest comes first."""

    DUE_TIME = "DUE_TIME"
    END_TIME = "END_TIME"


class Trigger(StrEnum):
    """What started an execution."""

    SCHEDULED = "SCHEDULED"
    MANUAL = "MANUAL"


class Backoff(StrEnum):
    """The delay before retry n, counted from the failure."""

    FIXED = "FIXED"
    EXPONENTIAL = "EXPONENTIAL"
    QUADRATIC = "QUADRATIC"


class AfterRetries(StrEnum):
    """What a schedule does after an execution has failed."""

    RETRY_AGAIN = "RETRY_AGAIN"
    FOLLOW_SCHEDULE = "FOLLOW_SCHEDULE"
    DEACTIVATE = "DEACTIVATE"


class AfterOutcome(StrEnum):
    """How a parent's execution must end for its child to run."""

    SUCCESS = "SUCCESS"
    FAILURE = "FAILURE"
    ANY = "ANY"


class OnExcluded(StrEnum):
    """What to do with a run that is due on an excluded date."""

    SKIP = "SKIP"
    NEXT_DAY = "NEXT_DAY"


class ScheduleState(StrEnum):
    """Where a schedule stands."""

    ACTIVE = "ACTIVE"
    RETRY = "RETRY"
    DEACTIVATED = "DEACTIVATED"
    FINISHED = "FINISHED"


class CatchUp(StrEnum):
    """What to do when several due times have come, all within `max_delay`."""

    LATEST = "LATEST"
    ALL = "ALL"


class Overlap(StrEnum):
    """What to do when a due time comes while an earlier execution is running or retrying."""

    SKIP = "SKIP"
    QUEUE = "QUEUE"
    REPLACE = "REPLACE"
    ALLOW = "ALLOW"


class BulkAction(StrEnum):
    """What `BulkChangeSchedules` does to each schedule."""

    DEACTIVATE = "DEACTIVATE"
    REACTIVATE = "REACTIVATE"
    TRIGGER = "TRIGGER"
    DELETE = "DELETE"


class ScheduleEventKind(StrEnum):
    """What a change means for a copy of the selected schedules."""

    PUT = "PUT"
    DELETE = "DELETE"
