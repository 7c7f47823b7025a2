"""The watches: the feed's batches, filtered for one watcher and given a cursor.

Watchers share these messages, so nobody may change one.
"""

import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from functools import lru_cache, partial
from typing import TypeVar

from msgspec.structs import replace

from tocsin.api.convert.executions import event_message
from tocsin.api.convert.reading import from_message, read_field
from tocsin.api.convert.schedules import changed_message
from tocsin.api.convert.writing import to_message
from tocsin.api.cursors import Cursor, read_cursor
from tocsin.domain.access import Caller
from tocsin.domain.errors import CursorExpired, ErrorReason
from tocsin.domain.execution import ExecutionState
from tocsin.domain.revisions import ScheduleChange, ScheduleEventKind
from tocsin.domain.schedule import check_labels
from tocsin.domain.selector import Selector, check_selector
from tocsin.engine.context import Context
from tocsin.engine.feed import Feed
from tocsin.engine.operations import event_details
from tocsin.offloading import aside_if_large, in_turn
from tocsin.store.events import EventBatch
from tocsin.v1.execution_pb2 import Event, WatchExecutionsRequest, WatchExecutionsResponse
from tocsin.v1.schedule_pb2 import (
    Schedule,
    ScheduleEvent,
    WatchSchedulesRequest,
    WatchSchedulesResponse,
)

_IDLE_SECONDS = 0.9

Reply = TypeVar("Reply", WatchExecutionsResponse, WatchSchedulesResponse)


def watch_executions(
    context: Context, feed: Feed, caller: Caller, request: WatchExecutionsRequest
) -> AsyncGenerator[WatchExecutionsResponse, None]:
    states = read_field(request, "states", list[ExecutionState])
    selector = from_message(Selector, request)
    check_labels(selector.labels)
    filtered = caller.viewer or states or selector != Selector() or request.include_result

    async def wanted(batch: EventBatch, done: int) -> list[int]:
        events, labels = batch.events, dict[str, dict[str, str]]()
        if selector.labels and events:
            load = partial(event_details.labels, context, batch)
            labels = await feed.shared(("labels", batch.place), load)
        places = [
            place
            for place, it in enumerate(events[done:], done)
            if (not states or it.state in states)
            and selector.matches(
                it.schedule_id, it.behavior_id, it.entity_id, labels.get(it.schedule_id, {})
            )
        ]
        if caller.viewer and places:
            readable = await feed.readable(batch, caller.viewer)
            places = [place for place in places if events[place].schedule_id in readable]
        return places

    async def next_part(
        batch: EventBatch, cursor: Cursor
    ) -> tuple[WatchExecutionsResponse | None, Cursor]:
        count = len(batch.events)
        end = cursor.moved(batch.place, count, count)
        if count and not (filtered or cursor.done):
            return _whole(batch, end), end
        if not (places := await wanted(batch, cursor.done)):
            return None, end
        if request.include_result:
            first = places[0]
            load = partial(_with_results, context, batch, first)
            part = await feed.shared(("results", batch.place, first), load)
            end = cursor.moved(batch.place, first + len(part), count)
            events = [part[place - first] for place in places if place - first < len(part)]
        else:
            events = list(map(_whole(batch, end).events.__getitem__, places))
        return WatchExecutionsResponse(events=events, cursor=str(end)), end

    return _watch(context, feed, request.cursor, "e", WatchExecutionsResponse, next_part)


