"""What Tocsin aims for, and how each aim is read from the results."""

import operator
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from statistics import median

from bench import figures
from bench.results import Result, Results
from bench.systems import PEERS, TOCSIN
from bench.workloads.alerts import WITH_ALERTS, WITHOUT_ALERTS
from bench.workloads.burst import NO_LOCKS, OWN_LOCKS
from bench.workloads.calendars import EDITED, UNEDITED
from bench.workloads.holds import HELD, UNTOUCHED
from bench.workloads.idle import LARGE, SMALL
from bench.workloads.outage import MISSED
from bench.workloads.polling import CALLED, FEW, MANY, POLLED
from bench.workloads.restart import BACKLOG, NO_BACKLOG
from bench.workloads.watchers import UNWATCHED, WATCHED, WATCHED_BY_ONE

AT_LEAST, AT_MOST = "at least", "at most"


@dataclass(frozen=True)
class Target:
    name: str
    read: Callable[[Results], float]
    side: str
    bound: float
    unit: str = "×"

    def is_met_by(self, value: float) -> bool:
        return (operator.ge if self.side == AT_LEAST else operator.le)(value, self.bound)


def readings(results: Results) -> Iterator[tuple[Target, float]]:
    """Leaves out the targets whose workloads have not all been run."""
    for target in TARGETS:
        with suppress(KeyError):
            yield target, target.read(results)


def _peers(result: Result, figure: str) -> list[float]:
    """All three, since the best of only some would flatter."""
    return [result.median(peer, figure) for peer in PEERS]


def _speedup(workload: str, row: str, results: Results) -> float:
    return results[workload].median(row, figures.RATE) / max(_peers(results["burst"], figures.RATE))


def _share_of_lowest(workload: str, figure: str, results: Results) -> float:
    return results[workload].median(TOCSIN, figure) / min(_peers(results[workload], figure))


def _growth(workload: str, figure: str, before: str, after: str, results: Results) -> float:
    return results[workload].median(after, figure) / results[workload].median(before, figure)


def _drift(figure: str, results: Results) -> float:
    """The soak's last three parts against parts three to five: retention needs two to catch up."""
    parts = [results["soak"].median(row, figure) for row in results["soak"].rows]
    return median(parts[-3:]) / median(parts[2:5])


def _idle_cpu(workload: str, row: str, results: Results) -> float:
    return results[workload].median(row, figures.IDLE_CPU)


def _slowest_read(results: Results) -> float:
    return max(results["reads"].median(row, figures.SLOWDOWN) for row in results["reads"].rows)


def _wait_behind_backlog(results: Results) -> float:
    start = partial(results["restart"].median, figure=figures.FRESH_START)
    return start(BACKLOG) - start(NO_BACKLOG)


def _slowest_reply(workload: str, row: str, results: Results) -> float:
    return results[workload].median(row, figures.SLOWEST_REPLY)


def _most_messages(results: Results) -> float:
    result = results["alert-outage"]
    return max(result.median(row, figures.MESSAGES) for row in result.rows)


def _wait_for_outage_message(results: Results) -> float:
    return results["alert-outage"].median(MISSED, figures.MESSAGE_DELAY)


