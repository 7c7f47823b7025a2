"""The behaviors, with the health of their executors and workers."""

from aiohttp import web

from tocsin.domain.namespace import namespace_id_of
from tocsin.v1 import behavior_pb2, cluster_pb2
from tocsin.web.pages.lookups import latest_executions, namespace_ids
from tocsin.web.request_context import RequestContext

_PAGE = 50
_RUNS = 10


async def show_all(context: RequestContext) -> web.Response:
    request = behavior_pb2.ListBehaviorsRequest(
        include_health=True, page_size=_PAGE, page_token=context.query("page")
    )
    page = await context.call(request, behavior_pb2.ListBehaviorsResponse)
    return await context.page("behaviors.html", page=page)


async def show_one(context: RequestContext) -> web.Response:
    behavior_id = context.query("id")
    request = behavior_pb2.GetBehaviorRequest(behavior_id=behavior_id, include_health=True)
    behavior = (await context.call(request, behavior_pb2.GetBehaviorResponse)).behavior
    workers = None
    if behavior.HasField("worker"):
        listing = cluster_pb2.ListWorkersRequest(
            behavior_id=behavior_id,
            entity_id=context.query("entity"),
            only_gone=bool(context.query("gone")),
            # The first page is short, since the latest runs are below it.
            page_size=_PAGE if context.query("page") else _RUNS,
            page_token=context.query("page"),
        )
        workers = await context.call(listing, cluster_pb2.ListWorkersResponse)
    admin = (await context.status()).admin
    may_hold = admin or namespace_id_of(behavior_id) in await namespace_ids(context)
    runs = await latest_executions(context, _RUNS, behavior_id=behavior_id)
    return await context.page(
        "behavior.html", behavior=behavior, workers=workers, runs=runs, may_hold=may_hold
    )
