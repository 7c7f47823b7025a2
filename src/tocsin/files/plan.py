"""What it would take to make a server match the files. Working it out changes nothing."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace

from tocsin.client.connection import Connection
from tocsin.domain.errors import Checks
from tocsin.files import calls
from tocsin.files.definitions import Definition, Definitions
from tocsin.files.write_only import with_secrets
from tocsin.v1.behavior_pb2 import Behavior
from tocsin.v1.change_pb2 import Change
from tocsin.v1.schedule_pb2 import SCHEDULE_STATE_DEACTIVATED, SCHEDULE_STATE_FINISHED, Schedule

# All that the server's check of a schedule takes from its behavior.
_TERMS = ("requires_entity", "manual_only")
_TARGET = ("behavior_id", "entity_id")


@dataclass(frozen=True)
class Plan:
    """Only what differs is here, each as it is to be sent."""

    behaviors: list[tuple[Definition[Behavior], Change]] = field(default_factory=list)
    schedules: list[tuple[Definition[Schedule], Change]] = field(default_factory=list)
    deletions: list[Schedule] = field(default_factory=list)
    stored_behaviors: dict[str, Behavior] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)


def differs(change: Change) -> bool:
    return change.created or bool(change.fields)


async def make_plan(
    connection: Connection,
    files: Definitions,
    prune: Mapping[str, str],
    advance: Callable[[int], None],
) -> Plan:
    """Raises the first refusal that applying would meet.

    `prune` holds the labels, if any. `advance` is told how many more definitions were checked.
    """
    plan = Plan(stored_behaviors=await calls.list_behaviors(connection) if files.behaviors else {})
    for behavior in _with_secrets(files, plan):
        change = await calls.register(connection, behavior, validate_only=True)
        if differs(change):
            plan.behaviors.append((behavior, change))
        advance(1)
    pending = {
        behavior.id: behavior.message
        for behavior, change in plan.behaviors
        if change.created or set(change.fields) & set(_TERMS)
    }
    stored = await calls.find_schedules(
        connection,
        [
            name
            for name, schedule in files.schedules.items()
            if schedule.message.behavior_id in pending
            or schedule.message.state == SCHEDULE_STATE_FINISHED
        ],
    )
    schedules = {name: _to_send(one, name in stored) for name, one in files.schedules.items()}
    changes, probes = _split_by_pending(list(schedules.values()), pending, stored)
    advance(len(schedules) - len(probes))
    for batch in calls.batches(probes):
        for change in await calls.apply_batch(connection, batch, validate_only=True):
            changes.setdefault(change.id, Change()).MergeFrom(change)
        advance(len(batch))
    plan.schedules.extend(
        (schedule, changes[name]) for name, schedule in schedules.items() if differs(changes[name])
    )
    if prune:
        labelled = await calls.list_schedules(connection, prune)
        plan.deletions.extend(one for name, one in labelled.items() if name not in schedules)
    return plan


def _with_secrets(files: Definitions, plan: Plan) -> list[Definition[Behavior]]:
    behaviors = []
    with Checks() as check:
        for name, behavior in files.behaviors.items():
            with check.gathered():
                stored = plan.stored_behaviors.get(name)
                behaviors.append(with_secrets(behavior, stored, plan.remarks.append))
    return behaviors


def _to_send(definition: Definition[Schedule], exists: bool) -> Definition[Schedule]:
    """One that has FINISHED must not run again on a server that never saw it run."""
    if definition.message.state != SCHEDULE_STATE_FINISHED:
        return definition
    schedule = deepcopy(definition.message)
    schedule.ClearField("state")
    if not exists:
        schedule.state = SCHEDULE_STATE_DEACTIVATED
    return replace(definition, message=schedule)


def _split_by_pending(
    schedules: Sequence[Definition[Schedule]],
    pending: Mapping[str, Behavior],
    stored: Mapping[str, Schedule],
) -> tuple[dict[str, Change], list[Definition[Schedule]]]:
    """The changes that are known without the server, and the schedules to ask it about.

    It would refuse a schedule whose behavior is still to be registered. So such a one is checked
    here, and if it exists the server compares the rest of it under the target that it has now.
    """
    if not pending:
        return {}, list(schedules)
    from tocsin.files.offline import check_offline  # It loads much of the server.

    changes: dict[str, Change] = {}
    probes = []
    with Checks() as check:
        for schedule in schedules:
            new, old = schedule.message, stored.get(schedule.id)
            if new.behavior_id not in pending:
                probes.append(schedule)
                continue
            with check.gathered():
                check_offline(schedule, pending[new.behavior_id], exists=old is not None)
            if old is None:
                changes[schedule.id] = Change(id=schedule.id, created=True)
                continue
            moved = [name for name in _TARGET if getattr(old, name) != getattr(new, name)]
            changes[schedule.id] = Change(fields=moved)
            probe = deepcopy(new)
            probe.behavior_id, probe.entity_id = old.behavior_id, old.entity_id
            probes.append(replace(schedule, message=probe))
    return changes, probes
