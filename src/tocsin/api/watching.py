"""`WatchExecutions`: the feed's batches, filtered for one watcher and given a cursor."""

import re
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import lru_cache

from tocsin.api.convert.executions import event_message
from tocsin.api.convert.reading import from_message, read_field
from tocsin.domain.access import Caller
from tocsin.domain.errors import CursorExpired, Invalid
from tocsin.domain.execution import ExecutionState
from tocsin.domain.limits import FIRST_TIME
from tocsin.domain.selector import Selector
from tocsin.domain.timetable import TICK
from tocsin.engine.context import Context
from tocsin.engine.feed import Feed
from tocsin.store.events import EventBatch, Place
from tocsin.v1.execution_pb2 import WatchExecutionsRequest, WatchExecutionsResponse

_CURSOR = re.compile("([0-9a-f]{8})-([0-9]{1,18})-([0-9a-f]{1,14})")
_IDLE_SECONDS = 0.9


async def watch(
    context: Context, feed: Feed, caller: Caller, request: WatchExecutionsRequest
) -> AsyncGenerator[WatchExecutionsResponse, None]:
    """Watchers share these messages, so nobody may change one."""
    cluster_id, viewer = context.identity.cluster_id, caller.viewer
    states = read_field(request, "states", list[ExecutionState])
    selector = from_message(Selector, request)
    filtered = viewer or states or selector != Selector()
    quiet_until = 0.0
    async with aclosing(feed.follow(_place(request.cursor, cluster_id))) as batches:
        async for batch in batches:
            places = [
                place
                for place, event in enumerate(batch.events if filtered else ())
                if selector.matches(event.schedule_id, event.behavior_id, event.entity_id, {})
                and (not states or event.state in states)
            ]
            if viewer and places:
                readable = await feed.readable(batch, viewer)
                places = [place for place in places if batch.events[place].schedule_id in readable]
            cursor = _cursor(batch.place, cluster_id)
            if batch.events and not filtered:
                yield _whole(batch, cursor)
            elif places:
                events = _whole(batch, cursor).events
                yield WatchExecutionsResponse(events=[events[p] for p in places], cursor=cursor)
            elif time.monotonic() > quiet_until:
                yield WatchExecutionsResponse(cursor=cursor)
            else:
                continue
            quiet_until = time.monotonic() + _IDLE_SECONDS


@lru_cache(maxsize=8)
def _whole(batch: EventBatch, cursor: str) -> WatchExecutionsResponse:
    events = [event_message(event, batch.place.time) for event in batch.events]
    return WatchExecutionsResponse(events=events, cursor=cursor)


def _cursor(place: Place, cluster_id: str) -> str:
    return f"{cluster_id}-{place.position}-{(place.time - FIRST_TIME) // TICK:x}"


def _place(cursor: str, cluster_id: str) -> Place | None:
    if not cursor:
        return None
    if not (match := _CURSOR.fullmatch(cursor)):
        raise Invalid("cursor is not one that WatchExecutions has sent", field="cursor")
    if match[1] != cluster_id:
        raise CursorExpired(
            "cursor belongs to another database: watch again without it", field="cursor"
        )
    return Place(int(match[2]), FIRST_TIME + TICK * int(match[3], 16))
