"""Fills every table through the API, and dumps the database."""

import json
import subprocess

from tests.api.vocabulary import DAY, HOUR, MINUTE, Tocsin, now, utc
from tests.store.released import FLAGS, FOLDER, SECRET, shown
from tests.support import Executor, Postgres, Server, fail, sql, succeed
from tests.web.site import Site
from tocsin.store.embedded.account import account_for
from tocsin.store.embedded.binaries import find_binaries

FAR = utc("2200-01-01")


def fill(tocsin):
    """Returns what a later test needs to know."""
    cursor = next(tocsin.call("WatchExecutions")).cursor
    limits = {"max_concurrency": 5, "max_starts_per_second": 100, "timeout": MINUTE}
    tocsin.register(batch=True, secret=SECRET, retry_policy={"max_retries": 1}, **limits)
    hook = {"url": "https://ops:password@hooks.example/run", "format": "WEBHOOK_FORMAT_VCF"}
    only = {"requires_entity": True, "manual_only": True}
    tocsin.call(
        "RegisterBehavior",
        behavior={"behavior_id": "hook", "webhook": hook, "secret": SECRET, **only},
    )

    tocsin.create(
        display_name="Sauvegarde d'été",
        labels={"team": "storage"},
        cron="0 30 2 * * MON-FRI",
        time_zone="Europe/Paris",
        entity_id="vm-7",
        arguments={"keep": 7, "paths": ["/srv", None], "dry": False},
        start_time=FAR,
        end_time=FAR + 365 * DAY,
        max_runs=200,
        jitter=MINUTE,
        exclusions=[{"first_date": "2200-01-02", "last_date": "2200-01-03"}],
        max_delay=HOUR,
        catch_up="CATCH_UP_ALL",
        overlap="OVERLAP_REPLACE",
        retry_policy={"backoff": "BACKOFF_EXPONENTIAL", "factor": 3, "max_retry_delay": DAY},
    )
    tocsin.answer(succeed(bytes=7), fail("no use", permanent=True), fail("disk full"))
    tocsin.wait(tocsin.trigger())
    invoked = tocsin.wait(tocsin.invoke(request_id="once"))
    retrying = tocsin.create(
        schedule_id="retries", at=now(), retry_policy={"retry_delay": 30_000 * DAY}
    )
    tocsin.reaches("RETRYING", retrying.future)
    for rpc in ("DeactivateSchedule", "DeleteSchedule"):
        tocsin.call(rpc, schedule_id=tocsin.create(schedule_id=rpc).schedule_id)

    for resource, level in (("schedule_id", "READ"), ("behavior_id", "INVOKE")):
        grant = {"principal": "reader", resource: tocsin.id, "level": f"ACCESS_LEVEL_{level}"}
        tocsin.call("SetGrant", grant=grant)
    token = tocsin.call("CreateToken", principal="reader", expire_time=FAR).token
    Site(tocsin.server, tocsin.executor).submit("/sign-in", {"token": token})
    tocsin.call("HoldDispatch", note="for the upgrade")
    return {"cursor": cursor, "token": token, "invoked": invoked.execution_id}


def dump(postgres, url):
    """As plain statements, less what only psql reads."""
    programs = find_binaries(None, None, account_for(postgres.data_dir))
    pg_dump = (programs / "postgres").resolve().with_name("pg_dump")
    command = [pg_dump, "--inserts", "--no-owner", "--no-toast-compression", url]
    lines = subprocess.check_output(command, text=True).splitlines(keepends=True)
    return "".join(line for line in lines if line.strip() and not line.startswith(("--", "\\")))


with Postgres() as postgres, Executor() as executor:
    url = postgres.create_database()
    with Server(database_url=url, **FLAGS) as server:
        facts = fill(Tocsin(server, executor, "backup"))
        facts["shown"] = shown(server, facts["cursor"])
        server.stop()
    ((version,),) = sql(url, "SELECT max(name) FROM schema_migrations")
    (FOLDER / f"{version}.sql").write_text(dump(postgres, url), "utf-8")
    (FOLDER / f"{version}.json").write_text(json.dumps(facts, indent=1) + "\n", "utf-8")
