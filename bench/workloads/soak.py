"""A long, heavy, steady load while retention deletes what it leaves behind."""

import sys

from bench.databases import table_mib
from bench.figures import ALL_TABLES, DATABASE_PER_START, MEMORY, WAL_PER_START, Figures, Rows
from bench.plan import Plan
from bench.sizes import SOAK_PARTS
from bench.stage import Stage
from bench.systems import TOCSIN, Tocsin
from bench.usage import resident_mib
from bench.worker import sleep_until
from bench.workloads.steady import lateness


async def soak(stage: Stage) -> Rows:
    count, span = stage.sizes.soak_schedules, stage.sizes.soak_seconds // SOAK_PARTS
    samples: dict[Plan, Figures] = {}
    async with stage.loaded(TOCSIN, count, span * SOAK_PARTS, retention=f"{span}s") as (
        tocsin,
        plan,
    ):
        await sleep_until(plan.first - 0.3)
        before = _costs(stage, tocsin)
        for first in range(plan.first, plan.last + 1, span):
            part = Plan(count, first, span)
            await sleep_until(part.last + 0.7)
            after = _costs(stage, tocsin)
            each = {name: (after[name] - before[name]) / (count * span) for name in after}
            samples[part], before = each | _sizes(tocsin), after
            print(f"  {len(samples)} of {SOAK_PARTS}", file=sys.stderr)
        starts = await tocsin.finish(plan)
    for part, sample in samples.items():
        yield f"to {part.last + 1 - plan.first} s", lateness(part.measured(starts)) | sample


def _costs(stage: Stage, tocsin: Tocsin) -> Figures:
    """Running totals, yet to be divided by the starts."""
    return {
        WAL_PER_START: stage.databases.wal_bytes() / 1024,
        DATABASE_PER_START: stage.databases.busy_seconds(tocsin.server.database_url) * 1e6,
    }


def _sizes(tocsin: Tocsin) -> Figures:
    tables = table_mib(tocsin.server.database_url)
    large = {f"{name}, MiB": size for name, size in tables.items() if size >= 1}
    return {MEMORY: resident_mib(tocsin.pid), ALL_TABLES: sum(tables.values())} | large
