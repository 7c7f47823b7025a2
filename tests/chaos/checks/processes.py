"""No process ends by itself, or meets an error that nobody expected."""

from tests.chaos.plan import DATABASE_LOSSES
from tests.chaos.workload import REPLICAS

_COMPLAINTS = (
    "Traceback (most recent call last)",
    # These come without one: a rule that raised, and tasks that asyncio found abandoned.
    "unreadable schedule",
    "Task was destroyed",
    "exception was never retrieved",
)


def exits(index):
    crashes = [window for window in index.evidence.windows if window.kind in DATABASE_LOSSES]
    for ended in index.evidence.exits:
        stopped = ended.doing == "stopping" and ended.status == 0
        had_no_database = (
            ended.doing == "starting"
            and ended.target in REPLICAS
            and ended.status > 0
            and any(c.start_time <= ended.time and ended.since <= c.end_time for c in crashes)
        )
        if not stopped and not had_no_database:
            yield (
                f"{ended.target} exited with status {ended.status} while {ended.doing}, "
                f"by {ended.time:%T.%f}"
            )


def complaints(index):
    for name, lines in index.evidence.output.items():
        for line in lines:
            if any(complaint in line for complaint in _COMPLAINTS):
                yield f"{name} logged {line.strip()}"
