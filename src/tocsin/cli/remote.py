"""The options that every command which talks to a server shares."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Annotated

from cyclopts import Group, Parameter
from grpc import StatusCode

from tocsin.cli.exits import Exit, Stop
from tocsin.cli.values import File, Json, filled, read_with
from tocsin.client.connection import DEFAULT_SERVER, CallError, Connection, Tls
from tocsin.client.errors import UNREACHABLE
from tocsin.domain.errors import Invalid

_EXITS = {
    StatusCode.INVALID_ARGUMENT: Exit.INVALID,
    StatusCode.OUT_OF_RANGE: Exit.INVALID,
    StatusCode.NOT_FOUND: Exit.NOT_FOUND,
    StatusCode.ALREADY_EXISTS: Exit.CONFLICT,
    StatusCode.ABORTED: Exit.CONFLICT,
    StatusCode.FAILED_PRECONDITION: Exit.CONFLICT,
    StatusCode.UNAUTHENTICATED: Exit.DENIED,
    StatusCode.PERMISSION_DENIED: Exit.DENIED,
}

SHARED_OPTIONS = Group("Connection and output", sort_key=99)


@Parameter(name="*", group=SHARED_OPTIONS)
@dataclass(frozen=True, kw_only=True)
class Remote:
    server: Annotated[
        str, read_with(filled), Parameter(env_var="TOCSIN_SERVER", metavar="HOST:PORT")
    ] = DEFAULT_SERVER
    """The server, or several replicas with commas between them."""

    token: Annotated[str, Parameter(env_var="TOCSIN_TOKEN", show_default=False)] = field(
        default="", repr=False
    )
    """An API token or a JWT. Prefer the variable to the flag."""

    json: Json = False

    tls: Annotated[bool, Parameter(env_var="TOCSIN_TLS")] = False
    """Connect with TLS. The next three imply it."""

    ca_cert: Annotated[File, Parameter(env_var="TOCSIN_CA_CERT")] = None
    """PEM authorities to trust in place of the public ones."""

    client_cert: Annotated[File, Parameter(env_var="TOCSIN_CLIENT_CERT")] = None
    """A PEM certificate to present."""

    client_key: Annotated[File, Parameter(env_var="TOCSIN_CLIENT_KEY")] = None
    """Its PEM private key."""

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Connection]:
        """A `CallError` that leaves this block ends the command, with the fitting exit code."""
        tls = Tls(ca=self.ca_cert, cert=self.client_cert, key=self.client_key)
        try:
            connection = Connection(
                self.server, token=self.token, tls=tls if self.tls or tls != Tls() else None
            )
        except ValueError as error:
            raise Invalid(str(error)) from None
        try:
            async with connection:
                yield connection
        except* CallError as errors:
            raise self._stop(errors) from None

    def _stop(self, error: CallError | BaseExceptionGroup[CallError]) -> Stop:
        if not isinstance(error, CallError):
            return self._stop(error.exceptions[0])
        message = str(error)
        if error.code is StatusCode.UNAUTHENTICATED and not self.token:
            message += " (set TOCSIN_TOKEN)"
        if error.reason == UNREACHABLE and self.server == DEFAULT_SERVER:
            message += " (start one with `tocsin serve`, or name yours with --server)"
        stop = Stop(message, _EXITS.get(error.code, Exit.UNAVAILABLE))
        stop.parts = [*map(Invalid, dict.fromkeys(one.description for one in error.violations))]
        return stop


DEFAULT_REMOTE = Remote()
