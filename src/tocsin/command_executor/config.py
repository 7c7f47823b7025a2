"""The executor's own file: the only commands that it will run."""

import os
import pwd
import stat
from dataclasses import dataclass
from pathlib import Path

from tocsin.domain.errors import Checks, Invalid
from tocsin.domain.limits import check_name
from tocsin.files.node import Node
from tocsin.files.parsing import parse
from tocsin.files.secrets import Secret
from tocsin.files.source import STDIN

DEFAULT_LISTEN = "127.0.0.1:7430"


@dataclass(frozen=True)
class Command:
    run: str
    user: str | None
    directory: Path | None
    stdin: str
    env: dict[str, str]


@dataclass(frozen=True)
class Config:
    listen: str | None
    secret: Secret | None
    """With one the executor listens, and without one it is an agent."""
    entity: str | None
    commands: dict[str, Command]


def read_config(path: Path, *, must_listen: bool = False) -> Config:
    document, *others = parse(path)
    if others:
        raise others[0].problem("this file takes one document")
    if path != STDIN:
        _check_who_can_edit(path)
    fields = document.fields(("entity", "listen", "secret", "commands"))
    if "entity" in fields and ("listen" in fields or "secret" in fields):
        raise fields["entity"].problem("only an agent has one: remove `listen` and `secret`")
    if "secret" not in fields and (must_listen or "listen" in fields):
        raise document.problem(
            "anyone on this machine could run these commands: "
            "add `secret: {file: PATH}` or `secret: {env: NAME}`"
        )
    commands = {}
    with Checks() as check:
        for behavior_id, node in document.need("commands").entries().items():
            with check.gathered():
                commands[behavior_id] = _command(node)
    return Config(
        listen=fields["listen"].text() if "listen" in fields else None,
        secret=Secret.named_by(fields["secret"]) if "secret" in fields else None,
        entity=fields["entity"].read(entity_id) if "entity" in fields else None,
        commands=commands,
    )


def entity_id(text: str) -> str:
    check_name("entity", text)
    return text


def account_of(user: str) -> pwd.struct_passwd:
    """Refuses a user that this process cannot become."""
    try:
        account = pwd.getpwnam(user)
    except (KeyError, ValueError):
        raise Invalid(f"this machine has no user {user!r}") from None
    if os.geteuid() not in (0, account.pw_uid):
        raise Invalid(f"this executor cannot become {user}: start it as that user, or as root")
    return account


def _check_who_can_edit(path: Path) -> None:
    """Whoever can edit the file can run anything as this process's user."""
    status = path.stat()
    if status.st_uid not in (0, os.geteuid()):
        raise Invalid(
            f"{path} belongs to another user, who could run anything through it: "
            "start the executor as that user, or review the file and chown it"
        )
    # A plain user's group is often that user alone, with a umask to match.
    if status.st_mode & (stat.S_IWOTH | (0 if os.geteuid() else stat.S_IWGRP)):
        raise Invalid(f"others can edit {path}, and so run anything through it: chmod go-w it")


def _command(node: Node) -> Command:
    fields = node.fields(("run", "user", "directory", "stdin", "env"))
    env = fields["env"].entries() if "env" in fields else {}
    for name, value in env.items():
        if not name or "=" in name or "\0" in name:
            raise value.problem("this cannot be the name of a variable")
    user, directory, stdin = (fields.get(name) for name in ("user", "directory", "stdin"))
    folder = node.place.path.absolute().parent
    return Command(
        run=node.need("run").read(_without_nul),
        user=user.read(lambda name: account_of(name).pw_name) if user else None,
        directory=folder / directory.read(_without_nul) if directory else None,
        stdin=stdin.text() if stdin else "",
        env={name: value.read(_without_nul) for name, value in env.items()},
    )


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise Invalid("a command cannot be given NUL")
    return text
