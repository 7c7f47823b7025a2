"""The live feed: `WatchExecutions` as server-sent events, thinned to what a person can follow."""

import asyncio
import json
from collections import deque
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from functools import partial

from aiohttp import web

from tocsin.domain.errors import CursorExpired, Invalid, TocsinError
from tocsin.v1 import execution_pb2
from tocsin.v1.execution_pb2 import Event, ExecutionState, WatchExecutionsResponse
from tocsin.web.pages.lookups import list_executions
from tocsin.web.request_context import RequestContext
from tocsin.wording.enums import words

_STOPPING = web.AppKey("stopping", asyncio.Event)
_SECONDS_BETWEEN_MESSAGES = 0.5
_ROWS = 20
_BEGUN = [state for word, state in words(ExecutionState).items() if word != "created"]
_TROUBLE = {
    execution_pb2.EXECUTION_STATE_RETRYING,
    execution_pb2.EXECUTION_STATE_FAILED,
    execution_pb2.EXECUTION_STATE_SKIPPED,
}


class Digest:
    """The latest events since the last message. Successes cannot crowd out failures."""

    def __init__(self) -> None:
        self.cursor: str | None = None
        self._seen = 0
        self._trouble: deque[tuple[int, Event]] = deque(maxlen=_ROWS)
        self._routine: deque[tuple[int, Event]] = deque(maxlen=_ROWS)

    def add(self, message: WatchExecutionsResponse) -> None:
        self.cursor = message.cursor
        for event in message.events:
            self._seen += 1
            kept = self._trouble if event.state in _TROUBLE else self._routine
            kept.append((self._seen, event))

    def take(self) -> tuple[list[Event], int]:
        """The events that were kept, newest first, and how many were left out."""
        events = [event for _, event in sorted([*self._trouble, *self._routine], reverse=True)]
        left_out = self._seen - len(events)
        self.cursor, self._seen = None, 0
        self._trouble.clear()
        self._routine.clear()
        return events, left_out


def end_streams_with(app: web.Application) -> None:
    stopping = app[_STOPPING] = asyncio.Event()

    async def stop(_: web.Application) -> None:
        stopping.set()

    app.on_shutdown.append(stop)


async def show(context: RequestContext) -> web.Response:
    """It begins with the latest outcomes, so that it has what happened while it was not open."""
    latest = partial(list_executions, context, order=execution_pb2.EXECUTION_ORDER_END_TIME)
    trouble = await latest(states=_TROUBLE, page_size=_ROWS)
    ended = {
        execution.execution_id: Event(
            execution_id=execution.execution_id,
            schedule_id=execution.schedule_id,
            behavior_id=execution.behavior_id,
            state=execution.state,
            attempt=len(execution.attempts),
            reason=execution.reason,
            detail=execution.detail,
            time=execution.end_time,
        )
        for execution in (*trouble.executions, *(await latest(page_size=_ROWS)).executions)
    }
    events = sorted(ended.values(), key=lambda event: event.time.ToNanoseconds(), reverse=True)
    return await context.page("feed.html", events=events, trouble=_TROUBLE)


async def stream(context: RequestContext) -> web.StreamResponse:
    cursor = context.request.headers.get("Last-Event-ID") or context.query("cursor")
    try:
        return await _stream_from(context, cursor)
    except (CursorExpired, Invalid):
        # An EventSource cannot see a status, and would offer the same cursor for ever.
        return await _stream_from(context, "", after_gap=True)


async def _stream_from(
    context: RequestContext, cursor: str, after_gap: bool = False
) -> web.StreamResponse:
    request = execution_pb2.WatchExecutionsRequest(cursor=cursor, states=_BEGUN)
    watch = context.gateway.stream(request, WatchExecutionsResponse, context.credentials)
    async with aclosing(watch) as messages:
        digest = Digest()
        # A refusal comes with the first message, while there is still a status to set.
        digest.add(await anext(messages))
        response = web.StreamResponse(
            headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"}
        )
        await response.prepare(context.request)
        async with asyncio.TaskGroup() as tasks:
            reader = tasks.create_task(_read(messages, digest))
            with suppress(ConnectionError):
                while not reader.done() and not context.request.app[_STOPPING].is_set():
                    if digest.cursor is not None:
                        await response.write(_message(context, digest, after_gap))
                        after_gap = False
                    await asyncio.wait([reader], timeout=_SECONDS_BETWEEN_MESSAGES)
            reader.cancel()
    return response


async def _read(messages: AsyncIterator[WatchExecutionsResponse], digest: Digest) -> None:
    # The browser comes back with its cursor, and is told the cause then if it still holds.
    with suppress(TocsinError):
        async for message in messages:
            digest.add(message)


def _message(context: RequestContext, digest: Digest, after_gap: bool) -> bytes:
    cursor = digest.cursor
    events, left_out = digest.take()
    rows = context.render(
        "events.html", events=events, left_out=left_out, after_gap=after_gap, trouble=_TROUBLE
    )
    data = {
        "schedules": sorted({event.schedule_id for event in events}),
        "leftOut": left_out,
        "rows": rows.strip(),
    }
    return f"id: {cursor}\ndata: {json.dumps(data)}\n\n".encode()
