"""What the operations and the loops all work with."""

import hashlib
import hmac
from dataclasses import dataclass

from tocsin.domain.agenda import RunSettings
from tocsin.domain.behavior import StoredBehavior
from tocsin.settings import Settings
from tocsin.store.cluster import Identity
from tocsin.store.database import Database
from tocsin.store.vault import Vault


@dataclass(frozen=True)
class Context:
    settings: Settings
    database: Database
    vault: Vault
    identity: Identity

    def run_settings(self, stored: StoredBehavior | None) -> RunSettings:
        max_delay, lease = self.settings.default_max_delay, self.settings.lease
        if stored is None:
            return RunSettings(max_delay, lease)
        behavior = stored.behavior
        return RunSettings(
            max_delay, lease, behavior.timeout, behavior.retry_policy, behavior.idempotent
        )

    def sign(self, purpose: bytes, text: str) -> str:
        """`text` with a signature that any replica of this database can check."""
        signature = hashlib.blake2b(
            text.encode(), key=self.identity.signing_key, person=purpose, digest_size=16
        )
        return f"{text}.{signature.hexdigest()}"

    def verify(self, purpose: bytes, signed: str) -> str | None:
        text = signed.rpartition(".")[0]
        valid = hmac.compare_digest(self.sign(purpose, text).encode(), signed.encode())
        return text if valid else None
