"""A selector as conditions on the columns of `schedules`."""

from tocsin.domain.selector import Selector
from tocsin.store import rows
from tocsin.store.transaction import Filter


def add_selector(where: Filter, selector: Selector) -> None:
    where.add("schedule_id = {}", selector.schedule_id)
    where.add("behavior_id = {}", selector.behavior_id)
    where.add("entity_id = {}", selector.entity_id)
    where.add("labels @> {}", selector.labels and rows.to_json(selector.labels))
    where.add("starts_with(schedule_id, {})", selector.id_prefix)


def has_text(search: str) -> str:
    """A condition for `Filter.add`, whose value is `search` case-folded."""
    indexed = " AND trigrams(search_text) @> trigrams({})" if len(search) >= 3 else ""
    return "strpos(search_text, {}) > 0" + indexed
