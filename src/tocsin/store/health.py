"""What is wrong with this replica. Readiness, status and the metrics all read it from here."""

import math
from enum import StrEnum

import structlog
from msgspec import Struct

from tocsin.store.clock import steady

log = structlog.get_logger()


class ProblemCause(StrEnum):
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


_DATABASE_CAUSES = {
    ProblemCause.DATABASE_UNREACHABLE,
    ProblemCause.DATABASE_READ_ONLY,
    ProblemCause.DATABASE_FULL,
    ProblemCause.DATABASE_AWAITS_STANDBY,
}
_WARNINGS = {
    ProblemCause.STATEMENT_REFUSED,
    ProblemCause.CLOCK_STEPPED,
    ProblemCause.FOLLOWER_STUCK,
}


class Problem(Struct, frozen=True):
    cause: ProblemCause
    detail: str

    @property
    def stops_runs(self) -> bool:
        return self.cause not in _WARNINGS


class Health:
    def __init__(self) -> None:
        self._reports: dict[ProblemCause, tuple[Problem, float]] = {}

    @property
    def problems(self) -> list[Problem]:
        """In the order of `ProblemCause`, which puts a cause before its effects."""
        return [problem for cause in ProblemCause if (problem := self.find(cause))]

    @property
    def ready(self) -> bool:
        """Whether this replica can start runs."""
        return not any(problem.stops_runs for problem in self.problems)

    @property
    def database_writable(self) -> bool:
        return not any(map(self.find, _DATABASE_CAUSES))

    def find(self, cause: ProblemCause) -> Problem | None:
        report = self._reports.get(cause)
        return report[0] if report and steady() < report[1] else None

    def report(self, cause: ProblemCause, detail: str, *, seconds: float = math.inf) -> None:
        """The problem lasts for that long from now, or until it is cleared."""
        if not self.find(cause):
            log.warning("problem", cause=cause.value, detail=detail)
        self._reports[cause] = Problem(cause, detail), steady() + seconds

    def clear(self, cause: ProblemCause) -> None:
        if self.find(cause):
            log.info("problem is over", cause=cause.value)
        self._reports.pop(cause, None)
