"""Workers on two replicas. The tests run side by side, since a worker is gone only after 10 s."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api.vocabulary import SECOND, invalid, now, refused, state
from tests.faults.driving import metric
from tests.security.people import Person
from tests.support import eventually
from tests.support.polling import Poller

pytestmark = pytest.mark.usefixtures("side_by_side")

FLAGS = {"admin_token": "the-admin-token-of-the-workers", "lease": "10s"}


@pytest.fixture(scope="module")
def shared_server(start_shared_server):
    server = start_shared_server(**FLAGS)
    server.other = start_shared_server(database_url=server.database_url, **FLAGS)
    return server


def register(tocsin, suffix="", **fields):
    behavior = {"behavior_id": tocsin.id + suffix, "worker": {}, **fields}
    return tocsin.call("RegisterBehavior", behavior=behavior).behavior


def worker(tocsin, name="w", *entity_ids, api=None):
    return Poller(api or tocsin.server.api, f"{name}@{tocsin.id}", tocsin.id, entity_ids=entity_ids)


def member(tocsin, name, *grants):
    """The bearer of a new token. Each grant is a level and an entity."""
    principal = f"{name}@{tocsin.id}"
    for level, entity_id in grants:
        tocsin.call("SetGrant", grant=grant(tocsin, principal, level, entity_id))
    created = tocsin.call("CreateToken", principal=principal)
    person = Person(tocsin, created.token, principal)
    person.token_id, person.api = created.info.token_id, person.server.api
    return person


def grant(tocsin, principal, level, entity_id):
    on = {"behavior_id": tocsin.id, "entity_id": entity_id}
    return {"principal": principal, "level": f"ACCESS_LEVEL_{level}", **on}


def due_now(tocsin, **fields):
    """Unlike a manual run, it waits however late the first worker comes."""
    return tocsin.create(schedule_id="", at=now(), **fields).future


def waits_for(tocsin, cause, execution):
    return tocsin.until(lambda seen: state(seen, "wait_cause") == cause, execution)


def test_a_poll_on_one_replica_gets_a_run_that_another_started(tocsin):
    register(tocsin)
    far = worker(tocsin, api=tocsin.server.other.api)
    poll = far.open()
    run = tocsin.invoke(arguments={"n": 1}, entity_id="e")
    (attempt,) = poll.result().attempts
    assert (attempt.execution_id, attempt.entity_id) == (run.execution_id, "e")
    assert dict(attempt.arguments) == {"n": 1}
    running = tocsin.read(run)
    assert (state(running), running.attempts[0].worker_id) == ("RUNNING", far.worker_id)
    assert far.complete(attempt, result={"ok": True})
    assert dict(tocsin.wait(run).result) == {"ok": True}
    assert far.poll(wait=0) == []


def test_workers_on_two_replicas_get_each_attempt_once(tocsin):
    register(tocsin)
    names = [f"{tocsin.id}-{number}" for number in range(200)]
    schedules = [tocsin.definition(schedule_id=name, at=now()) for name in names]
    apis, taken = [tocsin.server.api, tocsin.server.other.api] * 2, []

    def work(number):
        poller = worker(tocsin, number, api=apis[number])
        while len(taken) < len(names):
            attempts = poller.poll(wait=0.3, max_attempts=7)
            assert len(attempts) <= 7
            taken.extend(attempt.schedule_id for attempt in attempts)

    with ThreadPoolExecutor(4) as threads:
        working = threads.map(work, range(4))
        tocsin.call("ApplySchedules", schedules=schedules)
        list(working)
    assert sorted(taken) == sorted(names)


def test_a_long_queue_of_one_entity_hides_no_other(tocsin):
    register(tocsin)
    stuck = [
        tocsin.definition(schedule_id=f"{tocsin.id}-{number}", entity_id="a", at=now())
        for number in range(600)
    ]
    tocsin.call("ApplySchedules", schedules=stuck)
    future = tocsin.create(entity_id="b", at=now()).future
    tocsin.until(lambda seen: seen.wait_cause, future)
    (attempt,) = worker(tocsin, "w", "b", "c").poll(max_attempts=1000)
    assert attempt.execution_id == future.execution_id


def test_a_busy_worker_fails_nothing_and_a_gone_one_shows_as_unreachable(tocsin):
    register(tocsin)
    busy, dead = worker(tocsin, "busy", "a"), worker(tocsin, "dead", "b")
    dead.poll(wait=0)
    due_now(tocsin, entity_id="a")
    (attempt,) = busy.poll()
    behind, manual = tocsin.create(entity_id="a", at=now()).future, tocsin.invoke(entity_id="a")
    orphan = tocsin.create(schedule_id=f"{tocsin.id}-b", entity_id="b", at=now()).future

    def orphan_shows():
        assert not busy.heartbeat(attempt).cancelled
        return state(tocsin.read(orphan), "wait_cause") == "UNREACHABLE" and dead.listed().gone

    eventually(orphan_shows)
    failing = tocsin.get(orphan.schedule_id)
    assert (state(failing), failing.retry_counter) == ("RETRY", 0)
    unreachable = {it.behavior_id: it for it in tocsin.call("GetStatus").unreachable_executors}
    assert "no worker for entity 'b'" in unreachable[tocsin.id].detail
    assert state(tocsin.wait(tocsin.invoke(entity_id="b"))) == "FAILED/UNREACHABLE"

    gone = tocsin.call("ListWorkers", behavior_id=tocsin.id, only_gone=True).workers
    assert [it.entity_ids for it in gone] == [["b"]]
    assert not busy.listed().gone and state(tocsin.get()) == "ACTIVE"
    assert [state(tocsin.read(run), "wait_cause") for run in (behind, manual)] == ["WORKER"] * 2

    second = tocsin.create(schedule_id=f"{tocsin.id}-b2", entity_id="b", at=now()).future
    waits_for(tocsin, "UNREACHABLE", second)
    (late,) = dead.poll()
    (left,) = (run for run in (orphan, second) if run.execution_id != late.execution_id)
    assert late.attempt == 1
    waits_for(tocsin, "WORKER", left)
    assert state(tocsin.get(left.schedule_id)) == "ACTIVE"


def test_a_busy_namesake_does_not_hide_that_a_worker_is_gone(tocsin):
    register(tocsin)
    busy = worker(tocsin, "agent", "a")
    worker(tocsin, "agent", "b", api=member(tocsin, "b", ("EXECUTE", "b")).api).poll(wait=0)
    due_now(tocsin, entity_id="a")
    (attempt,) = busy.poll()
    orphan = tocsin.create(entity_id="b", at=now()).future

    def orphan_shows():
        assert not busy.heartbeat(attempt).cancelled
        return state(tocsin.read(orphan), "wait_cause") == "UNREACHABLE"

    eventually(orphan_shows)
    reachable = "tocsin_executor_reachable"
    assert metric(tocsin.server, reachable, token=FLAGS["admin_token"], behavior_id=tocsin.id) == 0


def test_an_attempt_that_a_frozen_worker_got_has_an_unknown_outcome(tocsin):
    register(tocsin)
    run = tocsin.invoke()
    (attempt,) = worker(tocsin).poll()
    assert state(tocsin.wait(run)) == "FAILED/OUTCOME_UNKNOWN"
    assert not worker(tocsin).complete(attempt)


def test_max_concurrency_holds_over_all_entities(tocsin):
    register(tocsin, max_concurrency=1)
    first, second = due_now(tocsin, entity_id="a"), due_now(tocsin, entity_id="b")
    (attempt,) = worker(tocsin, "a", "a").poll(max_attempts=5)
    assert attempt.execution_id == first.execution_id
    assert worker(tocsin, "b", "b").poll(wait=0.5) == []
    poll = worker(tocsin, "b", "b", api=tocsin.server.other.api).begin()
    worker(tocsin).complete(attempt)
    assert poll.result().attempts[0].execution_id == second.execution_id


def test_a_worker_of_two_behaviors_starves_neither(tocsin):
    names = [register(tocsin, suffix).behavior_id for suffix in ("-a", "-b")]
    order = [*names, *reversed(names)]
    for name in order:
        tocsin.until(lambda seen: seen.wait_cause, due_now(tocsin, behavior_id=name))
    poller = Poller(tocsin.server.api, tocsin.id, *names)
    assert sorted(poller.poll()[0].behavior_id for _ in names) == names


def test_a_reply_stays_under_the_limit_of_a_message(tocsin):
    register(tocsin)
    wanted = {due_now(tocsin, arguments={"text": "x" * 250_000}).execution_id for _ in range(18)}
    while wanted:
        attempts = worker(tocsin).poll(max_attempts=100)
        assert attempts
        for attempt in attempts:
            wanted.remove(attempt.execution_id)


def test_end_polls_reaches_every_replica_and_only_its_own_principal(tocsin):
    register(tocsin)
    far = worker(tocsin, api=tocsin.server.other.api)
    poll = far.open()
    member(tocsin, "stranger").call("EndPolls", worker_id=far.worker_id)
    run = tocsin.invoke()
    assert poll.result().attempts[0].execution_id == run.execution_id

    other = worker(tocsin, "other", api=tocsin.server.other.api)
    poll = other.open()
    tocsin.call("EndPolls", worker_id=other.worker_id)
    assert not poll.result(timeout=40).attempts


def test_one_entitys_worker_cannot_get_read_or_complete_anothers_runs(tocsin):
    register(tocsin)
    ann = member(tocsin, "ann", ("EXECUTE", "a"))
    theirs, own = due_now(tocsin, entity_id="b"), due_now(tocsin, entity_id="a")
    for entity_ids in (["b"], ["a", "b"], []):
        with refused("PERMISSION_DENIED", "only for entity 'a'"):
            worker(tocsin, "ann", *entity_ids, api=ann.api).poll()
    poller = worker(tocsin, "ann", "a", api=ann.api)
    (attempt,) = poller.poll(max_attempts=10)
    assert attempt.execution_id == own.execution_id

    worker(tocsin, "bob", "b").poll()
    for rpc in ("GetExecution", "CancelExecution"):
        assert ann.outcome(rpc, execution_id=theirs.execution_id) == "NOT_FOUND"
    assert not ann.call("ListExecutions").executions and not ann.call("ListBehaviors").behaviors
    assert ann.outcome("InvokeBehavior", behavior_id=tocsin.id, entity_id="a") == "NOT_FOUND"
    assert [it.worker_id for it in ann.call("ListWorkers").workers] in ([], [poller.worker_id])
    forged = attempt.attempt_token.replace(own.execution_id, theirs.execution_id)
    assert ann.outcome("CompleteExecution", attempt_token=forged) == "UNAUTHENTICATED"
    assert state(tocsin.read(theirs)) == "RUNNING"


def test_invoke_for_one_entity_starts_nothing_on_another(tocsin):
    register(tocsin)
    ann = member(tocsin, "ann", ("INVOKE", "a"))
    ann.invoke(entity_id="a")
    ann.create(entity_id="a")
    ann.trigger()
    for start in (
        lambda: ann.invoke(entity_id="b"),
        lambda: ann.invoke(),
        lambda: ann.update(entity_id="b"),
        lambda: ann.create(schedule_id="", entity_id="b"),
        lambda: ann.call("ApplySchedules", schedules=[ann.definition(entity_id="b")]),
    ):
        with refused("PERMISSION_DENIED", "only for entity 'a'"):
            start()
    tocsin.update(entity_id="b")
    with refused("PERMISSION_DENIED", "only for entity 'a'"):
        ann.trigger()
    with refused("PERMISSION_DENIED", "needs EXECUTE"):
        worker(tocsin, "ann", "a", api=ann.api).poll()


def test_grants_on_a_behavior_add_up_and_go_one_by_one(tocsin):
    grants = [("EXECUTE", ""), ("EXECUTE", "a"), ("INVOKE", ""), ("INVOKE", "a")]
    principal = member(tocsin, "ann", *grants).principal

    def held():
        pages = tocsin.pages("ListGrants", principal=principal, page_size=1)
        return [(state(it, "level"), it.entity_id) for page in pages for it in page.grants]

    assert held() == grants
    tocsin.call("DeleteGrant", grant=grant(tocsin, principal, "INVOKE", "a"))
    assert held() == grants[:3]
    tocsin.call("DeleteGrant", grant=grant(tocsin, principal, "UNSPECIFIED", ""))
    assert held() == [("EXECUTE", "a")]
    tocsin.create()
    on_schedule = {"principal": principal, "schedule_id": tocsin.id, "level": 1, "entity_id": "a"}
    with invalid("grant.entity_id"):
        tocsin.call("SetGrant", grant=on_schedule)


@pytest.mark.parametrize("revoked", ["token", "grant"])
def test_revoking_ends_an_open_poll(tocsin, revoked):
    register(tocsin)
    ann = member(tocsin, "ann", ("EXECUTE", ""))
    poll = worker(tocsin, api=ann.api).open()
    if revoked == "token":
        tocsin.call("RevokeToken", token_id=ann.token_id)
    else:
        tocsin.call("DeleteGrant", grant=grant(tocsin, ann.principal, "EXECUTE", ""))
    with refused("UNAUTHENTICATED" if revoked == "token" else "NOT_FOUND"):
        poll.result()


def test_workers_are_listed_with_what_they_serve(tocsin):
    register(tocsin)
    fleet = [worker(tocsin, "any"), worker(tocsin, "one", "a"), worker(tocsin, "two", "b", "c")]
    for poller in fleet:
        poller.open().cancel()

    def listed(asker=tocsin, **filters):
        pages = asker.pages("ListWorkers", behavior_id=tocsin.id, page_size=1, **filters)
        return [(it.worker_id[:3], *it.entity_ids) for page in pages for it in page.workers]

    assert listed() == [("any",), ("one", "a"), ("two", "b", "c")]
    assert listed(entity_id="c") == [("any",), ("two", "b", "c")]
    assert listed(member(tocsin, "ann", ("INVOKE", "b"))) == [("any",), ("two", "b")]
    assert listed(member(tocsin, "bob", ("EXECUTE", ""))) == []


def test_a_bad_poll_is_refused_by_name(tocsin):
    with refused("FAILED_PRECONDITION", "behavior_ids[0]", "is called"):
        worker(tocsin).poll()
    register(tocsin)
    with refused("NOT_FOUND", "behavior_ids[1]"):
        worker(tocsin).poll(behavior_ids=[tocsin.id, "none"])
    for field, value in [
        ("behavior_ids", []),
        ("behavior_ids", ["a\0"]),
        ("entity_ids", [""]),
        ("entity_ids", list(map(str, range(1001)))),
        ("max_attempts", 1001),
        ("max_attempts", -1),
        ("wait", 56 * SECOND),
        ("worker_id", "a\x1b"),
    ]:
        with invalid(field):
            tocsin.call("PollAttempts", **{"behavior_ids": [tocsin.id], field: value})
    with invalid("secret"):
        register(tocsin, secret="unused")
