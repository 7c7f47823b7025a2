from functools import partial

from tocsin.api.convert.behaviors import behavior_message, change_message, read_behavior
from tocsin.api.paging import page_of
from tocsin.api.services.service import Service
from tocsin.engine.operations import behaviors
from tocsin.v1 import behavior_pb2 as pb


class BehaviorService(Service):
    async def RegisterBehavior(
        self, request: pb.RegisterBehaviorRequest
    ) -> pb.RegisterBehaviorResponse:
        stored, change = await behaviors.register(
            self.context,
            self.permit,
            *read_behavior(request.behavior),
            dry_run=request.validate_only,
        )
        return pb.RegisterBehaviorResponse(
            behavior=behavior_message(stored), change=change_message(change)
        )

    async def GetBehavior(self, request: pb.GetBehaviorRequest) -> pb.GetBehaviorResponse:
        stored = await behaviors.get(self.context, self.permit, request.behavior_id)
        return pb.GetBehaviorResponse(behavior=behavior_message(stored))

    async def ListBehaviors(self, request: pb.ListBehaviorsRequest) -> pb.ListBehaviorsResponse:
        page, token = await page_of(
            self.context,
            request,
            read=partial(behaviors.page, self.context, self.permit),
            place_of=lambda stored: stored.behavior.behavior_id,
            show=behavior_message,
        )
        return pb.ListBehaviorsResponse(behaviors=page, next_page_token=token)

    async def DeleteBehavior(self, request: pb.DeleteBehaviorRequest) -> pb.DeleteBehaviorResponse:
        await behaviors.delete(self.context, self.permit, request.behavior_id)
        return pb.DeleteBehaviorResponse()
