"""Every RPC, against every kind of caller. The expected table is written here, not imported."""

from dataclasses import dataclass
from uuid import uuid4

import pytest
from google.protobuf import descriptor_pool
from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from tests.api.vocabulary import DAY, METHODS, now, over_both_transports, refused
from tests.security.people import ADMIN_TOKEN, METRICS_TOKEN, Person
from tests.support import accept
from tocsin.domain import access
from tocsin.domain.errors import Denied

LEVELS = [None, "READ", "READ_WRITE", "FULL_CONTROL"]


@dataclass(frozen=True)
class Needs:
    level: str | None = None
    invoke: bool = False
    admin: bool = False
    attempt_token: bool = False
    own_alert: bool = False
    execute: bool = False
    owner: bool = False
    """The owner of a namespace may also, within it."""
    member: bool = False

    def outcome_in_namespace(self, level):
        """For a caller with only this level on the namespace. The neighbour has none."""
        if self.admin:
            return "OK" if self.owner and level == "FULL_CONTROL" else "PERMISSION_DENIED"
        if not level:
            hidden = self.level or self.invoke or self.own_alert or self.execute or self.member
            return "NOT_FOUND" if hidden else "OK"
        needed = "FULL_CONTROL" if self.owner or self.execute else self.level
        enough = LEVELS.index(level) >= max(LEVELS.index(needed), 2 * self.invoke)
        return "OK" if enough else "PERMISSION_DENIED"

    def outcome(self, level, invoke):
        """What is not granted at all does not exist. What can be seen is denied."""
        if self.execute:
            return "NOT_FOUND"
        if self.own_alert or self.member:
            return "NOT_FOUND"
        if self.admin:
            return "PERMISSION_DENIED"
        if (self.level and not level) or (not self.level and self.invoke and not invoke):
            return "NOT_FOUND"
        enough = LEVELS.index(level) >= LEVELS.index(self.level) and invoke >= self.invoke
        return "OK" if enough else "PERMISSION_DENIED"


TOKEN, ADMIN, INVOKE = Needs(), Needs(admin=True), Needs(invoke=True)
READ, STOP, OWN = (Needs(level) for level in LEVELS[1:])
START, ATTEMPT = Needs("READ_WRITE", invoke=True), Needs(attempt_token=True)
EXECUTE = Needs(execute=True)
OWN_ALERT, EDIT_ALERT = Needs(own_alert=True), Needs(own_alert=True, owner=True)
OWNER, MEMBER = Needs(admin=True, owner=True), Needs(member=True)


def nothing(admin):
    return {}


def fresh_id(admin):
    return f"{admin.id}-{uuid4()}"


def namespace(admin):
    name = admin.id.partition("/")[0] if "/" in admin.id else uuid4().hex
    admin.call("PutNamespace", namespace={"namespace_id": name, "allowed_hosts": ["127.0.0.1"]})
    return {"namespace_id": name}


def empty_namespace(admin):
    created = admin.call("PutNamespace", namespace={"namespace_id": uuid4().hex})
    return {"namespace_id": created.namespace.namespace_id}


def behavior(admin):
    return {"behavior_id": admin.id}


def schedule(admin):
    return {"schedule_id": admin.id}


def new_behavior(admin):
    return {
        "behavior": {"behavior_id": fresh_id(admin), "grpc": {"address": admin.executor.address}}
    }


def unused_behavior(admin):
    stored = admin.call("RegisterBehavior", **new_behavior(admin)).behavior
    return {"behavior_id": stored.behavior_id}


def calendar(admin):
    admin.call("PutCalendar", calendar={"calendar_id": admin.id})
    return {"calendar_id": admin.id}


def polled_behavior(admin):
    behavior = {"behavior_id": fresh_id(admin), "worker": {}}
    admin.call("RegisterBehavior", behavior=behavior)
    return {"behavior_ids": [behavior["behavior_id"]], "wait": {}}


def live_schedule(admin):
    admin.call("ApplySchedules", schedules=[admin.definition()])
    return schedule(admin)


