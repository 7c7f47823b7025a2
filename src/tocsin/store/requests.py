"""What each `request_id` has made, so that a client's retry makes nothing twice."""

import hashlib
from collections.abc import Mapping, Sequence

from tocsin.store import rows
from tocsin.store.shared_transactions import merged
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
        return (await _lock_and_read(self._transaction, [self._key])).get(self._key)

    async def remember(self, made_id: str) -> None:
        if self._key is not None:
            await _insert(self._transaction, {self._key: made_id})


@merged("keys", locks=True)
async def _lock_and_read(transaction: Transaction, keys: Sequence[bytes]) -> dict[bytes, str]:
    await transaction.execute(
        "SELECT pg_advisory_xact_lock(lock) FROM unnest($1::bigint[]) AS lock",
        [int.from_bytes(key[:8], signed=True) for key in keys],
    )
    sql = "SELECT request_key, made_id FROM requests WHERE request_key = ANY($1)"
    return await transaction.fetch_dict(sql, keys)


@merged("made_ids", writes=True)
async def _insert(transaction: Transaction, made_ids: Mapping[bytes, str]) -> None:
    await transaction.execute(
        """INSERT INTO requests (request_key, made_id, time)
        SELECT *, now() FROM unnest($1::bytea[], $2::text[])""",
        list(made_ids),
        list(made_ids.values()),
    )
