"""The flags of `schedule create`, `schedule update` and `preview`."""

from collections.abc import Mapping
from typing import Any

from tocsin.cli.flags.arguments import NO_ARGUMENT_FLAGS, ArgumentFlags
from tocsin.cli.flags.declaring import attribute_of, flags_for
from tocsin.cli.flags.writing import given, write_flags
from tocsin.cli.messages import assign
from tocsin.cli.values import Id
from tocsin.domain.errors import Invalid
from tocsin.domain.retry import effective_policy
from tocsin.v1.options_pb2 import SECTION_LIMITS, SECTION_RETRIES, SECTION_TIMING
from tocsin.v1.retry_pb2 import BACKOFF_EXPONENTIAL, RetryPolicy
from tocsin.v1.schedule_pb2 import Schedule
from tocsin.wording.inputs import inputs_of

_RETRY_FLAGS = {
    attribute_of(field)
    for field in inputs_of(Schedule.DESCRIPTOR)
    if field.path[0].name == "retry_policy"
}


@flags_for(Schedule, less=("behavior_id", "entity_id", "arguments"))
class ScheduleFlags:
    behavior: Id = None
    """What to run."""

    run: ArgumentFlags = NO_ARGUMENT_FLAGS

    def write_into(self, schedule: Schedule) -> list[str]:
        """Changes only what was given, and returns the names of those fields."""
        arguments = self.run.over(schedule.arguments)
        names = assign(schedule, entity_id=self.run.entity, arguments=arguments)
        return names + write_schedule(given(self), schedule)


@flags_for(Schedule, sections=(SECTION_TIMING, SECTION_LIMITS, SECTION_RETRIES))
class PreviewFlags:
    pass


def write_schedule(typed: Mapping[str, Any], schedule: Schedule) -> list[str]:
    """Retry flags are laid over the policy in force."""
    if typed.keys() & _RETRY_FLAGS:
        policy, in_force = schedule.retry_policy, schedule.effective_retry_policy
        if not schedule.HasField("retry_policy"):
            policy.CopyFrom(in_force)
            if _has_default_delays(in_force):
                # Nobody chose them, so `--retry-delay 5m` must not become 5 minutes times 8.
                for name in ("backoff", "retry_delay", "factor"):
                    policy.ClearField(name)
        if typed.get("backoff", in_force.backoff) != in_force.backoff:
            # They mean something else under each backoff.
            policy.ClearField("retry_delay")
            policy.ClearField("factor")
    names = write_flags(typed, schedule)
    if not schedule.WhichOneof("timing"):
        raise Invalid(
            'say when: --cron "0 0 2 * * *", --every 10m, --at "tomorrow 02:00" '
            "or --after-schedule ID"
        )
    return names


def _has_default_delays(policy: RetryPolicy) -> bool:
    default = effective_policy()
    delays = policy.backoff, policy.retry_delay.ToTimedelta(), policy.factor
    return delays == (BACKOFF_EXPONENTIAL, default.retry_delay, default.factor)


NO_SCHEDULE_FLAGS = ScheduleFlags()
NO_PREVIEW_FLAGS = PreviewFlags()
