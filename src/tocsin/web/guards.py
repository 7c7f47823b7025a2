"""What keeps other web sites from using a visitor's browser against this server."""

import re

from aiohttp import web
from aiohttp.typedefs import Handler

from tocsin.http_api.requests import is_from_our_page

_LOOPBACK_HOST = re.compile(r"(localhost\.?|127(\.[0-9]{1,3}){3}|\[::1\])(:[0-9]+)?", re.IGNORECASE)

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Under "no-referrer" a browser would send our own forms with "Origin: null".
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    static = request.path.startswith("/static/")
    response.headers["Cache-Control"] = "no-cache" if static else "no-store"
    if response.status == web.HTTPUnauthorized.status_code:
        response.headers["WWW-Authenticate"] = "Bearer"


@web.middleware
async def loopback_hosts(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Stops DNS rebinding, where a site points its own name at 127.0.0.1.

    With authentication on any name will do, since the browser has no cookie for such a name.
    """
    if not _LOOPBACK_HOST.fullmatch(request.host):
        raise web.HTTPForbidden(
            text="Without authentication, Tocsin answers only as localhost, 127.0.0.1 or [::1].\n"
            "To use another name, set TOCSIN_ADMIN_TOKEN.\n"
        )
    return await handler(request)


def refuse_forged_forms(request: web.Request) -> None:
    if request.method not in ("GET", "HEAD") and not is_from_our_page(request):
        raise web.HTTPForbidden(
            text="This request did not come from the dashboard's own pages, so nothing was done.\n"
            "A proxy must pass on the Host, Origin and Sec-Fetch-Site headers.\n"
        )
