"""One pass of `tenfold` at one size, and the CPU that each of its parts takes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

import grpc
from google.protobuf.message_factory import GetMessageClass

from bench.principals import ADMIN_TOKEN
from bench.systems import PATIENCE, SUCCEEDING, Tocsin
from bench.usage import cpu_seconds
from tests.api.vocabulary import METHODS
from tests.support import sql
from tocsin.v1.schedule_pb2 import Schedule

_BACKENDS = """SELECT pid FROM pg_stat_activity WHERE datname = current_database()
    AND backend_type = 'client backend' AND pid <> pg_backend_pid()"""


class Cost(NamedTuple):
    size: int
    ms_each: float


@dataclass
class Trial:
    tocsin: Tocsin
    channel: grpc.aio.Channel
    size: int
    prefix: str
    """Of its ids, since the passes share a database."""
    costs: dict[str, Cost] = field(default_factory=dict)

    def ids(self, kind: str, count: int) -> list[str]:
        return [f"{self.prefix}-{kind}-{number:05}" for number in range(count)]

    def call(self, rpc: str, **fields: object) -> grpc.aio.Call:
        """As the admin. Await it, or iterate over it if it is a stream."""
        _, method = METHODS[rpc]
        kind = self.channel.unary_stream if method.server_streaming else self.channel.unary_unary
        return kind(
            f"/{method.containing_service.full_name}/{rpc}",
            lambda request: request.SerializeToString(),
            GetMessageClass(method.output_type).FromString,
        )(
            GetMessageClass(method.input_type)(**fields),
            timeout=PATIENCE,
            metadata=[("authorization", f"Bearer {ADMIN_TOKEN}")],
        )

    @contextmanager
    def measuring(self, row: str, size: int, items: int | None = None) -> Iterator[None]:
        """The CPU of the server and of its PostgreSQL sessions, for each of `items` or `size`."""
        before = self._cpu()
        yield
        seconds = sum(used - before.get(pid, 0) for pid, used in self._cpu().items())
        self.costs[row] = Cost(size, 1000 * seconds / (items or size))

    def _cpu(self) -> dict[int, float]:
        used = {self.tocsin.pid: cpu_seconds(self.tocsin.pid)}
        for (pid,) in sql(self.tocsin.server.database_url, _BACKENDS):
            with suppress(OSError):  # The session has just ended.
                used[pid] = cpu_seconds(pid)
        return used


def due_now(schedule_id: str, behavior_id: str = SUCCEEDING, **fields: object) -> Schedule:
    return Schedule(
        schedule_id=schedule_id,
        behavior_id=behavior_id,
        at=datetime.now(UTC),
        max_delay={"seconds": PATIENCE},
        **fields,
    )
