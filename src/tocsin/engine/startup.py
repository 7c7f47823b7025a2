"""What a replica makes sure of before it serves or dispatches anything."""

from functools import partial

import structlog

from tocsin.domain.access import SYSTEM
from tocsin.domain.errors import StartupError
from tocsin.domain.holds import Hold, HoldsInForce
from tocsin.engine import loops
from tocsin.engine.context import Context
from tocsin.engine.operations import holding
from tocsin.engine.operations.behaviors import seal_clear_urls
from tocsin.engine.timekeeper import record_downtime
from tocsin.settings import Settings
from tocsin.store import access, cluster, holds
from tocsin.store.database import Database
from tocsin.store.migrate import migrating
from tocsin.store.monitor import Monitor
from tocsin.store.transaction import Transaction
from tocsin.store.vault import Vault

log = structlog.get_logger()


async def prepare(
    settings: Settings, monitor: Monitor, database: Database, vault: Vault
) -> Context:
    # A replica that refuses to start must not migrate, or the older ones would stop for nothing.
    async with migrating(database.url) as connection:
        transaction = Transaction(connection, database.clock)
        if not settings.admin_token and await access.token_page(transaction, "", 1):
            raise StartupError(
                "the database holds API tokens, so it must not be served without "
                "authentication: set TOCSIN_ADMIN_TOKEN"
            )
        await _check_secrets(settings, vault, transaction)
        await seal_clear_urls(transaction, vault)
    await monitor.start()
    # A replica that is recording a step of the clock keeps all others from writing.
    context = await loops.until_unlocked("start", partial(_join, settings, database, vault))
    await loops.until_unlocked("start", partial(record_downtime, context))
    return context


async def _join(settings: Settings, database: Database, vault: Vault) -> Context:
    async with database.transaction() as transaction:
        # Older replicas learn of a migration by looking.
        transaction.hint.wake_by(await transaction.now())
        if settings.hold:
            await holding.place(transaction, Hold(note="started with --hold", held_by=SYSTEM))
        for hold in HoldsInForce(await holds.read(transaction), await transaction.now()).holds:
            event = "dispatch is held" if hold.covers_all else "some schedules are held"
            log.warning(event, hold_id=hold.hold_id, held_by=hold.held_by, note=hold.note)
        return Context(settings, database, vault, await cluster.identity(transaction))


async def _check_secrets(settings: Settings, vault: Vault, transaction: Transaction) -> None:
    moved, unreadable = await vault.rotate(transaction)
    for behavior_id, cause in unreadable.items():
        if not settings.allow_unreadable_secrets:
            raise StartupError(
                f"{cause}. If that key is lost, start with --allow-unreadable-secrets "
                "and register each secret again"
            )
        log.error("unreadable secret", behavior_id=behavior_id, cause=cause)
    if moved:
        log.info("secrets moved to the first key", count=moved)
