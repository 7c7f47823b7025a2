"""`tocsin grant`."""

from typing import Annotated

from cyclopts import App

from tocsin.cli.json_output import print_json
from tocsin.cli.listing import print_list
from tocsin.cli.messages import assign, build
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.table import Row
from tocsin.cli.terminal import say
from tocsin.cli.values import Id, choice
from tocsin.domain.errors import Invalid
from tocsin.v1.access_pb2 import (
    AccessLevel,
    DeleteGrantRequest,
    Grant,
    ListGrantsRequest,
    SetGrantRequest,
)
from tocsin.wording.enums import word

app = App(name="grant")


@app.command(sort_key=1)
async def set_(
    principal: str,
    level: Annotated[int, choice(AccessLevel)],
    /,
    *,
    schedule: Id = None,
    behavior: Id = None,
    entity: Id = None,
    remote: Remote = DEFAULT_REMOTE,
) -> None:
    """Give a principal a level on a schedule, in place of any that it had, or one on a behavior.

    Parameters
    ----------
    principal
        A token's principal, `user:SUBJECT` of a JWT, or `group:NAME`.
    level
        `invoke` and `execute` are for a behavior, and the others are for a schedule.
    schedule
        On this schedule.
    behavior
        On this behavior.
    entity
        Only for the behavior's runs on this entity.
    """
    grant = _grant(principal, schedule, behavior, entity)
    assign(grant, level=level)
    async with remote.connect() as connection:
        grant = (await connection.access.SetGrant(SetGrantRequest(grant=grant))).grant
    if remote.json:
        print_json(grant)
    else:
        say(f"{principal} now has {word(AccessLevel, grant.level)} on {_resource(grant)}.")


@app.command(sort_key=2)
async def list_(
    *,
    principal: Id = None,
    schedule: Id = None,
    behavior: Id = None,
    remote: Remote = DEFAULT_REMOTE,
) -> None:
    """List the grants that you may change.

    Parameters
    ----------
    principal
        Only to this principal.
    schedule
        Only on this schedule.
    behavior
        Only on this behavior.
    """
    request = build(
        ListGrantsRequest, principal=principal, schedule_id=schedule, behavior_id=behavior
    )
    headings = ("principal", "level", "on")
    async with remote.connect() as connection:
        method = connection.access.ListGrants
        await print_list(method, request, headings, _row, "No grant matches.", json=remote.json)


@app.command(sort_key=3)
async def delete(
    principal: str,
    level: Annotated[int | None, choice(AccessLevel)] = None,
    /,
    *,
    schedule: Id = None,
    behavior: Id = None,
    entity: Id = None,
    remote: Remote = DEFAULT_REMOTE,
) -> None:
    """Take a principal's grant away.

    Parameters
    ----------
    level
        On a behavior, only `invoke` or only `execute`. Default both.
    schedule
        On this schedule.
    behavior
        On this behavior.
    entity
        The grant that is only for this entity.
    """
    grant = _grant(principal, schedule, behavior, entity)
    assign(grant, level=level)
    async with remote.connect() as connection:
        reply = await connection.access.DeleteGrant(DeleteGrantRequest(grant=grant))
    if remote.json:
        print_json(reply)
    else:
        say(f"{principal} no longer has that grant on {_resource(grant)}.")


def _grant(
    principal: str, schedule_id: str | None, behavior_id: str | None, entity_id: str | None
) -> Grant:
    if (schedule_id is None) == (behavior_id is None):
        raise Invalid("give either --schedule or --behavior")
    return build(
        Grant,
        principal=principal,
        schedule_id=schedule_id,
        behavior_id=behavior_id,
        entity_id=entity_id,
    )


def _resource(grant: Grant) -> str:
    if grant.schedule_id:
        return f"schedule {grant.schedule_id}"
    narrowed = f" for entity {grant.entity_id}" if grant.entity_id else ""
    return f"behavior {grant.behavior_id}{narrowed}"


def _row(grant: Grant) -> Row:
    return Row([grant.principal, word(AccessLevel, grant.level), _resource(grant)])
