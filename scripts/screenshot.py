"""Makes the README's picture of the dashboard: `python -m scripts.screenshot`.

A real server runs an invented company's schedules for a day, against an executor that answers
from a script. The day passes in about a minute, since Tocsin goes by the database's clock, and
libfaketime moves that on to each due time. It needs `chromium` and `faketime` on the PATH.
"""

import shlex
import subprocess
import tempfile
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.support import Executor, Server, eventually, fail, free_port, succeed
from tests.support.tools import require
from tests.web.chromium import chromium
from tests.web.site import Site
from tocsin.store.embedded.account import account_for
from tocsin.store.embedded.binaries import find_binaries
from tocsin.v1.cluster_pb2 import GetStatusRequest
from tocsin.v1.schedule_pb2 import ListSchedulesRequest

PICTURE = Path(__file__).parents[1] / "docs/images/dashboard.png"

MIDNIGHT = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
HOUR = timedelta(hours=1)
# A replica reads the database's clock once a second.
NOTICE = timedelta(seconds=1.5)

SCHEDULES = [
    ("orders-backup", "Orders database backup", "backup", "0 2 * * *"),
    ("ledger-backup", "Ledger backup", "backup", "0 */4 * * *"),
    ("snapshot-volumes", "Snapshot volumes", "backup", "0 */6 * * *"),
    ("rotate-db-password", "Rotate database password", "rotate", "0 */2 * * *"),
    ("renew-certificates", "Renew certificates", "rotate", "0 5 * * *"),
    ("sync-directory", "Sync the user directory", "sync", "0 4-23 * * *"),
    ("sync-prices", "Sync price lists", "sync", "0 6-20 * * *"),
    ("sync-stock", "Sync stock levels", "sync", "0 8-17 * * *"),
    ("export-invoices", "Export invoices", "report", "0 7-19 * * *"),
    ("sales-report", "Sales report", "report", "0 9,12,15,18 * * *"),
    ("prune-images", "Prune old images", "cleanup", "0 0,1,3,22 * * *"),
    ("reboot-kiosks", "Reboot kiosks", "reboot", "0 9 * * *"),
]


class DatabaseClock:
    """A folder of PostgreSQL programs whose time of day can be set."""

    def __init__(self, folder):
        self._offset = folder / "offset"
        self.set(MIDNIGHT - 14.5 * HOUR)
        real = find_binaries(None, None, account_for(folder))
        ask = [require("faketime"), "-f", "+0", "printenv", "LD_PRELOAD"]
        library = subprocess.check_output(ask, text=True).strip()
        (folder / "initdb").symlink_to(real / "initdb")
        (folder / "postgres").write_text(
            f"#!/bin/sh\nexport LD_PRELOAD={shlex.quote(library)} FAKETIME_NO_CACHE=1\n"
            f"export FAKETIME_DONT_FAKE_MONOTONIC=1 FAKETIME_TIMESTAMP_FILE={self._offset}\n"
            f'exec {shlex.quote(str(real / "postgres"))} "$@"\n'
        )
        (folder / "postgres").chmod(0o755)
        folder.chmod(0o755)

    def set(self, moment):
        draft = self._offset.with_suffix(".new")
        draft.write_text(f"{moment.timestamp() - time.time():+.3f}\n")
        draft.chmod(0o644)
        draft.replace(self._offset)


def set_up(site):
    for behavior in ("backup", "sync", "report", "cleanup"):
        site.register(behavior, retry_policy={"max_retries": 1})
    site.register("rotate", retry_policy={"backoff": "BACKOFF_QUADRATIC"})
    site.register("reboot", f"127.0.0.1:{free_port()}")
    for schedule_id, name, behavior, cron in SCHEDULES:
        labels = {"team": "finance" if behavior == "report" else "platform"}
        site.create(schedule_id, display_name=name, behavior_id=behavior, cron=cron, labels=labels)
    refused = fail("db-2.internal refused the login: too many connections for role rotator")
    site.executor.script("rotate-db-password", *[succeed()] * 10, then=refused)
    rejected = fail("the supplier's feed answered 502 Bad Gateway")
    site.executor.script("sync-prices", *[succeed()] * 5, rejected, rejected)


def run_until(end, site, clock):
    """Lets every attempt that is planned before `end` happen."""

    def now():
        return site.api.cluster.GetStatus(GetStatusRequest()).time.ToDatetime(UTC)

    def next_attempt():
        schedules = site.api.schedules.ListSchedules(ListSchedulesRequest()).schedules
        reachable = (schedule for schedule in schedules if schedule.behavior_id != "reboot")
        return min(schedule.next_execution_time.ToDatetime(UTC) for schedule in reachable)

    def is_idle():
        running = site.api.cluster.GetStatus(GetStatusRequest()).running_executions
        return not running and next_attempt() > now()

    while now() < end:
        eventually(is_idle)
        moment = min(next_attempt(), end)
        clock.set(max(now(), moment - NOTICE))
        eventually(lambda moment=moment: now() > moment + NOTICE / 3)


@contextmanager
def site_after_a_day():
    with (
        tempfile.TemporaryDirectory() as programs,
        tempfile.TemporaryDirectory() as data_dir,
        Executor() as executor,
    ):
        clock = DatabaseClock(Path(programs))
        # A short cycle, so that dispatch notices each jump, with the usual max_delay.
        cycles = {"schedule_cycle": "100ms", "max_job_delay_cycles": 10_000}
        with Server(data_dir=data_dir, postgres_bin=programs, **cycles) as server:
            site = Site(server, executor)
            set_up(site)
            run_until(MIDNIGHT + 1.8 * HOUR, site, clock)
            # An outage: what was due at 02:00 is too late afterwards, and 03:00 starts late.
            server.stop()
            clock.set(MIDNIGHT + 3.07 * HOUR)
            server.start()
            run_until(MIDNIGHT + 9.2 * HOUR, site, clock)
            yield site
            server.stop()


def main():
    with site_after_a_day() as site, chromium() as browser:
        size = {"width": 1280, "height": 600}
        page = browser.new_page(viewport=size, device_scale_factor=1.5, timezone_id="UTC")
        page.goto(site.url())
        page.get_by_role("button", name="Live").wait_for()
        # The warning that the clock has stepped is of this script's own making.
        page.evaluate(
            "document.styleSheets[0].insertRule('p.callout { display: none !important }')"
        )
        PICTURE.parent.mkdir(exist_ok=True)
        page.screenshot(path=PICTURE, full_page=True)
    print(f"wrote {PICTURE}")


if __name__ == "__main__":
    main()
