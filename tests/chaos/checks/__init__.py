"""The checker: pure functions of the evidence, which share no code with Tocsin."""

from tests.chaos.checks import (
    accounting,
    alerts,
    chains,
    clock,
    events,
    holds,
    locks,
    overlap,
    processes,
    repeats,
    requests,
    sending,
    staleness,
    workers,
)
from tests.chaos.checks.index import Index

_CHECKS = {
    "unaccounted": (accounting.due_times, accounting.outcomes),
    "stalled": (accounting.recovery,),
    "stale": (staleness.on_record, staleness.at_executors),
    "twice": (sending.once, sending.on_record),
    "repeated": (repeats.at_executors, repeats.on_record),
    "request": (
        requests.answered,
        requests.manual_runs,
        requests.cancellations,
        requests.arguments,
    ),
    "overlap": (overlap.on_record, overlap.at_executors),
    "limit": (overlap.concurrency, overlap.rate),
    "lock": (locks.holders,),
    "starved": (locks.turns, locks.recovery),
    "held": (holds.starts,),
    "chain": (chains.children, chains.outcomes),
    "worker": (workers.takers, workers.the_dead),
    "alert": (alerts.reports, alerts.counts),
    "undelivered": (alerts.deliveries, alerts.order),
    "events": (events.stream, events.histories, events.times),
    "clock": (clock.jumps,),
    "process": (processes.exits, processes.complaints),
}


def check(evidence, kinds=_CHECKS):
    """The violations in words, by kind. Empty if the promises were kept."""
    index = Index(evidence)
    found = {
        kind: [violation for one in _CHECKS[kind] for violation in one(index)] for kind in kinds
    }
    return {kind: violations for kind, violations in found.items() if violations}
