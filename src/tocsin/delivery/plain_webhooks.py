"""A PLAIN webhook, whose method, headers and URL are the user's: what they may be, and its URL."""

import re
from collections.abc import Mapping
from urllib.parse import quote, urlsplit

from tocsin.delivery.call import Unsendable
from tocsin.domain import limits
from tocsin.domain.behavior import Secrets, WebhookExecutor, WebhookFormat
from tocsin.domain.errors import Checks, Invalid

ENTITY = "{entity_id}"

_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
_MOST_HEADERS = 32
_LONGEST_VALUE = 4096
_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]{1,128}")
_SET_BY_TOCSIN = re.compile(
    "accept-encoding|connection|content-(encoding|length)|expect|host|idempotency-key|te|"
    "tocsin-(attempt-token|lease)|traceparent|trailer|transfer-encoding|upgrade",
    re.IGNORECASE,
)


def check_options(executor: WebhookExecutor) -> None:
    with Checks() as check:
        if executor.format is not WebhookFormat.PLAIN:
            for name in ("method", "headers", "secret_header"):
                if getattr(executor, name):
                    field = f"webhook.{name}"
                    check.add(Invalid(f"{field} needs the format PLAIN", field=field))
            return
        if executor.method and executor.method.upper() not in _METHODS:
            message = f"webhook.method must be one of {', '.join(_METHODS)}"
            check.add(Invalid(message, field="webhook.method"))
        if ENTITY in urlsplit(executor.url).netloc:
            message = f"webhook.url may have {ENTITY} only in its path or its query"
            check.add(Invalid(message, field="webhook.url"))
        if executor.secret_header:
            check(_check_name, "webhook.secret_header", executor.secret_header)
        limits.check_entries("webhook.headers", executor.headers, _MOST_HEADERS)
        for name in executor.headers:
            _check_name("webhook.headers", name)
        _check_values(executor.headers)


def check_credentials(executor: WebhookExecutor, secrets: Secrets) -> None:
    """Each must have a header to itself."""
    _check_values(secrets.headers)
    if executor.secret_header and not secrets.secret:
        raise Invalid("secret is required, since webhook.secret_header is set", field="secret")
    claims = [(name, "webhook.headers") for name in executor.headers]
    if secrets.secret:
        claims.append((executor.secret_header or "Authorization", "secret"))
    if urlsplit(executor.url).username is not None:
        claims.append(("Authorization", "webhook.url"))
    taken: dict[str, str] = {}
    for name, field in claims:
        if rival := taken.get(name.lower()):
            message = f"the header {name} would be sent twice, for {rival} and for {field}"
            raise Invalid(f"{message}: remove one", field=field)
        taken[name.lower()] = field


def with_entity(target: str, entity_id: str) -> str:
    """Fills in a path and query. No entity can make them name anything but itself."""
    if ENTITY in target and not entity_id:
        raise Unsendable(f"its URL has {ENTITY}, and the run has no entity")
    # Some servers decode a path before they resolve its dots.
    if ENTITY in target.partition("?")[0] and {".", ".."} & set(re.split(r"[/\\]", entity_id)):
        raise Unsendable(f"the entity {entity_id!r} would lead to another path than its own")
    return target.replace(ENTITY, quote(entity_id, safe=""))


def _check_name(field: str, name: str) -> None:
    if not _NAME.fullmatch(name):
        # It is not quoted, since it may be a whole header with its credential.
        raise Invalid(
            f"{field} has a name that no header can have: write up to 128 letters, digits and "
            "hyphens, as in X-Api-Key",
            field=field,
        )
    if _SET_BY_TOCSIN.fullmatch(name):
        raise Invalid(f"{field} names {name}, which only Tocsin may set", field=field)


def _check_values(headers: Mapping[str, str]) -> None:
    for name, value in headers.items():
        if len(value) > _LONGEST_VALUE or not (value.isascii() and value.isprintable()):
            raise Invalid(
                f"the value of {name} in webhook.headers must be one line of up to "
                f"{_LONGEST_VALUE:,} ASCII characters",
                field="webhook.headers",
            )
