"""JWTs from an OpenID Connect issuer, checked against its published, rotating keys."""

import asyncio
import time
from contextlib import suppress
from datetime import datetime
from typing import Any

import aiohttp
import jwt
import msgspec
import structlog

from tocsin.domain import limits
from tocsin.domain.access import Caller
from tocsin.domain.errors import ErrorReason, Unauthenticated, Unavailable
from tocsin.settings import Settings, is_safe_for_keys

log = structlog.get_logger()

# Never a shared-secret algorithm, and never "none".
_ALGORITHMS = [*(f"{k}{n}" for k in ("RS", "PS", "ES") for n in (256, 384, 512)), "EdDSA"]
_KEYS_SECONDS = 60
# Made-up key ids must not turn into a flood of requests to the issuer.
_BETWEEN_FETCHES_SECONDS = 1
_FETCH_SECONDS = 3
_EARLY_SECONDS = 60


class OidcVerifier:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._keys: list[jwt.PyJWK] = []
        self._tried_at = self._fetched_at = float("-inf")
        """When the latest fetch began, and the latest that was not cancelled."""
        self._issuer_is_up = False
        self._fetching = asyncio.Lock()

    async def caller(self, token: str, now: datetime) -> Caller:
        try:
            header = jwt.get_unverified_header(token)
            if header.get("alg") not in _ALGORITHMS:
                raise jwt.InvalidTokenError("it must be signed with one of the issuer's keys")
            key = await self._key(header.get("kid"))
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
                message = "the JWT is refused: it has expired"
                raise Unauthenticated(message, reason=ErrorReason.TOKEN_EXPIRED)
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
        asked_at = time.monotonic()
        stale = asked_at > self._fetched_at + _KEYS_SECONDS and not self._fetching.locked()
        if stale or self._find(key_id) is None:
            async with self._fetching:
                # A fetch that began earlier could have missed a key that is brand new.
                if self._fetched_at < asked_at and (stale or self._find(key_id) is None):
                    await self._refresh()
        if key := self._find(key_id):
            return key
        if not self._issuer_is_up:
            raise Unavailable("the keys of the OIDC issuer cannot be fetched: try again")
        raise jwt.InvalidTokenError("the issuer has no such key")

    def _find(self, key_id: str | None) -> jwt.PyJWK | None:
        if key_id is None and len(self._keys) == 1:
            return self._keys[0]
        return next((key for key in self._keys if key.key_id == key_id), None)

    async def _refresh(self) -> None:
        """If the issuer is down, the keys in hand go on working."""
        await asyncio.sleep(max(0, self._tried_at + _BETWEEN_FETCHES_SECONDS - time.monotonic()))
        self._tried_at = time.monotonic()
        try:
            self._keys = await _fetch_keys(f"{self._settings.oidc_issuer}")
            self._issuer_is_up = True
        except (aiohttp.ClientError, OSError, ValueError) as error:
            cause = str(error) or "no answer in time"
            log.error("cannot fetch the OIDC issuer's keys", cause=cause)
            self._issuer_is_up = False
        self._fetched_at = self._tried_at


class _Discovery(msgspec.Struct):
    jwks_uri: str


class _KeySet(msgspec.Struct):
    keys: list[dict[str, Any]]


async def _fetch_keys(issuer: str) -> list[jwt.PyJWK]:
    # The issuer may be reachable only through HTTPS_PROXY. TLS keeps a proxy from forging keys,
    # so one is never used without it.
    session = aiohttp.ClientSession(trust_env=issuer.startswith("https:"))
    async with session, asyncio.timeout(_FETCH_SECONDS):
        discovery = await _get(session, f"{issuer.rstrip('/')}/.well-known/openid-configuration")
        published = await _get(session, msgspec.json.decode(discovery, type=_Discovery).jwks_uri)
    keys = []
    for key in msgspec.json.decode(published, type=_KeySet).keys:
        # One key of a kind that is unknown here must not spoil the others.
        with suppress(jwt.PyJWTError, KeyError, TypeError, ValueError):
            if key.get("use", "sig") == "sig":
                keys.append(jwt.PyJWK(key))
    return keys


async def _get(session: aiohttp.ClientSession, url: str) -> bytes:
    if not is_safe_for_keys(url) or (session.trust_env and not url.startswith("https:")):
        raise ValueError("its jwks_uri is not an https URL")
    # A redirect could lead away from https.
    async with session.get(url, allow_redirects=False) as response:
        if response.status != 200:
            raise ValueError(f"{url} answered HTTP {response.status}")
        return await response.read()


def _is_name(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) <= limits.NAME_LENGTH and value.isprintable()
