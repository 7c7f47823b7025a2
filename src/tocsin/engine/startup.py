"""What a replica makes sure of before it serves or dispatches anything."""

import structlog

from tocsin.domain.errors import StartupError
from tocsin.domain.settling import SYSTEM
from tocsin.engine.context import Context
from tocsin.settings import Settings
from tocsin.store import access, cluster
from tocsin.store.database import Database
from tocsin.store.migrate import migrate
from tocsin.store.monitor import Monitor
from tocsin.store.vault import Vault

log = structlog.get_logger()


async def prepare(
    settings: Settings, monitor: Monitor, database: Database, vault: Vault
) -> Context:
    await migrate(database.url)
    await monitor.start()
    async with database.transaction() as transaction:
        if not settings.admin_token and await access.token_page(transaction, "", 1):
            raise StartupError(
                "the database holds API tokens, so it must not be served without "
                "authentication: set TOCSIN_ADMIN_TOKEN"
            )
        if rotated := await vault.check_and_rotate(transaction):
            log.info("secrets are under the first key", count=rotated)
        if settings.hold:
            await cluster.set_hold(transaction, SYSTEM, "started with --hold")
        if hold := await cluster.hold(transaction):
            log.warning("dispatch is held", held_by=hold.held_by, note=hold.note)
        return Context(settings, database, vault, await cluster.identity(transaction))
