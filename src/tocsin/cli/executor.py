"""`tocsin executor`."""

import asyncio
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from tocsin.cli.terminal import note
from tocsin.cli.values import SPAN, Address, File
from tocsin.client.connection import DEFAULT_SERVER, CallError, Connection, Tls
from tocsin.client.kit.executor import Executor
from tocsin.command_executor.config import read_config
from tocsin.command_executor.process import run_command
from tocsin.domain.errors import StartupError
from tocsin.v1.cluster_pb2 import GetStatusRequest


def executor(
    *,
    commands: Path,
    listen: Address = None,
    server: Annotated[Address, Parameter(env_var="TOCSIN_SERVER")] = None,
    attached: bool = False,
    grace: Annotated[timedelta, SPAN] = timedelta(seconds=20),
    tls_cert: File = None,
    tls_key: File = None,
    tls_client_ca: File = None,
) -> None:
    """Run the commands in a file whenever a server asks for them, and no others.

    Parameters
    ----------
    commands
        A YAML file with a `secret`, and the `commands` by behavior id.
    listen
        Where to listen. Default: the file's `listen`, else 127.0.0.1:7430.
    server
        The server to report to, so that commands outlive its restarts.
        Default: the local one, if it is running.
    attached
        Start each command inside the server's call, and leave that call only once the command has
        run for a few seconds and the server has answered a heartbeat.
    grace
        How long running commands get to finish after SIGTERM.
    tls_cert
        A PEM certificate chain to serve TLS with.
    tls_key
        Its PEM private key.
    tls_client_ca
        PEM authorities, one of which must have signed the caller's certificate.
    """
    config = read_config(commands)
    tls = Tls(ca=tls_client_ca, cert=tls_cert, key=tls_key)
    try:
        kit = Executor(
            secret=config.secret.reveal(),
            tls=None if tls == Tls() else tls,
            grace=grace,
            register=False,
            server=server,
        )
        detached = not attached and asyncio.run(_can_report_to(server))
        for behavior_id, command in config.commands.items():
            kit.behavior(behavior_id, detached=detached)(partial(run_command, command))
        kit.run(listen or config.listen)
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