def cancelled_execution(admin):
    return {"execution_id": admin.cancel(admin.get().future).execution_id}


def attempt(admin):
    admin.answer(accept())
    (call,) = admin.executor.wait_for_calls(execution_id=admin.invoke().execution_id)
    return {"attempt_token": call.request.attempt_token}


def new_alert(admin):
    selector = {"schedule_id": fresh_id(admin)}
    return {"alert": {"alert_id": fresh_id(admin), "behavior_id": admin.id, "selector": selector}}


def alert(admin):
    return {"alert_id": admin.call("PutAlert", **new_alert(admin)).alert.alert_id}


def new_hold(admin):
    return {"hold_id": admin.id, "note": str(uuid4())} if "/" in admin.id else {}


def hold(admin):
    request = new_hold(admin)
    return request and {"hold_id": admin.call("HoldDispatch", **request).hold.hold_id}


def set_grant(admin):
    admin.call("SetGrant", grant=admin.grant("guest", "READ"))
    return {"grant": admin.grant("guest", "READ")}


# What it needs, whether it is audited, and what makes a request that would work.
RPCS = {
    "RegisterBehavior": (OWNER, True, new_behavior),
    "GetBehavior": (INVOKE, False, behavior),
    "ListBehaviors": (TOKEN, False, nothing),
    "DeleteBehavior": (OWNER, True, unused_behavior),
    "CreateSchedule": (INVOKE, True, lambda a: {"schedule": a.definition(schedule_id="")}),
    "GetSchedule": (READ, False, schedule),
    "ListSchedules": (TOKEN, False, nothing),
    "UpdateSchedule": (START, True, lambda a: {"schedule": a.definition(display_name="new")}),
    "DeleteSchedule": (OWN, True, live_schedule),
    "DeactivateSchedule": (STOP, True, schedule),
    "ReactivateSchedule": (START, True, schedule),
    "TriggerSchedule": (START, True, schedule),
    "ApplySchedules": (START, True, lambda a: {"schedules": [a.definition(display_name="new")]}),
    "BulkChangeSchedules": (
        TOKEN,
        True,
        lambda a: {"selector": schedule(a), "action": "BULK_ACTION_REACTIVATE"},
    ),
    "PreviewSchedule": (TOKEN, False, lambda a: {"schedule": a.definition()}),
    "ExplainSchedule": (READ, False, schedule),
    "ListRevisions": (READ, False, schedule),
    "RollbackSchedule": (START, True, lambda a: {**schedule(a), "number": 1}),
    "WatchSchedules": (TOKEN, False, nothing),
    "GetExecution": (READ, False, cancelled_execution),
    "ListExecutions": (TOKEN, False, nothing),
    "WaitExecution": (READ, False, cancelled_execution),
    "CancelExecution": (STOP, True, lambda a: {"execution_id": a.get().future.execution_id}),
    "InvokeBehavior": (INVOKE, True, behavior),
    "WatchExecutions": (TOKEN, False, nothing),
    "StreamLog": (READ, False, cancelled_execution),
    "SummarizeExecutions": (TOKEN, False, nothing),
    "HeartbeatExecution": (ATTEMPT, False, attempt),
    "CompleteExecution": (ATTEMPT, False, attempt),
    "HeartbeatAttempts": (ATTEMPT, False, lambda a: {"heartbeats": [attempt(a)]}),
    "CompleteAttempts": (ATTEMPT, False, lambda a: {"completions": [attempt(a)]}),
    "PollAttempts": (EXECUTE, False, polled_behavior),
    "EndPolls": (TOKEN, False, nothing),
    "ListWorkers": (TOKEN, False, nothing),
    "PutCalendar": (OWNER, True, lambda a: {"calendar": {"calendar_id": a.id}}),
    "GetCalendar": (TOKEN, False, calendar),
    "ListCalendars": (TOKEN, False, nothing),
    "DeleteCalendar": (OWNER, True, calendar),
    "PutAlert": (Needs(invoke=True, owner=True), True, new_alert),
    "GetAlert": (OWN_ALERT, False, alert),
    "ListAlerts": (TOKEN, False, nothing),
    "DeleteAlert": (EDIT_ALERT, True, alert),
    "TestAlert": (EDIT_ALERT, True, alert),
    "GetStatus": (TOKEN, False, nothing),
    "HoldDispatch": (OWNER, True, new_hold),
    "ReleaseDispatch": (OWNER, True, hold),
    "ForecastDispatch": (TOKEN, False, nothing),
    "ListAuditRecords": (OWNER, False, nothing),
    "CreateToken": (ADMIN, True, lambda a: {"principal": "guest"}),
    "ListTokens": (ADMIN, False, nothing),
    "RevokeToken": (ADMIN, True, lambda a: {"token_id": a.person("guest").token_id}),
    "SetGrant": (OWN, True, lambda a: {"grant": a.grant("guest", "READ")}),
    "DeleteGrant": (OWN, True, set_grant),
    "ListGrants": (OWN, False, schedule),
    "PutNamespace": (ADMIN, True, lambda a: {"namespace": {"namespace_id": uuid4().hex}}),
    "GetNamespace": (MEMBER, False, namespace),
    "ListNamespaces": (TOKEN, False, nothing),
    "DeleteNamespace": (ADMIN, True, empty_namespace),
}

