"""What a server can be told. Each setting is a flag of `tocsin serve`, or `TOCSIN_<NAME>`."""

import re
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Literal

from tocsin.domain.errors import StartupError
from tocsin.domain.spans import LONGEST, format_span

_SHORTEST_TOKEN = 16
_SAFE_URL = re.compile(
    r"(https://[^/?#@]+|http://(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?)([/?]|$)"
)
_PUBLIC_URL = re.compile(r"https?://[^/?#@\s]+(/[^?#\s]*)?")


def is_safe_for_keys(url: str) -> bool:
    """Whether nobody on the network could answer in its place, and it holds no password."""
    return bool(_SAFE_URL.match(url))


@dataclass(frozen=True, kw_only=True)
class Settings:
    listen: str = "127.0.0.1:7420"
    """Where to serve gRPC. Port 0 takes a free one. Beyond loopback it needs an admin token."""

    http_listen: str = "127.0.0.1:7421"
    """Where to serve the dashboard, the HTTP API and /metrics, by the same rules."""

    public_url: str | None = None
    """The dashboard's URL as people reach it, for links in alerts. Default: the HTTP address."""

    database_url: str | None = field(default=None, repr=False)
    """A PostgreSQL URL. Without one, a private PostgreSQL runs in the data directory."""

    data_dir: Path | None = None
    """Where the private PostgreSQL and its secret key live. Default: the user's data folder."""

    postgres_bin: Path | None = None
    """The folder with `initdb` and `postgres`. Default: the machine's, else a download."""

    schedule_cycle: timedelta = timedelta(seconds=10)
    """The longest that a replica goes without looking at the database."""

    max_job_delay_cycles: int = 100
    """A schedule's default `max_delay`, in cycles."""

    lease: timedelta = timedelta(seconds=30)
    """How long an attempt outlives the last sign of life from whoever runs it."""

    retention: timedelta = timedelta(days=30)
    """How long executions, events and audit records are kept. Each schedule keeps 10 runs."""

    shutdown_grace: timedelta = timedelta(seconds=25)
    """How long running attempts get to finish after SIGTERM."""

    hold: bool = False
    """Hold dispatch before the first run, until `tocsin release`."""

    admin_token: str | None = field(default=None, repr=False)
    """Turns authentication on, and may do everything. 16 characters or more, in the variable."""

    metrics_token: str | None = field(default=None, repr=False)
    """May read /metrics, and nothing else. 16 characters or more."""

    secret_key: str | None = field(default=None, repr=False)
    """Encrypts behaviors' secrets: 32 bytes in URL-safe base64. To rotate, give `new,old`."""

    allow_unreadable_secrets: bool = False
    """Start although a key is lost. A behavior waits until its secret is registered again."""

    tls_cert: Path | None = None
    """A PEM certificate chain. With it, gRPC and HTTP are served over TLS."""

    tls_key: Path | None = None
    """The PEM private key of that certificate."""

    tls_client_ca: Path | None = None
    """PEM authorities. With them, every client must present a certificate that they signed."""

    oidc_issuer: str | None = None
    """Accept JWTs from this OpenID Connect issuer."""

    oidc_audience: str | None = None
    """The audience that those JWTs must name."""

    oidc_groups_claim: str = "groups"
    """The claim that lists a caller's groups."""

    log_format: Literal["auto", "json", "text"] = "auto"
    """How logs are written to standard error. `auto` is text on a terminal, else JSON."""

    @property
    def default_max_delay(self) -> timedelta:
        return self.schedule_cycle * self.max_job_delay_cycles

    def __post_init__(self) -> None:
        for flag, span, least in (
            ("--schedule-cycle", self.schedule_cycle, timedelta(milliseconds=10)),
            ("--lease", self.lease, timedelta(seconds=1)),
            ("--retention", self.retention, timedelta(seconds=1)),
        ):
            if span < least:
                raise StartupError(f"{flag} must be at least {format_span(least)}")
        if not 1 <= self.max_job_delay_cycles <= LONGEST / self.schedule_cycle:
            raise StartupError("--max-job-delay-cycles must be 1 or more, and under 100 years")
        if self.admin_token is not None and not self.admin_token.strip():
            raise StartupError("TOCSIN_ADMIN_TOKEN is set but empty: give it a value, or unset it")
        for name, token in (("ADMIN", self.admin_token), ("METRICS", self.metrics_token)):
            if token and not (token.isascii() and token.strip().isprintable()):
                raise StartupError(f"TOCSIN_{name}_TOKEN must be printable ASCII, to fit a header")
            if token and len(token.strip()) < _SHORTEST_TOKEN:
                raise StartupError(
                    f"TOCSIN_{name}_TOKEN must have at least {_SHORTEST_TOKEN} characters, or it "
                    "could be guessed: make one with `openssl rand -hex 32`"
                )
        if self.public_url and not _PUBLIC_URL.fullmatch(self.public_url):
            raise StartupError(
                "--public-url must be an http or https URL with no password or query, "
                "such as https://tocsin.example.com"
            )
        if self.oidc_issuer and not is_safe_for_keys(self.oidc_issuer):
            raise StartupError(
                "--oidc-issuer must be an https URL, or an http URL on loopback, with no password"
            )
        for flag, value, other_flag, other in (
            ("--tls-cert", self.tls_cert, "--tls-key", self.tls_key),
            ("--tls-key", self.tls_key, "--tls-cert", self.tls_cert),
            ("--tls-client-ca", self.tls_client_ca, "--tls-cert", self.tls_cert),
            ("--oidc-issuer", self.oidc_issuer, "--oidc-audience", self.oidc_audience),
            ("--oidc-audience", self.oidc_audience, "--oidc-issuer", self.oidc_issuer),
            ("--oidc-issuer", self.oidc_issuer, "TOCSIN_ADMIN_TOKEN", self.admin_token),
        ):
            if value and not other:
                raise StartupError(f"{flag} needs {other_flag} too")
