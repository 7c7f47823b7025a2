"""Preview and forecast: the dispatcher's own rules, run without writing anything."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from tocsin.domain import chaining, editing
from tocsin.domain.agenda import Agenda, RunSettings
from tocsin.domain.deciding import decide
from tocsin.domain.execution import OPEN_STATES, Execution, ExecutionState
from tocsin.domain.gate import Gate
from tocsin.domain.holds import Hold
from tocsin.domain.limits import LAST_TIME
from tocsin.domain.outcome import Failed, Report, Success
from tocsin.domain.schedule import After, AfterOutcome, Overlap, RunSpec
from tocsin.domain.selector import Selector
from tocsin.domain.settling import settle

_FORECAST_STARTS = 1000


def preview(
    schedule_id: str,
    spec: RunSpec,
    settings: RunSettings,
    now: datetime,
    failing_attempts: int,
    holds: Sequence[Hold] = (),
) -> Iterator[tuple[datetime, int] | None]:
    """The time and number of each attempt, if the first few fail and none takes any time.

    None stands for a decision that starts nothing, of which there may be very many in a row.
    """
    agenda = editing.create(editing.vacant(schedule_id, spec, now), spec, settings, now).after
    if spec.rules.after and failing_attempts:
        parent = _supposed_parent(spec.rules.after, now)
        agenda = chaining.follow(agenda, [parent], (), now).after
    while (time := _next_chance(agenda)) and time < LAST_TIME:
        now = max(now, time)
        while ends := [hold.end_time for hold in holds if hold.end_time and hold.in_force(now)]:
            now = max(ends)
        decision, _ = decide(agenda, Gate(), settings, now)
        agenda = decision.after
        if not decision.starts:
            yield None
        for start in decision.starts:
            attempt = start.execution.latest_attempt
            yield now, attempt.number
            outcome = Failed("supposed") if failing_attempts > 0 else Success()
            failing_attempts -= 1
            agenda = settle(
                agenda, [Report(schedule_id, attempt, outcome, now)], settings, now
            ).after


def _supposed_parent(after: After, now: datetime) -> Execution:
    """A child has no times of its own, so its retries are shown from an end that is now."""
    failed = after.outcome is AfterOutcome.FAILURE
    state = ExecutionState.FAILED if failed else ExecutionState.SUCCEEDED
    return Execution("", after.schedule_id, "", "", now, now, state=state, end_time=now)


def _next_chance(agenda: Agenda) -> datetime | None:
    """When something could next start. Stopping only then keeps a long wait cheap."""
    if agenda.open and agenda.spec.rules.effective_overlap in (Overlap.SKIP, Overlap.QUEUE):
        return min(execution.planned_time for execution in agenda.open)
    return agenda.next_execution_time


class ForecastQuery(Struct, frozen=True):
    time: datetime
    selector: Selector
    failing: bool
    without_hold_id: str


class ForecastTotals(Struct):
    would_run: int = 0
    would_skip: int = 0
    would_wait: int = 0
    truncated: bool = False

    def add(self, forecast: "Forecast") -> None:
        self.would_run += len(forecast.would_run)
        self.would_skip += sum(run.due_count for run in forecast.would_skip)
        self.would_wait += sum(run.due_count for run in forecast.would_wait)


class Forecast(Struct, frozen=True):
    """Executions as they would be. One that does not exist yet has no id."""

    schedule_id: str
    would_run: list[Execution]
    would_skip: list[Execution]
    would_wait: list[Execution]


class ForecastInput(NamedTuple):
    """One forecast can be a thousand runs, so it is made only when it is needed."""

    agenda: Agenda
    settings: RunSettings
    now: datetime
    gate: Gate


def forecast(agenda: Agenda, settings: RunSettings, now: datetime, gate: Gate) -> Forecast:
    """What one schedule would do if dispatch went on at `now` with `gate` in its way."""
    result = Forecast(agenda.schedule_id, [], [], [])
    if agenda.spec.rules.fault:
        return result

    def shown(execution: Execution) -> Execution:
        known = agenda.find(execution.execution_id)
        return replace(execution, attempts=(), execution_id=known.execution_id if known else "")

    after = agenda
    while len(result.would_run) < _FORECAST_STARTS:
        decision, _ = decide(after, gate, settings, now)
        after = decision.after
        result.would_run.extend(shown(start.execution) for start in decision.starts)
        result.would_skip.extend(shown(e) for e in decision.changes if e.state not in OPEN_STATES)
        if after.wake_time is None or after.wake_time > now:
            break
    result.would_wait.extend(
        shown(e) for e in after.open if not e.running and e.planned_time <= now
    )
    if after.future and after.future.planned_time <= now:
        last = after.timetable.latest_planned_by(now)
        result.would_wait.append(shown(after.covering(after.future, last)))
    return result
