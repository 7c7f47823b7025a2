"""Who is calling: the server's own account, the admin, or the bearer of a token or a JWT."""

import hmac
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from tocsin import local_accounts
from tocsin.domain import limits
from tocsin.domain.access import ADMIN, ANONYMOUS, Caller
from tocsin.domain.errors import Denied, ErrorReason, Unauthenticated
from tocsin.engine.context import Context
from tocsin.engine.operations import access
from tocsin.engine.operations.sessions import Sessions
from tocsin.engine.revocable_cache import RevocableCache

if TYPE_CHECKING:
    from tocsin.api.oidc import OidcVerifier


@dataclass(frozen=True, repr=False)
class Credentials:
    token: str | None
    user_id: int | None = None
    """The local account that owns the connection. It counts only if there is no admin token."""
    session_id: bytes | None = None
    """The sign-in that holds the token, if one does."""
    address: str = ""
    """The IP address that the connection comes from. It grants nothing."""


def bearer_token(authorization: str) -> str | None:
    scheme, _, token = authorization.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def same_token(sent: str | None, expected: str | None) -> bool:
    if not sent or not expected:
        return False
    return hmac.compare_digest(access.hash_of(sent), access.hash_of(expected.strip()))


class Authenticator:
    def __init__(self, context: Context, sessions: Sessions) -> None:
        self._context = context
        self._tokens = RevocableCache(partial(access.find_tokens, context))
        self._sessions = RevocableCache(sessions.find)
        self._oidc: OidcVerifier | None = None
        if context.settings.oidc_issuer:
            from tocsin.api import oidc

            self._oidc = oidc.OidcVerifier(context.settings)

    async def caller(self, credentials: Credentials) -> Caller:
        token, admin_token = credentials.token, self._context.settings.admin_token
        if not admin_token:
            if local_accounts.is_trusted(credentials.user_id):
                return ANONYMOUS
            raise Denied(
                local_accounts.refusal("server", credentials.user_id, "TOCSIN_ADMIN_TOKEN"),
                reason=ErrorReason.OTHER_ACCOUNT,
            )
        if not token:
            raise Unauthenticated(
                "a token is required: send `authorization: Bearer TOKEN`",
                reason=ErrorReason.TOKEN_MISSING,
            )
        if len(token) > limits.TOKEN_BYTES:
            raise Unauthenticated(f"the token is past the limit of {limits.TOKEN_BYTES >> 10} KiB")
        if credentials.session_id and not await self._sessions.get(credentials.session_id):
            raise Unauthenticated("this sign-in has ended")
        if same_token(token, admin_token):
            return ADMIN
        now = self._context.database.clock.now()
        if token.startswith(access.TOKEN_PREFIX):
            found = await self._tokens.get(access.hash_of(token))
            if found and found.expire_time and found.expire_time <= now:
                raise Unauthenticated("the token has expired", reason=ErrorReason.TOKEN_EXPIRED)
            if found:
                return Caller(found.principal)
        elif self._oidc and token.count(".") == 2:
            return await self._oidc.caller(token, now)
        raise Unauthenticated("the token is not valid, or was revoked")
