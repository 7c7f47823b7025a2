"""Registering, reading and deleting behaviors."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial

from msgspec.structs import replace

from tocsin.delivery.endpoints import check_executor, check_new_secret, check_secrets
from tocsin.delivery.hosts import host_refusal, hosts_of
from tocsin.domain.access import Permit
from tocsin.domain.audit import ResourceKind
from tocsin.domain.behavior import Behavior, Secrets, StoredBehavior, changed_fields, check_behavior
from tocsin.domain.declaring import with_edits_kept
from tocsin.domain.errors import Checks, ErrorReason, NotFound, WrongState
from tocsin.domain.gate import WaitCause
from tocsin.domain.limits import PAGE_SIZE
from tocsin.domain.retry import RetryPolicy
from tocsin.domain.secret_keeping import shown, with_kept_secrets, with_webhook_sealed
from tocsin.domain.workers import ANY_ENTITY, absence, no_worker
from tocsin.engine.context import Context
from tocsin.engine.operations.guard import Guard
from tocsin.engine.operations.namespaces import require_room
from tocsin.engine.operations.views import Change
from tocsin.engine.routes import Router
from tocsin.store import alerts, audit, behaviors, cluster
from tocsin.store.cluster import BehaviorHealth
from tocsin.store.transaction import Transaction
from tocsin.store.vault import Vault

_in_use = partial(WrongState, reason=ErrorReason.BEHAVIOR_IN_USE)


async def register(
    context: Context,
    permit: Permit,
    behavior: Behavior,
    sent: Secrets,
    *,
    dry_run: bool,
    keep_edits: bool = False,
) -> tuple[StoredBehavior, Change]:
    with Checks() as check:
        check(check_behavior, behavior)
        check(check_executor, behavior.executor)
    name = behavior.behavior_id
    refusal = None
    if not permit.caller.admin:
        async with context.database.transaction(read_only=True) as transaction:
            guard = Guard(transaction, permit)
            if dry_run and (seen := await _as_a_reader_sees_it(guard, behavior, sent)):
                return seen, Change(name)
            namespace = await guard.require_owner("behavior", name)
        # Names are looked up outside any transaction, since that can take seconds.
        refusal = await host_refusal(
            behavior.executor, namespace.allowed_hosts if namespace else ()
        )
    async with context.database.transaction(read_only=dry_run) as transaction:
        guard = Guard(transaction, permit)
        namespace = await guard.require_owner("behavior", name, lock=not dry_run)
        old = (await behaviors.read(transaction, [name], "" if dry_run else "FOR UPDATE")).get(name)
        old_secrets = _stored_secrets(context, old, sent) if old else Secrets()
        old_executor = (old.behavior if old else behavior).executor
        secrets = with_kept_secrets(behavior.executor, sent, old_executor, old_secrets)
        check_secrets(behavior.executor, secrets)
        if secrets.secret != old_secrets.secret:
            check_new_secret(behavior.executor, secrets.secret)
        last_declared = old.behavior.last_declared if old else None
        behavior = replace(behavior, has_secret=bool(secrets.secret), last_declared=last_declared)
        if keep_edits:
            behavior = with_edits_kept(behavior, old.behavior if old else None)
        fields = changed_fields(old.behavior, old_secrets, behavior, secrets) if old else []
        if old and not fields:
            if behavior.last_declared != last_declared and not dry_run:
                await behaviors.put(transaction, replace(old, behavior=behavior))
            return old, Change(name)
        if refusal:
            raise refusal
        if not old:
            await require_room(transaction, namespace, "behavior")
        await _check_fits_its_users(transaction, behavior)
        now = await transaction.now()
        sealed = context.vault.seal(secrets)
        stored = StoredBehavior(behavior, sealed, old.create_time if old else now, now)
        if namespace and not permit.caller.admin:
            stored = replace(stored, allowed_hosts=namespace.allowed_hosts)
        elif old and hosts_of(behavior.executor) & hosts_of(old_executor):
            # The admin has not chosen these hosts merely by changing something else.
            stored = replace(stored, allowed_hosts=old.allowed_hosts)
        if not dry_run:
            await behaviors.put(transaction, stored)
            _record(transaction, permit, name, now, old, stored, fields)
        return stored, Change(name, created=old is None, fields=fields)


async def get(context: Context, permit: Permit, behavior_id: str) -> StoredBehavior:
    async with context.database.transaction(read_only=True) as transaction:
        return await Guard(transaction, permit).behavior(behavior_id)


async def users(context: Context, permit: Permit, behavior_id: str) -> tuple[list[str], int]:
    """For its owner, the first schedules that use it and how many there are."""
    async with context.database.transaction(read_only=True) as transaction:
        if await Guard(transaction, permit).owns(behavior_id):
            return await behaviors.users(transaction, behavior_id, PAGE_SIZE)
    return [], 0


async def retry_policy(context: Context, permit: Permit, behavior_id: str) -> RetryPolicy | None:
    """None also if there is no such behavior for this caller."""
    if not behavior_id:
        return None
    try:
        return (await get(context, permit, behavior_id)).behavior.retry_policy
    except NotFound:
        return None


async def page(context: Context, permit: Permit, after: str, limit: int) -> list[StoredBehavior]:
    async with context.database.transaction(read_only=True) as transaction:
        return await behaviors.page(transaction, permit.caller.viewer, after, limit)


async def health(
    context: Context, router: Router, permit: Permit, behavior_ids: list[str]
) -> dict[str, BehaviorHealth]:
    """Of behaviors that the caller was found to be allowed to see."""
    async with context.database.transaction(read_only=True) as transaction:
        since = await transaction.now() - absence(context.settings.lease)
        found = await cluster.behavior_counts(
            transaction, behavior_ids, permit.caller.viewer, since
        )
        stored = await behaviors.read(transaction, behavior_ids)
    probed = await router.probe(stored)
    for name, counts in found.items():
        obstacle = probed.get(name, None if counts.present_workers else no_worker(ANY_ENTITY))
        if obstacle is None or obstacle.cause is WaitCause.UNREACHABLE:
            detail = obstacle.detail if obstacle else ""
            found[name] = replace(counts, reachable=not obstacle, detail=detail)
    return found


async def delete(context: Context, permit: Permit, behavior_id: str) -> None:
    async with context.database.transaction() as transaction:
        guard = Guard(transaction, permit)
        await guard.require_owner("behavior", behavior_id)
        old = await guard.behavior(behavior_id, "FOR UPDATE")
        refusal = f"behavior {behavior_id!r} is in use"
        if schedule_id := await behaviors.scheduled_by(transaction, behavior_id):
            raise _in_use(f"{refusal}: first delete its schedules, such as {schedule_id!r}")
        if alert_id := await alerts.notified_by(transaction, behavior_id):
            raise _in_use(f"{refusal}: first delete its alerts, such as {alert_id!r}")
        if execution_id := await behaviors.open_execution_of(transaction, behavior_id):
            raise _in_use(f"{refusal}: wait for execution {execution_id}, or cancel it")
        await behaviors.delete(transaction, behavior_id)
        _record(transaction, permit, behavior_id, await transaction.now(), old, None)


async def seal_clear_urls(transaction: Transaction, vault: Vault) -> None:
    """The first release stored a webhook's query in the clear."""
    for stored in await behaviors.with_a_query(transaction):
        behavior = stored.behavior
        # One whose key is lost cannot run, and is sealed when it is registered again.
        with suppress(WrongState):
            had = vault.open(behavior.behavior_id, stored.sealed_secrets)
            executor, secrets = with_webhook_sealed(behavior.executor, had)
            if secrets != had:
                behavior, sealed = replace(behavior, executor=executor), vault.seal(secrets)
                await behaviors.put(
                    transaction, replace(stored, behavior=behavior, sealed_secrets=sealed)
                )


