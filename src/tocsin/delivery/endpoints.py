"""Which executors can be called: their addresses, their TLS material and their secrets."""

import os
import re
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from urllib.parse import quote

from yarl import URL

from tocsin.delivery import email_addresses, plain_webhooks
from tocsin.delivery.webhook_formats import standard_key
from tocsin.domain import webhook_url
from tocsin.domain.allowed_hosts import is_link_local
from tocsin.domain.behavior import (
    EmailExecutor,
    Executor,
    GrpcExecutor,
    Secrets,
    Tls,
    WebhookExecutor,
    WebhookFormat,
    WorkerExecutor,
)
from tocsin.domain.errors import Checks, Invalid

_ADDRESS = re.compile(r"(?:[A-Za-z0-9_.-]{1,253}|\[[0-9A-Fa-f:.]{2,45}\]):([0-9]{1,5})")
_SERVER_NAME = re.compile(r"(?:[A-Za-z0-9_][A-Za-z0-9_.:-]{0,252})?")
_MOST_ADDRESSES = 32
_LONGEST_URL = 2048
_LONGEST_SECRET = 4096
_SHORTEST_SIGNING_KEY = 24
_MAKE_ONE = 'make one with: echo "whsec_$(openssl rand -base64 32)"'
_ALLOWED_IN_URLS = "%/?:@!$&'()*+,;="
_STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")
_LONGEST_PEM = 256 * 1024
_CLIENT_PAIR = ("tls.client_certificate", "tls.client_key")
_SECRET_IN_A_HEADER = (WebhookFormat.PLAIN, WebhookFormat.SLACK)


def refuse_link_local(address: str) -> None:
    try:
        refused = is_link_local(address)
    except ValueError:
        raise OSError(f"{address} is not a plain IP address") from None
    if refused:
        raise OSError(f"{address} is a link-local address, which behaviors may not call")


def check_url(url: str) -> None:
    try:
        parsed = URL(url)
        sound = parsed.scheme in ("http", "https") and parsed.host and parsed.port
    except ValueError:
        sound = False
    if not sound or len(url) > _LONGEST_URL or not url.isprintable() or " " in url:
        # It is not quoted, since it may hold a password.
        raise Invalid(
            f"webhook.url must be an http or https URL of up to {_LONGEST_URL:,} characters, "
            "such as https://example.com/hook",
            field="webhook.url",
        )


def request_url(executor: WebhookExecutor, secrets: Secrets, entity_id: str) -> URL:
    """With no login, and with its path and query as written but for what a URL cannot hold."""
    parts = webhook_url.parts_of(executor.url)
    path, query = secrets.url_path or parts.path, secrets.url_query or parts.query
    target = _STRAY_PERCENT.sub("%25", f"{path}?{query}" if query else path)
    if executor.format is WebhookFormat.PLAIN:
        target = plain_webhooks.with_entity(target, entity_id)
    return URL(f"{URL(executor.url).origin()}{quote(target, _ALLOWED_IN_URLS)}", encoded=True)


def check_new_secret(executor: Executor, secret: str) -> None:
    """One that is already stored goes on working, however short it is."""
    standard = isinstance(executor, WebhookExecutor) and executor.format is WebhookFormat.STANDARD
    if standard and len(standard_key(secret)) < _SHORTEST_SIGNING_KEY:
        raise Invalid(
            f"secret must have at least {_SHORTEST_SIGNING_KEY} bytes in its base64; {_MAKE_ONE}",
            field="secret",
        )


def check_executor(executor: Executor) -> None:
    with Checks() as check:
        if isinstance(executor, GrpcExecutor):
            check(_check_grpc, executor)
        elif isinstance(executor, EmailExecutor):
            check(_check_mail_server, executor)
            check(email_addresses.check_addresses, executor)
        elif isinstance(executor, WebhookExecutor):
            check(_check_webhook, executor)
            check(plain_webhooks.check_options, executor)
        if executor.tls:
            check(_check_tls, executor.tls)


def check_secrets(executor: Executor, secrets: Secrets) -> None:
    """They may be stored ones, which a registration keeps."""
    with Checks() as check:
        check(_check_secret, executor, secrets.secret)
        if isinstance(executor, WebhookExecutor) and executor.format in _SECRET_IN_A_HEADER:
            check(plain_webhooks.check_credentials, executor, secrets)
        if tls := executor.tls:
            _check_pem("tls.client_key", secrets.client_key)
            if bool(tls.client_certificate) != bool(secrets.client_key):
                message = "tls.client_certificate and tls.client_key go together: send both"
                raise Invalid(message, field=_CLIENT_PAIR)
            tls_context(tls, secrets)


def _check_grpc(executor: GrpcExecutor) -> None:
    if executor.address.count(",") >= _MOST_ADDRESSES:
        raise Invalid(
            f"grpc.address may list up to {_MOST_ADDRESSES} addresses", field="grpc.address"
        )
    for match in map(_ADDRESS.fullmatch, executor.addresses):
        if not match or not 0 < int(match[1]) < 65536 or not executor.address.isprintable():
            raise Invalid(
                "grpc.address must be host:port, with no scheme, such as 127.0.0.1:7500, "
                "or several with commas between them",
                field="grpc.address",
            )


