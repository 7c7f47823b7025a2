"""The API's enums, without their prefixes. Each value equals its name as a string."""

import enum


class _Named(enum.StrEnum):
    @staticmethod
    def _generate_next_value_(name: str, *_: object) -> str:
        return name


class ScheduleState(_Named):
    ACTIVE = enum.auto()
    RETRY = enum.auto()
    DEACTIVATED = enum.auto()
    FINISHED = enum.auto()


class ExecutionState(_Named):
    CREATED = enum.auto()
    RUNNING = enum.auto()
    RETRYING = enum.auto()
    SUCCEEDED = enum.auto()
    FAILED = enum.auto()
    SKIPPED = enum.auto()
    CANCELLED = enum.auto()


class Reason(_Named):
    OUTDATED = enum.auto()
    SUPERSEDED = enum.auto()
    OVERLAP = enum.auto()
    REPLACED = enum.auto()
    EXCLUDED = enum.auto()
    PERMANENT_FAILURE = enum.auto()
    RETRIES_EXHAUSTED = enum.auto()
    GAVE_WAY = enum.auto()
    DEACTIVATED = enum.auto()
    DELETED = enum.auto()
    RESCHEDULED = enum.auto()
    REQUESTED = enum.auto()
    RESOLVED = enum.auto()
    UNREACHABLE = enum.auto()
    OUTCOME_UNKNOWN = enum.auto()


class Trigger(_Named):
    SCHEDULED = enum.auto()
    MANUAL = enum.auto()


class Backoff(_Named):
    FIXED = enum.auto()
    EXPONENTIAL = enum.auto()
    QUADRATIC = enum.auto()


class AfterRetries(_Named):
    RETRY_AGAIN = enum.auto()
    FOLLOW_SCHEDULE = enum.auto()
    DEACTIVATE = enum.auto()


class CatchUp(_Named):
    LATEST = enum.auto()
    ALL = enum.auto()


class Overlap(_Named):
    SKIP = enum.auto()
    QUEUE = enum.auto()
    REPLACE = enum.auto()
    ALLOW = enum.auto()


class AccessLevel(_Named):
    READ = enum.auto()
    READ_WRITE = enum.auto()
    FULL_CONTROL = enum.auto()
    INVOKE = enum.auto()


class WebhookFormat(_Named):
    STANDARD = enum.auto()
    VCF = enum.auto()
