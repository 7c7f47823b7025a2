"""A burst of webhooks, over http and over https."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.figures import RATE, Figures, Rows
from bench.plan import Plan, rate
from bench.stage import Stage
from bench.systems import SUCCEEDING, TOCSIN, Tocsin
from bench.worker import start_worker
from tests.support import free_port
from tests.support.certificates import Authority

HTTP, HTTPS = "http", "https"
SECRET = "whsec_" + "A" * 32
WITH_KEY = {"TOCSIN_SECRET_KEY": "A" * 43 + "="}


async def webhooks(stage: Stage) -> Rows:
    with TemporaryDirectory() as folder:
        authority = Authority(Path(folder))
        files = [str(path) for path in authority.issue("receiver")]
        trust = {"ca_certificate": authority.ca.read_text()}
        for _ in range(stage.rounds):
            yield HTTP, await _burst(stage, HTTP, [], None)
            yield HTTPS, await _burst(stage, HTTPS, files, trust)


async def _burst(stage: Stage, scheme: str, files: Sequence[str], tls: dict | None) -> Figures:
    async def load(tocsin: Tocsin, plan: Plan) -> None:
        webhook = {"url": f"{scheme}://127.0.0.1:{port}/", "tls": tls}
        tocsin.register(SUCCEEDING, webhook=webhook, secret=SECRET)
        tocsin.worker = receiver
        tocsin.reach_executor()
        await tocsin.load(plan)

    count = stage.sizes.webhooks
    async with start_worker("receiver", *files) as receiver:
        await receiver.ask("listen", port := free_port())
        async with stage.loaded(TOCSIN, count, load=load, env=WITH_KEY) as (tocsin, plan):
            starts = await tocsin.finish(plan)
    return {RATE: rate(starts)} | plan.faults(starts)._asdict()
