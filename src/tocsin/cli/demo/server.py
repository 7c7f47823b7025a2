"""The demo's server: `tocsin serve` in a process of its own."""

import asyncio
import json
import signal
import sys
from contextlib import suppress
from pathlib import Path

from tocsin.cli.exits import Exit, Stop
from tocsin.cli.terminal import say

_SECONDS_TO_STOP = 60


class DemoServer:
    """It takes free ports, and keeps them when it is started again."""

    def __init__(self, data_dir: Path) -> None:
        self.address = self.http_address = "127.0.0.1:0"
        self._data_dir = data_dir
        self._log = data_dir / "server.log"
        self._process: asyncio.subprocess.Process | None = None

    async def start(self) -> None:
        with self._log.open("wb") as log:
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "tocsin", "serve", "--log-format=json"),
                f"--data-dir={self._data_dir}",
                f"--listen={self.address}",
                f"--http-listen={self.http_address}",
                stdin=asyncio.subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # Ctrl-C goes to the demo alone, which then stops things in order.
                start_new_session=True,
            )
        if (await self._logged("downloading", "serving"))["event"] == "downloading":
            say(
                "This machine has no PostgreSQL, so it is being fetched into your cache, this once."
            )
        serving = await self._logged("serving")
        self.address, self.http_address = serving["listen"], serving["http_listen"]

    async def stop(self) -> None:
        if self._process is None or self._process.returncode is not None:
            return
        # Unlike SIGTERM, this also unwinds a server that is still creating its database.
        self._process.send_signal(signal.SIGINT)
        try:
            async with asyncio.timeout(_SECONDS_TO_STOP):
                await self._process.wait()
        except TimeoutError:
            self._process.kill()
            await self._process.wait()

    async def stay(self) -> None:
        """Waits for ever, unless the server ends."""
        if self._process:
            await self._process.wait()
        raise self._ended(Exit.FAILED)

    async def _logged(self, *events: str) -> dict[str, str]:
        """The first log line of one of these events, once there is one."""
        while self._process and self._process.returncode is None:
            for line in self._lines():
                with suppress(ValueError):
                    if isinstance(entry := json.loads(line), dict) and entry.get("event") in events:
                        return entry
            await asyncio.sleep(0.05)
        raise self._ended(Exit.CANNOT_START)

    def _ended(self, code: Exit) -> Stop:
        last = (self._lines() or ["it gave no reason"])[-1].removeprefix("tocsin: ")
        return Stop(f"the demo's server ended: {last}", code)

    def _lines(self) -> list[str]:
        return self._log.read_text("utf-8", errors="replace").splitlines()
