"""The demo's three acts. Each goes on only once the server's own events bear it out."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

from tocsin.cli.demo.server import DemoServer
from tocsin.cli.exits import Exit, Stop
from tocsin.cli.messages import build
from tocsin.cli.progress import progress
from tocsin.cli.terminal import paragraph, say
from tocsin.cli.views.executions import show_event
from tocsin.client import Executor, Failure, Run
from tocsin.client.connection import Connection
from tocsin.v1.alert_pb2 import Alert, PutAlertRequest
from tocsin.v1.execution_pb2 import (
    EXECUTION_STATE_CREATED,
    EXECUTION_STATE_RUNNING,
    EXECUTION_STATE_SUCCEEDED,
    REASON_OUTDATED,
    Event,
    StreamLogRequest,
    WatchExecutionsResponse,
)
from tocsin.v1.retry_pb2 import BACKOFF_EXPONENTIAL, RetryPolicy
from tocsin.v1.schedule_pb2 import CreateScheduleRequest, ExplainScheduleRequest, Schedule
from tocsin.wording.times import utc

_SECOND = timedelta(seconds=1)
_OUTAGE_SECONDS = 7
_PATIENCE_SECONDS = 60
_INDENT = " " * 12


def make_executor(server: str, messages: asyncio.Queue[str]) -> Executor:
    executor = Executor(server=server)
    # The events tell of each failure already.
    logging.getLogger("tocsin.executor").setLevel(logging.ERROR)

    @executor.behavior("backup")
    async def backup(run: Run) -> None:
        for table in ("customers", "orders", "invoices"):
            run.write(f"copied {table}\n")
            await run.flush()
            await asyncio.sleep(0.7)

    @executor.behavior("chat")
    async def chat(run: Run) -> None:
        messages.put_nowait(run.arguments["summary"])

    @executor.behavior("rotate-password")
    async def rotate_password(run: Run) -> None:
        if run.attempt < 3:
            raise Failure("vault is down")

    async def pretend(run: Run) -> None:
        await asyncio.sleep(0.2)

    for behavior_id in ("reboot", "report"):
        executor.behavior(behavior_id)(pretend)
    return executor


class Story:
    def __init__(
        self,
        server: DemoServer,
        connection: Connection,
        watch: AsyncIterator[WatchExecutionsResponse],
        messages: asyncio.Queue[str],
    ) -> None:
        self._messages = messages
        self._server = server
        self._connection = connection
        self._watch = watch
        self._cast: set[str] = set()
        self._seen: list[Event] = []

    async def tell(self) -> None:
        await anext(self._watch)  # From its first message on, a watch misses nothing.
        await self._success()
        await self._retries()
        await self._outage()

    async def _success(self) -> None:
        self._begin("1. A job runs on time", "backup is due every 30 seconds. Its log is live.")
        await self._create("backup", build(Schedule, every=30 * _SECOND, start_time=_from_now(2)))
        started = await self._until("backup start", lambda e: e.state == EXECUTION_STATE_RUNNING)
        request = StreamLogRequest(execution_id=started.execution_id, follow=True)
        async for message in self._connection.log(request):
            for line in message.text.splitlines():
                say((f"{_INDENT}| ", "dim"), line)
        await self._until("backup succeed", _succeeded("backup"))

    async def _retries(self) -> None:
        self._begin(
            "2. A job fails, backs off and heals",
            "rotate-password finds its vault down. It is retried after 2 s, then after 4 s.",
        )
        backoff = build(RetryPolicy, backoff=BACKOFF_EXPONENTIAL, retry_delay=2 * _SECOND)
        schedule = build(
            Schedule, every=30 * _SECOND, start_time=_from_now(2), retry_policy=backoff
        )
        await self._create("rotate-password", schedule)
        await self._until(
            "rotate-password succeed on a retry",
            lambda event: _succeeded("rotate-password")(event) and event.attempt == 3,
        )

    async def _outage(self) -> None:
        self._begin(
            "3. After an outage, nothing stale runs, and people are told",
            "reboot is due every 3 seconds, and must not start more than 1 second late. report is"
            " due once, and may start up to an hour late. The server is about to go down.",
        )
        alert = build(Alert, alert_id="ops", behavior_id="chat", group_for=_SECOND)
        await self._connection.alerts.PutAlert(PutAlertRequest(alert=alert))
        reboot = build(Schedule, every=3 * _SECOND, start_time=_from_now(3), max_delay=_SECOND)
        await self._create("reboot", reboot)
        await self._create("report", build(Schedule, at=_from_now(5), max_delay=3600 * _SECOND))
        await self._server.stop()
        _remark("The server and its database have stopped.")
        with progress("  Down", _OUTAGE_SECONDS) as advance:
            for _ in range(_OUTAGE_SECONDS):
                await asyncio.sleep(1)
                advance(1)
        with progress("  Starting again"):
            await self._server.start()
        _remark("They are back.")
        stale = await self._until("a stale reboot skipped", lambda e: e.reason == REASON_OUTDATED)
        await self._until("report run", _succeeded("report"))
        await self._until(
            "reboot go on",
            lambda event: _succeeded("reboot")(event) and utc(event.due_time) > utc(stale.due_time),
        )
        async with _patiently("the alert arrive"):
            summary = await self._messages.get()
        say()
        paragraph("An alert sent this message, as it would to Slack, PagerDuty or a mailbox:")
        paragraph(summary, "cyan", lead=["  "])
        await self._explain(stale)

    async def _explain(self, event: Event) -> None:
        request = ExplainScheduleRequest(schedule_id=event.schedule_id, time=event.due_time)
        answer = await self._connection.schedules.ExplainSchedule(request)
        say()
        paragraph("Every due time is accounted for. Ask `tocsin why` about that first reboot:")
        paragraph(answer.explanation, "cyan", lead=["  "])

    def _begin(self, title: str, plot: str) -> None:
        self._cast.clear()
        say()
        say((title, "bold"))
        paragraph(plot)

    async def _create(self, name: str, schedule: Schedule) -> None:
        schedule.schedule_id = schedule.behavior_id = name
        self._cast.add(name)
        await self._connection.schedules.CreateSchedule(CreateScheduleRequest(schedule=schedule))

    async def _until(self, what: str, wanted: Callable[[Event], bool]) -> Event:
        """Shows this act's events as they come, until one of them is the wanted one."""
        async with _patiently(what):
            while not (found := next(filter(wanted, self._seen), None)):
                for event in (await anext(self._watch)).events:
                    if event.schedule_id in self._cast and event.state != EXECUTION_STATE_CREATED:
                        self._seen.append(event)
                        show_event(event, "  %H:%M:%S")
        return found


@asynccontextmanager
async def _patiently(what: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            yield
    except TimeoutError:
        raise Stop(f"the demo waited in vain to see {what}", Exit.FAILED) from None


def _succeeded(schedule_id: str) -> Callable[[Event], bool]:
    return lambda e: e.schedule_id == schedule_id and e.state == EXECUTION_STATE_SUCCEEDED


def _from_now(seconds: int) -> datetime:
    return datetime.now(UTC).replace(microsecond=0) + seconds * _SECOND


def _remark(text: str) -> None:
    say((f"  {datetime.now(UTC).astimezone():%H:%M:%S}  ", "dim"), (text, "bold yellow"))
