"""Chains on two replicas, side by side."""

import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from pathlib import Path
from tempfile import TemporaryDirectory

import asyncpg
import grpc
import pytest

from tests.api.vocabulary import HOUR, invalid, refused, state, states
from tests.security.people import Person
from tests.support import block, clean_environment, eventually, fail, succeed
from tests.support.manual import block_with, blocks, shell
from tests.support.receiver import Receiver
from tocsin.client import After, CallError, Client
from tocsin.store import chains
from tocsin.store.transaction import Transaction

pytestmark = pytest.mark.usefixtures("side_by_side")

TOKEN = "the-admin-token-of-the-chains"
PAGE = "docs/how-to/dump-upload-verify.md"


@pytest.fixture(scope="module")
def shared_server(start_shared_server):
    flags = {"admin_token": TOKEN, "secret_key": "a" * 43 + "="}
    server = start_shared_server(**flags)
    start_shared_server(database_url=server.database_url, **flags)
    return server


def beside(tocsin, name):
    other = copy(tocsin)
    other.id = f"{tocsin.id}.{name}"
    other.register()
    return other


def after(child, parent, **fields):
    ids = {"schedule_id": child.id, "behavior_id": child.id}
    return {**ids, "after": {"schedule_id": parent.id}, **fields}


def child_of(parent, name="child", **fields):
    child = beside(parent, name)
    child.call("CreateSchedule", schedule=after(child, parent, **fields))
    return child


def comes_to(step, *wanted):
    def check():
        history = step.history()
        assert states(history) == [*wanted]
        return history

    return eventually(check)


def test_each_run_of_the_parent_makes_one_of_the_child_with_its_result(tocsin):
    tocsin.create(overlap="OVERLAP_ALLOW")
    tocsin.wait(tocsin.trigger())
    child = child_of(tocsin, overlap="OVERLAP_ALLOW")
    assert (state(child.get()), child.get().HasField("future")) == ("ACTIVE", False)
    tocsin.answer(*(succeed(n=n) for n in range(10)))
    parents = [tocsin.wait(run) for run in [tocsin.trigger() for _ in range(10)]]
    comes_to(child, *["SUCCEEDED"] * 10)
    sent = {call.request.parent_execution_id: call.request for call in child.calls()}
    assert len(sent) == len(child.calls()) == 10
    for parent in parents:
        request = sent[parent.execution_id]
        assert (request.due_time, request.parent_result) == (parent.due_time, parent.result)
    child.wait(child.trigger(due_time=parents[-1].due_time))
    assert "n" in child.calls()[-1].request.parent_result


def test_a_worker_and_a_webhook_get_the_result(tocsin):
    tocsin.create()
    tocsin.answer(succeed(file="a.tar"))
    worked, hooked = child_of(tocsin, "worker"), child_of(tocsin, "hook")
    with Receiver() as receiver:
        tocsin.call("RegisterBehavior", behavior={"behavior_id": worked.id, "worker": {}})
        webhook = {"webhook": {"url": receiver.url}, "secret": "c2VjcmV0" * 5}
        tocsin.call("RegisterBehavior", behavior={"behavior_id": hooked.id, **webhook})
        parent = tocsin.trigger()
        body = json.loads(receiver.wait_for_requests()[0].body)
    assert body["parent_execution_id"] == parent.execution_id
    assert body["parent_result"] == {"file": "a.tar"}
    polled = eventually(lambda: tocsin.call("PollAttempts", behavior_ids=[worked.id]).attempts)
    assert polled[0].parent_result["file"] == "a.tar"


def test_nothing_is_made_up_for_cancelled_futures_or_a_deactivated_child(tocsin):
    tocsin.create()
    child = child_of(tocsin)
    tocsin.update("every", every=2 * HOUR)
    tocsin.deactivate()
    child.deactivate()
    tocsin.wait(tocsin.trigger())
    child.reactivate()
    last = tocsin.trigger()
    assert comes_to(child, "SUCCEEDED")[0].parent_execution_id == last.execution_id


