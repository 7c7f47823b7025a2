"""One principal floods each RPC in turn, while another goes about its business."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from itertools import cycle

import grpc
from google.protobuf.descriptor import MethodDescriptor

from bench.costly_requests import CROWD, CostlyRequests
from bench.figures import ANSWERED, MEMORY, SLOWEST_REPLY, WORST_LATENESS, Figures, Rows
from bench.plan import Plan, lateness_ms
from bench.principals import ADMIN_TOKEN, call, new_principal
from bench.stage import Stage
from bench.systems import PATIENCE, SUCCEEDING, BrokenPromise, Tocsin, start_tocsin
from bench.usage import cpu_seconds, resident_mib
from bench.worker import sleep_until
from tests.api.vocabulary import METHODS
from tests.support import Api
from tests.support.api import CHANNEL_OPTIONS
from tocsin.domain.access import RULES, Audience

_NEIGHBOUR = "neighbour"
_BYTES_IN_FLIGHT = 128 * 2**20
_STREAMS = 1000


async def crowding(stage: Stage) -> Rows:
    async with (
        stage.databases.fresh() as url,
        start_tocsin(url, admin_token=ADMIN_TOKEN, lease="1h") as tocsin,
    ):
        admin, server = tocsin.server.api, tocsin.server
        crowd = call(admin, "CreateToken", principal=CROWD).token
        requests = CostlyRequests(admin, server.connect(crowd))
        neighbour = _move_in(tocsin)
        for rpc, (_, method) in METHODS.items():
            by_admin = RULES[rpc].audience is Audience.ADMIN or rpc == "PutNamespace"
            token = ADMIN_TOKEN if by_admin else crowd
            payloads = [it.SerializeToString() for it in requests.of(method)]
            flood = _Flood(server.address, token, method, payloads, stage.sizes.crowding_calls)
            await _quiet(tocsin)
            yield rpc, await _measure(tocsin, neighbour, flood, stage.sizes.crowding_seconds)


def _move_in(tocsin: Tocsin) -> Api:
    neighbour = new_principal(tocsin, _NEIGHBOUR)
    schedule = {
        "schedule_id": _NEIGHBOUR,
        "behavior_id": SUCCEEDING,
        "cron": "* * * * * *",
        # Enough to be converted off the event loop, as the crowd's are.
        "arguments": {"text": "x" * 8000},
        "catch_up": "CATCH_UP_ALL",
        "overlap": "OVERLAP_ALLOW",
        "max_delay": timedelta(minutes=10),
    }
    call(neighbour, "CreateSchedule", schedule=schedule)
    call(
        neighbour,
        "CreateSchedule",
        schedule=schedule | {"schedule_id": "edited", "cron": "@yearly"},
    )
    return neighbour


async def _quiet(tocsin: Tocsin) -> None:
    """Waits until the flood before has been worked off."""
    used, deadline = -math.inf, time.monotonic() + PATIENCE
    while (now := cpu_seconds(tocsin.pid)) - used > 0.05 and time.monotonic() < deadline:
        used = now
        await asyncio.sleep(0.25)


async def _measure(tocsin: Tocsin, neighbour: Api, flood: "_Flood", seconds: int) -> Figures:
    plan = Plan(1, math.ceil(time.time() + 0.2), seconds)
    await sleep_until(plan.first - 0.2)
    flooding = asyncio.create_task(flood.run())
    try:
        slowest = await asyncio.to_thread(_slowest_call, neighbour, plan.last + 0.3)
        memory = resident_mib(tocsin.pid)
        await tocsin.worker.finish(plan, PATIENCE)
        await flood.require_valid()
    finally:
        flooding.cancel()
        await asyncio.wait([flooding])
    starts = plan.measured(await tocsin.worker.starts())
    if len(starts) != seconds:
        raise BrokenPromise(f"{len(starts)} of the neighbour's {seconds} runs started")
    figures = {WORST_LATENESS: lateness_ms(starts, 100), SLOWEST_REPLY: 1000 * slowest}
    return figures | {ANSWERED: flood.outcomes.total(), MEMORY: memory}


def _slowest_call(neighbour: Api, until: float) -> float:
    """Any refusal fails the workload."""

    def watch() -> None:
        stream = call(neighbour, "WatchExecutions")
        next(stream)
        stream.cancel()

    def edit() -> None:
        edited = {"schedule_id": "edited", "display_name": str(time.time())}
        call(neighbour, "UpdateSchedule", schedule=edited)

    slowest, calls = 0.0, cycle((lambda: call(neighbour, "ListSchedules"), edit, watch))
    while (began := time.time()) < until:
        next(calls)()
        slowest = max(slowest, time.time() - began)
        time.sleep(0.05)
    return slowest


class _Flood:
    """Replies are not parsed, so that it costs the benchmark little."""

    def __init__(
        self,
        address: str,
        token: str,
        method: MethodDescriptor,
        payloads: Sequence[bytes],
        calls: int,
    ) -> None:
        self.outcomes: Counter[grpc.StatusCode] = Counter()
        self._address, self._method, self._payloads = address, method, cycle(payloads)
        self._metadata = [("authorization", f"Bearer {token}")]
        self._waits = method.name == "WaitExecution"
        calls = _STREAMS if method.server_streaming or self._waits else calls
        self._calls = min(calls, _BYTES_IN_FLIGHT // max(1, *map(len, payloads)))
        self._refusal = ""

    async def run(self) -> None:
        path = f"/{self._method.containing_service.full_name}/{self._method.name}"
        async with grpc.aio.insecure_channel(self._address, CHANNEL_OPTIONS) as channel:
            send = channel.unary_stream(path)
            await asyncio.gather(*(self._repeat(send) for _ in range(self._calls)))

    async def require_valid(self) -> None:
        """A deletion succeeds only once, and a wait never returns."""
        deadline = time.monotonic() + PATIENCE
        while not (self.outcomes[grpc.StatusCode.OK] or (self._waits and not self.outcomes)):
            if self.outcomes.total() > 10 * self._calls or time.monotonic() > deadline:
                raise BrokenPromise(
                    f"{self._method.name} needs a valid request in bench/costly_requests.py: "
                    f"{self._refusal}"
                )
            await asyncio.sleep(0.1)

    async def _repeat(self, send: grpc.aio.UnaryStreamMultiCallable) -> None:
        while True:
            try:
                async for _ in send(next(self._payloads), metadata=self._metadata):
                    self.outcomes[grpc.StatusCode.OK] += 1
            except grpc.aio.AioRpcError as error:
                self.outcomes[error.code()] += 1
                self._refusal = error.details()
