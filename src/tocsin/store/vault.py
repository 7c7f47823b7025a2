"""Encrypts behaviors' secrets, with keys that are never in the database."""

import os
import tempfile
from pathlib import Path

import msgspec
from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from tocsin.domain.behavior import Secrets
from tocsin.domain.errors import StartupError, WrongState
from tocsin.store.transaction import Transaction

_MAKE_ONE = "make one with: openssl rand -base64 32 | tr +/ -_"
_NONE = Secrets()


class Vault:
    def __init__(self, keys: list[str]) -> None:
        """The first key encrypts, and any of them decrypts."""
        try:
            self._keys = [Fernet(key.strip()) for key in keys]
        except ValueError:
            raise StartupError(
                f"TOCSIN_SECRET_KEY must be 32 bytes in URL-safe base64; {_MAKE_ONE}"
            ) from None

    def seal(self, secrets: Secrets) -> bytes | None:
        if secrets == _NONE:
            return None
        if not self._keys:
            raise WrongState(
                f"storing a secret needs TOCSIN_SECRET_KEY on every replica; {_MAKE_ONE}"
            )
        return self._keys[0].encrypt(msgspec.json.encode(secrets))

    def open(self, behavior_id: str, sealed: bytes | None) -> Secrets:
        if sealed is None:
            return _NONE
        problem = f"the secret of behavior {behavior_id!r} cannot be read: TOCSIN_SECRET_KEY is"
        if not self._keys:
            raise WrongState(f"{problem} not set")
        try:
            return msgspec.json.decode(MultiFernet(self._keys).decrypt(sealed), type=Secrets)
        except InvalidToken:
            raise WrongState(f"{problem} not the key that it was stored with") from None

    async def check_and_rotate(self, transaction: Transaction) -> int:
        """Checks that every secret opens, and moves each to the first key. Counts those moved."""
        rotating = len(self._keys) > 1
        found = await transaction.fetch(
            f"""SELECT behavior_id, sealed_secrets FROM behaviors WHERE sealed_secrets IS NOT NULL
            ORDER BY behavior_id {"FOR NO KEY UPDATE" if rotating else ""}"""
        )
        opened = {behavior_id: self.open(behavior_id, sealed) for behavior_id, sealed in found}
        if not rotating:
            return 0
        await transaction.execute(
            """UPDATE behaviors SET sealed_secrets = given.sealed
            FROM unnest($1::text[], $2::bytea[]) AS given(behavior_id, sealed)
            WHERE behaviors.behavior_id = given.behavior_id""",
            list(opened),
            list(map(self.seal, opened.values())),
        )
        return len(opened)


def key_from_file(path: Path) -> str:
    """The key of the embedded database, which is made on first use."""
    if not path.exists():
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(Fernet.generate_key())
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).rename(path)
    return path.read_text(encoding="ascii")
