"""JWTs from an OpenID Connect issuer, checked against its published, rotating keys."""

import asyncio
import time
from datetime import datetime
from typing import Any

import aiohttp
import jwt
import structlog

from tocsin.domain import limits
from tocsin.domain.access import Caller
from tocsin.domain.errors import Unauthenticated, Unavailable
from tocsin.settings import Settings

log = structlog.get_logger()

# Never a shared-secret algorithm, and never "none".
_ALGORITHMS = [*(f"{k}{n}" for k in ("RS", "PS", "ES") for n in (256, 384, 512)), "EdDSA"]
_KEYS_SECONDS = 60
# Made-up key ids must not turn into a flood of requests to the issuer.
_BETWEEN_FETCHES_SECONDS = 1
_EARLY_SECONDS = 60


class OidcVerifier:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._keys: list[jwt.PyJWK] = []
        self._fetched_at = float("-inf")
        self._fetching = asyncio.Lock()

    async def caller(self, token: str, now: datetime) -> Caller:
        try:
            key = await self._key(jwt.get_unverified_header(token).get("kid"))
            claims = jwt.decode(
                token,
                key.key,
                _ALGORITHMS,
                audience=self._settings.oidc_audience,
                issuer=self._settings.oidc_issuer,
                # Times are checked below, by the database's clock.
                options={
                    "require": ["exp", "sub"],
                    "verify_exp": False,
                    "verify_nbf": False,
                    "verify_iat": False,
                },
            )
            if not now.timestamp() < float(claims["exp"]):
                raise jwt.InvalidTokenError("it has expired")
            if not now.timestamp() + _EARLY_SECONDS >= float(claims.get("nbf", 0)):
                raise jwt.InvalidTokenError("it is not valid yet")
        except (jwt.PyJWTError, TypeError, ValueError, OverflowError) as error:
            raise Unauthenticated(f"the JWT is refused: {str(error)[:200]}") from None
        return self._caller_of(claims)

    def _caller_of(self, claims: dict[str, Any]) -> Caller:
        if not _is_name(claims["sub"]):
            raise Unauthenticated("the JWT is refused: its subject is not a usable name")
        groups = claims.get(self._settings.oidc_groups_claim)
        names = filter(_is_name, groups if isinstance(groups, list) else [groups])
        return Caller(f"user:{claims['sub']}", tuple(f"group:{name}" for name in names))

    async def _key(self, key_id: str | None) -> jwt.PyJWK:
        if self._find(key_id) is None:
            async with self._fetching:
                if self._find(key_id) is None and self._age > _BETWEEN_FETCHES_SECONDS:
                    await self._fetch()
        elif self._age > _KEYS_SECONDS and not self._fetching.locked():
            async with self._fetching:
                await self._fetch()
        if not self._keys:
            raise Unavailable("the keys of the OIDC issuer cannot be fetched: try again")
        if key := self._find(key_id):
            return key
        raise jwt.InvalidTokenError("the issuer has no such key")

    @property
    def _age(self) -> float:
        return time.monotonic() - self._fetched_at

    def _find(self, key_id: str | None) -> jwt.PyJWK | None:
        if key_id is None and len(self._keys) == 1:
            return self._keys[0]
        return next((key for key in self._keys if key.key_id == key_id), None)

    async def _fetch(self) -> None:
        """If the issuer is down, the keys in hand go on working."""
        discovery = (
            f"{self._settings.oidc_issuer}".rstrip("/") + "/.well-known/openid-configuration"
        )
        try:
            async with aiohttp.ClientSession(
                timeout=aiohttp.ClientTimeout(total=3), raise_for_status=True
            ) as session:
                async with session.get(discovery) as response:
                    keys_url = (await response.json(content_type=None))["jwks_uri"]
                async with session.get(keys_url) as response:
                    keys = jwt.PyJWKSet.from_dict(await response.json(content_type=None)).keys
            self._keys = [key for key in keys if key.public_key_use in (None, "sig")]
        except (aiohttp.ClientError, jwt.PyJWTError, OSError, ValueError, KeyError) as error:
            log.error("cannot fetch the OIDC issuer's keys", cause=repr(error))
        self._fetched_at = time.monotonic()


def _is_name(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) <= limits.NAME_LENGTH and value.isprintable()
