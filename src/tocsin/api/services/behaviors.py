from collections.abc import Sequence
from functools import partial

from tocsin.api.convert.behaviors import behavior_message, read_behavior
from tocsin.api.convert.writing import to_message
from tocsin.api.paging import list_reply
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
            keep_edits=request.keep_edits,
        )
        return to_message(
            pb.RegisterBehaviorResponse, behavior=behavior_message(stored), change=change
        )

    async def GetBehavior(self, request: pb.GetBehaviorRequest) -> pb.GetBehaviorResponse:
        stored = await behaviors.get(self.context, self.permit, request.behavior_id)
        behavior = behavior_message(stored)
        if request.include_health:
            await self._add_health([behavior])
        ids, count = await behaviors.users(self.context, self.permit, request.behavior_id)
        return pb.GetBehaviorResponse(behavior=behavior, schedule_ids=ids, schedule_count=count)

    async def ListBehaviors(self, request: pb.ListBehaviorsRequest) -> pb.ListBehaviorsResponse:
        reply = await list_reply(
            self.context,
            request,
            pb.ListBehaviorsResponse,
            read=partial(behaviors.page, self.context, self.permit),
            place_of=lambda stored: stored.behavior.behavior_id,
            show=behavior_message,
        )
        if request.include_health:
            await self._add_health(reply.behaviors)
        return reply

    async def DeleteBehavior(self, request: pb.DeleteBehaviorRequest) -> pb.DeleteBehaviorResponse:
        await behaviors.delete(self.context, self.permit, request.behavior_id)
        return pb.DeleteBehaviorResponse()

    async def _add_health(self, messages: Sequence[pb.Behavior]) -> None:
        names = [message.behavior_id for message in messages]
        found = await behaviors.health(self.context, self.router, self.permit, names)
        for message in messages:
            message.health.CopyFrom(to_message(pb.BehaviorHealth, found[message.behavior_id]))
