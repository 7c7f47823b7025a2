"""Tokens and grants."""

import hashlib
import secrets
from datetime import datetime

from msgspec.structs import replace

from tocsin.domain import limits
from tocsin.domain.access import (
    ADMIN,
    ANONYMOUS,
    EXECUTOR,
    SCHEDULE_LEVELS,
    SYSTEM,
    Grant,
    Permit,
    Token,
)
from tocsin.domain.agenda import ScheduleEvent, ScheduleState, schedule_event
from tocsin.domain.audit import ResourceKind, differing
from tocsin.domain.errors import Invalid, NotFound, WrongState
from tocsin.engine.context import Context
from tocsin.engine.operations.guard import Guard
from tocsin.engine.operations.views import Change
from tocsin.store import access, audit, events, grants, namespaces, schedules
from tocsin.store.grants import GrantQuery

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


async def set_grant(context: Context, permit: Permit, grant: Grant, *, dry_run: bool) -> Change:
    name = grant.resource_id
    _check(grant)
    async with context.database.transaction(read_only=dry_run) as transaction:
        guard = Guard(transaction, permit)
        own = grant.principal in (permit.caller.viewer or ())
        if dry_run and own and await grants.read(transaction, grant) == grant:
            return Change(name)
        await _check_may_change(guard, grant, lock=not dry_run)
        old = await grants.read(transaction, grant)
        if old != grant and not dry_run:
            await grants.put(transaction, grant)
            await _check_still_owns(guard, grant)
            await record_change(guard, old, grant)
        return Change(name, old is None, differing(old, grant))


async def delete_grant(context: Context, permit: Permit, doomed: list[Grant]) -> None:
    """They differ only in their level, and at least one of them must exist."""
    _check(grant := doomed[0])
    async with context.database.transaction() as transaction:
        guard = Guard(transaction, permit)
        await _check_may_change(guard, grant, lock=True)
        deleted = [await grants.delete(transaction, each) for each in doomed]
        await _check_still_owns(guard, grant)
        for old in filter(None, deleted):
            await record_change(guard, old, None)
        if not any(deleted):
            whose = f" for entity {grant.entity_id!r}" if grant.entity_id else ""
            raise NotFound(f"{grant.principal!r} has no such grant on {grant.resource_id!r}{whose}")


async def grant_page(
    context: Context, permit: Permit, query: GrantQuery, after: str, limit: int
) -> list[Grant]:
    async with context.database.transaction(read_only=True) as transaction:
        guard, viewer = Guard(transaction, permit), permit.caller.viewer
        if query.behavior_id:
            await guard.require_owner("behavior", query.behavior_id)
        if query.namespace_id:
            await _require_owner(guard, query.namespace_id)
        if query.schedule_id:
            await guard.permitted(query.schedule_id, deleted_too=True)
            viewer = None
        return await grants.page(transaction, query, viewer, after, limit)


async def record_change(guard: Guard, old: Grant | None, new: Grant | None) -> None:
    """Makes the audit record, and tells the principal's watches if it changes what they may see."""
    grant, transaction = new or old, guard.transaction
    assert grant
    name, by, now = grant.resource_id, guard.permit.caller.principal, await transaction.now()
    audit.record(transaction, ResourceKind.GRANT, name, by, now, old, new)
    if (old and new) or grant.level not in SCHEDULE_LEVELS:
        return
    if grant.on_namespace:
        event = ScheduleEvent(f"{name}/", ScheduleState.ACTIVE, by)
    else:
        # The caller may just have given up its own access. It still has the schedule's lock.
        agenda = (await schedules.read(transaction, [name]))[name].agenda
        event = schedule_event(agenda, agenda, by)
    event = replace(event, reader=grant.principal, revoked=new is None)
    await events.append(transaction, [], [event], now)


def _check(grant: Grant) -> None:
    limits.check_name("grant.principal", grant.principal)
    limits.check_text(f"grant.{grant.kind}_id", grant.resource_id)
    if grant.entity_id:
        limits.check_name("grant.entity_id", grant.entity_id)


async def _check_may_change(guard: Guard, grant: Grant, *, lock: bool) -> None:
    name = grant.resource_id
    if grant.on_namespace:
        # The second time, it is known that nobody else is changing the owners.
        await _require_owner(guard, name)
        if lock:
            await namespaces.take_turn(guard.transaction, name)
            await _require_owner(guard, name)
    elif grant.on_behavior:
        await guard.require_owner("behavior", name)
        await guard.behavior(name, "FOR KEY SHARE" if lock else "")
    else:
        await guard.permitted(name, lock=lock, deleted_too=True)


async def _require_owner(guard: Guard, namespace_id: str) -> None:
    await guard.require_owner_of(await guard.namespace(namespace_id), "grant")


async def _check_still_owns(guard: Guard, grant: Grant) -> None:
    """Or one line that is missing from a file could lock a team out of its namespace."""
    if grant.on_namespace and not await guard.owns(f"{grant.resource_id}/"):
        raise WrongState(
            f"you own {grant.resource_id!r} by the grant to {grant.principal!r}, so only another "
            "owner or the admin may take it away"
        )
