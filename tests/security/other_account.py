"""Connections that really belong to another account of this machine."""

import asyncio
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

USER_ID = 54321

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another account")


@contextmanager
def as_other_account(address):
    """Yields an address whose callers reach `address` through a relay that the account runs."""
    command = [sys.executable, "-P", __file__, address]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as relay:
        try:
            yield f"127.0.0.1:{int(relay.stdout.readline())}"
        finally:
            relay.kill()


async def _relay(host, port):
    async def copy(reader, writer):
        while data := await reader.read(2**16):
            writer.write(data)
        writer.close()

    async def serve(reader, writer):
        far_reader, far_writer = await asyncio.open_connection(host.strip("[]"), int(port))
        await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))

    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    os.setuid(USER_ID)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_relay(*sys.argv[1].rsplit(":", 1)))
