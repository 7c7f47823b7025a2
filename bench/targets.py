"""What Tocsin aims for, and how each aim is read from the results."""

import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from statistics import median

from bench import figures
from bench.results import Results
from bench.systems import GRAPHILE, PYTHON_PEERS, TOCSIN
from bench.workloads import calls, files, hard_database, reminders, unreachable, webhooks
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
    workload: str
    name: str
    read: Callable[[Results], float]
    side: str
    bound: float
    unit: str = "×"

    def is_met_by(self, value: float) -> bool:
        return (operator.ge if self.side == AT_LEAST else operator.le)(value, self.bound)


def judge(results: Results) -> None:
    """Gives the results of one run their readings, so that no ratio spans two runs."""
    for target in TARGETS:
        with suppress(KeyError):
            results[target.workload].readings[target.name] = round(target.read(results), 4)


def _value(workload: str, figure: str, row: str, results: Results) -> float:
    return results[workload].median(row, figure)


def _speedup(workload: str, row: str, rivals: Sequence[str], results: Results) -> float:
    """Against the best of the rivals in `burst`. All must have run, or it would flatter."""
    best = max(results["burst"].median(rival, figures.RATE) for rival in rivals)
    return results[workload].median(row, figures.RATE) / best


def _share_of_lowest(workload: str, figure: str, rivals: Sequence[str], results: Results) -> float:
    measured = partial(results[workload].median, figure=figure)
    return measured(TOCSIN) / min(map(measured, rivals))


def _growth(workload: str, figure: str, before: str, after: str, results: Results) -> float:
    return results[workload].median(after, figure) / results[workload].median(before, figure)


def _drift(figure: str, results: Results) -> float:
    """The soak's last three parts against parts three to five: retention needs two to catch up."""
    parts = [results["soak"].median(row, figure) for row in results["soak"].rows]
    return median(parts[-3:]) / median(parts[2:5])


def _worst(workload: str, figure: str, results: Results) -> float:
    return max(results[workload].median(row, figure) for row in results[workload].rows)


def _lists_after_reminders(results: Results) -> float:
    growth = partial(results["reminders"].median, figure=figures.GROWTH)
    return max(map(growth, reminders.READS))


def _wait_behind_backlog(results: Results) -> float:
    start = partial(results["restart"].median, figure=figures.FRESH_START)
    return start(BACKLOG) - start(NO_BACKLOG)


def _most_messages(results: Results) -> float:
    result = results["alert-outage"]
    return max(result.median(row, figures.MESSAGES) for row in result.rows)


def _rate_target(workload: str, against: str, rivals: Sequence[str], bound: float) -> Target:
    read = partial(_speedup, workload, TOCSIN, rivals)
    return Target(workload, f"rate / {against}", read, AT_LEAST, bound)


def _ratio_target(
    workload: str, name: str, figure: str, before: str, after: str, side: str, bound: float
) -> Target:
    return Target(workload, name, partial(_growth, workload, figure, before, after), side, bound)


def _limit_target(
    workload: str, name: str, figure: str, row: str, bound: float, unit: str
) -> Target:
    return Target(workload, name, partial(_value, workload, figure, row), AT_MOST, bound, unit)


