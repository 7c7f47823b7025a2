"""Runs workloads, and keeps their results."""

import sys
import traceback
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from bench.catalogue import WORKLOADS
from bench.figures import number
from bench.machine import describe_run
from bench.results import Result, Results, save
from bench.stage import Stage
from bench.targets import judge


async def run(names: Sequence[str], stage: Stage, path: Path) -> Results:
    """A workload that fails has no result, and stops no other."""
    source = describe_run(stage.databases, stage.systems)
    results: Results = {}
    for name in names:
        workload = WORKLOADS[name]
        result = Result(workload.setup.format(**asdict(stage.sizes)), source)
        print(f"{name}: {result.setup}", file=sys.stderr)
        try:
            async for row, figures in workload.measure(stage):
                result.add(row, figures)
                listed = "; ".join(f"{key} {number(value)}" for key, value in figures.items())
                print(f"  {row}: {listed}", file=sys.stderr)
        except Exception:
            traceback.print_exc()
        else:
            results[name] = result
            judge(results)
            save(path, results)
    return results
