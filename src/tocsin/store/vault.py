"""Encrypts behaviors' secrets, with keys that are never in the database."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

import msgspec
from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from tocsin.domain.behavior import Secrets
from tocsin.domain.errors import StartupError, WrongState
from tocsin.store.transaction import Transaction

_MAKE_ONE = "make one with: openssl rand -base64 32 | tr +/ -_"
_NONE = Secrets()


class Vault:
    def __init__(self, keys: list[str], source: str) -> None:
        """The first key encrypts, and any of them decrypts. Errors name their `source`."""
        self._source = source
        try:
            self._keys = [Fernet(key.strip().rstrip("=") + "=") for key in keys]
        except ValueError:
            raise StartupError(
                f"{source} must be 32 bytes in URL-safe base64; {_MAKE_ONE}"
            ) from None

    def seal(self, secrets: Secrets) -> bytes | None:
        if secrets == _NONE:
            return None
        if not self._keys:
            raise WrongState(
                f"storing a secret needs TOCSIN_SECRET_KEY on every replica; {_MAKE_ONE}",
                field="secret",
            )
        return self._keys[0].encrypt(msgspec.json.encode(secrets))

    def open(self, behavior_id: str, sealed: bytes | None) -> Secrets:
        if sealed is None:
            return _NONE
        problem = f"the secret of behavior {behavior_id!r} cannot be read: {self._source} is"
        if not self._keys:
            raise WrongState(f"{problem} not set")
        try:
            return msgspec.json.decode(MultiFernet(self._keys).decrypt(sealed), type=Secrets)
        except InvalidToken:
            raise WrongState(f"{problem} not the key that it was stored with") from None

    async def rotate(self, transaction: Transaction) -> tuple[int, dict[str, str]]:
        """Moves secrets to the first key. Counts those moved, and says why the rest do not open."""
        found = await transaction.fetch(
            f"""SELECT behavior_id, sealed_secrets FROM behaviors WHERE sealed_secrets IS NOT NULL
            ORDER BY behavior_id {"FOR NO KEY UPDATE" if len(self._keys) > 1 else ""}"""
        )
        moved, unreadable = {}, {}
        for behavior_id, sealed in found:
            if self._is_under_first_key(sealed):
                continue
            try:
                moved[behavior_id] = self.seal(self.open(behavior_id, sealed))
            except WrongState as error:
                unreadable[behavior_id] = str(error)
        await transaction.execute(
            """UPDATE behaviors SET sealed_secrets = given.sealed
            FROM unnest($1::text[], $2::bytea[]) AS given(behavior_id, sealed)
            WHERE behaviors.behavior_id = given.behavior_id""",
            list(moved),
            list(moved.values()),
        )
        return len(moved), unreadable

    def _is_under_first_key(self, sealed: bytes) -> bool:
        with suppress(InvalidToken):
            return bool(self._keys and self._keys[0].decrypt(sealed))
        return False


def key_from_file(path: Path) -> str:
    """The key of the embedded database, which is made on first use."""
    if not path.exists():
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(Fernet.generate_key())
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).rename(path)
    return path.read_text(encoding="ascii", errors="replace")
