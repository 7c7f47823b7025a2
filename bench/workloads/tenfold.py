"""Each feature at a usual size and at ten times that. An item should cost about the same."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from itertools import pairwise
from math import ceil

import grpc

from bench.figures import TENFOLD_COST, TENFOLD_GROWTH, USUAL_COST, USUAL_ITEMS, Rows
from bench.principals import ADMIN_TOKEN, call, new_principal
from bench.stage import Stage
from bench.systems import FAILING, PATIENCE, SUCCEEDING, BrokenPromise, start_tocsin
from bench.trial import Trial, due_now
from tests.support import sql
from tests.support.api import CHANNEL_OPTIONS
from tocsin.v1.schedule_pb2 import Schedule

_LINE = "a line of output, as long as most are\n"
_CLIENTS = 16
_SUCCEEDED = "EXECUTION_STATE_SUCCEEDED"
_LISTS = {
    "schedules": ("ListSchedules", {}),
    "schedules, soonest first": ("ListSchedules", {"soonest_first": True}),
    "executions": ("ListExecutions", {}),
    "executions, by end time": ("ListExecutions", {"order": "EXECUTION_ORDER_END_TIME"}),
    "behaviors": ("ListBehaviors", {}),
    "grants": ("ListGrants", {}),
    "audit records": ("ListAuditRecords", {}),
    "summary": ("SummarizeExecutions", {"mishap_groups": 10}),
    "status": ("GetStatus", {}),
}


async def tenfold(stage: Stage) -> Rows:
    """The first pass warms up. What a pass leaves behind can only make the next one dearer."""
    size = stage.sizes.usual_size
    async with (
        stage.databases.fresh() as url,
        start_tocsin(url, admin_token=ADMIN_TOKEN) as tocsin,
        grpc.aio.insecure_channel(tocsin.server.address, CHANNEL_OPTIONS) as channel,
    ):
        sizes = {"warm": size // 5, "usual": size, "tenfold": 10 * size}
        trials = {name: Trial(tocsin, channel, size, name) for name, size in sizes.items() if size}
        for trial in trials.values():
            for feature in FEATURES:
                # Statistics are mostly taken at rest, when no run is open and none has failed.
                sql(url, "ANALYZE")
                await feature(trial)
    for row, (size, usual) in trials["usual"].costs.items():
        _, large = trials["tenfold"].costs[row]
        figures = {USUAL_ITEMS: size, USUAL_COST: usual, TENFOLD_COST: large}
        yield row, figures | {TENFOLD_GROWTH: large / usual}


async def _alerts(trial: Trial) -> None:
    async def fail(ids: list[str]) -> None:
        runs = [due_now(name, FAILING, retry_policy={"max_retries": 0}) for name in ids]
        await asyncio.to_thread(trial.tocsin.apply, runs)

    ids, outage = trial.ids("outage", 3 * trial.size), f"{trial.prefix}-outage"
    async with _alerts_on(trial, 10 * [outage]):
        with trial.measuring("failures that ten alerts report", len(ids)):
            async with _successes(trial, 10):
                await fail(ids)
        with trial.measuring("deletions that end those failures", len(ids)):
            async with _successes(trial, 10):
                await _delete(trial, id_prefix=outage)
    teams = trial.ids("team", trial.size)
    async with _alerts_on(trial, teams):
        with trial.measuring("alerts, with three failures each", len(teams)):
            async with _successes(trial, len(teams)):
                await fail([f"{team}-{number}" for team in teams for number in range(3)])


@asynccontextmanager
async def _alerts_on(trial: Trial, prefixes: list[str]) -> AsyncIterator[None]:
    alert_ids = trial.ids("alert", len(prefixes))
    for name, prefix in zip(alert_ids, prefixes, strict=True):
        alert = {"alert_id": name, "behavior_id": SUCCEEDING, "selector": {"id_prefix": prefix}}
        await trial.call("PutAlert", alert=alert | {"group_for": timedelta(seconds=1)})
    yield
    for name in alert_ids:
        await trial.call("DeleteAlert", alert_id=name)


async def _workers(trial: Trial) -> None:
    async def work(machine: str) -> None:
        for _ in range(2):
            (token,) = await _take(trial, fleet, 1, entity_ids=[machine], worker_id=machine)
            await trial.call("CompleteExecution", attempt_token=token, result={})

    fleet, machines = _worker_behavior(trial, "fleet"), trial.ids("machine", trial.size)
    everyone = 2 * machines + trial.ids("missing", trial.size)
    ids = trial.ids("patch", len(everyone))
    runs = [due_now(name, fleet, entity_id=it) for name, it in zip(ids, everyone, strict=True)]
    trial.tocsin.apply(runs)
    with trial.measuring("workers, with two runs each", len(machines)):
        await asyncio.gather(*map(work, machines))
    await _delete(trial, behavior_id=fleet)


async def _logs(trial: Trial) -> None:
    async def append(token: str, lines: range) -> None:
        async with clients:
            for line in lines:
                offset = line * len(_LINE)
                await trial.call(
                    "HeartbeatExecution", attempt_token=token, log=_LINE, log_offset=offset
                )

    async def follow(opened: asyncio.Barrier) -> str:
        stream = aiter(trial.call("StreamLog", execution_id=run.execution_id, follow=True))
        first = await anext(stream)
        await opened.wait()
        return first.text + "".join([part.text async for part in stream])

    printing, clients = _worker_behavior(trial, "print"), asyncio.Semaphore(_CLIENTS)
    run = (await trial.call("InvokeBehavior", behavior_id=printing)).execution
    (token,), lines = await _take(trial, printing, 1), trial.size
    with trial.measuring("lines of one log, a call each", lines):
        await append(token, range(lines))
    followers = ceil(trial.size / 4)
    with trial.measuring("followers of one log", followers):
        opened = asyncio.Barrier(followers + 1)
        following = asyncio.gather(*(follow(opened) for _ in range(followers)))
        await opened.wait()
        await append(token, range(lines, lines + 1))
        await trial.call("CompleteExecution", attempt_token=token, result={})
        if set(await following) != {(lines + 1) * _LINE}:
            raise BrokenPromise("a follower did not get the whole log")
    trial.tocsin.apply([due_now(name, printing) for name in trial.ids("print", trial.size)])
    tokens = await _take(trial, printing, trial.size)
    with trial.measuring("logs at once, of two lines each", len(tokens)):
        await asyncio.gather(*(append(token, range(2)) for token in tokens))
    await trial.call(
        "CompleteAttempts", completions=[{"attempt_token": it, "result": {}} for it in tokens]
    )


async def _lock(trial: Trial) -> None:
    runs = [due_now(name, lock="one") for name in trial.ids("locking", trial.size)]
    with trial.measuring("runs that share one lock", len(runs)):
        async with _successes(trial, len(runs)):
            await asyncio.to_thread(trial.tocsin.apply, runs)


async def _chains(trial: Trial) -> None:
    roots, wide = trial.ids("root", 10), ceil(trial.size / 10)
    tree = {f"{root}-{number}": root for root in roots for number in range(wide)}
    await _run_chain(trial, "children of each of ten parents", wide, tree)
    steps = trial.ids("step", 1 + ceil(trial.size / 25))
    chain = {child: parent for parent, child in pairwise(steps)}
    await _run_chain(trial, "steps of one chain", len(chain), chain)


async def _run_chain(trial: Trial, row: str, size: int, parents: dict[str, str]) -> None:
    roots = set(parents.values()) - parents.keys()
    schedules = [Schedule(schedule_id=it, behavior_id=SUCCEEDING, cron="@yearly") for it in roots]
    schedules += [
        Schedule(schedule_id=name, behavior_id=SUCCEEDING, after={"schedule_id": parent})
        for name, parent in parents.items()
    ]
    trial.tocsin.apply(schedules)
    with trial.measuring(row, size, len(schedules)):
        async with _successes(trial, len(schedules)):
            await asyncio.gather(*(trial.call("TriggerSchedule", schedule_id=it) for it in roots))


async def _http(trial: Trial) -> None:
    api, ids = trial.tocsin.server.over("http").api, trial.ids("http", trial.size)
    fields = {"behavior_id": SUCCEEDING, "cron": "@yearly", "arguments": {"disks": ["a", "b"]}}
    with trial.measuring("schedules in an apply, as JSON", len(ids)):
        call(api, "ApplySchedules", schedules=[Schedule(schedule_id=it, **fields) for it in ids])
    with trial.measuring("schedules in a page, as JSON", len(ids)):
        page = call(api, "ListSchedules", id_prefix=ids[0][:-5], page_size=len(ids))
    if len(page.schedules) != len(ids):
        raise BrokenPromise(f"a page had {len(page.schedules)} of {len(ids)} schedules")


async def _namespaces(trial: Trial) -> None:
    """The small namespace comes first, so that lists of the newest find it last."""
    tocsin, (small, *others) = trial.tocsin, trial.ids("space", 1 + trial.size // 2)
    for name in (small, *others):
        await trial.call("PutNamespace", namespace={"namespace_id": name})
        grant = {"principal": name, "namespace_id": name, "level": "ACCESS_LEVEL_FULL_CONTROL"}
        await trial.call("SetGrant", grant=grant)
        tocsin.register(f"{name}/work", worker={})
    # A schedule in no namespace has a grant of its own, for the principal that created it.
    stranger = new_principal(tocsin, f"{trial.prefix}-stranger")
    foreign = 10 * len(others) + 10 * trial.size
    async with _successes(trial, 10 + foreign):
        tocsin.apply([due_now(f"{it}/{n}") for it in (small, *others) for n in range(10)])
        for part in range(10):
            runs = [due_now(name) for name in trial.ids(f"own-{part}", trial.size)]
            await asyncio.to_thread(call, stranger, "ApplySchedules", schedules=runs)
    tocsin.apply([Schedule(schedule_id=f"{small}/next", behavior_id=SUCCEEDING, cron="@yearly")])
    sql(tocsin.server.database_url, "ANALYZE")
    owner = tocsin.server.connect((await trial.call("CreateToken", principal=small)).token)
    calls = min(trial.size, 50)
    for row, (rpc, fields) in _LISTS.items():
        call(owner, rpc, **fields)
        with trial.measuring(f"a small namespace's {row}", foreign, calls):
            for _ in range(calls):
                call(owner, rpc, **fields)


FEATURES = (_http, _lock, _chains, _logs, _workers, _alerts, _namespaces)


@asynccontextmanager
async def _successes(trial: Trial, count: int) -> AsyncIterator[None]:
    """Waits after the block until that many runs have succeeded since it began."""
    watch = trial.call("WatchExecutions", behavior_id=SUCCEEDING, states=[_SUCCEEDED])
    await watch.read()
    yield
    while count > 0:
        count -= len((await watch.read()).events)
    watch.cancel()


def _worker_behavior(trial: Trial, name: str) -> str:
    trial.tocsin.register(behavior_id := f"{trial.prefix}-{name}", worker={})
    return behavior_id


async def _take(trial: Trial, behavior_id: str, count: int, **worker: object) -> list[str]:
    """Polls for that many attempts, and returns their tokens."""
    tokens: list[str] = []
    async with asyncio.timeout(PATIENCE):
        while missing := count - len(tokens):
            poll = {"behavior_ids": [behavior_id], "max_attempts": missing, "worker_id": "one"}
            reply = await trial.call("PollAttempts", **poll | worker)
            tokens += [attempt.attempt_token for attempt in reply.attempts]
    return tokens


async def _delete(trial: Trial, **selector: str) -> None:
    bulk = {"selector": selector, "action": "BULK_ACTION_DELETE"}
    while (await trial.call("BulkChangeSchedules", **bulk)).next_page_token:
        pass
