"""Who did what. That every RPC is logged, and once, is part of the walk in `test_rules.py`."""

import asyncio

import asyncpg

from tests.api.vocabulary import over_both_transports, refused
from tests.security.people import Person
from tocsin.v1.schedule_pb2 import DeactivateScheduleRequest


@over_both_transports
def test_a_line_names_the_principal_and_the_ids_and_nothing_that_was_sent(admin):
    since = admin.audit_position()
    ann = admin.person("ann", "INVOKE")
    ann.call("CreateSchedule", schedule=admin.definition(), validate_only=True)
    ann.create(arguments={"password": "hunter2"})
    run = ann.trigger()
    ann.call("ApplySchedules", schedules=[admin.definition()])
    ann.outcome("HoldDispatch", note="hunter2")
    Person(admin, "tocsin_hunter2").outcome("GetSchedule", schedule_id="hunter2")
    with refused("INVALID_ARGUMENT", "the token itself"):
        admin.call("RevokeToken", token_id=ann.token)

    lines = admin.audit(since)
    ids = {"schedule_id": admin.id, "behavior_id": admin.id}
    expected = [
        ("admin", "SetGrant", {"grantee": ann.principal, "access_level": "ACCESS_LEVEL_INVOKE"}),
        ("admin", "CreateToken", {"grantee": ann.principal, "token_id": ann.token_id}),
        (ann.principal, "CreateSchedule", ids),
        (ann.principal, "TriggerSchedule", {**ids, "execution_id": run.execution_id}),
        (ann.principal, "ApplySchedules", {"schedule_ids": [admin.id]}),
        (ann.principal, "HoldDispatch", {"outcome": "refused"}),
        (None, "GetSchedule", {"cause": "the token is not valid, or was revoked"}),
        ("admin", "RevokeToken", {"outcome": "refused"}),
    ]
    for line, (principal, method, fields) in zip(lines, expected, strict=True):
        assert {"principal": principal, "method": method, **fields}.items() <= line.items()
    assert "hunter2" not in str(lines)
    assert ann.token not in str(lines)


async def test_a_change_whose_caller_hangs_up_is_logged(admin):
    admin.create()
    since = admin.audit_position()
    connection = await asyncpg.connect(admin.server.database_url)
    try:
        await connection.execute(
            f"BEGIN; SELECT FROM agendas WHERE schedule_id = '{admin.id}' FOR UPDATE"
        )
        request = DeactivateScheduleRequest(schedule_id=admin.id)
        call = admin.server.api.schedules.DeactivateSchedule.future(request)
        while not await connection.fetchval(
            "SELECT count(*) FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        ):
            await asyncio.sleep(0.01)
        call.cancel()
        line = admin.server.wait_for_log("audit", since=since, method="DeactivateSchedule")
    finally:
        await connection.close()
    assert (line["outcome"], line["principal"], line["schedule_id"]) == (
        "unknown",
        "admin",
        admin.id,
    )


def test_a_schedule_and_a_run_say_who(admin):
    assert admin.create().updated_by == "admin"
    ann, bob = (admin.person(name, "READ_WRITE", "INVOKE") for name in ("ann", "bob"))
    assert ann.update(display_name="Ann's").updated_by == ann.principal
    bob.deactivate()
    ann.deactivate()
    assert (admin.get().updated_by, admin.get().deactivated_by) == (bob.principal, bob.principal)
    assert admin.wait(ann.trigger()).started_by == ann.principal
    assert admin.wait(bob.invoke()).started_by == bob.principal
    again = ann.reactivate()
    assert (again.updated_by, again.deactivated_by) == (ann.principal, "")
    assert again.future.started_by == ""
