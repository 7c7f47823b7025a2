"""Connections that carry one request after another, since a TLS handshake costs several requests.

A request that crosses its server's close on the way has an unknown outcome, and is not sent again.
So a connection is used again only when its server is very unlikely to be closing it.
"""

import asyncio
import select
import time
from typing import Any
from weakref import WeakSet

import aiohttp
from aiohttp.connector import Connection

# Servers that keep a connection keep it for a second or more.
_KEPT_SECONDS = 0.5
# Others close it after their first reply without saying so, which shows within this.
_WATCHED_SECONDS = 0.02
_DISTRUST_SECONDS = 60
# A burst opens connections a few at a time, so that most of it finds one that has come free.
_HANDSHAKES_AT_ONCE = 4
_LONGEST_TURN_SECONDS = 0.02


class KeptConnections(aiohttp.TCPConnector):
    def __init__(self, **options: Any) -> None:
        super().__init__(keepalive_timeout=_KEPT_SECONDS, **options)
        self._turns = asyncio.Semaphore(_HANDSHAKES_AT_ONCE)
        self._used: WeakSet[object] = WeakSet()
        self._watched: WeakSet[object] = WeakSet()
        self._trusted_from = 0.0

    def distrust(self) -> None:
        """The server has dropped a connection, so for a while each request gets a new one."""
        self._trusted_from = time.monotonic() + _DISTRUST_SECONDS

    async def connect(self, *arguments: Any, **options: Any) -> Connection:
        while True:
            connection = await self._connect_in_turn(*arguments, **options)
            if connection.protocol not in self._used:
                self._used.add(connection.protocol)
                return connection
            usable = False
            try:
                if usable := await self._stays_open(connection):
                    return connection
            finally:
                if not usable:
                    connection.close()

    async def _connect_in_turn(self, *arguments: Any, **options: Any) -> Connection:
        await self._turns.acquire()
        # A handshake with a distant server is mostly waiting, which must not hold up the others.
        turn = asyncio.get_running_loop().create_future()
        turn.add_done_callback(lambda _: self._turns.release())
        timer = asyncio.get_running_loop().call_later(_LONGEST_TURN_SECONDS, turn.cancel)
        try:
            return await super().connect(*arguments, **options)
        finally:
            timer.cancel()
            turn.cancel()

    async def _stays_open(self, connection: Connection) -> bool:
        if time.monotonic() >= self._trusted_from:
            if connection.protocol not in self._watched:
                self._watched.add(connection.protocol)
                await asyncio.sleep(_WATCHED_SECONDS)
            if not _is_quiet(connection):
                self.distrust()
        return time.monotonic() >= self._trusted_from


def _is_quiet(connection: Connection) -> bool:
    """It asks the socket too, since a busy event loop has not yet seen all that has arrived."""
    protocol, transport = connection.protocol, connection.transport
    if protocol is None or transport is None or protocol.should_close or transport.is_closing():
        return False
    arrivals = select.poll()
    arrivals.register(transport.get_extra_info("socket"), select.POLLIN)
    return not arrivals.poll(0)
