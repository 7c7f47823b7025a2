"""`tocsin namespace`."""

from cyclopts import App

from tocsin.cli.flags.declaring import flags_for
from tocsin.cli.flags.writing import given, write_flags
from tocsin.cli.json_output import print_json
from tocsin.cli.listing import print_list
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.table import Row
from tocsin.cli.terminal import facts, note, say
from tocsin.cli.values import DryRun, Id
from tocsin.cli.views.changes import headline_of
from tocsin.client.connection import CallError
from tocsin.domain.errors import ErrorReason, Invalid
from tocsin.v1 import access_pb2 as pb
from tocsin.wording.enums import word
from tocsin.wording.times import stamp

app = App(name="namespace")

_HEADINGS = ("namespace", "your level", "schedules", "allowed hosts")


@flags_for(pb.Namespace)
class NamespaceFlags:
    pass


NO_NAMESPACE_FLAGS = NamespaceFlags()


@app.command(sort_key=1)
async def put(
    namespace_id: str,
    /,
    *,
    definition: NamespaceFlags = NO_NAMESPACE_FLAGS,
    owner: Id = None,
    new_token: bool = False,
    dry_run: DryRun = False,
    remote: Remote = DEFAULT_REMOTE,
) -> None:
    """Create a namespace, or replace its hosts and its limit. Its grants stay.

    For example: `tocsin namespace put db --allow-host '*.db.internal' --owner group:db`. Every id
    that starts with `db/` is then in it.

    Parameters
    ----------
    owner
        Give this principal FULL_CONTROL of it. If no host and no limit is given, those stay.
    new_token
        Also make an API token for the owner, and print it alone on standard output.
    """
    if new_token and not owner:
        raise Invalid("--new-token needs --owner, which says whose token it is")
    namespace = pb.Namespace(namespace_id=namespace_id)
    write_flags(given(definition), namespace)
    token = None
    async with remote.connect() as connection:
        if owner and not given(definition):
            # Naming an owner must not take the team's hosts away.
            asked = pb.GetNamespaceRequest(namespace_id=namespace_id)
            try:
                namespace = (await connection.access.GetNamespace(asked)).namespace
            except CallError as error:
                if error.reason != ErrorReason.NOT_FOUND:
                    raise
        request = pb.PutNamespaceRequest(namespace=namespace, validate_only=dry_run)
        reply = await connection.access.PutNamespace(request)
        if owner and not dry_run:
            level = pb.ACCESS_LEVEL_FULL_CONTROL
            grant = pb.Grant(principal=owner, namespace_id=namespace_id, level=level)
            await connection.access.SetGrant(pb.SetGrantRequest(grant=grant))
            if new_token:
                token = await connection.access.CreateToken(pb.CreateTokenRequest(principal=owner))
    headline = headline_of(reply.change, dry_run=dry_run)
    if remote.json:
        print_json(token or reply.namespace)
    elif token:
        note(f"{headline}{namespace_id}, which {owner} owns with the token {token.info.token_id}.")
        note("Keep it now: it cannot be shown again.")
        say(token.token)
    else:
        _show(reply.namespace, headline, owner or "")


@app.command(sort_key=2)
async def get(namespace_id: str, /, *, remote: Remote = DEFAULT_REMOTE) -> None:
    """Show one namespace. `tocsin grant list --namespace` shows who may use it."""
    request = pb.GetNamespaceRequest(namespace_id=namespace_id)
    async with remote.connect() as connection:
        reply = await connection.access.GetNamespace(request)
    print_json(reply.namespace) if remote.json else _show(reply.namespace)


@app.command(sort_key=3)
async def list_(*, remote: Remote = DEFAULT_REMOTE) -> None:
    """List the namespaces that you may read."""
    request = pb.ListNamespacesRequest()
    if_empty = "There is no namespace that you may read. The admin makes one with `namespace put`."
    async with remote.connect() as connection:
        method = connection.access.ListNamespaces
        await print_list(method, request, _HEADINGS, _row, if_empty, json=remote.json)


@app.command(sort_key=4)
async def delete(namespace_id: str, /, *, remote: Remote = DEFAULT_REMOTE) -> None:
    """Delete an empty namespace, and the grants on it."""
    request = pb.DeleteNamespaceRequest(namespace_id=namespace_id)
    async with remote.connect() as connection:
        reply = await connection.access.DeleteNamespace(request)
    print_json(reply) if remote.json else say(f"Deleted {namespace_id}.")


def _row(namespace: pb.Namespace) -> Row:
    level, hosts = word(pb.AccessLevel, namespace.access_level), ", ".join(namespace.allowed_hosts)
    return Row([namespace.namespace_id, level, _usage(namespace), hosts])


def _usage(namespace: pb.Namespace) -> str:
    limit = f" of {namespace.max_schedules:,}" if namespace.max_schedules else ""
    return f"{namespace.schedule_count:,}{limit}"


def _show(namespace: pb.Namespace, headline: str = "", owner: str = "") -> None:
    say(headline, (namespace.namespace_id, "bold"))
    facts(
        [
            ("Allowed hosts", ", ".join(namespace.allowed_hosts) or "none, so only workers"),
            ("Schedules", _usage(namespace)),
            ("Owner", owner),
            ("Your level", "" if headline else word(pb.AccessLevel, namespace.access_level)),
            ("Changed", "" if headline else stamp(namespace.update_time)),
        ]
    )
