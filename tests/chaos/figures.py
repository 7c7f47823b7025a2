"""A run's figures, as the table in docs/promises.md."""

from collections import Counter

from tests.chaos.checks.accounting import timetables
from tests.chaos.checks.index import Index
from tests.chaos.checks.overlap import handler_overlaps
from tests.chaos.checks.staleness import late_arrivals
from tests.chaos.checks.tolerances import TRANSIT


def table(seed, evidence, violations):
    index, windows, records = Index(evidence), evidence.windows, evidence.records
    begun = min(schedule.start_time for schedule in evidence.schedules)
    due_times = sum(len(expected) for _, _, expected in timetables(index))
    at_commit = sum(window.at_commit for window in windows)
    late = [excess for _, excess in late_arrivals(index)]
    overlaps = [until - earlier.attempt.end_time for earlier, _, until in _ended_overlaps(index)]
    rows = {
        "Run": f"seed {seed}, {(evidence.stop_time - begun).total_seconds():.0f} s",
        "Faults": f"{_tally(window.kind for window in windows)}. {at_commit} struck at a commit",
        "Due times": f"{due_times:,}",
        "Attempts": f"{len(index.starts):,} on record, {len(evidence.calls):,} logged by executors",
        "Records": _tally(record.reason or record.state for record in records),
        "Events": f"{len(evidence.watched):,}, over {len(evidence.watch_breaks):,} streams",
        "Calls logged past `max_delay`": _tolerated(late),
        "Handlers that outlived their attempt and met the next": _tolerated(overlaps),
        "Violations": _tally(kind for kind, found in violations.items() for _ in found),
    }
    return "\n".join(
        ["| Figure | Value |", "|---|---|", *(f"| {k} | {v} |" for k, v in rows.items())]
    )


def _ended_overlaps(index):
    return (overlap for overlap in handler_overlaps(index) if overlap[0].attempt.end_time)


def _tolerated(excesses):
    beyond = sum(excess > TRANSIT for excess in excesses)
    return f"{len(excesses):,}, of which {beyond:,} by more than {TRANSIT.total_seconds():g} s"


def _tally(names):
    counts = Counter(names)
    parts = ", ".join(f"{count:,} {name}" for name, count in counts.most_common())
    return f"{counts.total():,}: {parts}" if counts else "0"
