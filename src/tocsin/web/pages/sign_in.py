"""Signing in with a token, and out."""

import re

from aiohttp import web

from tocsin.api.authentication import Credentials
from tocsin.domain.errors import Unauthenticated
from tocsin.http_api.errors import http_status
from tocsin.v1.cluster_pb2 import GetStatusRequest, GetStatusResponse
from tocsin.web.request_context import RequestContext, redirect

# A browser reads "//host" and "/\host" as another site, and first drops any tab or line break.
_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")


def ask(context: RequestContext) -> web.Response:
    """Answers in place of the page that was asked for, and comes back to it afterwards."""
    reading = context.request.method != "POST"
    error = None if reading else "Nothing was changed. Sign in again, then repeat it."
    form_page = re.sub("^https?://[^/]*", "", context.request.headers.get("Referer", "/"))
    after = context.request.raw_path if reading else form_page
    return context.html("sign_in.html", 401, error=error, after=after)


async def show(context: RequestContext) -> web.Response:
    if not context.gateway.authenticates:
        return redirect("/")
    return context.html("sign_in.html", error=None, after="/")


async def submit(context: RequestContext) -> web.Response:
    if not context.gateway.authenticates:
        return redirect("/")
    form = await context.unproved_form()
    token, proof = form.get("token", "").strip(), form.get("proof", "")
    after = form.get("after", "")
    try:
        status = await context.gateway.call(
            GetStatusRequest(), GetStatusResponse, Credentials(token)
        )
    except Unauthenticated as error:
        return context.html("sign_in.html", http_status(error), error=error, after=after)
    sessions = context.gateway.sessions
    if context.session:
        await sessions.end(context.session)
    response = redirect(after if _OWN_PAGE.fullmatch(after) else "/")
    context.cookie.write(response, await sessions.begin(status.principal, token, proof))
    return response


async def sign_out(context: RequestContext) -> web.Response:
    if context.session:
        await context.gateway.sessions.end(context.session)
    response = redirect("/sign-in")
    context.cookie.clear(response)
    return response
