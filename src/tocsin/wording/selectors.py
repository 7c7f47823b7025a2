"""Selectors, for people: in words, and whether one matches anything yet."""

from tocsin.v1.cluster_pb2 import Hold
from tocsin.v1.schedule_pb2 import ListSchedulesRequest, ListSchedulesResponse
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


def first_candidate(selector: Selector) -> ListSchedulesRequest:
    """Of the ids that start with a schedule's id, its own comes first."""
    return ListSchedulesRequest(
        behavior_id=selector.behavior_id,
        entity_id=selector.entity_id,
        labels=selector.labels,
        id_prefix=selector.schedule_id or selector.id_prefix,
        page_size=1,
    )


def matches_any(selector: Selector, reply: ListSchedulesResponse) -> bool:
    """By the reply to `first_candidate`."""
    names = (schedule.schedule_id for schedule in reply.schedules)
    return any(
        selector.schedule_id in ("", name) and name.startswith(selector.id_prefix) for name in names
    )


def covered_by(hold: Hold) -> str:
    return selected(hold.selector) + ", while they are failing" * hold.failing
