"""Where mail goes: its server, its sender and its recipients."""

import re
from contextlib import suppress
from email.headerregistry import Address
from urllib.parse import urlsplit

from msgspec import Struct
from yarl import URL

from tocsin.domain.behavior import DEFAULT_PORTS, EmailExecutor
from tocsin.domain.errors import Checks, Invalid
from tocsin.local_accounts import is_loopback

STARTTLS, IMPLICIT_TLS, NO_TLS = "smtp", "smtps", "smtp+insecure"

_MOST_RECIPIENTS = 50
_LONGEST_URL = 512
_LONGEST_ADDRESS = 254
_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_MAILBOX = re.compile(rf"({_ATOM}(?:\.{_ATOM})*)@([A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*)")
_NAMED = re.compile(r"([^<>]*)<(.*)>")


class MailServer(Struct, frozen=True):
    scheme: str
    host: str
    port: int

    def __str__(self) -> str:
        return str(URL.build(scheme=self.scheme, host=self.host, port=self.port))


def server_of(executor: EmailExecutor) -> MailServer:
    text, field = executor.smtp_url, "email.smtp_url"
    with suppress(ValueError):
        url = URL(text)
        if url.password is not None:
            raise Invalid(f"{field} holds a password: send it as the secret instead", field=field)
        bare = url.path in ("", "/") and not (url.query_string or url.fragment)
        sound = len(text) <= _LONGEST_URL and " " not in text and f"{text}{url.user}".isprintable()
        known, port = url.scheme in (STARTTLS, IMPLICIT_TLS, NO_TLS), urlsplit(text).port
        if known and url.raw_host and port != 0 and bare and sound:
            return MailServer(url.scheme, url.raw_host, port or DEFAULT_PORTS[url.scheme])
    # It is not quoted, since it may hold a password.
    raise Invalid(
        f"{field} must start with smtp://, smtps:// or smtp+insecure://, have no path, and be of "
        f"up to {_LONGEST_URL} characters, such as smtp://me@mail.example.com:587",
        field=field,
    )


def user_of(executor: EmailExecutor) -> str:
    return URL(executor.smtp_url).user or address_of(executor.from_address).addr_spec


def address_of(text: str, field: str = "email.from_address") -> Address:
    # A mail reader would decode what follows `=?`, which could then be anything.
    if len(text) <= _LONGEST_ADDRESS and text.isprintable() and "=?" not in text:
        named = _NAMED.fullmatch(text)
        name, mailbox = named.groups() if named else ("", text)
        if parts := _MAILBOX.fullmatch(mailbox):
            return Address(name.strip().strip('"'), parts[1], parts[2])
    raise Invalid(
        f"{field}: {text[:80]!r} is not one mail address, in ASCII and of up to "
        f"{_LONGEST_ADDRESS} characters, such as ops@example.com or Ops <ops@example.com>",
        field=field,
    )


def check_addresses(executor: EmailExecutor) -> None:
    field = "email.to_addresses"
    with Checks() as check:
        check(address_of, executor.from_address)
        if not 0 < len(executor.to_addresses) <= _MOST_RECIPIENTS:
            raise Invalid(f"{field} must have from 1 to {_MOST_RECIPIENTS} addresses", field=field)
        for text in executor.to_addresses:
            check(address_of, text, field)


def check_password(executor: EmailExecutor, password: str) -> None:
    server = server_of(executor)
    if not password and URL(executor.smtp_url).user:
        raise Invalid("secret is required, as the password of the user to log in", field="secret")
    if not password.isprintable():
        raise Invalid("secret must be one line of printable characters", field="secret")
    if password and server.scheme == NO_TLS and not is_loopback(server.host):
        raise Invalid(
            "a password is never sent in the clear beyond this machine: use smtp:// or smtps://",
            field="email.smtp_url",
        )
