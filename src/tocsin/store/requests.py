"""What each `request_id` has made, so that a client's retry makes nothing twice."""

import hashlib

from tocsin.store import rows
from tocsin.store.transaction import Transaction


class Request:
    def __init__(self, transaction: Transaction, request_id: str, *scope: object) -> None:
        """The same id in another scope, such as from another caller, is another request."""
        self._transaction = transaction
        identity = rows.to_json([request_id, *scope]).encode()
        self._key = hashlib.sha256(identity).digest() if request_id else None

    async def made(self) -> str | None:
        """The id of what it made before. A twin that is under way is waited for."""
        if self._key is None:
            return None
        lock = int.from_bytes(self._key[:8], signed=True)
        await self._transaction.execute("SELECT pg_advisory_xact_lock($1)", lock)
        made_id: str | None = await self._transaction.fetchval(
            "SELECT made_id FROM requests WHERE request_key = $1", self._key
        )
        return made_id

    async def remember(self, made_id: str) -> None:
        if self._key is not None:
            await self._transaction.execute(
                "INSERT INTO requests VALUES ($1, $2, now())", self._key, made_id
            )
