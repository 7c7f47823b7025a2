"""The figures of one run or of several, as the table in docs/development/chaos.md."""

from collections import Counter, defaultdict

from tests.chaos.checks.index import Index
from tests.chaos.checks.overlap import handler_overlaps
from tests.chaos.checks.repeats import answered_by_nginx
from tests.chaos.checks.staleness import late_arrivals
from tests.chaos.checks.timetables import due_times
from tests.chaos.checks.tolerances import TRANSIT
from tests.chaos.checks.workers import waited_for_a_dead_worker


class Figures:
    """Keeps only counts, so that a long series of runs need not keep their evidence."""

    def __init__(self):
        self._seeds = []
        self._seconds = 0
        self._rows = defaultdict(Counter)

    def add(self, seed, evidence, violations):
        self._seeds.append(seed)
        self._seconds += (evidence.healed_time - evidence.versions[0].heard_time).total_seconds()
        for row, names in _rows(Index(evidence), violations).items():
            self._rows[row].update(names)

    def table(self):
        rows = {"Runs": f"{self._seconds:,.0f} s, with seeds {', '.join(map(str, self._seeds))}"}
        rows |= {row: _tally(counts) for row, counts in self._rows.items()}
        return "\n".join(
            ["| Figure | Value |", "|---|---|", *(f"| {k} | {v} |" for k, v in rows.items())]
        )


def _rows(index, violations):
    """For each row, a name for each thing that it counts. None is counted without a name."""
    evidence, arrived = index.evidence, [start for start in index.starts if start.call]
    overlaps = (until - one.ended for one, _, until in handler_overlaps(index) if one.ended)
    return {
        "Faults": (window.kind for window in evidence.windows),
        "Faults that struck at a step": (w.step for w in evidence.windows if w.step),
        "Users' requests": (request.method for request in evidence.requests),
        "Due times": (None for name in index.versions for _ in due_times(index, name)),
        "Attempts on record": (None for _ in index.starts),
        "Attempts logged by executors": (start.behavior.route.name for start in arrived),
        "Records": (record.reason or record.state for record in evidence.records),
        "Runs that waited for a dead worker, and started": (
            None for _ in waited_for_a_dead_worker(index)
        ),
        "Attempts with a lock": (None for start in index.starts if start.schedule.lock),
        "Waits in the line for a lock": (None for move in evidence.moves if move.lock),
        "Holds": ("timed" if hold.end_time else "released" for hold in evidence.holds),
        "Records of children": (
            record.state for record in evidence.records if record.parent_execution_id
        ),
        "Notifications": (notification.condition for notification in evidence.notifications),
        "Notifications that were retried": (
            None for n in evidence.notifications if len(n.record.attempts) > 1
        ),
        "Events": (None for _ in evidence.watched),
        "Streams of the watcher": (None for _ in evidence.watch_breaks),
        "Calls for which nginx answered 502 when their executor ended": (
            None for start in arrived if answered_by_nginx(index, start)
        ),
        "Calls logged past `max_delay`": _tolerated(excess for _, excess in late_arrivals(index)),
        "Handlers that outlived their attempt and met the next": _tolerated(overlaps),
        "Violations": (kind for kind, found in violations.items() for _ in found),
    }


def _tolerated(excesses):
    beyond = f"by more than {TRANSIT.total_seconds():g} s"
    return (beyond if excess > TRANSIT else None for excess in excesses)


def _tally(counts):
    parts = ", ".join(f"{count:,} {name}" for name, count in counts.most_common() if name)
    return f"{counts.total():,}: {parts}" if parts else f"{counts.total():,}"
