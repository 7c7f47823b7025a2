"""Which account of this machine is at the other end of a loopback connection.

Every user of a machine can reach its loopback addresses, so being there proves nothing. A server
or an executor that has no secret answers only its own account, and root.
"""

import os
import socket
import struct
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from urllib.parse import unquote

from platformdirs import user_state_path

Endpoint = tuple[str, int]

# The names and layouts are those of sock_diag(7).
_NETLINK_SOCK_DIAG = 4
_SOCK_DIAG_BY_FAMILY = 20
_NLM_F_REQUEST = 1
_TCP_ESTABLISHED = 1
_ANY_STATE = _NO_COOKIE = 0xFFFFFFFF
_SOCKET_ID = struct.Struct("!HH16s16s")
_REQUEST = struct.Struct("=IHH8x BB2xI 36s4xII")
_REPLY = struct.Struct("=4xH10x xB2x 48x 12xII")


def is_trusted(user_id: int | None) -> bool:
    """Root could read any secret of this process, so keeping it out would protect nothing."""
    return user_id in (0, os.geteuid())


def refusal(program: str, user_id: int | None, secret: str) -> str:
    caller = "an unknown account" if user_id is None else f"uid {user_id}"
    return (
        f"this {program} answers only its own account (uid {os.geteuid()}) and root, and was "
        f"called by {caller}: to let others in, start it with {secret}"
    )


def user_at(peer: Endpoint, local: Endpoint) -> int | None:
    """The owner of the socket that is connected from `peer` to `local`, if one is open now.

    A stranger could send a request, hang up, and leave its port to a trusted program. So never keep
    the answer for another call, and believe it only if the connection is still alive afterwards.
    """
    source, destination = _plain(peer[0]), _plain(local[0])
    if source.version != destination.version:
        return None
    request = _REQUEST.pack(
        *(_REQUEST.size, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST),
        *(socket.AF_INET if source.version == 4 else socket.AF_INET6, socket.IPPROTO_TCP),
        *(_ANY_STATE, _SOCKET_ID.pack(peer[1], local[1], source.packed, destination.packed)),
        *(_NO_COOKIE, _NO_COOKIE),
    )
    try:
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
            kernel.send(request)
            reply = kernel.recv(4096, socket.MSG_DONTWAIT)
        kind, state, user_id, inode = _REPLY.unpack_from(reply)
    except (AttributeError, OSError, struct.error):  # Only Linux has AF_NETLINK.
        return None
    # A socket that its process has closed has no inode, and may be reported as root's. When there
    # is no such connection, the kernel answers with whatever listens on that port.
    is_open = kind == _SOCK_DIAG_BY_FAMILY and state == _TCP_ESTABLISHED and inode
    return user_id if is_open else None


def user_of_socket(connection: socket.socket) -> int | None:
    try:
        user_id = user_at(connection.getpeername()[:2], connection.getsockname()[:2])
        connection.getpeername()  # This raises if the connection has been reset.
    except OSError:
        return None
    return user_id


def user_of_grpc_peer(peer: str, local: Endpoint) -> int | None:
    host, port = split_grpc_peer(peer)
    return user_at((host, int(port)), local) if port.isdecimal() else None


def split_grpc_peer(peer: str) -> tuple[str, str]:
    """`peer` is as `ipv4:127.0.0.1:5000` or `ipv6:%5B::1%5D:5000`, or has no port if it is gone."""
    host, _, port = unquote(peer).partition(":")[2].rpartition(":")
    return host.strip("[]"), port


def can_tell_users() -> bool:
    """It cannot on macOS, or where a sandbox withholds sock_diag."""
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as client,
    ):
        return user_at(client.getsockname(), listener.getsockname()) == os.geteuid()


def token_path(address: str) -> Path:
    """Where a server that cannot tell users apart leaves a token for its own account."""
    return user_state_path("tocsin") / "tokens" / address


@lru_cache(maxsize=16)
def _plain(host: str) -> IPv4Address | IPv6Address:
    address = ip_address(host)
    return getattr(address, "ipv4_mapped", None) or address


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"