# Where the outcome in a namespace does not follow from the table. To create is refused by the id
# alone, so that the neighbour does not learn whether it is taken.
IN_A_NAMESPACE = {
    **{
        (rpc, None): "PERMISSION_DENIED" for rpc in ("CreateSchedule", "ApplySchedules", "PutAlert")
    },
    ("ListAuditRecords", None): "OK",
    ("GetBehavior", "READ"): "OK",
    ("GetCalendar", None): "NOT_FOUND",
}


@over_both_transports
def test_every_rpc_against_every_caller(admin, server):
    assert served_rpcs(server) == METHODS.keys() == RPCS.keys() == access.RULES.keys()
    admin.create(overlap="OVERLAP_ALLOW")
    unknown = [Person(admin, token) for token in (None, "tocsin_made-up", "x.y.z", METRICS_TOKEN)]
    members = {
        (level, invoke): admin.person(f"{level}-{invoke}", *filter(None, [level, invoke]))
        for level in LEVELS
        for invoke in (None, "INVOKE")
    }
    root = Person(admin, ADMIN_TOKEN, "admin")

    for rpc, (needs, audited, prepare) in RPCS.items():
        admin.call("ApplySchedules", schedules=[admin.definition(overlap="OVERLAP_ALLOW")])
        admin.reactivate()
        request = prepare(admin)
        if needs.attempt_token and "attempt_token" not in request:
            ((field, [one]),) = request.items()
            forged = one["attempt_token"].replace(".1.", ".2.")
            reply = unknown[0].call(rpc, **{field: [{"attempt_token": forged}, one]})
            assert reply.invalid_attempt_tokens == [forged], rpc
            continue
        if needs.attempt_token:
            forged = request["attempt_token"].replace(".1.", ".2.")
            assert root.outcome(rpc, attempt_token=forged) == "UNAUTHENTICATED", rpc
            assert unknown[0].outcome(rpc, **request) == "OK", rpc
            continue
        expected = dict.fromkeys(unknown, "UNAUTHENTICATED")
        for (level, invoke), member in members.items():
            expected[member] = needs.outcome(level, bool(invoke))
            if rpc == "ApplySchedules" and not level:
                expected[member] = "ALREADY_EXISTS"
        since, lines = admin.audit_position(), []
        for caller, outcome in (expected | {root: "OK"}).items():
            assert caller.outcome(rpc, **request) == outcome, (rpc, caller.principal)
            if outcome != "OK":
                lines.append((caller.principal, "refused"))
            elif audited:
                lines.append((caller.principal, "changed"))
                request = prepare(admin)
        logged = [line for line in admin.audit(since) if line["method"] == rpc]
        assert [(line["principal"], line["outcome"]) for line in logged] == lines, rpc


