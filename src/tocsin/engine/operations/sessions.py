"""Sign-ins to the dashboard, which every replica knows, and any of them can end.

The browser holds only a random key. The token stays in the database, sealed with that key: it may
be too long for a cookie, and a browser shows its cookies to every port of the host.
"""

import hashlib
import secrets
from base64 import urlsafe_b64encode
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tocsin.engine.context import Context
from tocsin.store import sessions

if TYPE_CHECKING:
    from cryptography.fernet import Fernet


@dataclass(frozen=True, repr=False)
class Session:
    session_id: bytes
    token: str
    proof: str
    """What a change must come with. The page keeps it where other ports cannot look."""


class Sessions:
    def __init__(self, context: Context) -> None:
        self._context = context

    async def begin(self, principal: str, token: str, proof: str) -> str:
        """Returns the key."""
        key = secrets.token_urlsafe(32)
        sealed = self._seal(key).encrypt(f"{token}\n{proof}".encode())
        async with self._context.database.transaction() as transaction:
            await sessions.add(transaction, self._derive(b"session id", key), principal, sealed)
        return key

    async def open(self, key: str) -> Session | None:
        session_id = self._derive(b"session id", key)
        if sealed := (await self.find([session_id])).get(session_id):
            return Session(session_id, *self._seal(key).decrypt(sealed).decode().split("\n", 1))
        return None

    async def find(self, session_ids: list[bytes]) -> dict[bytes, bytes]:
        """Those that have not ended, still sealed."""
        async with self._context.database.transaction(read_only=True) as transaction:
            return await sessions.sealed_by_id(transaction, session_ids)

    async def end(self, session: Session) -> None:
        async with self._context.database.transaction() as transaction:
            await sessions.delete(transaction, session.session_id)

    def _seal(self, key: str) -> "Fernet":
        from cryptography.fernet import Fernet  # Megabytes that an unvisited server saves.

        return Fernet(urlsafe_b64encode(self._derive(b"session seal", key)))

    def _derive(self, purpose: bytes, key: str) -> bytes:
        """The admin token is a part of it, so that changing that ends every sign-in."""
        material = f"{self._context.settings.admin_token}\n{key}".encode(errors="replace")
        return hashlib.blake2b(material, person=purpose, digest_size=32).digest()