def test_a_withdrawn_record_takes_those_below_it_along(tocsin):
    async def withdraw(execution):
        connection = await asyncpg.connect(tocsin.server.database_url)
        await chains.withdraw(Transaction(connection, None), [execution.execution_id])
        await connection.close()

    tocsin.create()
    grandchild = child_of(child := child_of(tocsin))
    tocsin.answer(then=fail())
    first, second = (tocsin.wait(tocsin.trigger()) for _ in range(2))
    comes_to(grandchild, "SKIPPED/UPSTREAM", "SKIPPED/UPSTREAM")
    asyncio.run(withdraw(first))
    left = [e.due_time for step in (child, grandchild) for e in step.history()]
    assert left == [second.due_time] * 2


def test_what_would_break_a_chain_is_refused(tocsin):
    tocsin.create()
    child, one, two = child_of(tocsin), beside(tocsin, "one"), beside(tocsin, "two")
    with invalid("cycle"):
        tocsin.update("after", after={"schedule_id": child.id})
    with invalid("cycle"):
        tocsin.call("ApplySchedules", schedules=[after(one, two), after(two, one)])
    with refused("NOT_FOUND", "no schedule", two.id):
        tocsin.call("CreateSchedule", schedule=after(one, two))
    with refused("FAILED_PRECONDITION", child.id):
        tocsin.delete()
    with refused("NOT_FOUND"):
        one.get()
    assert tocsin.get().HasField("every")
    child.update("every", every=HOUR)
    tocsin.delete()


def test_two_edits_at_once_make_no_cycle_and_no_orphan(tocsin):
    def succeeds(change):
        try:
            return change() or True
        except grpc.RpcError:
            return False

    def race(*changes):
        with ThreadPoolExecutor() as threads:
            return sum(map(bool, threads.map(succeeds, changes)))

    other = beside(tocsin, "other")
    for _ in range(3):
        tocsin.call("ApplySchedules", schedules=[tocsin.definition(), other.definition()])
        follow = lambda: tocsin.update("after", after={"schedule_id": other.id})  # noqa: E731
        assert race(follow, lambda: other.update("after", after={"schedule_id": tocsin.id})) == 1
        tocsin.call("ApplySchedules", schedules=[tocsin.definition(), other.definition()])
        assert race(follow, other.delete) == 1


def test_following_needs_read_on_the_parent_for_as_long_as_it_lasts(tocsin):
    tocsin.create()
    child, name = beside(tocsin, "child"), f"ann@{tocsin.id}"
    ann = Person(child, tocsin.call("CreateToken", principal=name).token, name)
    invoke = {"principal": name, "behavior_id": child.id, "level": "ACCESS_LEVEL_INVOKE"}
    read = {"principal": name, "schedule_id": tocsin.id, "level": "ACCESS_LEVEL_READ"}
    tocsin.call("SetGrant", grant=invoke)
    with refused("NOT_FOUND", "no schedule"):
        ann.call("CreateSchedule", schedule=after(child, tocsin))
    tocsin.call("SetGrant", grant=read)
    ann.call("CreateSchedule", schedule=after(child, tocsin))
    tocsin.trigger()
    first, *_ = comes_to(child, "SUCCEEDED")
    tocsin.call("DeleteGrant", grant=read)
    tocsin.answer(fail("a private matter"))
    tocsin.trigger()
    assert not comes_to(child, "SUCCEEDED", "SKIPPED/UPSTREAM")[1].parent_execution_id
    assert "private" not in ann.call("ExplainSchedule", schedule_id=child.id).explanation
    rerun = ann.call("TriggerSchedule", schedule_id=child.id, due_time=first.due_time).execution
    assert not rerun.parent_execution_id


def test_only_if_waiting_spares_a_running_attempt(tocsin):
    future = tocsin.create().future
    tocsin.answer(block())
    running = tocsin.trigger()
    (call,) = tocsin.calls(1)
    with refused("FAILED_PRECONDITION", "is running"):
        tocsin.call("CancelExecution", execution_id=running.execution_id, only_if_waiting=True)
    call.release()
    assert state(tocsin.wait(running)) == "SUCCEEDED"
    tocsin.call("CancelExecution", execution_id=future.execution_id, only_if_waiting=True)
    assert state(tocsin.read(future)) == "CANCELLED/REQUESTED"


