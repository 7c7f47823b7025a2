"""A change and its record are committed together, wherever the replica is killed."""

import grpc
import pytest

from tests.api.vocabulary import Tocsin
from tests.faults.proxy import Proxy


@pytest.mark.parametrize("committed", [False, True])
def test_a_replica_is_killed_at_the_commit(committed, start_server, shared_server, executor):
    witness = Tocsin(shared_server, executor, f"killed-{committed}")
    witness.register()
    witness.create(display_name="old")
    with Proxy(shared_server.database_url) as proxy:
        doomed = start_server(database_url=proxy.url)

        def kill(connection):
            connection.cut()
            doomed.kill()

        def before_the_reply(connection):
            connection.on_reply = lambda: kill(connection)

        # The list of changed fields is sent only with the record.
        action = before_the_reply if committed else kill
        proxy.intercept(b'[["display_name"]]', b"COMMIT\0", action=action)
        with pytest.raises(grpc.RpcError):
            Tocsin(doomed, executor, witness.id).update(display_name="new")

    query = {"resource_id": witness.id, "kinds": ["RESOURCE_KIND_SCHEDULE"]}
    records = witness.call("ListAuditRecords", **query).records
    names = [record.after.schedule.display_name for record in records]
    assert names == (["new", "old"] if committed else ["old"])
    assert witness.get().etag == records[0].after.schedule.etag
