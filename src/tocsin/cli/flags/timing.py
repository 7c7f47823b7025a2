"""The flags that say when a schedule is due."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated

from cyclopts import Group, Parameter

from tocsin.cli.messages import assign
from tocsin.cli.values import Count, Span, Text, Time
from tocsin.domain.errors import Invalid
from tocsin.v1.schedule_pb2 import Schedule
from tocsin.wording.times import zone_of
from tocsin.wording.typed_times import Lean, Period, parse_time
from tocsin.wording.values import parse_exclusion


@Parameter(name="*", group=Group("Timing", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class TimingFlags:
    cron: Text = None
    """Six fields with seconds first, five as in a crontab, or a macro such as `@daily`."""

    every: Span = None
    """An interval, such as `10m`."""

    at: Time = None
    """One time, such as `tomorrow 02:00`."""

    zone: Text = None
    """The IANA zone of the schedule, and of the times typed here. Default UTC."""

    start: Time = None
    """Nothing is due before this. It is also the first due time of `--every`."""

    end: Time = None
    """Nothing is due after this."""

    max_runs: Count = None
    """Finish after this many scheduled runs."""

    jitter: Span = None
    """Delay each start by up to this much."""

    exclude: Annotated[Sequence[str], Parameter(metavar="DATE[..DATE]")] = ()
    """Start nothing on these dates. May be repeated."""

    def write_into(self, schedule: Schedule) -> list[str]:
        """Returns the names of the fields that it set."""
        if sum(kind is not None for kind in (self.cron, self.every, self.at)) > 1:
            raise Invalid("give only one of --cron, --every and --at")
        names = assign(schedule, time_zone=self.zone)
        zone, now = zone_of(schedule), datetime.now(UTC).replace(microsecond=0)

        def read(text: str) -> Period:
            return parse_time(text, zone, now, Lean.FUTURE)

        added = [parse_exclusion(dates) for dates in self.exclude]
        kept = [dates for dates in schedule.exclusions if dates not in added]
        names += assign(
            schedule,
            cron=self.cron,
            every=self.every,
            at=self.at and read(self.at).first,
            start_time=self.start and read(self.start).first,
            end_time=self.end and read(self.end).last,
            max_runs=self.max_runs,
            jitter=self.jitter,
            exclusions=kept + added if added else None,
        )
        if not schedule.WhichOneof("timing"):
            raise Invalid('say when: --cron "0 0 2 * * *", --every 10m or --at "tomorrow 02:00"')
        return names


NO_TIMING_FLAGS = TimingFlags()
