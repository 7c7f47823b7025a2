"""Who is calling: the admin, the bearer of an API token, or the subject of a JWT."""

import asyncio
import hmac
import time
from typing import TYPE_CHECKING

from tocsin.domain.access import ADMIN, ANONYMOUS, Caller, Token
from tocsin.domain.errors import Unauthenticated
from tocsin.engine.context import Context
from tocsin.engine.operations import access

if TYPE_CHECKING:
    from tocsin.api.oidc import OidcVerifier

# How long a revoked token may go on working.
_TRUST_SECONDS = 1.0


def same_token(sent: str | None, expected: str | None) -> bool:
    if not sent or not expected:
        return False
    return hmac.compare_digest(access.hash_of(sent), access.hash_of(expected.strip()))


class Authenticator:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._tokens: dict[bytes, Token] = {}
        self._used: set[bytes] = set()
        self._trusted_until = 0.0
        self._refreshing = asyncio.Lock()
        self._oidc: OidcVerifier | None = None
        if context.settings.oidc_issuer:
            from tocsin.api import oidc

            self._oidc = oidc.OidcVerifier(context.settings)

    async def caller(self, token: str | None) -> Caller:
        admin_token = self._context.settings.admin_token
        if not admin_token:
            return ANONYMOUS
        if not token:
            raise Unauthenticated("a token is required: send `authorization: Bearer TOKEN`")
        if same_token(token, admin_token):
            return ADMIN
        now = self._context.database.clock.now()
        if token.startswith(access.TOKEN_PREFIX):
            found = await self._find(access.hash_of(token))
            if found and found.expire_time and found.expire_time <= now:
                raise Unauthenticated("the token has expired")
            if found:
                return Caller(found.principal)
        elif self._oidc and token.count(".") == 2:
            return await self._oidc.caller(token, now)
        raise Unauthenticated("the token is not valid, or was revoked")

    async def _find(self, token_hash: bytes) -> Token | None:
        """All tokens in use are checked again in one query, however many streams hold them."""
        if time.monotonic() > self._trusted_until:
            async with self._refreshing:
                if (asked_at := time.monotonic()) > self._trusted_until:
                    self._tokens = await access.find_tokens(
                        self._context, [token_hash, *self._used]
                    )
                    self._trusted_until, self._used = asked_at + _TRUST_SECONDS, set()
        tokens = self._tokens
        if token_hash not in tokens:
            tokens |= await access.find_tokens(self._context, [token_hash])
        if token_hash in tokens:
            self._used.add(token_hash)
        return tokens.get(token_hash)