TARGETS = (
    _rate_target("burst", f"{GRAPHILE}'s", [GRAPHILE], 2),
    _rate_target("burst", "best Python peer's", PYTHON_PEERS, 10),
    _rate_target("backlog", "best Python peer's burst", PYTHON_PEERS, 15),
    _rate_target("varied", "`burst`'s", [TOCSIN], 0.5),
    _rate_target("behaviors", "`burst`'s", [TOCSIN], 0.5),
    _rate_target("plain", "best Python peer's", PYTHON_PEERS, 2),
    Target(
        "burst",
        "memory / smallest Python peer's",
        partial(_share_of_lowest, "burst", figures.MEMORY, PYTHON_PEERS),
        AT_MOST,
        1,
    ),
    Target(
        "burst",
        f"memory / {GRAPHILE}'s",
        partial(_share_of_lowest, "burst", figures.MEMORY, [GRAPHILE]),
        AT_MOST,
        1,
    ),
    Target(
        "steady",
        "p99 lateness / best Python peer's",
        partial(_share_of_lowest, "steady", figures.P99_LATENESS, PYTHON_PEERS),
        AT_MOST,
        1 / 15,
    ),
    *(
        _ratio_target(
            "calls", f"{row} / `addJob`", figures.CALL_RATE, calls.ADD_JOB, row, AT_LEAST, 1
        )
        for row in (calls.CREATE, calls.UPDATE, calls.DELETE, calls.COMPLETE)
    ),
    _ratio_target(
        "calls",
        "invoke and wait / create",
        figures.CALL_RATE,
        calls.CREATE,
        calls.INVOKE_AND_WAIT,
        AT_LEAST,
        0.5,
    ),
    _ratio_target(
        "webhooks",
        "rate, https / http",
        figures.RATE,
        webhooks.HTTP,
        webhooks.HTTPS,
        AT_LEAST,
        2 / 3,
    ),
    *(
        _limit_target("unreachable", f"{name}, {row}", figure, row, bound, unit)
        for name, figure, bound, unit in (
            ("the server's CPU", figures.IDLE_CPU, 15, "%"),
            ("a return to its run", figures.RETURN_TO_START, 3, " s"),
        )
        for row in (unreachable.GRPC, unreachable.WEBHOOKS)
    ),
    *(
        _ratio_target(
            "files", f"{row} / the calls alone", figures.SECONDS, files.CALLS_ALONE, row, AT_MOST, 2
        )
        for row in (files.APPLY, files.DIFF, files.EXPORT)
    ),
    Target(
        "idle",
        "rate, large / best Python peer's",
        partial(_speedup, "idle", LARGE, PYTHON_PEERS),
        AT_LEAST,
        5,
    ),
    _ratio_target("idle", "memory, large / small", figures.MEMORY, SMALL, LARGE, AT_MOST, 1.1),
    _limit_target("idle", "the server's CPU at rest", figures.IDLE_CPU, LARGE, 1, "%"),
    _ratio_target(
        "watchers", "p99 lateness, all / none", figures.P99_LATENESS, UNWATCHED, WATCHED, AT_MOST, 2
    ),
    _ratio_target(
        "watchers", "queries, all / one", figures.QUERIES, WATCHED_BY_ONE, WATCHED, AT_MOST, 1.1
    ),
    _ratio_target(
        "locks", "rate, a lock each / none", figures.RATE, NO_LOCKS, OWN_LOCKS, AT_LEAST, 0.5
    ),
    _limit_target("holds", "the slowest reply", figures.SLOWEST_REPLY, HELD, 1000, " ms"),
    _ratio_target(
        "holds",
        "p99 lateness, with a hold / without",
        figures.P99_LATENESS,
        UNTOUCHED,
        HELD,
        AT_MOST,
        2,
    ),
    _limit_target("calendars", "the slowest reply", figures.SLOWEST_REPLY, EDITED, 1000, " ms"),
    _ratio_target(
        "calendars",
        "p99 lateness, with edits / without",
        figures.P99_LATENESS,
        UNEDITED,
        EDITED,
        AT_MOST,
        2,
    ),
    _limit_target(
        "far-database", "p99 lateness", figures.P99_LATENESS, hard_database.UNLIMITED, 60, " ms"
    ),
    Target(
        "far-database",
        f"starts a second, under a limit of {hard_database.LIMIT}",
        partial(_value, "far-database", figures.RATE, hard_database.LIMITED),
        AT_LEAST,
        90,
        "",
    ),
    _ratio_target(
        "snapshot",
        "p99 lateness, last tenth / first",
        figures.P99_LATENESS,
        hard_database.FIRST_TENTH,
        hard_database.LAST_TENTH,
        AT_MOST,
        2,
    ),
    Target(
        "reads", "the worst, large / small", partial(_worst, "reads", figures.SLOWDOWN), AT_MOST, 2
    ),
    Target(
        "soak", "p99 lateness, late / early", partial(_drift, figures.P99_LATENESS), AT_MOST, 1.25
    ),
    Target("soak", "memory, late / early", partial(_drift, figures.MEMORY), AT_MOST, 1.1),
    Target("soak", "tables, late / early", partial(_drift, figures.ALL_TABLES), AT_MOST, 1.25),
    Target("restart", "the fresh run's extra wait", _wait_behind_backlog, AT_MOST, 0.5, " s"),
    _ratio_target(
        "worker-steady",
        "p99 lateness, worker / called",
        figures.P99_LATENESS,
        CALLED,
        POLLED,
        AT_MOST,
        2,
    ),
    _ratio_target(
        "worker-burst", "rate, worker / called", figures.RATE, CALLED, POLLED, AT_LEAST, 0.5
    ),
    _limit_target("worker-idle", "the server's CPU", figures.IDLE_CPU, MANY, 10, "%"),
    _ratio_target("worker-idle", "queries, all / ten", figures.QUERIES, FEW, MANY, AT_MOST, 1.1),
    _ratio_target(
        "alert-burst",
        "rate, with alerts / without",
        figures.RATE,
        WITHOUT_ALERTS,
        WITH_ALERTS,
        AT_LEAST,
        0.9,
    ),
    _ratio_target(
        "alert-steady",
        "p99 lateness, with alerts / without",
        figures.P99_LATENESS,
        WITHOUT_ALERTS,
        WITH_ALERTS,
        AT_MOST,
        1.1,
    ),
    Target(
        "crowding",
        "the neighbour's worst lateness",
        partial(_worst, "crowding", figures.WORST_LATENESS),
        AT_MOST,
        250,
        " ms",
    ),
    Target("reminders", "slowest list, after / before", _lists_after_reminders, AT_MOST, 2),
    Target(
        "tenfold",
        "the worst CPU for each item, tenfold / usual",
        partial(_worst, "tenfold", figures.TENFOLD_GROWTH),
        AT_MOST,
        2,
    ),
    _limit_target("alert-idle", "the server's CPU", figures.IDLE_CPU, WITH_ALERTS, 1, "%"),
    Target("alert-outage", "messages for each condition", _most_messages, AT_MOST, 1, ""),
    _limit_target("alert-outage", "launch to the message", figures.MESSAGE_DELAY, MISSED, 60, " s"),
)
