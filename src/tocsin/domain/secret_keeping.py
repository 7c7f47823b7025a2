"""Which of a behavior's values are sealed, and which stored ones a new definition may keep."""

from urllib.parse import urlsplit

from msgspec.structs import replace

from tocsin.domain import webhook_headers, webhook_url
from tocsin.domain.behavior import (
    DEFAULT_PORTS,
    EmailExecutor,
    Executor,
    GrpcExecutor,
    Secrets,
    WebhookExecutor,
    WorkerExecutor,
)
from tocsin.domain.errors import Invalid
from tocsin.domain.webhook_url import HIDDEN, HIDDEN_PATH


def with_webhook_sealed(executor: Executor, secrets: Secrets) -> tuple[Executor, Secrets]:
    """Moves the secret parts of a URL and of headers to the secrets, unless they are there."""
    if not isinstance(executor, WebhookExecutor):
        return executor, secrets
    parts = webhook_url.parts_of(executor.url)
    return shown(executor), replace(
        secrets,
        url_password=secrets.url_password or parts.password,
        url_path=secrets.url_path or (parts.path or "/" if executor.hides_path else ""),
        url_query=secrets.url_query or parts.query,
        headers=secrets.headers or webhook_headers.credentials_in(executor.headers),
    )


def shown(executor: Executor) -> Executor:
    if not isinstance(executor, WebhookExecutor):
        return executor
    url = webhook_url.masked(executor.url, secret_path=executor.hides_path)
    return replace(executor, url=url, headers=webhook_headers.masked(executor.headers))


def with_kept_secrets(executor: Executor, sent: Secrets, old: Executor, stored: Secrets) -> Secrets:
    """What was not sent is kept, as long as the executor has a use for it and has not moved."""
    if isinstance(executor, WorkerExecutor):
        return sent
    _check_url_can_be_filled(executor, sent, stored)
    presents_certificate = executor.tls and executor.tls.client_certificate
    secrets = Secrets(
        secret=sent.secret or ("" if _uses_secret_otherwise(old, executor) else stored.secret),
        url_password=stored.url_password if sent.url_password == HIDDEN else sent.url_password,
        client_key=sent.client_key or (stored.client_key if presents_certificate else ""),
        url_path=stored.url_path if sent.url_path == HIDDEN_PATH else sent.url_path,
        url_query=webhook_url.query_with_kept_values(sent.url_query, stored.url_query),
        headers=webhook_headers.with_kept_values(sent.headers, stored.headers),
    )
    kept = [
        words for name, words in _WORDS.items() if getattr(secrets, name) != getattr(sent, name)
    ]
    if kept and _has_moved(old, executor):
        raise Invalid(
            "the executor has a new address, or no longer has TLS, and a stored secret never "
            f"follows it: send {' and '.join(kept)} again",
            field="secret" if secrets.secret != sent.secret else "executor",
        )
    return secrets


_WORDS = {
    "secret": "the secret",
    "url_password": "the URL's password",
    "url_path": "the URL's path",
    "url_query": "the URL's query values",
    "headers": "the credentials in its headers",
    "client_key": "tls.client_key",
}


def _check_url_can_be_filled(executor: Executor, sent: Secrets, stored: Secrets) -> None:
    if not isinstance(executor, WebhookExecutor):
        return
    if sent.url_password == HIDDEN and not stored.url_password:
        problem = "for a password, and none is stored: send it"
    elif sent.url_path == HIDDEN_PATH and not stored.url_path:
        problem = "for a path, and none is stored: send it"
    elif not executor.hides_path and webhook_url.parts_of(executor.url).path == HIDDEN_PATH:
        problem = "for a path: send the path, or set webhook.secret_path to keep the stored one"
    else:
        return
    raise Invalid(f"webhook.url has {HIDDEN} {problem}", field="webhook.url")


def _uses_secret_otherwise(old: Executor, new: Executor) -> bool:
    """A key that only signed must not be sent, nor a token be taken for a routing key."""
    if not (isinstance(old, WebhookExecutor) and isinstance(new, WebhookExecutor)):
        return False
    return old.format is not new.format and not (old.format.signed and new.format.signed)


def _has_moved(old: Executor, new: Executor) -> bool:
    if isinstance(old, GrpcExecutor) and isinstance(new, GrpcExecutor):
        return not new.addresses <= old.addresses or (old.tls is not None and new.tls is None)
    if isinstance(old, WebhookExecutor) and isinstance(new, WebhookExecutor):
        return _origin(old.url) != _origin(new.url)
    if isinstance(old, EmailExecutor) and isinstance(new, EmailExecutor):
        return _origin(old.smtp_url) != _origin(new.smtp_url)
    return True


def _origin(url: str) -> tuple[str, str]:
    """The port stays text, since `urlsplit` refuses some that the HTTP client takes."""
    parts = urlsplit(url)
    address = parts.netloc.rpartition("@")[2].lower()
    return parts.scheme, address.removesuffix(f":{DEFAULT_PORTS.get(parts.scheme)}")
