"""`tocsin token`."""

from cyclopts import App

from tocsin.cli.json_output import print_json
from tocsin.cli.listing import print_list
from tocsin.cli.messages import build
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.table import Row
from tocsin.cli.terminal import note, say
from tocsin.cli.values import Time
from tocsin.v1.access_pb2 import (
    CreateTokenRequest,
    ListTokensRequest,
    RevokeTokenRequest,
    TokenInfo,
)
from tocsin.wording.times import relative, when
from tocsin.wording.typed_times import Lean, start_of

app = App(name="token")


@app.command(sort_key=1)
async def create(
    principal: str, /, *, expires: Time = None, remote: Remote = DEFAULT_REMOTE
) -> None:
    """Make an API token. It is shown this once, alone on standard output.

    Parameters
    ----------
    principal
        Who its bearer is. Grants are given to this name.
    expires
        When it stops working, as in `90d` or `2027-01-01`. Default never.
    """
    expire_time = start_of(expires, None, Lean.FUTURE)
    request = build(CreateTokenRequest, principal=principal, expire_time=expire_time)
    async with remote.connect() as connection:
        reply = await connection.access.CreateToken(request)
    if remote.json:
        print_json(reply)
        return
    note(f"Created token {reply.info.token_id} for {principal}.")
    note(f"It expires {when(reply.info.expire_time)}." if expires else "It never expires.")
    note("Keep it now: it cannot be shown again.")
    say(reply.token)


@app.command(sort_key=2)
async def list_(*, remote: Remote = DEFAULT_REMOTE) -> None:
    """List tokens, without their secret part."""
    if_empty = "There are no tokens."
    headings = ("token", "principal", "created", "expires")
    async with remote.connect() as connection:
        method = connection.access.ListTokens
        await print_list(method, ListTokensRequest(), headings, _row, if_empty, json=remote.json)


@app.command(sort_key=3)
async def revoke(token_id: str, /, *, remote: Remote = DEFAULT_REMOTE) -> None:
    """Delete a token. It stops working on every replica within seconds."""
    async with remote.connect() as connection:
        reply = await connection.access.RevokeToken(RevokeTokenRequest(token_id=token_id))
    print_json(reply) if remote.json else say(f"Revoked {token_id}.")


def _row(token: TokenInfo) -> Row:
    expires = relative(token.expire_time) if token.HasField("expire_time") else "never"
    return Row([token.token_id, token.principal, relative(token.create_time), expires])
