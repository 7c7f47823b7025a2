"""What a decorator declares: typed arguments, schedules, and options that people also edit."""

import functools
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from uuid import UUID, uuid4

import pydantic
import pytest

from tests.client.calls import attempt
from tocsin.client import CallError, FakeRun, Run, Worker, WorkerExecutor
from tocsin.client.arguments import encode
from tocsin.structs import from_struct


class Plan(Enum):
    PRO = "pro"


class Customer(pydantic.BaseModel, strict=True):
    customer_id: UUID = pydantic.Field(alias="id")
    since: datetime


@dataclass
class Invoice:
    customer: Customer
    amount: Decimal
    due: date
    grace: timedelta
    plan: Plan
    lines: dict[int, float]


CUSTOMER = Customer(id=uuid4(), since=datetime(2030, 1, 2, 3, 4, 5, 6, tzinfo=UTC))
INVOICE = Invoice(CUSTOMER, Decimal("0.10"), date(2030, 1, 1), timedelta(days=3), Plan.PRO, {1: 2})


async def test_typed_arguments_reach_a_handler_as_they_were_scheduled(client, name):
    worker, seen = Worker(server=client.connection.server), []

    @worker.behavior(name)
    def bill(run: Run[Invoice]):
        seen.append(run.arguments)
        return run.arguments.customer

    async with worker.serving():
        await client.create_schedule(name, behavior_id=name, cron="@yearly", arguments=INVOICE)
        done = await client.wait((await client.trigger(name)).execution_id)
    assert seen == [INVOICE]
    assert str(seen[0].amount) == "0.10"
    assert done.result == {"id": str(CUSTOMER.customer_id), "since": "2030-01-02T03:04:05.000006Z"}


async def greet(run: "Run[Customer]", unused: "OnlyForCheckers" = None):  # noqa: F821
    return {"year": run.arguments.since.year}


@pytest.mark.parametrize("handler", [greet, functools.partial(greet, unused=1)])
async def test_arguments_that_do_not_fit_fail_for_good(kit, serve, handler):
    kit.behavior("greet")(handler)
    execute = (await serve(kit)).Execute
    reply = await execute(attempt("greet", arguments=encode(CUSTOMER)))
    assert from_struct(reply.result) == {"year": 2030}
    failure = (await execute(attempt("greet", arguments=encode({"id": uuid4()})))).failure
    assert failure.permanent
    assert "do not fit Customer" in failure.message and "since" in failure.message


def test_a_type_that_cannot_be_found_is_refused_at_once(kit):
    def handler(run: "Run[Missing]"): ...  # noqa: F821

    with pytest.raises(ValueError, match="name 'Missing' is not defined"):
        kit.behavior("job")(handler)


@pytest.mark.parametrize(
    "options",
    [
        {"schedule": "@daily"},
        {"schedule": {"schedule_id": "x", "cron": "@daily"}},
        {"schedules": {"cron": "@daily"}},
        {"schedules": [{"cron": "@daily"}]},
    ],
)
def test_a_schedule_in_another_shape_is_shown_the_right_one(kit, options):
    with pytest.raises(ValueError, match="write schedule="):
        kit.behavior("job", **options)


@pytest.mark.parametrize("handler", [lambda: None, lambda self, run: None])
def test_a_handler_that_could_not_be_called_is_refused_at_once(kit, handler):
    with pytest.raises(ValueError, match="must take one argument"):
        kit.behavior("job")(handler)


def test_a_secret_is_not_sent_to_a_handler_as_asterisks():
    class Login(pydantic.BaseModel):
        password: pydantic.SecretStr | None = None
        rule: str = "*" * 10

    assert from_struct(encode(Login())) == {"password": None, "rule": "*" * 10}
    with pytest.raises(ValueError, match="secret as asterisks"):
        encode({"logins": [Login(password="hunter2")]})
    assert encode(Login(password="hunter2"), "the result")["password"] == "*" * 10


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (Invoice(*[None] * 5, {1: 2**53}), r"arguments.lines.1 is 2\^53 or more"),
        (Invoice(b"bytes", *[None] * 5), "arguments.customer is of type bytes"),
        ({"a": [object()]}, r"arguments.a\[0\] cannot be sent"),
        (uuid4(), "arguments must be a dict, not UUID"),
    ],
)
def test_what_cannot_be_sent_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        encode(arguments)


def test_a_fake_run_gives_what_a_real_one_would():
    assert FakeRun(INVOICE).arguments == INVOICE
    run = FakeRun({"amount": Decimal("1.50")}, attempt=2, parent_result={"n": 1})
    assert (run.arguments, run.attempt, run.parent_result) == ({"amount": "1.50"}, 2, {"n": 1})
    run.progress(0.5, "half")
    run.write("text")
    run.cancel()
    assert (run.progress_reports, run.written) == ([(0.5, "half")], ["text"])
    assert run.wait_cancelled()


@pytest.fixture
def start(client, name):
    """Starts and stops an app whose decorator has these options."""

    async def start(**options):
        worker = Worker(server=client.connection.server)
        worker.behavior(name, **options)(lambda run: None)
        async with worker.serving():
            return await client.get_behavior(name)

    return start


async def test_a_restart_keeps_the_limits_that_an_operator_set(client, name, start):
    await start(max_concurrency=10, idempotent=True)
    await client.register_behavior(
        name, WorkerExecutor(), max_concurrency=2, max_starts_per_second=5
    )
    kept = await start(max_concurrency=10, idempotent=True)
    assert (kept.max_concurrency, kept.max_starts_per_second, kept.idempotent) == (2, 5, True)
    # This changes nothing, but the limit is the code's from then on.
    assert await start(max_concurrency=2, idempotent=True) == kept
    bare = await start()
    assert (bare.max_concurrency, bare.max_starts_per_second, bare.idempotent) == (0, 5, False)


async def test_declared_schedules_follow_the_code(client, name, start, caplog):
    async def stored():
        return {s.schedule_id: s async for s in client.list_schedules(behavior_id=name)}

    yearly = {"cron": "@yearly", "arguments": CUSTOMER}
    await start(schedule=yearly, schedules={"old-name": yearly})
    await client.create_schedule("by-hand", behavior_id=name, cron="@yearly")
    await client.deactivate_schedule(name)

    await start(schedule={"cron": "@monthly"}, schedules={"new-name": yearly})
    now = await stored()
    assert now.keys() == {name, "new-name", "by-hand"}
    assert (now[name].cron, now[name].state) == ("@monthly", "DEACTIVATED")

    await start()
    assert (await stored()).keys() == now.keys()
    assert "'new-name' is not declared" in caplog.text
    await start(schedules={})
    assert (await stored()).keys() == {"by-hand"}

    with pytest.raises(CallError, match="cron"):
        await start(schedule={"cron": "never"})


async def test_a_worker_of_a_fleet_leaves_the_schedules_of_the_others(client, name):
    for host, schedule_id in (("db-1", "dump-1"), ("db-2", "dump-2"), ("db-1", "renamed-1")):
        worker = Worker(server=client.connection.server, entity_ids=[host])
        schedules = {schedule_id: {"cron": "@yearly", "entity_id": host}}
        worker.behavior(name, schedules=schedules)(lambda run: None)
        async with worker.serving():
            pass
    stored = {schedule.schedule_id async for schedule in client.list_schedules(behavior_id=name)}
    assert stored == {"dump-2", "renamed-1"}
