"""The benchmark's command line."""

import asyncio
import sys
from contextlib import AsyncExitStack, ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter
from cyclopts.validators import Number

from bench import report
from bench.catalogue import GROUPS, WORKLOADS
from bench.databases import Databases
from bench.results import Results, load, save
from bench.run import run
from bench.sizes import TINY, Sizes
from bench.stage import Stage
from bench.systems import PYTHON_PEERS, SYSTEMS, TOCSIN
from bench.worker import ROOT
from tests.support import Postgres

PUBLISHED = ROOT / "bench" / "published.json"
FULL = Sizes()

app = App(name="python -m bench", version_flags=(), default_parameter=Parameter(negative=()))


@app.default
def main(
    *workloads: Literal[*WORKLOADS, *GROUPS],
    only: tuple[Literal[*SYSTEMS], ...] = (),
    rounds: Annotated[int, Parameter(validator=Number(gte=1))] = 3,
    tiny: bool = False,
    database_url: str | None = None,
    keep: bool = False,
    results: Path | None = None,
    write_docs: bool = False,
    sizes: Annotated[Sizes, Parameter(name="*", group="Sizes")] = FULL,
) -> None:
    """Measures Tocsin against other schedulers, and at scale.

    Parameters
    ----------
    workloads
        Workloads, or groups of them. Default: comparison.
    only
        Measure only this system. May be repeated.
    rounds
        How often to measure each. The soak runs once.
    tiny
        Sizes that show only that the benchmark works.
    database_url
        A PostgreSQL on this machine, in which to create databases. Default: a temporary one.
    keep
        Leave those databases there afterwards.
    results
        Where results gather. Default: bench/results.json; at other sizes, results-trial.json.
    write_docs
        Put the results in the manual, beside its figures of other workloads. Alone, it measures
        nothing.
    """
    sizes = TINY if tiny else sizes
    path = results or ROOT / "bench" / ("results.json" if sizes == FULL else "results-trial.json")
    asked = workloads or (() if write_docs else ("comparison",))
    names = list(dict.fromkeys(name for each in asked for name in GROUPS.get(each, [each])))
    systems = [name for key, name in SYSTEMS.items() if key in (only or SYSTEMS)]
    if not any(WORKLOADS[name].with_peers for name in names):
        systems = [TOCSIN]
    if TOCSIN not in systems:
        names = [name for name in names if WORKLOADS[name].with_peers]
    for name in PYTHON_PEERS:
        if name in systems and not find_spec(name.lower()):
            sys.exit(f"{name} is missing: pip install -e '.[bench]', or use --only tocsin")

    async def measure(databases: Databases) -> Results:
        async with AsyncExitStack() as stack:
            return await run(names, Stage(sizes, rounds, systems, databases, stack), path)

    measured: Results = {}
    if names:
        with ExitStack() as stack:
            url = database_url or stack.enter_context(Postgres()).url()
            measured = asyncio.run(measure(Databases(url, keep)))
        print(report.details(measured), report.summary(measured), sep="\n")
        print(f"The results are in {path}", file=sys.stderr)
    if write_docs:
        save(PUBLISHED, measured if names else load(path))
        report.write_docs(load(PUBLISHED), ROOT / "docs")
    if failed := [name for name in names if name not in measured]:
        sys.exit(f"Failed: {', '.join(failed)}")


app()
