"""The costliest valid requests of each RPC, and what a server must hold for them to be so."""

from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from itertools import count

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from google.protobuf.struct_pb2 import Struct

from bench.principals import call
from tests.api.vocabulary import METHODS
from tests.support import Api
from tocsin.domain import limits
from tocsin.structs import to_struct

CROWD = "crowd"

Fields = dict[str, object]

_YEAR = timedelta(days=365)
_JOB, _REPORTING, _CALENDAR = (f"{CROWD}/{name}" for name in ("job", "reporting", "calendar"))
_LABELS = {f"{number:0255}": "x" * 255 for number in range(limits.LABELS)}
_HOSTS = [f"host-{number}.invalid" for number in range(100)]
_LOG = "a line of output\n" * (limits.LOG_BYTES // 17)
_DATES = [{"first_date": str(date(2100 + number, 1, 1))} for number in range(limits.EXCLUSIONS)]
_KEEP_ALL = {"catch_up": "CATCH_UP_ALL", "overlap": "OVERLAP_ALLOW", "max_delay": 99 * _YEAR}
# Converting arguments costs by the value, and reading them by the byte.
_MANY_VALUES = [to_struct({"values": [it] * (limits.JSON_BYTES // 2 - 10)}) for it in (0, 1)]
_MANY_BYTES = to_struct({"text": "x" * (limits.JSON_BYTES - 20)})


class CostlyRequests:
    def __init__(self, admin: Api, crowd: Api) -> None:
        self._admin, self._crowd = admin, crowd
        self._names = (f"{CROWD}/new-{number}" for number in count())
        self._tomorrow = datetime.now(UTC) + timedelta(days=1)
        self._namespace(CROWD)
        for behavior_id in (_JOB, _REPORTING):
            self._behavior(behavior_id)
        self._calendar(_CALENDAR)
        self._oldest_cursor = call(crowd, "ListSchedules").cursor
        large = [_large(f"{CROWD}/large-{number:03}", _MANY_BYTES) for number in range(100)]
        for first in range(0, len(large), 25):
            call(crowd, "ApplySchedules", schedules=large[first : first + 25])
        self._large_id = self._schedule(f"{CROWD}/large")
        call(crowd, "ApplySchedules", schedules=self._many(f"{CROWD}/busy", 1))

    def of(self, method: MethodDescriptor) -> list[Message]:
        """To be sent in turn. Fields are filled by their names, so a new RPC is seldom special."""
        names = method.input_type.fields_by_name
        variants = self._particular(method.name)
        fields = {
            name: make()
            for name, make in self._by_name().items()
            if name in names and name not in variants[0]
        }
        return [GetMessageClass(method.input_type)(**fields | variant) for variant in variants]

    def _by_name(self) -> dict[str, Callable[[], object]]:
        """Each resource is made anew, since the RPC may remove it."""
        name = next(self._names)
        return {
            "page_size": lambda: limits.PAGE_SIZE,
            "recent_executions": lambda: 50,
            "mishap_groups": lambda: 500,
            "include_health": lambda: True,
            "include_totals": lambda: True,
            "include_result": lambda: True,
            "arguments": lambda: _MANY_VALUES[0],
            "result": lambda: _MANY_VALUES[0],
            "log": lambda: _LOG,
            "cursor": lambda: self._oldest_cursor,
            "attempt_token": lambda: self._attempts(1)[0].attempt_token,
            "execution_id": self._execution,
            "schedule_id": lambda: self._schedule(name),
            "behavior_id": lambda: self._behavior(name),
            "behavior": lambda: {"behavior_id": name, "worker": {}},
            "calendar_id": lambda: self._calendar(name),
            "calendar": lambda: {"calendar_id": name, "dates": _DATES, "holidays": "DE-BY"},
            "alert_id": lambda: self._alert(name),
            "alert": lambda: {"alert_id": name, "behavior_id": _JOB, "stale_after": _YEAR},
            "grant": self._grant,
            "namespace_id": lambda: self._namespace(name.replace("/", "-")),
            "namespace": lambda: {"namespace_id": CROWD, "allowed_hosts": _HOSTS},
            "token_id": lambda: call(self._admin, "CreateToken", principal="friend").info.token_id,
        }

    def _particular(self, rpc: str) -> list[Fields]:
        match rpc:
            case (
                "ListSchedules"
                | "ListExecutions"
                | "WatchExecutions"
                | "ListGrants"
                | "ListAuditRecords"
            ):
                names = METHODS[rpc][1].input_type.fields_by_name
                return [{name: "" for name in names if name.endswith("_id")}]
            case "CreateSchedule":
                return [{"schedule": _large("", _MANY_VALUES[0])}]
            case "UpdateSchedule":
                return [{"schedule": _large(self._large_id, it)} for it in _MANY_VALUES]
            case "ApplySchedules":
                labels = dict(list(_LABELS.items())[:30])
                name = next(self._names)
                return [
                    *({"schedules": self._many(name, it, labels=labels)} for it in (1, 2)),
                    {"schedules": [_large(f"{name}/{n}", _MANY_VALUES[0]) for n in range(10)]},
                ]
            case "PreviewSchedule":
                retries = {"retry_delay": timedelta(hours=1), "max_retries": limits.RETRIES}
                timing = {"cron": "* * * * * *", "time_zone": "Europe/Berlin", "exclusions": _DATES}
                schedule = {"retry_policy": retries, **timing, **_KEEP_ALL}
                return [{"schedule": schedule, "count": 1000, "failing_attempts": 2**31 - 1}]
            case "ForecastDispatch":
                return [{"time": self._tomorrow + 50 * _YEAR}]
            case "BulkChangeSchedules":
                selector = {"id_prefix": f"{CROWD}/large"}
                actions = (
                    "BULK_ACTION_DEACTIVATE",
                    "BULK_ACTION_REACTIVATE",
                    "BULK_ACTION_TRIGGER",
                )
                return [{"selector": selector, "action": action} for action in actions]
            case "HoldDispatch" | "ReleaseDispatch":
                hold = {"hold_id": f"{CROWD}/hold", "selector": {"labels": _LABELS}}
                call(self._crowd, "HoldDispatch", **hold)
                return [hold if rpc == "HoldDispatch" else {"hold_id": hold["hold_id"]}]
            case "RollbackSchedule":
                call(
                    self._crowd, "UpdateSchedule", schedule=_large(self._large_id, _MANY_VALUES[1])
                )
                return [{"schedule_id": self._large_id, "number": number} for number in (1, 2)]
            case "CreateToken":
                return [{"principal": "friend"}]
            case "InvokeBehavior":
                return [{"behavior_id": _JOB}]
            case "PollAttempts":
                return [{"behavior_ids": [_JOB], "max_attempts": 1000, "wait": timedelta()}]
            case "HeartbeatAttempts":
                attempts = self._attempts(limits.REPORTED_ATTEMPTS)
                beats = [
                    {"attempt_token": it.attempt_token, "log": _LOG[:16_000]} for it in attempts
                ]
                return [{"heartbeats": beats}]
            case "CompleteAttempts":
                tokens = [it.attempt_token for it in self._attempts(limits.REPORTED_ATTEMPTS)]
                many = [{"attempt_token": it, "log": _LOG[:16_000]} for it in tokens[10:]]
                large = [{"attempt_token": it, "result": _MANY_VALUES[0]} for it in tokens[:10]]
                return [{"completions": many}, {"completions": large}]
        return [{}]

    def _many(self, prefix: str, seconds: int, **fields: object) -> list[Fields]:
        """From tomorrow on, each is due every few seconds."""
        timing = {"every": timedelta(seconds=seconds), "start_time": self._tomorrow, **_KEEP_ALL}
        return [
            {"schedule_id": f"{prefix}-{number}", "behavior_id": _JOB, **timing, **fields}
            for number in range(limits.APPLIED_SCHEDULES)
        ]

    def _schedule(self, name: str) -> str:
        call(self._crowd, "CreateSchedule", schedule=_large(name, _MANY_VALUES[0]))
        return name

    def _namespace(self, name: str) -> str:
        call(self._admin, "PutNamespace", namespace={"namespace_id": name})
        grant = {"principal": CROWD, "namespace_id": name, "level": "ACCESS_LEVEL_FULL_CONTROL"}
        call(self._admin, "SetGrant", grant=grant)
        return name

    def _behavior(self, name: str) -> str:
        behavior = {"behavior_id": name, "worker": {}, "timeout": _YEAR}
        call(self._crowd, "RegisterBehavior", behavior=behavior)
        return name

    def _calendar(self, name: str) -> str:
        call(self._crowd, "PutCalendar", calendar={"calendar_id": name, "dates": _DATES})
        return name

    def _alert(self, name: str) -> str:
        call(self._crowd, "PutAlert", alert={"alert_id": name, "behavior_id": _JOB})
        return name

    def _grant(self) -> Fields:
        grant = {"principal": "friend", "schedule_id": self._large_id, "level": "ACCESS_LEVEL_READ"}
        call(self._crowd, "SetGrant", grant=grant)
        return grant

    def _execution(self) -> str:
        (attempt,) = self._attempts(1, arguments=_MANY_VALUES[0])
        call(self._crowd, "HeartbeatExecution", attempt_token=attempt.attempt_token, log=_LOG)
        return attempt.execution_id

    def _attempts(self, wanted: int, **fields: object) -> list[Message]:
        fields |= {"behavior_id": _REPORTING, "at": datetime.now(UTC)}
        schedules = [{"schedule_id": next(self._names), **fields} for _ in range(wanted)]
        call(self._crowd, "ApplySchedules", schedules=schedules)
        attempts = []
        while len(attempts) < wanted:
            poll = {"behavior_ids": [_REPORTING], "max_attempts": wanted}
            attempts += call(self._crowd, "PollAttempts", **poll).attempts
        return attempts


def _large(name: str, arguments: Struct) -> Fields:
    """Its runs wait for a worker, so they pile up."""
    timing = {"cron": "0 0 1 1 *", "exclusions": _DATES, "calendars": [_CALENDAR], **_KEEP_ALL}
    fields = {"behavior_id": _JOB, "arguments": arguments, "labels": _LABELS}
    return {"schedule_id": name, **timing, **fields}
