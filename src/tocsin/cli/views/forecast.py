"""A forecast, for people."""

from collections.abc import Container, Sequence
from datetime import datetime
from itertools import groupby

from tocsin.cli.table import Row, section
from tocsin.cli.terminal import say
from tocsin.cli.views.executions import owner
from tocsin.domain.spans import roughly
from tocsin.v1 import execution_pb2
from tocsin.v1.cluster_pb2 import ForecastDispatchResponse
from tocsin.v1.execution_pb2 import Execution, Reason
from tocsin.wording.enums import word
from tocsin.wording.times import between, stamp, utc
from tocsin.wording.values import counted

_GLOSSES = {
    execution_pb2.REASON_OUTDATED: "too late to start",
    execution_pb2.REASON_WINDOW_CLOSED: "the window has closed",
    execution_pb2.REASON_SUPERSEDED: "a later due time stands in for them",
    execution_pb2.REASON_OVERLAP: "an earlier run has not ended",
    execution_pb2.REASON_EXCLUDED: "the date is excluded",
}


def show_forecast(forecast: ForecastDispatchResponse, retries: Container[str]) -> None:
    """`retries` are the ids of the executions that are waiting for a retry."""
    then = utc(forecast.time)
    if not (forecast.would_run or forecast.would_skip or forecast.would_wait):
        say("  Nothing would run, and nothing would be skipped.")
        return
    starting = [_start_row(run, then, run.execution_id in retries) for run in forecast.would_run]
    section(starting, ("Would run", "bold green"))
    waiting = [Row([owner(run), _due_times([run])], run.detail) for run in forecast.would_wait]
    section(waiting, ("Would wait", "bold yellow"))

    skipped = sorted(forecast.would_skip, key=lambda e: (e.reason, owner(e), utc(e.due_time)))
    for reason, alike in groupby(skipped, key=lambda run: run.reason):
        rows = [Row([name, _due_times([*runs])]) for name, runs in groupby(alike, key=owner)]
        gloss = f" ({_GLOSSES[reason]})" if reason in _GLOSSES else ""
        section(rows, (f"Would be skipped as {word(Reason, reason)}", "bold magenta"), gloss)

    say()
    say((f"{counted(len(starting), 'run')} would start.", "bold"))
    going_on = {*map(owner, forecast.would_run), *map(owner, forecast.would_wait)}
    if passed_over := {*map(owner, skipped)} - going_on:
        say((f"{counted(len(passed_over), 'schedule')} would skip all that was due.", "bold"))


def _start_row(execution: Execution, then: datetime, is_retry: bool) -> Row:
    cells = [owner(execution), _due_times([execution])]
    if is_retry:
        return Row([*cells, "retry"], f"of execution {execution.execution_id}")
    return Row([*cells, f"{roughly(then - utc(execution.due_time))} late"])


def _due_times(executions: Sequence[Execution]) -> str:
    first, last = executions[0], executions[-1]
    end = last.covers_until if last.HasField("covers_until") else last.due_time
    return f"due {stamp(end) if end == first.due_time else between(first.due_time, end)}"
