"""Who can reach the address that an executor listens on, and who is let in."""

import hmac
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any

import grpc

from tocsin import local_accounts
from tocsin.client.replicas import split_address
from tocsin.local_accounts import is_loopback


class CallerCheck:
    """With a secret, whoever has it may call. Without one, only this account and root may."""

    def __init__(self, authorization: str | None, host: str, port: int) -> None:
        self._authorization = authorization
        # gRPC takes localhost for ::1 too, whatever the system's resolver says.
        self._endpoints = {(str(address), port) for address in (*_addresses(host), "::1")}

    def refusal(self, context: grpc.aio.ServicerContext[Any, Any]) -> str | None:
        """Read or write on the call before acting on it, as `local_accounts.user_at` asks."""
        if self._authorization:
            sent = dict(tuple(context.invocation_metadata() or ())).get("authorization", "")
            if hmac.compare_digest(str(sent).encode(), self._authorization.encode()):
                return None
            return "the behavior's secret is missing, or is not the one that this executor has"
        peer = context.peer()
        # A name such as localhost is several addresses, and gRPC does not say which was called.
        owners = {local_accounts.user_of_grpc_peer(peer, it) for it in self._endpoints} - {None}
        user_id = owners.pop() if len(owners) == 1 else None
        if local_accounts.is_trusted(user_id):
            return None
        return local_accounts.refusal("executor", user_id, "TOCSIN_EXECUTOR_SECRET")


def check_exposure(host: str, *, has_secret: bool) -> None:
    addresses = _addresses(host)
    if not has_secret and not all(address.is_loopback for address in addresses):
        raise ValueError(
            f"anyone who can reach {host} could run these behaviors: "
            "set TOCSIN_EXECUTOR_SECRET, or listen on 127.0.0.1"
        )
    if not has_secret and not local_accounts.can_tell_users():
        raise ValueError(
            "this system does not tell which account is calling, so any of its users could run "
            "these behaviors: set TOCSIN_EXECUTOR_SECRET"
        )


def check_callable(host: str, servers: str) -> None:
    """Registering replaces a behavior, so a laptop must not point a shared Tocsin at loopback."""
    own = _addresses(host)[0]
    remote = not all(is_loopback(split_address(server.strip())[0]) for server in servers.split(","))
    if own.is_unspecified or (own.is_loopback and remote):
        raise ValueError(
            f"Tocsin at {servers} cannot call {host}: give `advertise` an address that it can"
        )


def _addresses(host: str) -> list[IPv4Address | IPv6Address]:
    try:
        return [ip_address(info[4][0]) for info in socket.getaddrinfo(host.strip("[]"), None)]
    except socket.gaierror as error:
        raise OSError(f"cannot listen on {host}: {error.strerror}") from None
