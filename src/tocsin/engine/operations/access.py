"""Tokens and grants."""

import hashlib
import secrets
from datetime import datetime

from tocsin.domain import limits
from tocsin.domain.access import ADMIN, ANONYMOUS, EXECUTOR, Grant, Permit, Token, require_admin
from tocsin.domain.audit import ResourceKind
from tocsin.domain.errors import Invalid, NotFound, WrongState
from tocsin.domain.settling import SYSTEM
from tocsin.engine.context import Context
from tocsin.engine.operations.guard import Guard
from tocsin.store import access, audit
from tocsin.store.access import GrantQuery
from tocsin.store.transaction import Transaction

TOKEN_PREFIX = "tocsin_"


def hash_of(token: str) -> bytes:
    """A token has 256 random bits, so a quick hash is as good as a slow one."""
    return hashlib.sha256(token.encode()).digest()


async def create_token(
    context: Context, permit: Permit, principal: str, expire_time: datetime | None
) -> tuple[str, Token]:
    limits.check_name("principal", principal)
    if principal in (ADMIN.principal, ANONYMOUS.principal, EXECUTOR.principal, SYSTEM):
        raise Invalid(f"principal {principal!r} is reserved: choose another", field="principal")
    if not context.settings.admin_token:
        raise WrongState("tokens need authentication to be on: set TOCSIN_ADMIN_TOKEN and restart")
    secret = TOKEN_PREFIX + secrets.token_urlsafe(32)
    async with context.database.transaction() as transaction:
        now = await transaction.now()
        if expire_time and expire_time <= now:
            raise Invalid("expire_time has already passed", field="expire_time")
        token = Token(secrets.token_hex(8), principal, now, expire_time)
        await access.add_token(transaction, token, hash_of(secret))
        by = permit.caller.principal
        audit.record(transaction, ResourceKind.TOKEN, token.token_id, by, now, None, token)
    return secret, token


async def find_tokens(context: Context, hashes: list[bytes]) -> dict[bytes, Token]:
    async with context.database.transaction(read_only=True) as transaction:
        return await access.tokens_by_hash(transaction, hashes)


async def token_page(context: Context, after: str, limit: int) -> list[Token]:
    async with context.database.transaction(read_only=True) as transaction:
        return await access.token_page(transaction, after, limit)


async def revoke_token(context: Context, permit: Permit, token_id: str) -> None:
    if token_id.startswith(TOKEN_PREFIX):
        raise Invalid(
            "token_id is the token itself: give its id, which ListTokens shows", field="token_id"
        )
    async with context.database.transaction() as transaction:
        if not (old := await access.delete_token(transaction, token_id)):
            raise limits.no_such("token", token_id)
        by, now = permit.caller.principal, await transaction.now()
        audit.record(transaction, ResourceKind.TOKEN, token_id, by, now, old, None)


async def set_grant(context: Context, permit: Permit, grant: Grant) -> None:
    async with context.database.transaction() as transaction:
        await _check_may_change(transaction, permit, grant)
        old = await access.delete_grant(transaction, grant)
        await access.put_grants(transaction, [grant])
        if old != grant:
            by, now = permit.caller.principal, await transaction.now()
            audit.record(transaction, ResourceKind.GRANT, grant.resource_id, by, now, old, grant)


async def delete_grant(context: Context, permit: Permit, grants: list[Grant]) -> None:
    """`grants` differ only in their level, and at least one of them must exist."""
    grant = grants[0]
    async with context.database.transaction() as transaction:
        await _check_may_change(transaction, permit, grant)
        deleted = [await access.delete_grant(transaction, each) for each in grants]
        by, now = permit.caller.principal, await transaction.now()
        for old in filter(None, deleted):
            audit.record(transaction, ResourceKind.GRANT, old.resource_id, by, now, old, None)
        if not any(deleted):
            whose = f" for entity {grant.entity_id!r}" if grant.entity_id else ""
            raise NotFound(f"{grant.principal!r} has no such grant on {grant.resource_id!r}{whose}")


async def grant_page(
    context: Context, permit: Permit, query: GrantQuery, after: str, limit: int
) -> list[Grant]:
    if query.behavior_id:
        require_admin(permit.caller, "list the grants on a behavior")
    async with context.database.transaction(read_only=True) as transaction:
        if query.schedule_id:
            await Guard(transaction, permit).permitted(query.schedule_id, deleted_too=True)
        return await access.grant_page(transaction, query, permit.caller.viewer, after, limit)


async def _check_may_change(transaction: Transaction, permit: Permit, grant: Grant) -> None:
    limits.check_name("grant.principal", grant.principal)
    limits.check_text(
        f"grant.{'behavior' if grant.on_behavior else 'schedule'}_id", grant.resource_id
    )
    if grant.entity_id:
        limits.check_name("grant.entity_id", grant.entity_id)
    guard = Guard(transaction, permit)
    if grant.on_behavior:
        require_admin(permit.caller, "change the grants on a behavior")
        await guard.behavior(grant.resource_id, "FOR KEY SHARE")
    else:
        await guard.permitted(grant.resource_id, lock=True, deleted_too=True)
