"""What workers ask for, and who may have it."""

from collections.abc import Awaitable, Callable, Mapping
from datetime import timedelta
from itertools import chain
from typing import TypeVar

from tocsin.delivery.call import Call
from tocsin.domain.access import AccessLevel, Caller, Grant, Permit, Rights
from tocsin.domain.behavior import StoredBehavior, WorkerExecutor
from tocsin.domain.errors import NotFound, TocsinError, WrongState
from tocsin.domain.workers import ANY_ENTITY, Work, WorkerInfo, WorkerName, absence, check_poll
from tocsin.engine.context import Context
from tocsin.engine.polls import Poll, Polls
from tocsin.engine.revocable_cache import RevocableCache
from tocsin.engine.roster import Roster
from tocsin.store import access, behaviors, workers
from tocsin.store.workers import WorkerQuery

_Request = TypeVar("_Request")
_Ask = tuple[Permit, Work]


class Workers:
    def __init__(self, context: Context, polls: Polls, roster: Roster) -> None:
        self._context = context
        self._polls = polls
        self._roster = roster
        self._allowed = RevocableCache(self._find_allowed)

    async def poll(
        self,
        permit: Permit,
        reauthenticate: Callable[[], Awaitable[Caller]],
        name: WorkerName,
        work: Work,
        max_attempts: int,
        wait: timedelta,
        request_of: Callable[[Call], Awaitable[_Request]],
    ) -> list[_Request]:
        """The attempts are the worker's once this returns, so await nothing before replying."""
        check_poll(name, work, max_attempts, wait)

        async def confirm() -> None:
            await reauthenticate()
            if not await self._allowed.get((permit, work)):
                for refusal in (await self._refusals([(permit, work)])).values():
                    raise refusal

        await confirm()
        poll = Poll(name, work, max_attempts, confirm)
        with self._polls.holding(poll), self._roster.seeing(poll):
            calls = await poll.wait(wait)
            requests = [await request_of(call) for call in calls]
            if calls:
                await confirm()
            now = self._context.database.clock.now()
            leaving = [it for call, it in zip(calls, requests, strict=True) if call.leave(now)]
            for call in calls:
                call.end(None)
            return leaving

    async def end_polls(self, name: WorkerName) -> None:
        async with self._context.database.transaction(read_only=True) as transaction:
            transaction.hint.ended_polls = name

    async def page(
        self, permit: Permit, query: WorkerQuery, after: str, limit: int
    ) -> list[WorkerInfo]:
        async with self._context.database.transaction(read_only=True) as transaction:
            since = await transaction.now() - absence(self._context.settings.lease)
            return await workers.page(transaction, query, permit.caller.viewer, since, after, limit)

    async def _find_allowed(self, asks: list[_Ask]) -> dict[_Ask, bool]:
        refusals = await self._refusals(asks)
        return {ask: True for ask in asks if ask not in refusals}

    async def _refusals(self, asks: list[_Ask]) -> dict[_Ask, TocsinError]:
        behavior_ids = {name for _, work in asks for name in work.behavior_ids}
        principals = {name for permit, _ in asks for name in permit.caller.viewer or ()}
        async with self._context.database.transaction(read_only=True) as transaction:
            stored = await behaviors.read(transaction, behavior_ids)
            grants = await access.behavior_grants(transaction, principals, behavior_ids)
        held: dict[str, list[Grant]] = {principal: [] for principal in principals}
        for grant in grants:
            held[grant.principal].append(grant)
        refusals = {}
        for permit, work in asks:
            own = chain.from_iterable(map(held.__getitem__, permit.caller.viewer or ()))
            try:
                _check(Rights.of(permit, {}, own), work, stored)
            except TocsinError as error:
                refusals[permit, work] = error
        return refusals


def _check(rights: Rights, work: Work, stored: Mapping[str, StoredBehavior]) -> None:
    """A refusal names the behavior by its place, so that a worker can go on without it."""
    for place, behavior_id in enumerate(work.behavior_ids):
        try:
            if behavior_id not in stored or not rights.knows(behavior_id, *AccessLevel):
                caller = rights.permit.caller
                ungranted = "" if caller.admin else f" on which {caller.principal!r} has EXECUTE"
                raise NotFound(f"there is no behavior {behavior_id!r}{ungranted}")
            for entity_id in work.entity_ids or [ANY_ENTITY]:
                rights.require(AccessLevel.EXECUTE, behavior_id, entity_id)
            if not isinstance(stored[behavior_id].behavior.executor, WorkerExecutor):
                raise WrongState(
                    f"behavior {behavior_id!r} has an executor that is called: register it with "
                    "`worker` to poll for its runs"
                )
        except TocsinError as error:
            raise error.within(f"behavior_ids[{place}]") from None
