"""The flags that say where a behavior's executor is, and how to call it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from tocsin.cli.messages import assign
from tocsin.cli.values import Address, File, Text, choice
from tocsin.domain.errors import Invalid
from tocsin.files.secrets import secret_from_env, secret_from_file
from tocsin.v1.behavior_pb2 import Behavior, Tls, WebhookFormat


@Parameter(name="*", group=Group("Executor", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class ExecutorFlags:
    grpc: Address = None
    """The address of a gRPC executor."""

    batch: bool = False
    """Call it through `ExecuteBatch`."""

    webhook: Annotated[Text, Parameter(metavar="URL")] = None
    """A URL that takes a signed JSON POST. It needs a secret."""

    format: Annotated[int | None, choice(WebhookFormat)] = None
    """How the webhook is written and signed. Default standard."""

    secret_env: Annotated[Text, Parameter(metavar="NAME")] = None
    """The environment variable that holds the secret. Without one, a stored secret is kept."""

    secret_file: File = None
    """The file that holds the secret."""

    executor_tls: bool = False
    """Call a gRPC executor over TLS. The next four imply it."""

    executor_ca: File = None
    """PEM authorities to trust in place of the public ones."""

    executor_server_name: Text = None
    """The name to expect in its certificate, if that is not the host."""

    executor_cert: File = None
    """A PEM certificate to present to it."""

    executor_key: File = None
    """The PEM private key of that certificate."""

    def write_into(self, behavior: Behavior) -> None:
        if (self.grpc is None) == (self.webhook is None):
            raise Invalid("give either --grpc HOST:PORT or --webhook URL")
        if self.grpc is not None:
            if self.format:
                raise Invalid("--format is for --webhook, not --grpc")
            assign(behavior.grpc, address=self.grpc, batch=self.batch, tls=self._tls())
        else:
            if self.batch:
                raise Invalid("--batch is for --grpc, not --webhook")
            assign(behavior.webhook, url=self.webhook, format=self.format, tls=self._tls())
        assign(behavior, secret=self._secret())

    def _secret(self) -> str | None:
        if self.secret_env is None:
            return _read(self.secret_file)
        if self.secret_file:
            raise Invalid("give only one of --secret-env and --secret-file")
        return secret_from_env(self.secret_env)

    def _tls(self) -> Tls | None:
        tls = Tls()
        given = assign(
            tls,
            ca_certificate=_read(self.executor_ca),
            server_name=self.executor_server_name,
            client_certificate=_read(self.executor_cert),
            client_key=_read(self.executor_key),
        )
        return tls if given or self.executor_tls else None


def _read(path: Path | None) -> str | None:
    return secret_from_file(path) if path else None


NO_EXECUTOR_FLAGS = ExecutorFlags()
