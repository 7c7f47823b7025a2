"""Tells an owner at once that a host is not allowed. Links judge it again at each connection."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from yarl import URL

from tocsin.delivery import grpc_link
from tocsin.delivery.email_addresses import server_of
from tocsin.domain.allowed_hosts import allows, has_ranges, lists_name
from tocsin.domain.behavior import EmailExecutor, Executor, GrpcExecutor, WebhookExecutor
from tocsin.domain.errors import Denied, ErrorReason

_FIELDS = {
    GrpcExecutor: "grpc.address",
    WebhookExecutor: "webhook.url",
    EmailExecutor: "email.smtp_url",
}


def hosts_of(executor: Executor) -> set[str]:
    if isinstance(executor, GrpcExecutor):
        return {address.rpartition(":")[0] for address in executor.addresses}
    if isinstance(executor, WebhookExecutor):
        return {URL(executor.url).raw_host or ""}
    return {server_of(executor).host} if isinstance(executor, EmailExecutor) else set()


async def host_refusal(executor: Executor, allowed: Sequence[str]) -> Denied | None:
    hosts = sorted(hosts_of(executor))
    passed = await asyncio.gather(*(_passes(host, allowed) for host in hosts))
    if all(passed):
        return None
    field, listed = _FIELDS[type(executor)], ", ".join(allowed[:10]) or "none"
    return Denied(
        f"{field}: {hosts[passed.index(False)]} is outside the namespace's allowed_hosts "
        f"({listed}{', …' if allowed[10:] else ''}): ask the admin to add it, or use a worker",
        field=field,
        reason=ErrorReason.HOST_NOT_ALLOWED,
    )


async def _passes(host: str, allowed: Sequence[str]) -> bool:
    """A name that is listed need not exist yet."""
    if lists_name(allowed, host):
        return True
    if has_ranges(allowed):
        with suppress(OSError, UnicodeError):
            return any(allows(allowed, host, ip) for ip in await grpc_link.look_up(host))
    return False
