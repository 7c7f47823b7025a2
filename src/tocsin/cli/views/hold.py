"""Holds, for people."""

from collections.abc import Sequence

from tocsin.cli.table import Row, table
from tocsin.cli.terminal import facts, hint, say
from tocsin.v1.cluster_pb2 import Hold
from tocsin.wording.selectors import covered_by
from tocsin.wording.times import stamp, when


def show_hold(hold: Hold) -> None:
    scoped = hold.HasField("selector")
    headline = "Some schedules are held." if scoped else "Dispatch is held."
    effect = "No scheduled run starts; manual runs still do."
    if hold.strict:
        effect = "No run starts, scheduled or manual."
    if hold.strict and (hold.selector.labels or hold.selector.schedule_id or hold.failing):
        effect = "None of their runs starts, but their behaviors can still be invoked."
    say((headline if hold.in_force else "A hold is planned.", "bold yellow"), f" {effect}")
    facts(
        [
            ("Hold", hold.hold_id),
            ("Covers", covered_by(hold) if scoped else ""),
            ("Since" if hold.in_force else "From", when(hold.start_time)),
            ("Until", when(hold.end_time) if hold.HasField("end_time") else ""),
            ("By", hold.held_by),
            ("Note", hold.note),
        ]
    )


def show_holds(holds: Sequence[Hold]) -> None:
    say(("Holds", "bold yellow"))
    table((), [_row(hold) for hold in holds], indent="  ")


def hint_forecast(hold: Hold) -> None:
    without = ["--without", hold.hold_id] if hold.hold_id else []
    hint("To see what a release would start", "forecast", *without)


def hint_release(purpose: str, hold: Hold) -> None:
    hint(purpose, "release", *filter(None, [hold.hold_id]))


def _row(hold: Hold) -> Row:
    span = f"{'since' if hold.in_force else 'from'} {stamp(hold.start_time)}"
    if hold.HasField("end_time"):
        span += f" until {stamp(hold.end_time)}"
    what = f"{'strict, ' * hold.strict}on {covered_by(hold)}, by {hold.held_by}"
    return Row([hold.hold_id or "(no id)", span], f"{what}: {hold.note}" if hold.note else what)
