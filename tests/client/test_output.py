"""What handlers log and report reaches Tocsin."""

import asyncio
import logging
import re
import subprocess
import sys
import threading
import tracemalloc
from datetime import timedelta

import pytest

from tests.client.calls import attempt
from tests.support import PATIENCE, eventually, sql
from tocsin.client import Client, Executor, Progress, Run
from tocsin.client.kit.output import Output

MIB = 1024 * 1024


def executor_of(server):
    return Executor(server=server.address, grace=timedelta(0))


async def log_of(client, execution_id, **options):
    return "".join([text async for text in client.log(execution_id, **options)])


async def test_each_short_attempt_has_its_own_whole_log_when_it_ends(shared_server, client):
    executor = executor_of(shared_server)

    @executor.behavior("sync")
    def sync(run):
        logging.info("sync %s", run.execution_id)
        logging.debug("hidden")

    @executor.behavior("async")
    async def in_a_task(run):
        async def child():
            await asyncio.to_thread(logging.getLogger("library").info, "async %s", run.execution_id)

        await asyncio.create_task(child())

    @executor.behavior("raises")
    def raises(run):
        raise KeyError("lost")

    executor.behavior("silent")(lambda run: None)
    async with executor.serving("127.0.0.1:0"):
        names = ["sync", "async"] * 5
        runs = await asyncio.gather(*map(client.invoke, [*names, "raises", "silent"]))
        ids = [(await client.wait(run.execution_id)).execution_id for run in runs]
    for name, execution_id in zip(names, ids, strict=False):
        line = await log_of(client, execution_id)
        assert re.fullmatch(rf"[-\d :,]+ INFO {name} {execution_id}\n", line)
    assert re.search(r"Traceback.*KeyError: 'lost'", await log_of(client, ids[-2]), re.DOTALL)
    rows = f"SELECT FROM attempt_logs WHERE execution_id = '{ids[-1]}'"
    assert not await asyncio.to_thread(sql, shared_server.database_url, rows)


async def test_live_output_and_last_words(shared_server, client, name):
    executor = executor_of(shared_server)

    @executor.behavior(name)
    def work(run):
        run.progress(1.5, "copying \udc80")
        run.write(b"a\xff\0\xe2\x82")
        run.wait_cancelled(PATIENCE)
        run.write(b"\xac!", offset=5)
        run.write(b"\x82\xac!?\xe2", offset=4)

    async with executor.serving("127.0.0.1:0"):
        execution_id = (await client.invoke(name)).execution_id
        assert await anext(client.log(execution_id, follow=True)) == "a?\ufffd"
        while not (progress := (await client.get_execution(execution_id)).progress):
            await asyncio.sleep(0.05)
        assert progress == Progress(fraction=1, message="copying ?")
        await client.cancel(execution_id)
    assert await log_of(client, execution_id) == "a?\ufffd€!??"


async def test_a_follower_gets_everything_once_across_a_restart(start_server):
    server = start_server()
    executor, down, written = executor_of(server), threading.Event(), threading.Event()

    @executor.behavior("long", detached=True)
    def work(run):
        run.write("before\n")
        down.wait(PATIENCE)
        run.write("during\n")
        written.set()

    async with Client(server.address) as client, executor.serving("127.0.0.1:0"):
        execution_id = (await client.invoke("long")).execution_id
        texts = client.log(execution_id, follow=True)
        assert await anext(texts) == "before\n"
        await asyncio.to_thread(server.kill)
        down.set()
        await asyncio.to_thread(eventually, written.is_set)
        await asyncio.to_thread(server.start)
        assert [text async for text in texts] == ["during\n"]


async def test_an_executor_that_cannot_reach_tocsin_still_answers(kit, serve):
    kit.behavior("job")(lambda run: logging.info("unheard") or {"done": True})
    stub = await serve(kit)
    for _ in range(2):
        assert (await stub.Execute(attempt("job"))).result["done"]


@pytest.mark.parametrize("offset", [-1, 2**63, 1.5])
def test_a_bad_offset_fails_only_its_own_handler(offset):
    with pytest.raises((TypeError, ValueError)):
        Run(attempt("job")).write("x", offset)


def test_info_is_captured_with_no_set_up_and_stays_off_the_console():
    program = """
import logging, types
from tocsin.client.kit.log_capture import capture_logs, current_run
logging.basicConfig(format="%(message)s")
capture_logs()
current_run.set(types.SimpleNamespace(write=lambda line: print(line.split()[-1])))
logging.info("quiet")
logging.warning("loud")
"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert (done.stdout, done.stderr) == ("quiet\nloud\n", "loud\n")


def test_a_flood_takes_bounded_memory():
    output, block = Output("token"), b"x" * 65_536
    tracemalloc.start()
    try:
        output.write(b"first", None)
        for _ in range(1024):
            output.write(block, None)
        output.write(b"last", None)
        assert tracemalloc.get_traced_memory()[1] < 4 * MIB
    finally:
        tracemalloc.stop()
    reports = output.take(last=True)
    text = "".join(report.log for report in reports)
    assert (text[:6], text[-5:], len(text)) == ("firstx", "xlast", MIB)
    assert reports[-1].log_offset + len(reports[-1].log) == 64 * MIB + 9
