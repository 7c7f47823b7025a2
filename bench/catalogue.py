"""Every workload, in the order in which they run and are reported."""

from collections.abc import Callable
from dataclasses import dataclass

from bench.figures import Rows
from bench.stage import Stage
from bench.workloads import (
    alerts,
    backlog,
    burst,
    calendars,
    calls,
    crowding,
    files,
    flood,
    hard_database,
    holds,
    idle,
    outage,
    polling,
    reads,
    reminders,
    restart,
    soak,
    steady,
    tenfold,
    unreachable,
    watchers,
    webhooks,
)


@dataclass(frozen=True)
class Workload:
    measure: Callable[[Stage], Rows]
    setup: str
    """In words, with fields of `Sizes` to fill in."""

    with_peers: bool = False


_BURST = "{burst_schedules:,} schedules due in the same second"
_STEADY = "{steady_schedules:,} schedules due every second for {steady_seconds} s"
_DATABASES = "{small_schedules:,} or {large_schedules:,} idle schedules, with five past runs each"

COMPARISON = {
    "burst": Workload(burst.burst, _BURST, with_peers=True),
    "backlog": Workload(backlog.backlog, _BURST + ", held until all wait, and then released"),
    "behaviors": Workload(
        burst.behaviors, _BURST + ", over {behaviors:,} behaviors at one executor"
    ),
    "varied": Workload(burst.varied, _BURST + ", over {expressions:,} expressions and many zones"),
    "plain": Workload(burst.plain, _BURST + ", with one `Execute` call each"),
    "steady": Workload(steady.steady, _STEADY, with_peers=True),
    "calls": Workload(
        calls.calls, "{calls:,} calls of each kind from {clients} clients", with_peers=True
    ),
}
SCALE = {
    "webhooks": Workload(webhooks.webhooks, "{webhooks:,} webhooks due in the same second"),
    "unreachable": Workload(
        unreachable.unreachable, "{unreachable_executors:,} executors down, with a run due for each"
    ),
    "files": Workload(files.files, "a YAML file of {file_schedules:,} schedules"),
    "jitter": Workload(
        backlog.jitter, "{steady_schedules:,} jittered starts a second for {steady_seconds} s"
    ),
    "far-database": Workload(
        hard_database.far, _STEADY + ", with the database {round_trip_ms} ms away"
    ),
    "snapshot": Workload(
        hard_database.snapshot,
        "{soak_schedules:,} starts a second, under a snapshot held for {snapshot_seconds} s",
    ),
    "crowding": Workload(
        crowding.crowding, "{crowding_calls} calls at once of each RPC, for {crowding_seconds} s"
    ),
    "reminders": Workload(reminders.reminders, "{reminders:,} reminders that come and go"),
    "watchers": Workload(watchers.watchers, _STEADY + ", and {watchers:,} watchers"),
    "locks": Workload(burst.locks, _BURST + ", without locks and with one each"),
    "flood": Workload(flood.flood, _STEADY + ", while a command prints {flood_mib:,} MiB"),
    "restart": Workload(
        restart.restart, "one due run behind {outdated_futures:,} outdated futures"
    ),
    "soak": Workload(soak.soak, "{soak_schedules:,} starts a second for {soak_seconds} s"),
    "holds": Workload(holds.holds, _STEADY + ", and a hold over {held_schedules:,} others"),
    "calendars": Workload(
        calendars.calendars, _STEADY + ", and a calendar of {held_schedules:,} others"
    ),
    "hold-backlog": Workload(
        holds.backlog, _STEADY + ", and {held_schedules:,} runs of their behavior that are held"
    ),
    "reads": Workload(reads.reads, "calls on a database of " + _DATABASES),
    "idle": Workload(idle.idle, "a burst of {idle_burst:,} among " + _DATABASES),
    "tenfold": Workload(tenfold.tenfold, "each feature at a usual size, and at ten times that"),
}
WORKERS = {
    "worker-steady": Workload(polling.worker_steady, _STEADY),
    "worker-burst": Workload(polling.worker_burst, _BURST),
    "worker-idle": Workload(polling.worker_idle, "10 or {idle_workers:,} workers with nothing due"),
}
_ALERTED = "{alerted_schedules:,} idle schedules, without alerts and with {alerts:,}"
ALERTS = {
    "alert-burst": Workload(alerts.burst, f"{_BURST} among {_ALERTED}"),
    "alert-steady": Workload(alerts.steady, f"{_STEADY} among {_ALERTED}"),
    "alert-idle": Workload(alerts.idle, _ALERTED),
    "alert-outage": Workload(outage.outage, "an outage that drops {outage_schedules:,} schedules"),
}
WORKLOADS = COMPARISON | SCALE | WORKERS | ALERTS
GROUPS = {
    "comparison": COMPARISON,
    "scale": SCALE,
    "workers": WORKERS,
    "alerts": ALERTS,
    "all": WORKLOADS,
}