def _check_webhook(executor: WebhookExecutor) -> None:
    url = URL(executor.url)
    _check_host("webhook.url", url.host or "")
    if executor.tls and url.scheme != "https":
        raise Invalid("webhook.tls needs an https URL", field="webhook.tls")
    if executor.detach_on_202 and executor.format in (WebhookFormat.SLACK, WebhookFormat.PAGERDUTY):
        raise Invalid(
            f"webhook.detach_on_202 is not for {executor.format}, which never completes a run",
            field="webhook.detach_on_202",
        )


def _check_mail_server(executor: EmailExecutor) -> None:
    server = email_addresses.server_of(executor)
    _check_host("email.smtp_url", server.host)
    if executor.tls and server.scheme == email_addresses.NO_TLS:
        raise Invalid("email.tls needs an smtp or smtps URL", field="email.tls")


def _check_host(field: str, host: str) -> None:
    with suppress(ValueError):
        if is_link_local(host):
            message = f"{field} names a link-local address, which behaviors may not call"
            raise Invalid(message, field=field)


def _check_secret(executor: Executor, secret: str) -> None:
    if isinstance(executor, WorkerExecutor):
        if secret:
            raise Invalid("secret is not used with worker: give workers a token", field="secret")
        return
    if len(secret) > _LONGEST_SECRET:
        raise Invalid(f"secret is over the limit of {_LONGEST_SECRET:,} characters", field="secret")
    if isinstance(executor, EmailExecutor):
        email_addresses.check_password(executor, secret)
    elif isinstance(executor, WebhookExecutor) and executor.format.signed:
        _check_signing_key(executor.format, secret)
    elif not (secret.isascii() and secret.isprintable() and secret == secret.strip()):
        raise Invalid(
            "secret must be printable ASCII, with no space or line end around it", field="secret"
        )
    elif (
        isinstance(executor, WebhookExecutor)
        and executor.format is WebhookFormat.PAGERDUTY
        and not secret
    ):
        raise Invalid(
            "secret is required: it is the Integration Key of the service's Events API v2 "
            "integration",
            field="secret",
        )


def _check_signing_key(format: WebhookFormat, secret: str) -> None:
    if not secret:
        raise Invalid(
            f"secret is required, since a {format} webhook is always signed; {_MAKE_ONE}; "
            "or for a URL that checks no signature, choose the format PLAIN or SLACK",
            field="secret",
        )
    if format is WebhookFormat.STANDARD:
        with suppress(ValueError):
            if standard_key(secret):
                return
        raise Invalid(
            f"secret of a STANDARD webhook must be whsec_ and base64; {_MAKE_ONE}", field="secret"
        )


def _check_tls(tls: Tls) -> None:
    with Checks() as check:
        if not _SERVER_NAME.fullmatch(tls.server_name):
            check.add(Invalid("tls.server_name must be a host name", field="tls.server_name"))
        check(_check_pem, "tls.client_certificate", tls.client_certificate)
        _check_pem("tls.ca_certificate", tls.ca_certificate)
        tls_context(Tls(ca_certificate=tls.ca_certificate), Secrets())


def _check_pem(field: str, text: str) -> None:
    if len(text) > _LONGEST_PEM:
        raise Invalid(f"{field} is over the limit of {_LONGEST_PEM // 1024} KiB", field=field)


def tls_context(tls: Tls | None, secrets: Secrets) -> ssl.SSLContext:
    if tls is None or not (tls.ca_certificate or tls.client_certificate):
        return _public_authorities()
    try:
        context = ssl.create_default_context(cadata=tls.ca_certificate or None)
    except (ssl.SSLError, ValueError, TypeError):
        raise Invalid(
            "tls.ca_certificate must be one or more certificates in PEM", field="tls.ca_certificate"
        ) from None
    if tls.client_certificate:
        pair = f"{tls.client_certificate}\n{secrets.client_key}\n"
        with _piped(pair) as certificate_file, _piped(pair) as key_file:
            try:
                context.load_cert_chain(certificate_file, key_file, password="")
            except OSError:
                raise Invalid(
                    "tls.client_certificate and tls.client_key must be a matching, "
                    "unencrypted pair in PEM",
                    field=_CLIENT_PAIR,
                ) from None
    return context


@contextmanager
def _piped(text: str) -> Iterator[str]:
    """A path to read once: the ssl module takes only paths, and no key may touch a disk."""
    reading, writing = os.pipe()

    def write() -> None:
        with suppress(BrokenPipeError), os.fdopen(writing, "w", encoding="utf-8") as pipe:
            pipe.write(text)

    # The text may be more than the pipe holds.
    threading.Thread(target=write, daemon=True).start()
    try:
        yield f"/dev/fd/{reading}"
    finally:
        os.close(reading)


@cache
def _public_authorities() -> ssl.SSLContext:
    return ssl.create_default_context()