def test_a_trigger_replaces_the_arguments_for_one_run(tocsin):
    tocsin.create(arguments={"a": 1})
    for given in ({"arguments": {"b": 2}}, {"arguments": {}}, {}):
        tocsin.wait(tocsin.trigger(**given))
    assert [dict(call.request.arguments) for call in tocsin.calls()] == [{"b": 2}, {}, {"a": 1}]


def test_the_client_and_the_flags(tocsin):
    async def with_the_client():
        async with Client(tocsin.server.address, token=TOKEN) as client:
            previewed = await client.preview(after=After("dump"))
            assert (previewed.description, previewed.times) == ("Each time that dump succeeds", ())
            run = await client.trigger(tocsin.id, arguments={"c": 3})
            assert dict(tocsin.calls(1)[0].request.arguments) == {"c": 3}
            with pytest.raises(CallError, match="is running"):
                await client.cancel(run.execution_id, only_if_waiting=True)
            return await client.cancel(run.execution_id)

    future = tocsin.create(arguments={"a": 1}).future
    child = beside(tocsin, "child")
    tocsin.answer(block())
    asyncio.run(with_the_client())
    commands = f"""
        tocsin schedule create {child.id} --behavior {child.id} --after-schedule {tocsin.id}
        tocsin execution cancel {future.execution_id} --only-if-waiting
        tocsin schedule trigger {tocsin.id} --arg b=2"""
    shell(commands, TOCSIN_SERVER=tocsin.server.address, TOCSIN_TOKEN=TOKEN)
    assert dict(tocsin.calls(2)[1].request.arguments) == {"a": 1, "b": "2"}
    comes_to(child, "SUCCEEDED")


def test_files_take_a_chain_in_any_order(tocsin):
    def apply(*links, flags=""):
        schedules = [
            {"schedule_id": f"file-{name}", "behavior_id": "filed", "labels": {"in": "file"}}
            | ({"after": {"schedule_id": f"file-{parent}"}} if parent else {"every": "1h"})
            for name, parent in links
        ]
        text = json.dumps(
            {"behaviors": [{"behavior_id": "filed", "worker": {}}], "schedules": schedules}
        )
        command = f"echo '{text}' | tocsin apply - {flags} 2>&1 || true"
        return shell(command, TOCSIN_SERVER=tocsin.server.address, TOCSIN_TOKEN=TOKEN)

    assert "no schedule 'file-b'" in apply("cb")
    assert "4 created" in apply("cb", "ba", ("a", ""))
    assert "3 updated" in apply("ab", "bc", ("c", ""))
    assert "3 deleted" in apply(("z", ""), flags="--prune --label in=file")


def test_the_how_to(tocsin):
    variables = {"TOCSIN_SERVER": tocsin.server.address, "TOCSIN_TOKEN": TOKEN}
    apply, agent, trigger = block_with(PAGE, "tocsin apply").splitlines()
    verify = copy(tocsin)
    verify.id = "verify"
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data").mkdir()
        for file, text in zip(("commands.yaml", "backup.yaml"), blocks(PAGE, "yaml"), strict=True):
            (folder / file).write_text(text)
        shell(apply, folder, **variables)
        command = [sys.executable, "-m", *agent.removesuffix("&").split()]
        environment = clean_environment(**variables, XDG_STATE_HOME=name)
        with subprocess.Popen(command, cwd=folder, env=environment) as process:
            try:
                eventually(lambda: tocsin.call("ListWorkers", behavior_id="dump").workers)
                shell(trigger, folder, **variables)
                comes_to(verify, "SUCCEEDED")
                assert len([*folder.glob("offsite/*.tar")]) == 1
                (folder / "data").rmdir()
                tocsin.call("TriggerSchedule", schedule_id="dump")
                comes_to(verify, "SUCCEEDED", "SKIPPED/UPSTREAM")
            finally:
                process.terminate()
    told = " ".join(shell(block_with(PAGE, "tocsin why"), **variables).split())
    assert " ".join(blocks(PAGE, "text")[0].split()).removesuffix("…") in told
    assert "tar: data" in told
    assert "To run it now" not in told