TARGETS = (
    Target("`burst`: rate / best peer's", partial(_speedup, "burst", TOCSIN), AT_LEAST, 10),
    Target("`varied`: rate / best peer's", partial(_speedup, "varied", TOCSIN), AT_LEAST, 5),
    Target("`plain`: rate / best peer's", partial(_speedup, "plain", TOCSIN), AT_LEAST, 2),
    Target(
        "`steady`: p99 lateness / best peer's",
        partial(_share_of_lowest, "steady", figures.P99_LATENESS),
        AT_MOST,
        0.25,
    ),
    Target(
        "`burst`: memory / smallest peer's",
        partial(_share_of_lowest, "burst", figures.MEMORY),
        AT_MOST,
        1,
    ),
    Target("`idle`: rate, large / best peer's", partial(_speedup, "idle", LARGE), AT_LEAST, 5),
    Target(
        "`idle`: memory, large / small",
        partial(_growth, "idle", figures.MEMORY, SMALL, LARGE),
        AT_MOST,
        1.1,
    ),
    Target("`idle`: the server's CPU at rest", partial(_idle_cpu, "idle", LARGE), AT_MOST, 1, "%"),
    Target(
        "`watchers`: p99 lateness, all / none",
        partial(_growth, "watchers", figures.P99_LATENESS, UNWATCHED, WATCHED),
        AT_MOST,
        2,
    ),
    Target(
        "`watchers`: queries, all / one",
        partial(_growth, "watchers", figures.QUERIES, WATCHED_BY_ONE, WATCHED),
        AT_MOST,
        1.1,
    ),
    Target(
        "`locks`: rate, a lock each / none",
        partial(_growth, "locks", figures.RATE, NO_LOCKS, OWN_LOCKS),
        AT_LEAST,
        0.5,
    ),
    Target(
        "`holds`: the slowest reply", partial(_slowest_reply, "holds", HELD), AT_MOST, 1000, " ms"
    ),
    Target(
        "`holds`: p99 lateness, with a hold / without",
        partial(_growth, "holds", figures.P99_LATENESS, UNTOUCHED, HELD),
        AT_MOST,
        2,
    ),
    Target(
        "`calendars`: the slowest reply",
        partial(_slowest_reply, "calendars", EDITED),
        AT_MOST,
        1000,
        " ms",
    ),
    Target(
        "`calendars`: p99 lateness, with edits / without",
        partial(_growth, "calendars", figures.P99_LATENESS, UNEDITED, EDITED),
        AT_MOST,
        2,
    ),
    Target("`reads`: the worst, large / small", _slowest_read, AT_MOST, 2),
    Target(
        "`soak`: p99 lateness, late / early", partial(_drift, figures.P99_LATENESS), AT_MOST, 1.25
    ),
    Target("`soak`: memory, late / early", partial(_drift, figures.MEMORY), AT_MOST, 1.1),
    Target("`soak`: tables, late / early", partial(_drift, figures.ALL_TABLES), AT_MOST, 1.25),
    Target("`restart`: the fresh run's extra wait", _wait_behind_backlog, AT_MOST, 0.5, " s"),
    Target(
        "`worker-steady`: p99 lateness, worker / called",
        partial(_growth, "worker-steady", figures.P99_LATENESS, CALLED, POLLED),
        AT_MOST,
        2,
    ),
    Target(
        "`worker-burst`: rate, worker / called",
        partial(_growth, "worker-burst", figures.RATE, CALLED, POLLED),
        AT_LEAST,
        0.5,
    ),
    Target(
        "`worker-idle`: the server's CPU",
        partial(_idle_cpu, "worker-idle", MANY),
        AT_MOST,
        10,
        "%",
    ),
    Target(
        "`worker-idle`: queries, all / ten",
        partial(_growth, "worker-idle", figures.QUERIES, FEW, MANY),
        AT_MOST,
        1.1,
    ),
    Target(
        "`alert-burst`: rate, with alerts / without",
        partial(_growth, "alert-burst", figures.RATE, WITHOUT_ALERTS, WITH_ALERTS),
        AT_LEAST,
        0.9,
    ),
    Target(
        "`alert-steady`: p99 lateness, with alerts / without",
        partial(_growth, "alert-steady", figures.P99_LATENESS, WITHOUT_ALERTS, WITH_ALERTS),
        AT_MOST,
        1.1,
    ),
    Target(
        "`alert-idle`: the server's CPU",
        partial(_idle_cpu, "alert-idle", WITH_ALERTS),
        AT_MOST,
        1,
        "%",
    ),
    Target("`alert-outage`: messages for each condition", _most_messages, AT_MOST, 1, ""),
    Target("`alert-outage`: launch to the message", _wait_for_outage_message, AT_MOST, 60, " s"),
)
