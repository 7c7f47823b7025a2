"""Runs workloads, and keeps their results."""

import sys
import traceback
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from bench import results
from bench.catalogue import WORKLOADS
from bench.figures import number
from bench.machine import describe_machine
from bench.stage import Stage
from bench.systems import PEERS, TOCSIN


async def run(names: Iterable[str], stage: Stage, path: Path) -> list[str]:
    """Returns the workloads that failed. One that fails keeps no figures, and stops no other."""
    machine = describe_machine(stage.databases)
    left_out = {TOCSIN, *PEERS} - set(stage.systems)
    failed = []
    for name in names:
        workload = WORKLOADS[name]
        if TOCSIN in left_out and not workload.with_peers:
            continue
        setup = workload.setup.format(**asdict(stage.sizes))
        print(f"{name}: {setup}", file=sys.stderr)
        stored = results.load(path)
        result = stored[name] = results.begin(stored.get(name), setup, machine, left_out)
        earlier_rows = dict(result.rows)
        try:
            async for row, figures in workload.measure(stage):
                result.add(row, figures)
                listed = "; ".join(f"{key} {number(value)}" for key, value in figures.items())
                print(f"  {row}: {listed}", file=sys.stderr)
        except Exception:
            traceback.print_exc()
            failed.append(name)
            result.rows = earlier_rows
        results.save(path, {name: result for name, result in stored.items() if result.rows})
    return failed
