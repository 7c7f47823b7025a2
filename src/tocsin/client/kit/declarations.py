"""Makes Tocsin hold the behaviors and schedules that a program's decorators declare."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

from grpc import StatusCode

from tocsin.client.connection import CallError, Connection, listed
from tocsin.client.conversion import to_message
from tocsin.client.keywords import BehaviorOptions, ScheduleFields
from tocsin.client.kit.outcomes import log
from tocsin.v1.behavior_pb2 import Behavior, RegisterBehaviorRequest
from tocsin.v1.schedule_pb2 import (
    ApplySchedulesRequest,
    DeleteScheduleRequest,
    ListSchedulesRequest,
    Schedule,
)

_LABEL = {"declared-in": "code"}


@dataclass(frozen=True)
class Declaration:
    behavior: Behavior
    schedules: list[Schedule] | None
    """None if the decorator says nothing of schedules."""

    @classmethod
    def of(
        cls,
        behavior_id: str,
        options: BehaviorOptions,
        schedules: Mapping[str, ScheduleFields] | None,
    ) -> Self:
        behavior = to_message(Behavior, behavior_id=behavior_id, **options)
        if schedules is None:
            return cls(behavior, None)
        if not isinstance(schedules, Mapping) or not all(
            isinstance(fields, Mapping) and "schedule_id" not in fields
            for fields in schedules.values()
        ):
            raise ValueError(
                f'on {behavior_id!r}, write schedule={{"cron": "0 6 * * *"}}, '
                'or schedules={"an-id": {"cron": "0 6 * * *"}}'
            )
        messages = [to_message(Schedule, schedule_id=key, **it) for key, it in schedules.items()]
        for message in messages:
            if message.behavior_id not in ("", behavior_id):
                raise ValueError(f"a schedule on {behavior_id!r} cannot name another behavior")
            message.MergeFrom(Schedule(behavior_id=behavior_id, labels=_LABEL))
        return cls(behavior, messages)

    @property
    def schedule_ids(self) -> set[str]:
        return {schedule.schedule_id for schedule in self.schedules or ()}


async def declare(
    connection: Connection,
    declarations: Collection[Declaration],
    executor: Behavior,
    entity_ids: Collection[str],
) -> None:
    """It is safe to repeat, and to do from many processes. `executor` says where they run.

    A program that serves only some `entity_ids` deletes no schedule of the others.
    """
    for declaration in declarations:
        request = RegisterBehaviorRequest(behavior=declaration.behavior, keep_edits=True)
        request.behavior.MergeFrom(executor)
        await connection.behaviors.RegisterBehavior(request)
    if schedules := [one for declaration in declarations for one in declaration.schedules or ()]:
        await connection.schedules.ApplySchedules(ApplySchedulesRequest(schedules=schedules))
    for declaration in declarations:
        await _delete_undeclared(connection, declaration, entity_ids)


async def _delete_undeclared(
    connection: Connection, declaration: Declaration, entity_ids: Collection[str]
) -> None:
    """Otherwise a schedule that was renamed in the code would run under both its names."""
    behavior_id = declaration.behavior.behavior_id
    request = ListSchedulesRequest(behavior_id=behavior_id, labels=_LABEL)
    stored = {
        one.schedule_id
        async for one in listed(connection.schedules.ListSchedules, request)
        if not entity_ids or one.entity_id in entity_ids
    }
    for schedule_id in sorted(stored - declaration.schedule_ids):
        # Such a program may be the old one of a rolling deploy, or one of several for the behavior.
        if declaration.schedules is None:
            log.warning(
                "the schedule %r is not declared on %r, and still runs: "
                "delete it, or pass schedules={}",
                schedule_id,
                behavior_id,
            )
            continue
        try:
            await connection.schedules.DeleteSchedule(
                DeleteScheduleRequest(schedule_id=schedule_id)
            )
            log.info("deleted the schedule %r, which is no longer declared", schedule_id)
        except CallError as error:
            if error.transient:
                raise
            if error.code is not StatusCode.NOT_FOUND:
                log.warning("the schedule %r is no longer declared, but %s", schedule_id, error)
