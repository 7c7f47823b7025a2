"""The geometry of the charts, in percent, so that they stretch while their text does not."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

from tocsin.domain.spans import roughly
from tocsin.v1.execution_pb2 import Execution, ExecutionState, HourSummary
from tocsin.web import wording
from tocsin.wording.enums import words
from tocsin.wording.values import counted

_SHORTEST_AXIS = timedelta(seconds=1)
_SHOWS_SECONDS = timedelta(minutes=30)
_SHORTEST_BAR = 10
_MARK_WIDTH = 0.04
# Enough to show the shape of a backoff. An execution may have a thousand attempts.
_MOST_ATTEMPTS = 60


@dataclass(frozen=True)
class Bar:
    hour: HourSummary
    height: float
    figure: str
    is_lower_bound: bool


@dataclass(frozen=True)
class Lane:
    """One measure over the last day. It has its own scale, so one failure shows among thousands."""

    name: str
    figure: str
    bars: list[Bar]


def lanes(hours: Sequence[HourSummary]) -> list[Lane]:
    return [*(_outcomes(hours, name) for name in ("succeeded", "failed", "skipped")), _late(hours)]


def _outcomes(hours: Sequence[HourSummary], name: str) -> Lane:
    counts = [getattr(hour, name) for hour in hours]
    cut = [words(ExecutionState)[name] in hour.truncated_states for hour in hours]
    figures = [counted(count, more=more) for count, more in zip(counts, cut, strict=True)]
    bars = list(map(Bar, hours, _heights(counts, least=1), figures, cut))
    return Lane(name, counted(sum(counts), more=any(cut)), bars)


def _late(hours: Sequence[HourSummary]) -> Lane:
    delays = [hour.max_lateness.ToTimedelta() for hour in hours]
    # A few milliseconds are on time, and should not fill the lane.
    heights = _heights(
        [delay.total_seconds() for delay in delays], least=wording.ON_TIME.total_seconds()
    )
    # A run that was not counted may have been later still.
    cut = [hour.truncated for hour in hours]
    figures = [roughly(delay) + "+" * more for delay, more in zip(delays, cut, strict=True)]
    bars = list(map(Bar, hours, heights, figures, cut))
    return Lane("late", roughly(max(delays)) + "+" * any(cut), bars)


def _heights(values: Sequence[float], least: float) -> list[float]:
    top = max(least, *values)
    return [value and round(max(_SHORTEST_BAR, 100 * value / top), 1) for value in values]


@dataclass(frozen=True)
class Axis:
    start: datetime
    length: timedelta

    @classmethod
    def between(cls, start: datetime, end: datetime) -> Self:
        return cls(start, max(end - start, _SHORTEST_AXIS))

    def place(self, time: datetime) -> float:
        return round(min(max(100 * ((time - self.start) / self.length), 0), 100), 2)

    def labels(self) -> dict[str, datetime]:
        """By where they stand. They are no finer than the axis can show, and never repeat."""
        shares = {"start": 0, "middle": 0.5, "end": 1}
        if self.length < 2 * _SHORTEST_AXIS:
            del shares["middle"]
        times = {place: self.start + self.length * share for place, share in shares.items()}
        if self.length < _SHOWS_SECONDS:
            return times
        return {place: time.replace(second=0) for place, time in times.items()}


@dataclass(frozen=True)
class Piece:
    """A stretch of an execution: an attempt, a wait before one, or a span of skipped due times."""

    kind: str
    start: datetime
    end: datetime
    label: str


def pieces(execution: Execution, now: datetime) -> list[Piece]:
    since = start_of(execution)
    if execution.HasField("covers_until"):
        until = execution.covers_until.ToDatetime(UTC)
        return [Piece("span", since, until, f"Not run for {roughly(until - since)}")]
    found = []
    for attempt in execution.attempts[-_MOST_ATTEMPTS:]:
        start = attempt.start_time.ToDatetime(UTC)
        end = start + wording.attempt_length(attempt, now)
        kind = wording.attempt_state(attempt, execution)
        label = f"Attempt {attempt.number}: {kind}, {roughly(end - start)}"
        found += [_wait(since, start), Piece(kind, start, end, label)]
        since = end
    if wording.state(execution) == "retrying":
        retry = execution.next_attempt_time.ToDatetime(UTC)
        found += [_wait(since, retry), Piece("created", retry, retry, "Next attempt")]
    return found


def _wait(start: datetime, end: datetime) -> Piece:
    return Piece("wait", start, max(start, end), f"Wait of {roughly(abs(end - start))}")


def start_of(execution: Execution) -> datetime:
    """A manual run may stand for a due time long past, but it was not waiting all that while."""
    if wording.is_manual(execution) and execution.attempts:
        return execution.attempts[0].start_time.ToDatetime(UTC)
    return execution.due_time.ToDatetime(UTC)


def has_room_for(future: Execution, past: Sequence[Execution]) -> bool:
    """On a timeline, the future must neither cover the latest run nor squeeze the past."""
    times = [start_of(execution) for execution in past]
    length, ahead = max(times) - min(times), start_of(future) - max(times)
    return bool(future.execution_id) and length * _MARK_WIDTH <= ahead <= length


def timeline_axis(executions: Sequence[Execution], now: datetime) -> Axis:
    """Real time, from the first of the executions to the last thing that they did or plan."""
    times = [start_of(execution) for execution in executions]
    times += [piece.end for execution in executions for piece in pieces(execution, now)]
    return Axis.between(min(times), max(times))


def attempt_axes(executions: Sequence[Execution], now: datetime) -> list[Axis]:
    """One for each execution, from its due time. They share a scale, so that rows compare."""
    lengths = [
        pieces(execution, now)[-1].end - start_of(execution)
        for execution in executions
        if execution.attempts
    ]
    longest = max([_SHORTEST_AXIS, *lengths])
    return [Axis(start_of(execution), longest) for execution in executions]
