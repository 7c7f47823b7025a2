"""Behaviors, for people."""

from tocsin.cli.table import Row
from tocsin.cli.terminal import facts, say
from tocsin.v1.behavior_pb2 import Behavior
from tocsin.wording.behaviors import behavior_facts, executor_of, limits_of
from tocsin.wording.times import stamp

HEADINGS = ("behavior", "executor")


def behavior_row(behavior: Behavior) -> Row:
    executor = behavior.grpc.address or behavior.webhook.url or executor_of(behavior)
    return Row([behavior.behavior_id, executor], limits_of(behavior))


def show_behavior(behavior: Behavior, headline: str = "", used_by: str = "") -> None:
    say(headline, (behavior.behavior_id, "bold"))
    changed = behavior.HasField("update_time") and not headline
    when = stamp(behavior.update_time) if changed else ""
    facts(
        [
            *behavior_facts(behavior),
            ("Used by", used_by),
            ("Health", _health(behavior)),
            ("Changed", when),
        ]
    )


def _health(behavior: Behavior) -> str:
    if not behavior.HasField("health"):
        return ""
    health = behavior.health
    reach = health.detail or ("reachable" if health.reachable else "still connecting")
    return (
        f"{reach}; {health.failing_schedules:,} failing, {health.running_executions:,} running, "
        f"{health.waiting_schedules:,} waiting"
    )