def test_every_rpc_against_an_owner_and_a_neighbour(admin):
    team, neighbour = admin.team(), admin.team().owner
    callers = {None: neighbour, **{level: team.member(level) for level in LEVELS[1:]}}
    team.create(overlap="OVERLAP_ALLOW")
    for prepare in (calendar, alert, set_grant, cancelled_execution):
        prepare(team)
    team.call("HoldDispatch", hold_id=f"{team.id}-later", start_time=now() + DAY)
    team.wait(team.invoke())

    for rpc, (needs, _, prepare) in RPCS.items():
        if needs.attempt_token:
            continue
        team.call("ApplySchedules", schedules=[team.definition(overlap="OVERLAP_ALLOW")])
        team.reactivate()
        code = "OK"
        for level, caller in callers.items():
            if code == "OK":
                request = prepare(team)
            if rpc == "CreateSchedule":
                request["schedule"]["schedule_id"] = fresh_id(team)
            code, said = caller.attempt(rpc, **request)
            expected = IN_A_NAMESPACE.get((rpc, level)) or needs.outcome_in_namespace(level)
            assert code == expected, (rpc, level, said)
            if caller is neighbour and team.name not in str(request):
                assert team.name not in said, rpc


def served_rpcs(server):
    """Asked of reflection, which needs no token."""
    database = ProtoReflectionDescriptorDatabase(server.connect().channel)
    pool = descriptor_pool.DescriptorPool(database)
    names = [name for name in database.get_services() if not name.startswith("grpc.")]
    return {method.name for name in names for method in pool.FindServiceByName(name).methods}


def test_an_rpc_without_a_rule_is_denied():
    with pytest.raises(Denied, match="no access rule"):
        access.rule_of("Teleport")


def test_health_needs_no_token(server):
    reply = server.connect().health.Check(HealthCheckRequest(service="liveness"))
    assert reply.status == reply.SERVING


def test_an_edit_needs_invoke_on_the_behavior_that_the_schedule_will_have(admin):
    other = unused_behavior(admin)
    admin.create()
    ann = admin.person("ann", "FULL_CONTROL", "INVOKE")
    with refused("NOT_FOUND", "there is no behavior"):
        ann.update(**other)
    admin.call("DeleteGrant", grant=admin.grant(ann.principal, "INVOKE"))
    invoke = {"principal": ann.principal, "level": "ACCESS_LEVEL_INVOKE", **other}
    admin.call("SetGrant", grant=invoke)
    assert ann.update(**other).behavior_id == other["behavior_id"]


def test_only_the_admin_has_a_say_in_the_grants_on_a_behavior(admin):
    ann = admin.person("ann", "INVOKE")
    for rpc, request in {
        "SetGrant": {"grant": admin.grant("bob", "INVOKE")},
        "DeleteGrant": {"grant": admin.grant(ann.principal, "INVOKE")},
        "ListGrants": behavior(admin),
    }.items():
        assert ann.outcome(rpc, **request) == "PERMISSION_DENIED"


def test_a_creator_keeps_control_and_its_schedule_runs_on_without_invoke(admin):
    ann = admin.person("ann", "INVOKE")
    run = ann.invoke()
    future = ann.start().future
    admin.call("DeleteGrant", grant=admin.grant(ann.principal, "INVOKE"))
    assert len(ann.wait(run).attempts) == len(ann.wait(future).attempts) == 1
    (grant,) = ann.call("ListGrants").grants
    assert grant == type(grant)(**admin.grant(ann.principal, "FULL_CONTROL"))


@pytest.mark.parametrize("principal", ["admin", "anonymous", "executor", "tocsin"])
def test_no_token_can_pose_as_one_of_the_built_in_principals(admin, principal):
    with refused("INVALID_ARGUMENT", "reserved"):
        admin.call("CreateToken", principal=principal)
