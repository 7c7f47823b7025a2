"""`tocsin executor`."""

import asyncio
import socket
from datetime import timedelta
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from tocsin.cli.terminal import note
from tocsin.cli.values import SPAN, File, HostPort, Text, read_with
from tocsin.client.connection import DEFAULT_SERVER, CallError, Connection, Tls
from tocsin.client.kit.executor import Executor
from tocsin.client.kit.worker import Worker
from tocsin.command_executor.config import DEFAULT_LISTEN, entity_id
from tocsin.command_executor.reloading import CommandsFile
from tocsin.command_executor.serving import CommandExecutor
from tocsin.command_executor.spool import Spool, default_spool
from tocsin.domain.errors import Invalid, StartupError
from tocsin.v1.cluster_pb2 import GetStatusRequest

# Each takes four of the 1,024 open files that a process is usually allowed.
_MOST_COMMANDS_OF_AN_AGENT = 200


def executor(
    *,
    commands: Path,
    entity: Annotated[Text, read_with(entity_id)] = None,
    spool: Path | None = None,
    listen: HostPort = None,
    server: Annotated[HostPort, Parameter(env_var="TOCSIN_SERVER")] = None,
    attached: bool = False,
    grace: Annotated[timedelta, SPAN] = timedelta(seconds=20),
    tls_cert: File = None,
    tls_key: File = None,
    tls_client_ca: File = None,
) -> None:
    """Run the commands in a file whenever a server asks for them, and no others.

    With no `secret` in the file it is an agent: it opens no port, and asks the server for the runs
    of its entity, with `TOCSIN_TOKEN`. With one it listens, and the server calls it.

    Parameters
    ----------
    commands
        A YAML file with the `commands` by behavior id. Edits take effect without a restart.
    entity
        Whose runs an agent takes. Default: the file's `entity`, else this host's name.
    spool
        The private folder through which the next executor takes over running commands.
        Default: one for this file's path, under ~/.local/state/tocsin/spool.
    listen
        Where to listen. Default: the file's `listen`, else 127.0.0.1:7430.
    server
        The server to report to, which an agent also asks for runs. Default: the local one.
    attached
        Start each command inside the server's call, and leave that call only once the command has
        run for a few seconds and the server has answered a heartbeat.
    grace
        How long running commands get to finish after SIGTERM. Then they go on for the next
        executor.
    tls_cert
        A PEM certificate chain to serve TLS with.
    tls_key
        Its PEM private key.
    tls_client_ca
        PEM authorities, one of which must have signed the caller's certificate.
    """
    tls = Tls(ca=tls_client_ca, cert=tls_cert, key=tls_key)
    file = CommandsFile(commands, must_listen=bool(listen or attached or tls != Tls()))
    config = file.config
    if entity and config.secret:
        raise Invalid("only an agent takes --entity: remove `listen` and `secret` from the file")
    secret = config.secret.reveal() if config.secret else None
    spooled = Spool(spool or default_spool(commands))
    try:
        if secret:
            kit = Executor(
                secret=secret,
                tls=None if tls == Tls() else tls,
                grace=grace,
                register=False,
                server=server,
            )
            detached = not attached and asyncio.run(_can_report_to(server))
            serving = kit.serving(listen or config.listen or DEFAULT_LISTEN)
            CommandExecutor(kit, file, spooled, server, detached).run(serving)
        else:
            agent = Worker(
                entity_ids=[entity or config.entity or socket.gethostname()],
                concurrency=_MOST_COMMANDS_OF_AN_AGENT,
                grace=grace,
                register=False,
                server=server,
            )
            CommandExecutor(agent, file, spooled, server, detached=True).run(agent.serving())
    except (ValueError, SystemExit) as error:
        raise StartupError(str(error).removeprefix("error: ")) from None


async def _can_report_to(server: str | None) -> bool:
    """A server that was named is trusted to come. Outcomes are not left to one that was not."""
    async with Connection(server, token="", timeout=5) as connection:
        try:
            await connection.cluster.GetStatus(GetStatusRequest())
        except CallError as error:
            if error.transient and server:
                note(f"Outcomes will be kept until they can be reported: {error}")
            elif error.transient:
                note(
                    f"No server answers at {DEFAULT_SERVER}. Unless yours comes up there, its "
                    "restart will end the commands that are running: name it with --server."
                )
                return False
    return True
