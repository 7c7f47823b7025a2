"""Who may do what: the rule of every RPC, and the one check of grants against a rule."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from enum import Enum, StrEnum, auto

from msgspec import Struct

from tocsin.domain.errors import Denied, ErrorReason


class AccessLevel(StrEnum):
    READ = "READ"
    READ_WRITE = "READ_WRITE"
    FULL_CONTROL = "FULL_CONTROL"
    INVOKE = "INVOKE"
    EXECUTE = "EXECUTE"


SCHEDULE_LEVELS = (AccessLevel.READ, AccessLevel.READ_WRITE, AccessLevel.FULL_CONTROL)
BEHAVIOR_LEVELS = (AccessLevel.INVOKE, AccessLevel.EXECUTE)


def reaches(level: AccessLevel | None, needed: AccessLevel) -> bool:
    return level in SCHEDULE_LEVELS[SCHEDULE_LEVELS.index(needed) :]


class Grant(Struct, frozen=True):
    principal: str
    resource_id: str
    level: AccessLevel
    entity_id: str = ""
    """The only entity that a grant on a behavior is for, if it is not for all."""
    on_namespace: bool = False

    @property
    def on_behavior(self) -> bool:
        return self.level in BEHAVIOR_LEVELS and not self.on_namespace

    @property
    def kind(self) -> str:
        return "namespace" if self.on_namespace else "behavior" if self.on_behavior else "schedule"


class Token(Struct, frozen=True):
    token_id: str
    principal: str
    create_time: datetime
    expire_time: datetime | None


class Caller(Struct, frozen=True):
    principal: str
    groups: tuple[str, ...] = ()
    admin: bool = False

    @property
    def viewer(self) -> list[str] | None:
        """The principals whose grants bound what it sees, or None if nothing does."""
        return None if self.admin else [self.principal, *self.groups]


ADMIN = Caller("admin", admin=True)
ANONYMOUS = Caller("anonymous", admin=True)
"""Every caller of a server that has no authentication, and so listens only on loopback."""
EXECUTOR = Caller("executor")
SYSTEM = "tocsin"
"""The principal of what Tocsin does by itself."""


class Audience(Enum):
    ADMIN = auto()
    MEMBER = auto()
    """Any valid token. What it may touch is then a matter of grants."""
    EXECUTOR = auto()
    """Whoever holds the attempt's token."""


class Rule(Struct, frozen=True, cache_hash=True):
    audience: Audience = Audience.MEMBER
    level: AccessLevel = AccessLevel.READ
    """Needed on each existing schedule that the call touches, or else on the namespace."""
    invoke: bool = False
    """INVOKE is needed on the behavior that it names, or that the schedule will have."""
    changes: bool = False
    """It is audited."""


_READS = Rule()
_ADMIN_READS = Rule(Audience.ADMIN)
_ADMIN_CHANGES = Rule(Audience.ADMIN, changes=True)
_STOPS = Rule(level=AccessLevel.READ_WRITE, changes=True)
_STARTS = Rule(level=AccessLevel.READ_WRITE, invoke=True, changes=True)
_OWNS = Rule(level=AccessLevel.FULL_CONTROL, changes=True)

REUSE_OF_ID = _OWNS

RULES = {
    "RegisterBehavior": _OWNS,
    "GetBehavior": Rule(invoke=True),
    "ListBehaviors": _READS,
    "DeleteBehavior": _OWNS,
    "CreateSchedule": _STARTS,
    "GetSchedule": _READS,
    "ListSchedules": _READS,
    "UpdateSchedule": _STARTS,
    "DeleteSchedule": _OWNS,
    "DeactivateSchedule": _STOPS,
    "ReactivateSchedule": _STARTS,
    "TriggerSchedule": _STARTS,
    "ApplySchedules": _STARTS,
    # Each schedule is then held to the rule of the single call.
    "BulkChangeSchedules": Rule(changes=True),
    "PreviewSchedule": _READS,
    "ExplainSchedule": _READS,
    "ListRevisions": _READS,
    "RollbackSchedule": _STARTS,
    "WatchSchedules": _READS,
    "GetExecution": _READS,
    "ListExecutions": _READS,
    "WaitExecution": _READS,
    "CancelExecution": _STOPS,
    "InvokeBehavior": _STARTS,
    "WatchExecutions": _READS,
    "StreamLog": _READS,
    "SummarizeExecutions": _READS,
    "HeartbeatExecution": Rule(Audience.EXECUTOR),
    "CompleteExecution": Rule(Audience.EXECUTOR),
    "HeartbeatAttempts": Rule(Audience.EXECUTOR),
    "CompleteAttempts": Rule(Audience.EXECUTOR),
    "PollAttempts": _READS,
    "EndPolls": _READS,
    "ListWorkers": _READS,
    "PutCalendar": _OWNS,
    "GetCalendar": _READS,
    "ListCalendars": _READS,
    "DeleteCalendar": _OWNS,
    "PutAlert": Rule(invoke=True, changes=True),
    "GetAlert": _READS,
    "ListAlerts": _READS,
    "DeleteAlert": Rule(changes=True),
    "TestAlert": Rule(invoke=True, changes=True),
    "GetStatus": _READS,
    "HoldDispatch": _OWNS,
    "ReleaseDispatch": _OWNS,
    "ForecastDispatch": _READS,
    "ListAuditRecords": Rule(level=AccessLevel.FULL_CONTROL),
    "CreateToken": _ADMIN_CHANGES,
    "ListTokens": _ADMIN_READS,
    "RevokeToken": _ADMIN_CHANGES,
    "SetGrant": _OWNS,
    "DeleteGrant": _OWNS,
    "ListGrants": Rule(level=AccessLevel.FULL_CONTROL),
    # It is the admin's, but a reader may ask whether a file's entry is unchanged.
    "PutNamespace": Rule(changes=True),
    "GetNamespace": _READS,
    "ListNamespaces": _READS,
    "DeleteNamespace": _ADMIN_CHANGES,
}


