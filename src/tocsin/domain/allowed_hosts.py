"""Which addresses a behavior may be connected to."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from tocsin.domain import limits
from tocsin.domain.errors import Invalid

_MOST_ENTRIES = 100
_NAME = re.compile(r"(\*\.)?([a-z0-9_-]{1,63}\.)*[a-z][a-z0-9_-]{0,62}")
_NAT64 = ip_network("64:ff9b::/96")
# Cloud metadata services that lie outside the link-local ranges.
_METADATA = {ip_address(a) for a in ("fd00:ec2::254", "fd20:ce::254", "100.100.100.200")}
# No public server answers for these, so a team cannot get a name under them just by asking.
_SITE_DOMAINS = (".internal", ".local", ".home.arpa", ".localhost")


def is_link_local(text: str) -> bool:
    """Raises `ValueError` for a name."""
    address = _unwrapped(text)
    return address.is_link_local or address in _METADATA


def check_allowed_hosts(entries: Sequence[str]) -> None:
    limits.check_entries("allowed_hosts", entries, _MOST_ENTRIES)
    for entry in entries:
        limits.check_name("allowed_hosts", entry, called="allowed_hosts: an entry")
        if not (_range(entry) or _NAME.fullmatch(_plain(entry))):
            raise Invalid(
                f"allowed_hosts: {entry!r} is not a name such as db.example.com, a suffix such as "
                "*.example.com, or a range such as 10.1.0.0/16. It has no scheme and no port",
                field="allowed_hosts",
            )


def lists_name(entries: Sequence[str], host: str) -> bool:
    name = _plain(host)
    return bool(_NAME.fullmatch(name)) and any(
        name.endswith(entry[1:]) if entry.startswith("*.") else name == entry
        for entry in map(_plain, entries)
    )


def has_ranges(entries: Sequence[str]) -> bool:
    return any(map(_range, entries))


def allows(entries: Sequence[str], host: str, resolved: str) -> bool:
    """Whether a connection may go to an address that `host` has resolved to.

    Whoever runs a name's DNS chooses its address. So no name leads to Tocsin's own machine, and
    a public suffix, under which anyone may have a name, leads into no private network.
    """
    try:
        address, name = _unwrapped(resolved), _plain(host)
    except ValueError:
        return False
    if is_link_local(resolved):
        return False
    if any(address in block for block in map(_range, entries) if block):
        return True
    if not lists_name(entries, host):
        return False
    if address.is_loopback or address.is_unspecified:
        return f".{name}".endswith(".localhost")
    return address.is_global or name in map(_plain, entries) or name.endswith(_SITE_DOMAINS)


def _plain(name: str) -> str:
    return name.lower().removesuffix(".")


@lru_cache(maxsize=4096)
def _range(entry: str) -> IPv4Network | IPv6Network | None:
    with suppress(ValueError):
        return ip_network(entry)
    return None


def _unwrapped(text: str) -> IPv4Address | IPv6Address:
    """An IPv4 address can be wrapped in an IPv6 one in several ways."""
    address = ip_address(text.partition("%")[0])
    if isinstance(address, IPv6Address):
        translated = IPv4Address(int(address) % 2**32) if address in _NAT64 else None
        return address.ipv4_mapped or address.sixtofour or translated or address
    return address