def watch_schedules(
    context: Context, feed: Feed, caller: Caller, request: WatchSchedulesRequest
) -> AsyncGenerator[WatchSchedulesResponse, None]:
    selector = from_message(Selector, request.selector, "selector.")
    check_selector(selector)
    by_id = replace(selector, behavior_id="", entity_id="", labels={})
    principals = set(caller.viewer or ())

    async def next_part(
        batch: EventBatch, cursor: Cursor
    ) -> tuple[WatchSchedulesResponse | None, Cursor]:
        logged, count = batch.schedule_events, len(batch.schedule_events)
        readable = await feed.readable(batch, caller.viewer) if caller.viewer and logged else None

        for event in logged:
            if event.reader in principals and not event.revision:
                _end_if_selected(selector, event.schedule_id)

        def visible(place: int) -> bool:
            return readable is None or logged[place].schedule_id in readable

        def wanted(place: int) -> bool:
            event = logged[place]
            if event.reader and event.reader not in principals:
                return False
            shown = event.revision > 0 and (visible(place) or event.revoked)
            return shown and by_id.matches(event.schedule_id, "", "", {})

        first = next(filter(wanted, range(cursor.done, count)), count)
        load = partial(event_details.changes, context, batch, first)
        part = await feed.shared(("changes", batch.place, first), load) if first < count else []
        events = [
            await feed.shared((kind, batch.place, place), partial(_shown, batch, change, kind))
            if visible(place)
            else _withdrawn(batch, change)
            async for index, change in in_turn(part)
            if wanted(place := first + index) and (kind := change.seen_through(selector))
        ]
        end = cursor.moved(batch.place, first + len(part), count)
        return WatchSchedulesResponse(events=events, cursor=str(end)) if events else None, end

    return _watch(context, feed, request.cursor, "s", WatchSchedulesResponse, next_part)


def _end_if_selected(selector: Selector, prefix: str) -> None:
    """A level on a namespace shows or hides more schedules than events could tell of."""
    if selector.reaches_into(prefix):
        raise CursorExpired(
            f"your access to the namespace {prefix[:-1]!r} has changed: list again, then watch "
            "from that list's cursor",
            reason=ErrorReason.ACCESS_CHANGED,
        )


async def _watch(
    context: Context,
    feed: Feed,
    text: str,
    stream: str,
    idle_reply: type[Reply],
    next_part: Callable[[EventBatch, Cursor], Awaitable[tuple[Reply | None, Cursor]]],
) -> AsyncGenerator[Reply, None]:
    """`next_part` gives what the watcher wants of the batch's next events, and the cursor after."""
    cluster_id, quiet_until = context.identity.cluster_id, 0.0
    cursor = read_cursor(text, cluster_id, stream)
    async with aclosing(feed.follow(cursor.place if cursor else None)) as batches:
        async for batch in batches:
            cursor = cursor or Cursor(cluster_id, batch.place, stream)
            while True:
                reply = None
                if cursor.place != batch.place:
                    reply, cursor = await next_part(batch, cursor)
                if reply or time.monotonic() > quiet_until:
                    yield reply or idle_reply(cursor=str(cursor))
                    quiet_until = time.monotonic() + _IDLE_SECONDS
                if cursor.place == batch.place:
                    break


@lru_cache(maxsize=8)
def _whole(batch: EventBatch, cursor: Cursor) -> WatchExecutionsResponse:
    events = [event_message(event, batch.place.time) for event in batch.events]
    return WatchExecutionsResponse(events=events, cursor=str(cursor))


async def _with_results(context: Context, batch: EventBatch, first: int) -> list[Event]:
    return [
        await aside_if_large(
            len(result or ""), partial(event_message, it, batch.place.time, result)
        )
        async for _, (it, result) in in_turn(await event_details.results(context, batch, first))
    ]


def _withdrawn(batch: EventBatch, change: ScheduleChange) -> ScheduleEvent:
    schedule = Schedule(schedule_id=change.event.schedule_id)
    kind = ScheduleEventKind.DELETE
    return to_message(ScheduleEvent, kind=kind, schedule=schedule, time=batch.place.time)


async def _shown(
    batch: EventBatch, change: ScheduleChange, kind: ScheduleEventKind
) -> ScheduleEvent:
    size = len(change.after.spec.arguments)
    schedule = await aside_if_large(size, partial(changed_message, change))
    return to_message(ScheduleEvent, kind=kind, schedule=schedule, time=batch.place.time)