async def _as_a_reader_sees_it(
    guard: Guard, behavior: Behavior, sent: Secrets
) -> StoredBehavior | None:
    """The stored one, if what was sent is what a reader is shown. No secret is compared."""
    name = behavior.behavior_id
    if not (await guard.rights(behavior_ids=[name])).sees(name):
        return None
    for old in (await behaviors.read(guard.transaction, [name])).values():
        executor, masks = with_webhook_sealed(shown(old.behavior.executor), Secrets())
        plain = replace(old.behavior, executor=executor, has_secret=False, last_declared=None)
        if (behavior, sent) == (plain, masks):
            return old
    return None


def _record(
    transaction: Transaction,
    permit: Permit,
    name: str,
    now: datetime,
    old: StoredBehavior | None,
    new: StoredBehavior | None,
    fields: Sequence[str] = (),
) -> None:
    # One from the first release whose key is lost still has its URL's query in the clear.
    before, after = (
        it and replace(it.behavior, executor=shown(it.behavior.executor)) for it in (old, new)
    )
    by = permit.caller.principal
    audit.record(transaction, ResourceKind.BEHAVIOR, name, by, now, before, after, fields)


def _stored_secrets(context: Context, old: StoredBehavior, sent: Secrets) -> Secrets:
    """Those under a lost key can be replaced, but a secret is never just dropped."""
    try:
        return context.vault.open(old.behavior.behavior_id, old.sealed_secrets)
    except WrongState as error:
        if not context.settings.allow_unreadable_secrets:
            raise
        if old.behavior.has_secret and not sent.secret:
            raise WrongState(f"{error}: send the secret again", field="secret") from None
        return Secrets()


async def _check_fits_its_users(transaction: Transaction, behavior: Behavior) -> None:
    name = behavior.behavior_id
    if behavior.manual_only and (user := await behaviors.scheduled_by(transaction, name)):
        raise _cannot_set("manual_only", f"schedule {user!r} uses the behavior")
    if behavior.requires_entity:
        if user := await alerts.notified_by(transaction, name):
            raise _cannot_set("requires_entity", f"alert {user!r} uses the behavior")
        if user := await behaviors.scheduled_by(transaction, name, without_entity=True):
            raise _cannot_set("requires_entity", f"schedule {user!r} has no entity_id")


def _cannot_set(field: str, use: str) -> WrongState:
    return _in_use(f"{field} cannot be set while {use}", field=field)
