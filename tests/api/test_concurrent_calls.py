"""Single calls that arrive together share transactions, and keep their own outcomes."""

from collections import Counter
from uuid import uuid4

from google.protobuf.message_factory import GetMessageClass

from tests.api.vocabulary import METHODS, MINUTE
from tests.support import PATIENCE, sql

COUNT = 24


def together(tocsin, rpc, requests):
    """Returns the calls once they have ended. The server finds them all waiting."""
    service, method = METHODS[rpc]
    stub, kind = getattr(tocsin.server.api, service), GetMessageClass(method.input_type)
    tocsin.server.freeze()
    try:
        calls = [getattr(stub, rpc).future(kind(**it), timeout=PATIENCE) for it in requests]
    finally:
        tocsin.server.thaw()
    for call in calls:
        call.exception()
    return calls


def codes(calls):
    return Counter(call.code().name for call in calls)


def commits(tocsin, table, column="behavior_id"):
    query = f"SELECT DISTINCT xmin::text FROM {table} WHERE starts_with({column}, $1)"
    return len(sql(tocsin.server.database_url, query, tocsin.id))


def test_creates_updates_and_deletes(tocsin):
    ids = [f"{tocsin.id}-{number}" for number in range(COUNT)]
    creates = [
        {"schedule": tocsin.definition(schedule_id=id), "request_id": uuid4().hex} for id in ids
    ]
    retry, taken = creates[0], {"schedule": creates[1]["schedule"]}
    orphan = {"schedule": tocsin.definition(behavior_id="missing")}
    calls = together(tocsin, "CreateSchedule", [*creates, retry, taken, orphan])
    assert codes(calls) == {"OK": COUNT + 1, "ALREADY_EXISTS": 1, "NOT_FOUND": 1}
    assert [call.result().schedule.schedule_id for call in calls[2:COUNT]] == ids[2:]
    assert commits(tocsin, "schedules") < COUNT
    assert not sql(
        tocsin.server.database_url, "SELECT FROM agendas WHERE schedule_id = $1", tocsin.id
    )

    def update(id, **fields):
        schedule = {"schedule_id": id, "display_name": uuid4().hex, **fields}
        return {"schedule": schedule, "update_mask": {"paths": ["display_name"]}}

    rivals = [update(ids[0], etag=tocsin.get(ids[0]).etag) for _ in range(3)]
    calls = together(tocsin, "UpdateSchedule", [*rivals, *map(update, ids[1:])])
    assert codes(calls) == {"OK": COUNT, "ABORTED": 2}
    assert calls[-1].result().schedule == tocsin.get(ids[-1])
    assert commits(tocsin, "schedules") < COUNT

    calls = together(tocsin, "DeleteSchedule", [{"schedule_id": id} for id in [*ids, ids[0]]])
    assert codes(calls) == {"OK": COUNT, "NOT_FOUND": 1}
    assert commits(tocsin, "schedules") < COUNT
    records = tocsin.call("ListAuditRecords", id_prefix=f"{tocsin.id}-", page_size=1000).records
    assert Counter(record.resource_id for record in records) == dict.fromkeys(ids, 3)


def test_invocations_completions_and_waits(tocsin):
    tocsin.call("RegisterBehavior", behavior={"behavior_id": tocsin.id, "worker": {}})
    poll = {"behavior_ids": [tocsin.id], "max_attempts": COUNT, "worker_id": "one"}
    invokes = [{"behavior_id": tocsin.id, "arguments": {"n": n}} for n in range(COUNT)]
    runs = [call.result().execution for call in together(tocsin, "InvokeBehavior", invokes)]
    assert commits(tocsin, "schedules") < COUNT

    attempts = []
    while len(attempts) < COUNT:
        attempts += tocsin.call("PollAttempts", **poll, wait=MINUTE / 6).attempts
    reports = [{"attempt_token": it.attempt_token, "result": it.arguments} for it in attempts]
    calls = together(tocsin, "CompleteExecution", [*reports, reports[0]])
    assert Counter(call.result().recorded for call in calls) == {True: COUNT, False: 1}
    assert commits(tocsin, "ended_executions") < COUNT

    calls = together(tocsin, "WaitExecution", [{"execution_id": it.execution_id} for it in runs])
    assert [call.result().execution.result["n"] for call in calls] == list(range(COUNT))


def test_a_namespace_gets_no_more_schedules_than_it_may_have(tocsin):
    tocsin.call("PutNamespace", namespace={"namespace_id": "small", "max_schedules": 3})
    creates = [{"schedule": tocsin.definition(schedule_id=f"small/{n}")} for n in range(8)]
    assert codes(together(tocsin, "CreateSchedule", creates))["OK"] == 3
