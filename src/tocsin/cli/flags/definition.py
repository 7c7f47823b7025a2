"""All the flags that define a schedule, for `schedule create` and `schedule update`."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import Group, Parameter

from tocsin.cli.flags.arguments import NO_ARGUMENT_FLAGS, ArgumentFlags
from tocsin.cli.flags.retries import NO_RETRY_FLAGS, RetryFlags
from tocsin.cli.flags.timing import NO_TIMING_FLAGS, TimingFlags
from tocsin.cli.messages import assign
from tocsin.cli.values import Id, Pairs, Span, Text, choice
from tocsin.v1.schedule_pb2 import CatchUp, Overlap, Schedule
from tocsin.wording.values import parse_labels

_LATE_RUNS = Parameter(group=Group("Late runs", sort_key=2))


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class DefinitionFlags:
    behavior: Id = None
    """What to run."""

    given: ArgumentFlags = NO_ARGUMENT_FLAGS

    name: Text = None
    """A name for people."""

    label: Pairs = ()
    """For finding it. May be repeated."""

    timing: TimingFlags = NO_TIMING_FLAGS

    max_delay: Annotated[Span, _LATE_RUNS] = None
    """Skip a run that cannot start within this long of its time. Default: the server's."""

    catch_up: Annotated[int | None, choice(CatchUp), _LATE_RUNS] = None
    """Which to run when several due times have come. Default latest."""

    overlap: Annotated[int | None, choice(Overlap), _LATE_RUNS] = None
    """What to do when the run before has not ended. Default skip."""

    retries: RetryFlags = NO_RETRY_FLAGS

    def write_into(self, schedule: Schedule) -> list[str]:
        """Changes only what was given, and returns the names of those fields."""
        own_policy = schedule.HasField("retry_policy")
        policy = schedule.retry_policy if own_policy else schedule.effective_retry_policy
        return self.timing.write_into(schedule) + assign(
            schedule,
            behavior_id=self.behavior,
            entity_id=self.given.entity,
            arguments=self.given.over(schedule.arguments),
            display_name=self.name,
            labels={**schedule.labels, **parse_labels(self.label)} if self.label else None,
            max_delay=self.max_delay,
            catch_up=self.catch_up,
            overlap=self.overlap,
            retry_policy=self.retries.over(policy),
        )


NO_DEFINITION_FLAGS = DefinitionFlags()
