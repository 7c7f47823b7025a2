"""Which schedules something applies to. `store/selectors.py` says the same in SQL."""

from collections.abc import Mapping

from msgspec import Struct

from tocsin.domain import limits
from tocsin.domain.errors import Checks, Invalid
from tocsin.domain.schedule import check_labels


class Selector(Struct, frozen=True, omit_defaults=True):
    """A part that is empty matches every schedule."""

    schedule_id: str = ""
    behavior_id: str = ""
    entity_id: str = ""
    labels: dict[str, str] = {}
    id_prefix: str = ""

    def matches(
        self, schedule_id: str, behavior_id: str, entity_id: str, labels: Mapping[str, str]
    ) -> bool:
        return (
            self.schedule_id in ("", schedule_id)
            and self.behavior_id in ("", behavior_id)
            and self.entity_id in ("", entity_id)
            and schedule_id.startswith(self.id_prefix)
            and self.labels.items() <= labels.items()
        )


def check_selector(selector: Selector) -> None:
    with Checks() as check:
        for name in ("schedule_id", "behavior_id", "id_prefix"):
            if text := getattr(selector, name):
                check(limits.check_id, f"selector.{name}", text)
        check(limits.check_text, "selector.entity_id", selector.entity_id)
        try:
            check_labels(selector.labels)
        except Invalid as error:
            raise error.within("selector") from None
