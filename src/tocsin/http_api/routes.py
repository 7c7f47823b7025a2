"""Which address leads where, for all that the HTTP port serves to programs."""

from functools import partial

from aiohttp import web

from tocsin.api.gateway import Gateway
from tocsin.domain.errors import TocsinError
from tocsin.http_api import connect
from tocsin.http_api.errors import http_status
from tocsin.http_api.openapi import openapi_file
from tocsin.http_api.requests import credentials_of
from tocsin.http_api.vcf.calls import vcf_routes


def api_routes(gateway: Gateway) -> list[web.RouteDef]:
    return [
        web.route("*", "/tocsin.v1.{rpc:.*}", partial(connect.serve, gateway)),
        *vcf_routes(gateway),
        web.get("/openapi.json", _openapi),
        web.get("/healthz", _liveness),
        web.get("/readyz", partial(_readiness, gateway)),
        web.get("/metrics", partial(_metrics, gateway)),
    ]


async def _openapi(_: web.Request) -> web.Response:
    return web.Response(body=openapi_file(), content_type=connect.JSON)


async def _liveness(_: web.Request) -> web.Response:
    """It ignores the database, since restarting a replica cannot bring that back."""
    return web.Response(text="ok\n")


async def _readiness(gateway: Gateway, _: web.Request) -> web.Response:
    """It needs no token, so the cause is left to `GetStatus`."""
    if gateway.ready:
        return web.Response(text="ok\n")
    return web.Response(status=503, text="not ready\n")


async def _metrics(gateway: Gateway, request: web.Request) -> web.Response:
    try:
        text = await gateway.metrics(credentials_of(gateway, request))
    except TocsinError as error:
        return web.Response(status=http_status(error), text=f"{error}\n")
    return web.Response(
        body=text, headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}
    )
