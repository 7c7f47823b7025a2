"""Remembers for a second what may be revoked at any time: tokens, sign-ins and grants."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from tocsin.sharing import working_for

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")

_TRUST_SECONDS = 1.0
_KEEP_SECONDS = 5.0


class RevocableCache(Generic[_Key, _Value]):
    """All entries in use are checked again in one query, however many calls hold them."""

    def __init__(self, find: Callable[[list[_Key]], Awaitable[dict[_Key, _Value]]]) -> None:
        self._find = find
        self._entries: dict[_Key, _Value] = {}
        self._used_at: dict[_Key, float] = {}
        self._trusted_until = 0.0
        self._refreshing = asyncio.Lock()

    async def get(self, key: _Key) -> _Value | None:
        if time.monotonic() > self._trusted_until:
            with working_for(None):
                await self._refresh(key)
        entries = self._entries
        if key not in entries:
            entries |= await self._find([key])
        if key in entries:
            self._used_at[key] = time.monotonic()
        return entries.get(key)

    async def _refresh(self, key: _Key) -> None:
        async with self._refreshing:
            if (now := time.monotonic()) > self._trusted_until:
                lately = now - _KEEP_SECONDS
                self._used_at = {k: at for k, at in self._used_at.items() if at > lately}
                self._entries = await self._find([key, *self._used_at])
                self._trusted_until = now + _TRUST_SECONDS
