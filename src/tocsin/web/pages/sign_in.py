"""Signing in with a token, and out."""

import re

from aiohttp import web

from tocsin.domain.errors import Invalid, Unauthenticated
from tocsin.v1.cluster_pb2 import GetStatusRequest, GetStatusResponse
from tocsin.web.session import Session
from tocsin.web.visit import Visit, http_status, redirect

# A browser reads "//host" and "/\host" as another site, and first drops any tab or line break.
_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")


def ask(visit: Visit) -> web.Response:
    """Answers in place of the page that was asked for, and comes back to it afterwards."""
    reading = visit.request.method != "POST"
    error = None if reading else "Nothing was changed. Sign in again, then repeat it."
    after = visit.request.raw_path if reading else "/"
    return visit.html("sign_in.html", 401, error=error, after=after)


async def show(visit: Visit) -> web.Response:
    if not visit.gateway.authenticates:
        return redirect("/")
    return visit.html("sign_in.html", error=None, after="/")


async def submit(visit: Visit) -> web.Response:
    if not visit.gateway.authenticates:
        return redirect("/")
    form = await visit.unproved_form()
    session = Session(form.get("token", "").strip(), form.get("proof", ""))
    after = form.get("after", "")
    response = redirect(after if _OWN_PAGE.fullmatch(after) else "/")
    try:
        await visit.gateway.call(GetStatusRequest(), GetStatusResponse, session.token)
        visit.cookie.write(visit.request, response, session)
    except (Unauthenticated, Invalid) as error:
        return visit.html("sign_in.html", http_status(error), error=error, after=after)
    return response


async def sign_out(visit: Visit) -> web.Response:
    response = redirect("/sign-in")
    if visit.gateway.authenticates:
        visit.cookie.clear(response)
    return response
