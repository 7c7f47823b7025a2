"""A sign-in, kept in a cookie that every replica can open.

A browser sends a cookie to every port of a host, so a neighbouring server may see it. The token
is therefore sealed. And a change needs the session's proof too, which the page keeps in
localStorage, where other ports cannot look.
"""

import base64
import hashlib
import hmac
from dataclasses import dataclass
from datetime import timedelta

from aiohttp import web

from tocsin.domain.errors import Invalid

_LIFETIME = timedelta(hours=12)
_LARGEST_COOKIE = 4000


def bearer_token(request: web.Request) -> str | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


@dataclass(frozen=True, repr=False)
class Session:
    token: str
    proof: str

    def is_proved_by(self, proof: str) -> bool:
        return hmac.compare_digest(self.proof.encode(), proof.encode())


class SessionCookie:
    def __init__(self, key: bytes) -> None:
        from cryptography.fernet import Fernet  # Megabytes that an unvisited server saves.

        self._seal = Fernet(base64.urlsafe_b64encode(key))
        # Replicas share the name, while another Tocsin on the same host has its own.
        self._name = f"tocsin-{hashlib.sha256(key).hexdigest()[:8]}"

    def read(self, request: web.Request) -> Session | None:
        from cryptography.fernet import InvalidToken

        sealed = request.cookies.get(self._name, "").encode(errors="replace")
        try:
            text = self._seal.decrypt(sealed, int(_LIFETIME.total_seconds())).decode()
        except InvalidToken:
            return None
        return Session(*text.split("\n", maxsplit=1))

    def write(self, request: web.Request, response: web.Response, session: Session) -> None:
        sealed = self._seal.encrypt(f"{session.token}\n{session.proof}".encode()).decode()
        if len(sealed) > _LARGEST_COOKIE:
            raise Invalid("this token is too long for a browser's cookie: use an API token")
        # Behind a proxy that ends TLS, only the browser's Origin tells the scheme.
        secure = request.secure or request.headers.get("Origin", "").startswith("https://")
        # Lax, so that a link in an alert arrives signed in. No GET changes anything.
        response.set_cookie(self._name, sealed, httponly=True, samesite="Lax", secure=secure)

    def clear(self, response: web.Response) -> None:
        response.del_cookie(self._name)