def rule_of(method: str) -> Rule:
    if method not in RULES:
        raise Denied(f"{method} has no access rule, so nobody may call it")
    return RULES[method]


def require_admin(caller: Caller, action: str) -> None:
    if not caller.admin:
        raise Denied(
            f"only the admin may {action}, and you are {caller.principal!r}",
            reason=ErrorReason.ADMIN_ONLY,
        )


def require_on_namespace(
    caller: Caller,
    levels: Mapping[str, AccessLevel] | None,
    namespace_id: str,
    needed: AccessLevel,
    action: str,
    field: str | tuple[()] = (),
) -> None:
    """`levels` are the caller's on namespaces, or None for the admin."""
    if levels is not None and not reaches(levels.get(namespace_id), needed):
        raise Denied(
            f"a caller needs {needed} on the namespace {namespace_id!r} to {action}, and "
            f"{caller.principal!r} has {levels.get(namespace_id, 'no level')} there",
            field=field,
        )


class Permit(Struct, frozen=True):
    """A caller who is in the audience of an RPC, and the rule that it is still held to."""

    caller: Caller
    rule: Rule


class Rights(Struct, frozen=True):
    """A permit, with the caller's grants on the schedules and behaviors at hand."""

    permit: Permit
    levels: Mapping[str, AccessLevel] = {}
    entities: Mapping[tuple[str, AccessLevel], set[str]] = {}
    """For each behavior and level that it has, the entities. An empty one stands for all."""

    @classmethod
    def of(
        cls, permit: Permit, levels: Mapping[str, AccessLevel], on_behaviors: Iterable[Grant]
    ) -> "Rights":
        entities: dict[tuple[str, AccessLevel], set[str]] = {}
        for grant in on_behaviors:
            entities.setdefault((grant.resource_id, grant.level), set()).add(grant.entity_id)
        return cls(permit, levels, entities)

    def level(self, schedule_id: str) -> AccessLevel | None:
        """None means that the schedule does not exist for this caller."""
        admin = self.permit.caller.admin
        return AccessLevel.FULL_CONTROL if admin else self.levels.get(schedule_id)

    def knows(self, behavior_id: str, *levels: AccessLevel) -> bool:
        """Whether it has one of these levels on the behavior, for any entity at all."""
        return self.permit.caller.admin or any((behavior_id, it) in self.entities for it in levels)

    def sees(self, behavior_id: str) -> bool:
        """EXECUTE shows nothing. READ comes from the behavior's namespace."""
        return self.knows(behavior_id, AccessLevel.INVOKE, AccessLevel.READ)

    def require(self, level: AccessLevel, behavior_id: str, entity_id: str) -> None:
        caller, entities = self.permit.caller, self.entities.get((behavior_id, level), set())
        if caller.admin or "" in entities or entity_id in entities:
            return
        needed = f"this needs {level} on behavior {behavior_id!r}"
        if not entities:
            raise Denied(f"{needed}, which {caller.principal!r} lacks")
        wanted = f"entity {entity_id!r}" if entity_id else "all entities"
        others = " and others" if len(entities) > 1 else ""
        raise Denied(
            f"{needed} for {wanted}, and {caller.principal!r} has it only for "
            f"entity {min(entities)!r}{others}"
        )

    def allows(self, schedule_id: str, rule: Rule) -> bool:
        return reaches(self.level(schedule_id), rule.level)

    def check(self, schedule_id: str, behavior_id: str, entity_id: str) -> None:
        """Holds the caller to the rule, on a schedule that it can see, with this behavior."""
        caller, rule = self.permit.caller, self.permit.rule
        if not self.allows(schedule_id, rule):
            raise Denied(
                f"this needs {rule.level} on the schedule, and {caller.principal!r} "
                f"has {self.level(schedule_id)}"
            )
        if rule.invoke:
            self.require(AccessLevel.INVOKE, behavior_id, entity_id)
