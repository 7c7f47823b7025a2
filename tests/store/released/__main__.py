"""Fills every table through the API, and dumps the database."""

import json
import subprocess
import time
from types import SimpleNamespace

from tests.api.vocabulary import DAY, HOUR, MINUTE, SECOND, Tocsin, now, utc
from tests.store.released import FLAGS, FOLDER, SECRET, shown
from tests.support import Executor, Postgres, Server, fail, sql, succeed
from tests.web.site import Site
from tocsin.domain.clock_jumps import SMALLEST_OUTAGE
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
    fill_fleet(tocsin)
    fill_team(tocsin)

    for resource, level in (("schedule_id", "READ"), ("behavior_id", "INVOKE")):
        grant = {"principal": "reader", resource: tocsin.id, "level": f"ACCESS_LEVEL_{level}"}
        tocsin.call("SetGrant", grant=grant)
    token = tocsin.call("CreateToken", principal="reader", expire_time=FAR).token
    Site(tocsin.server, tocsin.executor).submit("/sign-in", {"token": token})
    tocsin.call("HoldDispatch", note="for the upgrade")
    return {"cursor": cursor, "token": token, "invoked": invoked.execution_id}


def fill_fleet(tocsin):
    """A worker fails at a run with a long log, which an alert reports and a chain follows."""
    earlier_calls = len(tocsin.calls())
    tocsin.answer(succeed(), succeed())
    brake = {"count": 9, "within": DAY}
    agent = {"behavior_id": "agent", "worker": {}, "idempotent": True, "hold_after_failures": brake}
    tocsin.call("RegisterBehavior", behavior=agent)
    christmas = {"first_date": "2200-12-24", "last_date": "2200-12-26"}
    closed = {"calendar_id": "closed", "dates": [christmas], "weekends": True}
    tocsin.call("PutCalendar", calendar=closed)
    tocsin.call("PutCalendar", calendar={"calendar_id": "public", "holidays": "DE-BY"})
    selector = {"behavior_id": "agent"}
    alert = {"alert_id": "on-call", "selector": selector, "behavior_id": tocsin.id}
    tocsin.call("PutAlert", alert={**alert, "group_for": SECOND, "repeat_every": DAY})

    on_agent = {"behavior_id": "agent", "entity_id": "vm-7", "lock": "rack-1"}
    tocsin.create(
        schedule_id="patch",
        cron="@daily",
        start_time=FAR,
        start_within=HOUR,
        calendars=["closed"],
        on_excluded="ON_EXCLUDED_NEXT_DAY",
        delete_after_finish=DAY,
        **on_agent,
    )
    child = {"schedule_id": "reboot", "after": {"schedule_id": "patch"}, **on_agent}
    tocsin.call("CreateSchedule", schedule=child)
    tocsin.update("display_name", schedule_id="reboot", display_name="Edited")
    tocsin.call("TriggerSchedule", schedule_id="patch", arguments={"only": "kernel"})

    tocsin.create(
        schedule_id="fails", at=now(), retry_policy={"max_retries": 0}, behavior_id="agent"
    )
    for _ in range(2):
        poll = {"behavior_ids": ["agent"], "worker_id": "vm-7", "max_attempts": 1}
        token = tocsin.call("PollAttempts", **poll).attempts[0].attempt_token
        report = {"log": "unpacking…\n" * 100, "progress": {"fraction": 0.5, "message": "half"}}
        tocsin.call("HeartbeatExecution", attempt_token=token, **report)
        failure = {"message": "no space", "permanent": True}
        tocsin.call("CompleteExecution", attempt_token=token, failure=failure)
    tocsin.calls(earlier_calls + 2)  # FAILED, and MISSED for the child.
    tocsin.call("HoldDispatch", hold_id="freeze", selector=selector, start_time=FAR, strict=True)


def fill_team(tocsin):
    limits = {"allowed_hosts": ["*.example", "10.1.0.0/16"], "max_schedules": 50}
    tocsin.call("PutNamespace", namespace={"namespace_id": "db", **limits})
    members = {}
    for name, level in (("owner", "FULL_CONTROL"), ("guest", "READ_WRITE")):
        grant = {"principal": name, "namespace_id": "db", "level": f"ACCESS_LEVEL_{level}"}
        tocsin.call("SetGrant", grant=grant)
        token = tocsin.call("CreateToken", principal=name, expire_time=FAR).token
        members[name] = Tocsin(SimpleNamespace(api=tocsin.server.connect(token)), None, "db/dump")
    hook = {"url": "https://db.example/dump?key=sealed", "format": "WEBHOOK_FORMAT_PLAIN"}
    members["owner"].call("RegisterBehavior", behavior={"behavior_id": "db/dump", "webhook": hook})
    members["guest"].create(start_time=FAR)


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
        server.stop()
        # An outage goes on record as a jump of the clock.
        time.sleep(SMALLEST_OUTAGE.total_seconds() + 1)
        facts["shown"] = shown(server.start(), facts["cursor"])
        server.stop()
    # As a replica leaves it that stops before it has planned everything again after a step.
    sql(url, "INSERT INTO replans VALUES ('backup', now())")
    ((version,),) = sql(url, "SELECT max(name) FROM schema_migrations")
    (FOLDER / f"{version}.sql").write_text(dump(postgres, url), "utf-8")
    (FOLDER / f"{version}.json").write_text(json.dumps(facts, indent=1) + "\n", "utf-8")
