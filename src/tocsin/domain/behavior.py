"""Behaviors: what can be run, and where its executor is."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import ClassVar
from urllib.parse import unquote, unquote_plus, urlsplit

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tocsin.domain import limits
from tocsin.domain.brake import HoldAfterFailures, check_brake
from tocsin.domain.errors import Checks, Invalid
from tocsin.domain.outcome import Failed, Outcome, Success
from tocsin.domain.retry import RetryPolicy, check_policy
from tocsin.domain.webhook_url import HIDDEN, query_pairs

DEFAULT_TIMEOUT = timedelta(hours=1)
DEFAULT_PORTS = {"http": 80, "https": 443, "smtp": 587, "smtps": 465, "smtp+insecure": 25}
# Shorter text turns up by chance in innocent errors and results. A URL also has ordinary words.
_SHORTEST_TELLING_SECRET = 8
_SHORTEST_TELLING_URL_PART = 16


class WebhookFormat(StrEnum):
    STANDARD = "STANDARD"
    VCF = "VCF"
    PLAIN = "PLAIN"
    SLACK = "SLACK"
    PAGERDUTY = "PAGERDUTY"

    @property
    def signed(self) -> bool:
        return self in (WebhookFormat.STANDARD, WebhookFormat.VCF)


_FORMATS_BY_HOST = {
    "hooks.slack.com": WebhookFormat.SLACK,
    "hooks.slack-gov.com": WebhookFormat.SLACK,
    "events.pagerduty.com": WebhookFormat.PAGERDUTY,
    "events.eu.pagerduty.com": WebhookFormat.PAGERDUTY,
}


def usual_format(url: str) -> WebhookFormat:
    """That of a webhook which names none."""
    return _FORMATS_BY_HOST.get(urlsplit(url).hostname or "", WebhookFormat.STANDARD)


class Tls(Struct, frozen=True, omit_defaults=True):
    ca_certificate: str = ""
    server_name: str = ""
    client_certificate: str = ""


class GrpcExecutor(Struct, frozen=True, omit_defaults=True, tag="grpc"):
    address: str
    """One `host:port`, or several with commas between them."""
    batch: bool = False
    tls: Tls | None = None

    @property
    def addresses(self) -> set[str]:
        return {address.strip() for address in self.address.split(",")}


class WebhookExecutor(Struct, frozen=True, omit_defaults=True, tag="webhook"):
    url: str
    """With `***` in place of each secret part."""
    format: WebhookFormat = WebhookFormat.STANDARD
    tls: Tls | None = None
    secret_path: bool = False
    method: str = ""
    headers: dict[str, str] = {}
    """With `***` in place of each credential."""
    secret_header: str = ""
    detach_on_202: bool = False

    @property
    def hides_path(self) -> bool:
        return self.secret_path or self.format is WebhookFormat.SLACK


class EmailExecutor(Struct, frozen=True, omit_defaults=True, tag="email"):
    smtp_url: str
    from_address: str
    to_addresses: tuple[str, ...] = ()
    tls: Tls | None = None


class WorkerExecutor(Struct, frozen=True, tag="worker"):
    """Nothing is called: workers ask for the runs."""

    tls: ClassVar[None] = None


Executor = GrpcExecutor | WebhookExecutor | EmailExecutor | WorkerExecutor


class Secrets(Struct, frozen=True, omit_defaults=True):
    """A behavior's write-only values. They are stored encrypted, and apart from it."""

    secret: str = ""
    url_password: str = ""
    client_key: str = ""
    url_path: str = ""
    url_query: str = ""
    headers: dict[str, str] = {}
    """By their names in lower case."""

    def __repr__(self) -> str:
        return "Secrets(…)"

    def hidden_in(self, outcome: Outcome) -> Outcome:
        """An executor may quote what it was sent, and others can read what it says."""
        if isinstance(outcome, Failed):
            return replace(outcome, message=self.hide(outcome.message))
        if not isinstance(outcome, Success) or self == _NO_SECRETS:
            return outcome
        if outcome.result and self._shows_in(outcome.result):
            return Success(note="the result was dropped: it holds the behavior's secret")
        return replace(outcome, note=self.hide(outcome.note)) if outcome.note else outcome

    def texts(self) -> list[str]:
        """What `hide` looks for."""
        pairs = [name + value for name, value in query_pairs(self.url_query) if name and value]
        return [*self._credentials(), *self._url_parts(_SHORTEST_TELLING_SECRET), *pairs]

    def _credentials(self) -> list[str]:
        values = (self.secret, self.secret.removeprefix("whsec_"), self.url_password)
        # A receiver may quote a header's token without the scheme before it.
        sent = (part for value in self.headers.values() for part in (value, *value.split()[1:]))
        return [*filter(None, values), *(p for p in sent if len(p) >= _SHORTEST_TELLING_SECRET)]

    def _url_parts(self, shortest: int) -> list[str]:
        """As they were sent and as a receiver would decode them, longest first."""
        values = [value for _, value in query_pairs(self.url_query)]
        sent = [self.url_path, *self.url_path.split("/"), *values]
        forms = {form for part in sent for form in (part, unquote(part), unquote_plus(part))}
        return sorted((form for form in forms if len(form) >= shortest), key=len, reverse=True)

    def _shows_in(self, result: str) -> bool:
        telling = [value for value in self._credentials() if len(value) >= _SHORTEST_TELLING_SECRET]
        if self.url_path or self.url_query:
            telling += self._url_parts(_SHORTEST_TELLING_URL_PART)
        return any(msgspec.json.encode(value).decode()[1:-1] in result for value in telling)

    def hide(self, text: str) -> str:
        for value in (*self._credentials(), *self._url_parts(_SHORTEST_TELLING_SECRET)):
            text = text.replace(value, HIDDEN)
        for name, value in query_pairs(self.url_query):
            text = text.replace(name + value, name + HIDDEN) if name and value else text
        return text


