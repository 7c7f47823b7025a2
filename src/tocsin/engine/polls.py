"""The polls that are open on this replica. Dispatch gives them attempts, as it does a link."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterator, Set
from contextlib import contextmanager
from datetime import timedelta

from tocsin.delivery import payloads
from tocsin.delivery.call import Call
from tocsin.domain.agenda import Agenda
from tocsin.domain.errors import ErrorReason, Unavailable
from tocsin.domain.outcome import Unsent
from tocsin.domain.schedule import RunSpec
from tocsin.domain.workers import ANY_ENTITY, Work, WorkerName
from tocsin.engine import loops
from tocsin.engine.slots import Slots
from tocsin.store.database import Database
from tocsin.store.health import ProblemCause
from tocsin.store.hints import Hint

MOST_POLLS = 10_000
_PAIRS_PER_POLL = 20
# The last attempt may add 1.5 MiB, which still leaves a reply under gRPC's 4 MiB.
_REPLY_BYTES = 2 * 1024 * 1024
# Time for a round of dispatch, so that even the briefest poll gets the runs that are waiting.
_SHORTEST_WAIT_SECONDS = 0.25
_CONFIRM_SECONDS = 1.0
_NOT_TAKEN = Unsent("the poll of its worker ended before it could be handed over")


class Poll:
    def __init__(
        self, name: WorkerName, work: Work, room: int, confirm: Callable[[], Awaitable[None]]
    ) -> None:
        """`confirm` raises if the caller may no longer have these runs."""
        self.name = name
        self.work = work
        self.room = room
        self.confirm = confirm
        self._byte_room = _REPLY_BYTES
        self._owed = 0
        """Its calls that have not ended, whether or not they are committed yet."""
        self._calls: list[Call] = []
        self._changed = asyncio.Event()
        self._refusal: Exception | None = None
        self._closed = False

    def room_for(self, agenda: Agenda) -> int:
        return min(self.room, 1 + self._byte_room // payloads.most_size(agenda))

    def reserve(self, agenda: Agenda, attempts: int) -> None:
        self._byte_room -= attempts * payloads.most_size(agenda)
        self.room = self.room - attempts if self._byte_room > 0 else 0

    def count(self, calls: int) -> None:
        self._owed += calls
        if calls < 0:
            self._changed.set()

    def send(self, calls: list[Call]) -> None:
        self._calls += calls
        self._changed.set()
        if self._closed:
            self.close()

    def end(self, refusal: Exception | None = None) -> None:
        self._refusal = refusal
        self._changed.set()

    async def wait(self, span: timedelta) -> list[Call]:
        """Its committed calls. Whichever of them has not ended by `close` is taken back."""
        await loops.wait(self._changed, max(span.total_seconds(), _SHORTEST_WAIT_SECONDS))
        self.room = 0
        # A round may still be committing attempts for it.
        while self._owed > sum(not call.ended for call in self._calls):
            self._changed.clear()
            await self._changed.wait()
        if self._refusal and not self._calls:
            raise self._refusal
        return self._calls

    def close(self) -> None:
        self._closed = True
        for call in self._calls:
            call.end(_NOT_TAKEN)


_Askers = dict[WorkerName, list[Poll]]
"""The polls for one behavior and entity. The worker whose turn it is comes first."""


class Polls:
    def __init__(self, database: Database, look_now: Callable[[], None]) -> None:
        self.open: set[Poll] = set()
        self.queued: dict[str, Set[str] | None] = {}
        """The behaviors that had runs waiting in the last round, with their entities if known."""
        self._health = database.health
        self._look_now = look_now
        self._askers: dict[str, dict[str, _Askers]] = {}
        self._slots = Slots(MOST_POLLS, "polls")
        database.subscribers.append(self._on_hint)

    async def run(self) -> None:
        """One loop checks them all, which costs far less than waking each."""
        while True:
            await asyncio.sleep(_CONFIRM_SECONDS)
            self.end_unless_ready()
            for poll in list(self.open):
                try:
                    await poll.confirm()
                except Exception as error:
                    poll.end(error)

    def end_unless_ready(self) -> None:
        """Sends the workers on to a replica that can start runs."""
        if not self._health.ready:
            for poll in self.open:
                poll.end(self._not_ready())

    @contextmanager
    def holding(self, poll: Poll) -> Iterator[None]:
        if not self._health.ready:
            raise self._not_ready()
        with self._slots.holding(poll.name.principal, math.ceil(poll.work.size / _PAIRS_PER_POLL)):
            self._add(poll)
            try:
                yield
            finally:
                self._remove(poll)
                poll.close()

    def entities(self, behavior_id: str) -> Set[str]:
        """Those that a poll asks for, which may include `ANY_ENTITY`."""
        return self._askers.get(behavior_id, {}).keys()

    def room(self, behavior_id: str, entity_id: str, most: int) -> int:
        room = 0
        for polls in self._askers.get(behavior_id, {}).get(entity_id, {}).values():
            room += sum(poll.room for poll in polls)
            if room >= most:
                return most
        return room

    def next_for(self, spec: RunSpec) -> Poll | None:
        """Workers take turns. A worker's latest poll comes first, as it may have lost the rest."""
        entities = self._askers.get(spec.behavior_id, {})
        for askers in filter(None, (entities.get(spec.entity_id), entities.get(ANY_ENTITY))):
            while askers:
                name = next(iter(askers))
                polls = askers.pop(name)
                while polls and not polls[-1].room:
                    polls.pop()
                if polls:
                    askers[name] = polls
                    return polls[-1]
        return None

    def _not_ready(self) -> Unavailable:
        stopping = self._health.find(ProblemCause.REPLICA_STOPPING)
        details = "; ".join(it.detail for it in self._health.problems if it.stops_runs)
        return Unavailable(details, reason=ErrorReason.STOPPING if stopping else None)

    def _add(self, poll: Poll) -> None:
        self.open.add(poll)
        for behavior_id, entity_id in poll.work.pairs():
            askers = self._askers.setdefault(behavior_id, {}).setdefault(entity_id, {})
            askers.setdefault(poll.name, []).append(poll)
            # Runs that begin to wait cause a round themselves, so an idle poll needs none.
            if behavior_id in self.queued:
                waiting = self.queued[behavior_id]
                if waiting is None or entity_id == ANY_ENTITY or entity_id in waiting:
                    self._look_now()

    def _remove(self, poll: Poll) -> None:
        self.open.remove(poll)
        for behavior_id, entity_id in poll.work.pairs():
            entities = self._askers.get(behavior_id, {})
            askers = entities.get(entity_id, {})
            if others := [other for other in askers.get(poll.name, ()) if other is not poll]:
                askers[poll.name] = others
            else:
                askers.pop(poll.name, None)
            if not askers:
                entities.pop(entity_id, None)
            if not entities:
                self._askers.pop(behavior_id, None)

    def _on_hint(self, hint: Hint) -> None:
        for poll in self.open if hint.ended_polls else ():
            if poll.name == hint.ended_polls:
                poll.end()
