"""The cookie that keeps a browser signed in to the dashboard."""

from aiohttp import web

from tocsin.api.gateway import Gateway


class SessionCookie:
    """It holds the key of a sign-in."""

    def __init__(self, gateway: Gateway, request: web.Request) -> None:
        self._request = request
        # Replicas share the name, while another Tocsin on the same host has its own.
        self._name = f"tocsin-{gateway.cluster_id}"
        self.key = request.cookies.get(self._name)

    def write(self, response: web.Response, key: str) -> None:
        request = self._request
        # Behind a proxy that ends TLS, only the browser's Origin tells the scheme.
        secure = request.secure or request.headers.get("Origin", "").startswith("https://")
        # Lax, so that a link in an alert arrives signed in. No GET changes anything.
        response.set_cookie(self._name, key, httponly=True, samesite="Lax", secure=secure)

    def clear(self, response: web.Response) -> None:
        response.del_cookie(self._name)