_NO_SECRETS = Secrets()


class Behavior(Struct, frozen=True, omit_defaults=True):
    behavior_id: str
    executor: Executor
    timeout: timedelta = DEFAULT_TIMEOUT
    retry_policy: RetryPolicy | None = None
    max_concurrency: int = 0
    max_starts_per_second: float = 0
    requires_entity: bool = False
    manual_only: bool = False
    idempotent: bool = False
    hold_after_failures: HoldAfterFailures | None = None
    has_secret: bool = False
    last_declared: "Behavior | None" = None
    """The options that its program last registered with `keep_edits`."""

    @property
    def limited(self) -> bool:
        return bool(self.max_concurrency or self.max_starts_per_second or self.hold_after_failures)


OPTIONS = [
    name
    for name in Behavior.__struct_fields__
    if name not in ("behavior_id", "executor", "has_secret", "last_declared")
]


class StoredBehavior(Struct, frozen=True):
    behavior: Behavior
    sealed_secrets: bytes | None
    create_time: datetime
    update_time: datetime
    allowed_hosts: tuple[str, ...] | None = None
    """Those of its namespace, or None if the admin chose its address."""


def changed_fields(old: Behavior, had: Secrets, new: Behavior, has: Secrets) -> list[str]:
    """By their names in the API."""
    fields = [name for name in OPTIONS if getattr(old, name) != getattr(new, name)]
    if (old.executor, replace(had, secret="")) != (new.executor, replace(has, secret="")):
        fields.append(str(new.executor.__struct_config__.tag))
    return fields if had.secret == has.secret else [*fields, "secret"]


def check_behavior(behavior: Behavior) -> None:
    with Checks() as check:
        check(limits.check_id, "behavior_id", behavior.behavior_id)
        check(limits.check_span, "timeout", behavior.timeout, least=timedelta(milliseconds=1))
        check(check_policy, behavior.retry_policy)
        check(check_brake, behavior.behavior_id, behavior.hold_after_failures)
        check(limits.check_count, "max_concurrency", behavior.max_concurrency, 1_000_000)
        rate = behavior.max_starts_per_second
        if rate != 0 and not 0.00001 <= rate <= 1_000_000:
            raise Invalid(
                "max_starts_per_second must be from 0.00001 to 1,000,000, or 0 for no limit",
                field="max_starts_per_second",
            )


def check_use(behavior: Behavior, entity_id: str, *, scheduled: bool) -> None:
    name = behavior.behavior_id
    if scheduled and behavior.manual_only:
        raise Invalid(
            f"behavior_id {name!r} is manual_only: invoke it instead of scheduling it",
            field="behavior_id",
        )
    if behavior.requires_entity and not entity_id:
        raise Invalid(
            f"entity_id is required, because behavior {name!r} has requires_entity",
            field="entity_id",
        )
