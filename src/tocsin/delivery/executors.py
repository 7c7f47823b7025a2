"""The links to every executor in use. Behaviors with the same executor share one."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from yarl import URL

from tocsin.delivery.call import Target
from tocsin.delivery.email_addresses import server_of
from tocsin.delivery.email_link import EmailLink
from tocsin.delivery.grpc_batch import GrpcBatchLink
from tocsin.delivery.grpc_single import GrpcSingleLink
from tocsin.delivery.link import Link, LinkContext
from tocsin.delivery.probing_link import Sockets
from tocsin.delivery.webhook_link import WebhookLink
from tocsin.domain.behavior import (
    EmailExecutor,
    GrpcExecutor,
    WebhookExecutor,
    WorkerExecutor,
)

# A nearby executor answers within this, which saves its runs a trip through the waiting queue.
_FIRST_TRY_SECONDS = 0.02
_IDLE_SECONDS = 600


@dataclass
class _Entry:
    link: Link
    task: asyncio.Task[None]
    used_at: float = 0


class Executors:
    def __init__(self, context: LinkContext) -> None:
        self._context = context
        self._sockets = Sockets()
        self._entries: dict[object, _Entry] = {}
        self._by_behavior: dict[str, _Entry] = {}

    def link(self, target: Target) -> Link:
        executor, secrets = target.behavior.executor, target.secrets
        assert not isinstance(executor, WorkerExecutor)
        key = (_place_of(executor), executor.tls, secrets.client_key, target.allowed_hosts)
        if (entry := self._entries.get(key)) is None:
            link: Link
            context = replace(self._context, allowed_hosts=target.allowed_hosts)
            if isinstance(executor, GrpcExecutor):
                kind = GrpcBatchLink if executor.batch else GrpcSingleLink
                link = kind(executor, secrets, context)
            elif isinstance(executor, EmailExecutor):
                link = EmailLink(executor, secrets, context, self._sockets)
            else:
                link = WebhookLink(executor, secrets, context, self._sockets)
            task = self._context.tasks.create_task(link.run())
            entry = self._entries[key] = _Entry(link, task)
        entry.used_at = time.monotonic()
        self._by_behavior[target.behavior.behavior_id] = entry
        return entry.link

    def reachable(self) -> dict[str, bool]:
        """By behavior, for those that have had a run due lately."""
        return {name: entry.link.down is None for name, entry in self._by_behavior.items()}

    async def close_idle(self) -> None:
        while True:
            await asyncio.sleep(_IDLE_SECONDS / 10)
            for key, entry in list(self._entries.items()):
                if not entry.link.calls and time.monotonic() > entry.used_at + _IDLE_SECONDS:
                    entry.task.cancel()
                    del self._entries[key]
            self._by_behavior = {
                name: entry
                for name, entry in self._by_behavior.items()
                if not entry.task.cancelling()
            }


def _place_of(executor: GrpcExecutor | WebhookExecutor | EmailExecutor) -> object:
    if isinstance(executor, EmailExecutor):
        return server_of(executor)
    return executor if isinstance(executor, GrpcExecutor) else URL(executor.url).origin()


async def first_tries(links: Iterable[Link], seconds: float = _FIRST_TRY_SECONDS) -> None:
    """Gives those whose state is not known a moment to find out."""
    untried = [link for link in links if link.obstacle() and not link.tried.is_set()]
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            for link in untried:
                await link.tried.wait()
