"""A webhook's receiver, on aiohttp. With a certificate and its key as arguments, it speaks TLS."""

import asyncio
import ssl
import sys
import time
from datetime import datetime

import uvloop
from aiohttp import web

from bench.workers.recorder import in_loop, record, serve


async def receive(request: web.BaseRequest) -> web.Response:
    now, run = time.time(), await request.json()
    if run["schedule_id"]:
        record((run["schedule_id"], datetime.fromisoformat(run["due_time"]).timestamp(), now))
    return web.Response(status=204)


async def main() -> None:
    tls = None
    if sys.argv[1:]:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(*sys.argv[1:])
    runner = web.ServerRunner(web.Server(receive, access_log=None))
    await runner.setup()

    async def listen(port: int) -> None:
        await web.TCPSite(runner, "127.0.0.1", port, ssl_context=tls, backlog=4096).start()

    await asyncio.to_thread(serve, listen=in_loop(listen))


uvloop.run(main())
