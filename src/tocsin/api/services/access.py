from functools import partial

from tocsin.api.convert.grants import grant_message, read_doomed_grants, read_grant
from tocsin.api.convert.reading import from_message, read_time
from tocsin.api.convert.writing import to_message
from tocsin.api.paging import list_reply
from tocsin.api.services.service import Service
from tocsin.domain.namespace import Namespace
from tocsin.engine.operations import access, namespaces
from tocsin.store import grants
from tocsin.v1 import access_pb2 as pb


class AccessService(Service):
    async def CreateToken(self, request: pb.CreateTokenRequest) -> pb.CreateTokenResponse:
        expire_time = read_time(request, "expire_time")
        secret, token = await access.create_token(
            self.context, self.permit, request.principal, expire_time
        )
        return to_message(pb.CreateTokenResponse, token=secret, info=token)

    async def ListTokens(self, request: pb.ListTokensRequest) -> pb.ListTokensResponse:
        return await list_reply(
            self.context,
            request,
            pb.ListTokensResponse,
            read=partial(access.token_page, self.context),
            place_of=lambda token: token.token_id,
            show=partial(to_message, pb.TokenInfo),
        )

    async def RevokeToken(self, request: pb.RevokeTokenRequest) -> pb.RevokeTokenResponse:
        await access.revoke_token(self.context, self.permit, request.token_id)
        return pb.RevokeTokenResponse()

    async def SetGrant(self, request: pb.SetGrantRequest) -> pb.SetGrantResponse:
        grant = read_grant(request.grant)
        change = await access.set_grant(
            self.context, self.permit, grant, dry_run=request.validate_only
        )
        return to_message(pb.SetGrantResponse, grant=grant_message(grant), change=change)

    async def DeleteGrant(self, request: pb.DeleteGrantRequest) -> pb.DeleteGrantResponse:
        await access.delete_grant(self.context, self.permit, read_doomed_grants(request.grant))
        return pb.DeleteGrantResponse()

    async def ListGrants(self, request: pb.ListGrantsRequest) -> pb.ListGrantsResponse:
        query = from_message(grants.GrantQuery, request)
        return await list_reply(
            self.context,
            request,
            pb.ListGrantsResponse,
            read=partial(access.grant_page, self.context, self.permit, query),
            place_of=grants.place_of,
            show=grant_message,
        )

    async def PutNamespace(self, request: pb.PutNamespaceRequest) -> pb.PutNamespaceResponse:
        wanted = from_message(Namespace, request.namespace)
        view, change = await namespaces.put(
            self.context, self.permit, wanted, dry_run=request.validate_only
        )
        return to_message(pb.PutNamespaceResponse, namespace=_shown(view), change=change)

    async def GetNamespace(self, request: pb.GetNamespaceRequest) -> pb.GetNamespaceResponse:
        view = await namespaces.get(self.context, self.permit, request.namespace_id)
        return pb.GetNamespaceResponse(namespace=_shown(view))

    async def ListNamespaces(self, request: pb.ListNamespacesRequest) -> pb.ListNamespacesResponse:
        return await list_reply(
            self.context,
            request,
            pb.ListNamespacesResponse,
            read=partial(namespaces.page, self.context, self.permit),
            place_of=lambda view: view.namespace.namespace_id,
            show=_shown,
        )

    async def DeleteNamespace(
        self, request: pb.DeleteNamespaceRequest
    ) -> pb.DeleteNamespaceResponse:
        await namespaces.delete(self.context, self.permit, request.namespace_id)
        return pb.DeleteNamespaceResponse()


def _shown(view: namespaces.NamespaceView) -> pb.Namespace:
    return to_message(pb.Namespace, view.namespace, view)
