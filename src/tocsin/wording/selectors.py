"""Selectors, for people."""

from tocsin.v1.cluster_pb2 import Hold
from tocsin.v1.selector_pb2 import Selector
from tocsin.wording.values import format_labels


def selected(selector: Selector) -> str:
    """Such as "schedules of the behavior backup, labelled team=ops"."""
    parts = {
        f"named {selector.schedule_id}": selector.schedule_id,
        f"whose id starts with {selector.id_prefix}": selector.id_prefix,
        f"of the behavior {selector.behavior_id}": selector.behavior_id,
        f"on {selector.entity_id}": selector.entity_id,
        f"labelled {' and '.join(format_labels(selector.labels))}": selector.labels,
    }
    limits = ", ".join(text for text, is_set in parts.items() if is_set)
    return f"schedules {limits}" if limits else "all schedules"


def covered_by(hold: Hold) -> str:
    return selected(hold.selector) + ", while they are failing" * hold.failing
