from functools import partial

from tocsin.api.convert.access import grant_message
from tocsin.api.convert.reading import from_message, read_field, read_time
from tocsin.api.convert.writing import to_message
from tocsin.api.paging import page_of
from tocsin.api.services.service import Service
from tocsin.domain.access import BEHAVIOR_LEVELS, AccessLevel, Grant
from tocsin.domain.errors import Invalid
from tocsin.engine.operations import access
from tocsin.store.access import GrantQuery, grant_place
from tocsin.v1 import access_pb2 as pb

_NAMED_LEVELS = {
    pb.ACCESS_LEVEL_INVOKE: [AccessLevel.INVOKE],
    pb.ACCESS_LEVEL_EXECUTE: [AccessLevel.EXECUTE],
}


class AccessService(Service):
    async def CreateToken(self, request: pb.CreateTokenRequest) -> pb.CreateTokenResponse:
        expire_time = read_time(request, "expire_time")
        secret, token = await access.create_token(
            self.context, self.permit, request.principal, expire_time
        )
        return to_message(pb.CreateTokenResponse, token=secret, info=token)

    async def ListTokens(self, request: pb.ListTokensRequest) -> pb.ListTokensResponse:
        page, token = await page_of(
            self.context,
            request,
            read=partial(access.token_page, self.context),
            place_of=lambda token: token.token_id,
            show=partial(to_message, pb.TokenInfo),
        )
        return pb.ListTokensResponse(tokens=page, next_page_token=token)

    async def RevokeToken(self, request: pb.RevokeTokenRequest) -> pb.RevokeTokenResponse:
        await access.revoke_token(self.context, self.permit, request.token_id)
        return pb.RevokeTokenResponse()

    async def SetGrant(self, request: pb.SetGrantRequest) -> pb.SetGrantResponse:
        grant = _read_grant(
            request.grant, read_field(request.grant, "level", AccessLevel, "grant.")
        )
        await access.set_grant(self.context, self.permit, grant)
        return pb.SetGrantResponse(grant=grant_message(grant))

    async def DeleteGrant(self, request: pb.DeleteGrantRequest) -> pb.DeleteGrantResponse:
        levels = [AccessLevel.READ]
        if request.grant.behavior_id:
            levels = _NAMED_LEVELS.get(request.grant.level, list(BEHAVIOR_LEVELS))
        grants = [_read_grant(request.grant, level) for level in levels]
        await access.delete_grant(self.context, self.permit, grants)
        return pb.DeleteGrantResponse()

    async def ListGrants(self, request: pb.ListGrantsRequest) -> pb.ListGrantsResponse:
        query = from_message(GrantQuery, request)
        page, token = await page_of(
            self.context,
            request,
            read=partial(access.grant_page, self.context, self.permit, query),
            place_of=grant_place,
            show=grant_message,
        )
        return pb.ListGrantsResponse(grants=page, next_page_token=token)


def _read_grant(message: pb.Grant, level: AccessLevel) -> Grant:
    resource_id = message.schedule_id or message.behavior_id
    grant = Grant(message.principal, resource_id, level, message.entity_id)
    if not grant.resource_id:
        raise Invalid(
            "grant.schedule_id or grant.behavior_id is required",
            field=("grant.schedule_id", "grant.behavior_id"),
        )
    if grant.on_behavior != bool(message.behavior_id):
        raise Invalid(
            "grant.level must be INVOKE or EXECUTE on a behavior, and READ, READ_WRITE or "
            "FULL_CONTROL on a schedule",
            field="grant.level",
        )
    if grant.entity_id and not grant.on_behavior:
        raise Invalid("grant.entity_id narrows only a grant on a behavior", field="grant.entity_id")
    return grant
