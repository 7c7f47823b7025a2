"""Who can reach the address that an executor listens on."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address

from tocsin.client.replicas import split_address


def check_exposure(host: str, *, has_secret: bool) -> None:
    addresses = _addresses(host)
    if not has_secret and not all(address.is_loopback for address in addresses):
        raise ValueError(
            f"anyone who can reach {host} could run these behaviors: "
            "set TOCSIN_EXECUTOR_SECRET, or listen on 127.0.0.1"
        )


def check_callable(host: str, servers: str) -> None:
    """Registering replaces a behavior, so a laptop must not point a shared Tocsin at loopback."""
    own = _addresses(host)[0]
    remote = not all(_is_local(split_address(server.strip())[0]) for server in servers.split(","))
    if own.is_unspecified or (own.is_loopback and remote):
        raise ValueError(
            f"Tocsin at {servers} cannot call {host}: give `advertise` an address that it can"
        )


def _addresses(host: str) -> list[IPv4Address | IPv6Address]:
    try:
        return [ip_address(info[4][0]) for info in socket.getaddrinfo(host.strip("[]"), None)]
    except socket.gaierror as error:
        raise OSError(f"cannot listen on {host}: {error.strerror}") from None


def _is_local(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"
