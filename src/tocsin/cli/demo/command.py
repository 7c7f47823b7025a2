"""Sets the demo's stage, and clears it however the demo ends."""

import asyncio
import os
import signal
from contextlib import aclosing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tocsin.cli.demo.server import DemoServer
from tocsin.cli.demo.story import Story, make_executor
from tocsin.cli.exits import Exit
from tocsin.cli.progress import progress
from tocsin.cli.remote import Remote
from tocsin.cli.terminal import facts, hint, say
from tocsin.v1.execution_pb2 import WatchExecutionsRequest


async def demo(*, stay: bool = False) -> Exit:
    """See Tocsin run, retry and recover, in half a minute.

    It starts a real server, database and executor on free ports, in a temporary folder that it
    removes afterwards. It ignores your `TOCSIN_` variables and touches none of your data.

    Parameters
    ----------
    stay
        Keep it all up afterwards, to look at the dashboard and try commands, until Ctrl-C.
    """
    for name in [name for name in os.environ if name.startswith(("TOCSIN_", "OTEL_"))]:
        del os.environ[name]
    os.environ["no_grpc_proxy"] = "127.0.0.1"  # noqa: SIM112

    told = asyncio.Event()
    with TemporaryDirectory(prefix="tocsin-demo-") as folder:
        server = DemoServer(Path(folder))
        # Signals cancel only the show, so that no second Ctrl-C can cut the clearing short.
        show = asyncio.create_task(_show(server, told, stay=stay))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, show.cancel)
        try:
            with suppress(asyncio.CancelledError):
                await show
        finally:
            await server.stop()
    say()
    say("The demo has stopped, and its folder is gone.")
    if not told.is_set():
        return Exit.INTERRUPTED
    if not stay:
        hint("To see it again and look around", "demo", "--stay")
    hint("To try an expression", "preview", "0 0 9 * * MON", "--zone", "Europe/Paris")
    hint("To run your own server", "serve")
    hint("To move a crontab in", "import", "crontab", "--help")
    return Exit.OK


async def _show(server: DemoServer, told: asyncio.Event, *, stay: bool) -> None:
    say("Starting a server, its PostgreSQL and an executor, in a temporary folder.")
    with progress("  Starting"):
        await server.start()
    dashboard = (f"http://{server.http_address}", "bold cyan")
    facts([("Dashboard", dashboard), ("gRPC", server.address)])
    messages: asyncio.Queue[str] = asyncio.Queue()
    async with (
        Remote(server=server.address).connect() as connection,
        make_executor(server.address, messages).serving("127.0.0.1:0"),
    ):
        async with aclosing(connection.watch(WatchExecutionsRequest())) as watch:
            await Story(server, connection, watch, messages).tell()
        told.set()
        if stay:
            say()
            say("It stays up until Ctrl-C. The dashboard is at ", dashboard)
            hint("In another terminal", "schedule", "list", "--server", server.address)
            await server.stay()
