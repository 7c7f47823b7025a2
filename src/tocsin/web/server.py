"""The HTTP server: which address leads where."""

import logging
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from aiohttp import web
from aiohttp.http import HttpProcessingError

from tocsin.api.gateway import Gateway
from tocsin.domain import limits
from tocsin.domain.errors import Invalid, NotFound, TocsinError, Unauthenticated
from tocsin.http_api.requests import charge_to_address
from tocsin.http_api.routes import api_routes
from tocsin.web import guards
from tocsin.web.pages import (
    actions,
    alerts,
    behaviors,
    bulk,
    editor,
    executions,
    feed,
    holds,
    overview,
    revisions,
    schedules,
    sign_in,
)
from tocsin.web.request_context import SMALL_FORM, RequestContext

Page = Callable[[RequestContext], Awaitable[web.StreamResponse]]

_PAGES: tuple[tuple[str, str, Page], ...] = (
    ("GET", "/", overview.show),
    ("GET", "/schedules", schedules.show_all),
    ("GET", "/schedules/new", editor.show_new),
    ("POST", "/schedules/new", editor.create),
    ("POST", "/schedules/preview", editor.preview),
    ("GET", "/schedules/bulk", bulk.ask),
    ("POST", "/schedules/bulk", bulk.carry_out),
    # Ids go in the query: in a path, a browser would resolve the ids "." and "..".
    ("GET", "/schedule", schedules.show_one),
    ("GET", "/schedule/edit", editor.show_edit),
    ("POST", "/schedule/edit", editor.save),
    ("GET", "/schedule/history", revisions.show_all),
    ("POST", "/schedule/rollback", revisions.roll_back),
    ("POST", "/schedule/trigger", actions.trigger),
    ("POST", "/schedule/deactivate", actions.deactivate),
    ("POST", "/schedule/reactivate", actions.reactivate),
    ("POST", "/schedule/delete", actions.delete),
    ("GET", "/executions", executions.show_all),
    ("GET", "/execution", executions.show_one),
    ("POST", "/execution/cancel", actions.cancel),
    ("POST", "/execution/skip", actions.skip),
    ("GET", "/execution/log", executions.show_log),
    ("GET", "/behaviors", behaviors.show_all),
    ("GET", "/behavior", behaviors.show_one),
    ("GET", "/holds", holds.show_all),
    ("GET", "/holds/new", holds.show_new),
    ("POST", "/holds/new", holds.create),
    ("GET", "/hold", holds.show_one),
    ("POST", "/dispatch/release", holds.release),
    ("GET", "/alerts", alerts.show_all),
    ("GET", "/alert", alerts.show_one),
    ("POST", "/alert/test", alerts.send_test),
    ("GET", "/feed", feed.show),
    ("GET", "/events", feed.stream),
    ("GET", "/sign-in", sign_in.show),
    ("POST", "/sign-in", sign_in.submit),
    ("POST", "/sign-out", sign_in.sign_out),
)


def _quotes_no_request(record: logging.LogRecord) -> bool:
    """aiohttp logs a malformed request with the line at fault, which may hold a token."""
    error = record.exc_info and record.exc_info[1]
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError)


_log = logging.getLogger(__name__)
_log.addFilter(_quotes_no_request)


@asynccontextmanager
async def serve_http(
    gateway: Gateway, host: str, port: int, tls: ssl.SSLContext | None
) -> AsyncIterator[int]:
    """Serves the dashboard and the API, and yields the port that it bound."""
    runner = web.AppRunner(
        _application(gateway),
        logger=_log,
        access_log=None,
        handler_cancellation=True,
        max_field_size=limits.HEADER_BYTES,
        shutdown_timeout=2,
    )
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port, ssl_context=tls).start()
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()


def _application(gateway: Gateway) -> web.Application:
    app = web.Application(middlewares=[charge_to_address], client_max_size=SMALL_FORM)
    if not gateway.authenticates:
        app.middlewares.append(guards.loopback_hosts)
    app.on_response_prepare.append(guards.add_headers)
    feed.end_streams_with(app)
    app.add_routes(api_routes(gateway))
    app.router.add_static("/static", Path(__file__).with_name("static"))
    for method, path, page in _PAGES:
        app.add_routes([web.route(method, path, partial(_serve, gateway, page))])
    app.router.add_get("/{anything:.*}", partial(_serve, gateway, _no_such_page))
    app.router.add_route("*", "/{anything:.*}", _no_such_call)
    return app


async def _no_such_page(_: RequestContext) -> web.Response:
    raise NotFound("there is no page at this address")


async def _no_such_call(_: web.Request) -> web.Response:
    raise web.HTTPNotFound(text="Nothing is at this address. /openapi.json lists the calls.\n")


async def _serve(gateway: Gateway, page: Page, request: web.Request) -> web.StreamResponse:
    guards.refuse_forged_forms(request)
    context = RequestContext(gateway, request)
    try:
        await context.open_session()
        return await page(context)
    except Unauthenticated:
        return sign_in.ask(context)
    except TocsinError as error:
        return context.refusal(error)
    except UnicodeError:
        return context.refusal(Invalid("the request holds text that is not valid UTF-8"))
