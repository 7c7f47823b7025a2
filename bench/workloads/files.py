"""The commands that read and write a large file, against the calls that they cannot do without."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.figures import SECONDS, Figures, Rows
from bench.stage import Stage
from bench.systems import SUCCEEDING, BrokenPromise, Tocsin, start_tocsin
from tests.support import clean_environment
from tocsin.files.writing import to_entry, to_yaml
from tocsin.v1.schedule_pb2 import Schedule

CALLS_ALONE, APPLY, DIFF, EXPORT = "`ApplySchedules` calls", "apply", "diff", "export"


async def files(stage: Stage) -> Rows:
    schedules = [
        Schedule(
            schedule_id=f"backup-{number:06}",
            behavior_id=SUCCEEDING,
            entity_id=f"host-{number}",
            cron=f"{number % 60} 3 1 1 *",
            labels={"team": "storage"},
            arguments={"volume": f"/data/{number}", "keep": 7},
        )
        for number in range(stage.sizes.file_schedules)
    ]
    with TemporaryDirectory() as folder:
        path = Path(folder, "schedules.yaml")
        path.write_text(to_yaml({"schedules": [*map(to_entry, schedules)]}))
        for _ in range(stage.rounds):
            async with stage.databases.fresh() as url, start_tocsin(url) as tocsin:
                began = time.monotonic()
                tocsin.apply(schedules)
                yield CALLS_ALONE, {SECONDS: time.monotonic() - began}
            async with stage.databases.fresh() as url, start_tocsin(url) as tocsin:
                yield APPLY, _timed(tocsin, len(schedules), APPLY, path)
                yield DIFF, _timed(tocsin, 0, DIFF, path)
                yield EXPORT, _timed(tocsin, len(schedules), EXPORT)


def _timed(tocsin: Tocsin, named: int, *arguments: object) -> Figures:
    """The command must print the ids of `named` schedules."""
    command = [sys.executable, "-m", "tocsin", *arguments, "--server", tocsin.server.address]
    began = time.monotonic()
    printed = subprocess.check_output(command, env=clean_environment(), text=True)
    seconds = time.monotonic() - began
    if printed.count("backup-") != named:
        raise BrokenPromise(f"{arguments[0]} did not name {named} schedules")
    return {SECONDS: seconds}
