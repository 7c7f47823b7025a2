import pytest

from tests.api.vocabulary import HOUR, MINUTE, SECOND, invalid, refused, state
from tests.support import block


def register(tocsin, validate_only=False, **fields):
    behavior = {"behavior_id": tocsin.id, "grpc": {"address": tocsin.executor.address}, **fields}
    return tocsin.call("RegisterBehavior", behavior=behavior, validate_only=validate_only)


def get(tocsin, behavior_id=None):
    return tocsin.call("GetBehavior", behavior_id=behavior_id or tocsin.id).behavior


def test_a_urn_is_an_id_and_the_timeout_is_an_hour(tocsin):
    urn = "urn:vcloud:behavior-interface:cleanup:acme:ops:1.0.0"
    reply = register(tocsin, behavior_id=urn)
    assert reply.change.created
    assert get(tocsin, urn) == reply.behavior
    assert reply.behavior.timeout.ToTimedelta() == HOUR


def test_registering_again_replaces_the_whole_definition(tocsin):
    first = tocsin.register(timeout=MINUTE, max_concurrency=3)
    reply = register(tocsin, timeout=MINUTE, manual_only=True)
    assert reply.change.fields == ["max_concurrency", "manual_only"]
    assert (reply.behavior.max_concurrency, reply.behavior.create_time) == (0, first.create_time)


def test_registering_the_same_definition_writes_nothing(tocsin):
    first = tocsin.register(secret="hush-hush", max_starts_per_second=2)
    reply = register(tocsin, secret="hush-hush", max_starts_per_second=2)
    assert (reply.behavior, reply.change.created, reply.change.fields) == (first, False, [])


def test_the_secret_is_write_only_and_kept_when_none_is_sent(tocsin):
    assert tocsin.register(secret="hush-hush").secret == ""
    assert tocsin.register(timeout=MINUTE).has_secret
    tocsin.invoke()
    assert tocsin.calls(1)[0].metadata["authorization"] == "Bearer hush-hush"


def test_validate_only_reports_the_change_and_stores_nothing(tocsin):
    before = get(tocsin)
    assert register(tocsin, validate_only=True, timeout=SECOND).change.fields == ["timeout"]
    assert get(tocsin) == before


def test_behaviors_are_listed_by_id_in_pages(tocsin):
    for letter in "cab":
        tocsin.register(behavior_id=f"listed-{letter}")
    pages = tocsin.pages("ListBehaviors", page_size=2)
    ids = [behavior.behavior_id for page in pages for behavior in page.behaviors]
    assert ids == sorted(set(ids))
    assert {"listed-a", "listed-b", "listed-c"} < set(ids)
    assert len(pages[0].behaviors) == 2


def test_a_behavior_is_not_deleted_while_it_is_in_use(tocsin):
    tocsin.answer(block())
    tocsin.create()
    with refused("FAILED_PRECONDITION", "delete its schedules"):
        tocsin.call("DeleteBehavior", behavior_id=tocsin.id)
    tocsin.delete()
    run = tocsin.invoke()
    with refused("FAILED_PRECONDITION", run.execution_id):
        tocsin.call("DeleteBehavior", behavior_id=tocsin.id)
    tocsin.calls(1)[0].release()
    tocsin.wait(run)
    tocsin.call("DeleteBehavior", behavior_id=tocsin.id)
    with refused("NOT_FOUND"):
        get(tocsin)
    assert state(tocsin.read(run)) == "SUCCEEDED"


def test_a_mistyped_id_gets_a_suggestion(tocsin):
    tocsin.register(behavior_id="rotate-password")
    with refused("NOT_FOUND", "did you mean 'rotate-password'"):
        get(tocsin, "rotate-pasword")


def test_a_dynamic_behavior_needs_an_entity_for_every_run(tocsin):
    tocsin.register(requires_entity=True)
    for run in (tocsin.create, tocsin.invoke):
        with invalid("entity_id is required"):
            run()
    assert tocsin.history() == []
    tocsin.create(entity_id="vm-7")
    with invalid("entity_id is required"):
        tocsin.update("entity_id")


def test_a_manual_only_behavior_is_invoked_but_never_scheduled(tocsin):
    tocsin.register(manual_only=True)
    with invalid("manual_only"):
        tocsin.create()
    assert state(tocsin.wait(tocsin.invoke())) == "SUCCEEDED"


@pytest.mark.parametrize("demand", ["manual_only", "requires_entity"])
def test_a_behavior_cannot_be_changed_to_rule_out_its_own_schedules(tocsin, demand):
    tocsin.create()
    with refused("FAILED_PRECONDITION", demand, tocsin.id):
        tocsin.register(**{demand: True})


@pytest.mark.parametrize(
    ("named", "fields"),
    [
        ("behavior_id is required", {"behavior_id": ""}),
        ("the limit is 255", {"behavior_id": "x" * 256}),
        ("grpc.address, webhook.url, email.smtp_url or worker", {"grpc": None}),
        ("grpc.address", {"grpc": {"address": "127.0.0.1"}}),
        ("timeout", {"timeout": 0 * SECOND}),
        ("max_concurrency", {"max_concurrency": -1}),
        ("max_starts_per_second", {"max_starts_per_second": float("nan")}),
        ("retry_policy.max_retries", {"retry_policy": {"max_retries": 1001}}),
    ],
)
def test_a_bad_behavior_is_refused_by_name(tocsin, named, fields):
    before = get(tocsin)
    with invalid(named):
        register(tocsin, **fields)
    assert get(tocsin) == before
