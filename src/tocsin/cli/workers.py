"""`tocsin worker`."""

from cyclopts import App

from tocsin.cli.listing import print_list
from tocsin.cli.messages import build
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.table import Row
from tocsin.cli.values import Id
from tocsin.v1.cluster_pb2 import ListWorkersRequest, Worker
from tocsin.wording.times import stamp

app = App(name="worker")

_HEADINGS = ("worker", "principal", "behaviors", "entities", "last seen")
_MOST_NAMES = 5


@app.command
async def list_(
    *, behavior: Id = None, entity: Id = None, gone: bool = False, remote: Remote = DEFAULT_REMOTE
) -> None:
    """List the workers that were seen in the last day.

    Parameters
    ----------
    behavior
        Only those that serve this behavior.
    entity
        Only those that would take this entity's runs.
    gone
        Only those that are gone.
    """
    request = build(ListWorkersRequest, behavior_id=behavior, entity_id=entity, only_gone=gone)
    if_empty = "No such worker has asked for runs in the last day."
    async with remote.connect() as connection:
        method = connection.cluster.ListWorkers
        await print_list(method, request, _HEADINGS, _row, if_empty, json=remote.json)


def _row(worker: Worker) -> Row:
    served = _names(list(worker.behavior_ids)), _names(list(worker.entity_ids)) or "any"
    cells = [worker.worker_id, worker.principal, *served, stamp(worker.last_seen_time)]
    return Row(cells, "gone" if worker.gone else "")


def _names(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more
