"""The names of what is measured. Each is also the heading of its column."""

from collections.abc import AsyncIterator

Figures = dict[str, float]
Rows = AsyncIterator[tuple[str, Figures]]
"""What a workload yields: the name of a row, and one round's figures for it."""

RATE = "starts/s"
MEDIAN_LATENESS = "median lateness, ms"
P99_LATENESS = "p99 lateness, ms"
MEMORY = "memory, MiB"
EXECUTOR_MEMORY = "executor's memory, MiB"
ALONE = "the command into `cat`, s"
SUPERVISED = "its attempt, s"
IDLE_CPU = "server's idle CPU, %"
IDLE_DATABASE = "database busy when idle, %"
QUERIES = "queries/s"
SMALL_MS = "small, ms"
LARGE_MS = "large, ms"
SLOWDOWN = "large / small"
ALL_TABLES = "all tables, MiB"
WAL_PER_START = "WAL per start, KiB"
DATABASE_PER_START = "database time per start, µs"
FRESH_START = "launch to the fresh run, s"
BACKLOG_CLEARED = "launch to no backlog, s"
SLOWEST_REPLY = "slowest reply, ms"
MESSAGES = "messages"
SCHEDULES_COUNTED = "schedules counted"
MESSAGE_DELAY = "wait for the last, s"
CPU_PER_START = "server's CPU per start, µs"
CALL_RATE = "calls/s"
CPU_PER_CALL = "server's CPU per call, ms"
RETURN_TO_START = "longest wait after a return, s"
SECONDS = "seconds"
BEFORE_MS = "before, ms"
AFTER_MS = "after, ms"
GROWTH = "after / before"
WORST_LATENESS = "worst lateness, ms"
ANSWERED = "replies to the flood"
USUAL_ITEMS = "usual size"
USUAL_COST = "CPU for each, ms"
TENFOLD_COST = "at ten times the size, ms"
TENFOLD_GROWTH = "tenfold / usual"


def number(value: float) -> str:
    """Three significant digits, but never fewer than the whole part has."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 3):.3g}"
