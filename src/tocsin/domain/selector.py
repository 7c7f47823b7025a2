"""Which schedules something applies to. `store/selectors.py` says the same in SQL."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from tocsin.domain import limits
from tocsin.domain.errors import Checks, Denied, Invalid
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

    def stays_within(self, prefix: str) -> bool:
        return self.schedule_id.startswith(prefix) or self.id_prefix.startswith(prefix)

    def reaches_into(self, prefix: str) -> bool:
        return self.stays_within(prefix) or (
            not self.schedule_id and prefix.startswith(self.id_prefix)
        )

    def confined_to(self, prefix: str) -> "Selector":
        """For an alert or a hold in the namespace with this prefix."""
        for name in ("schedule_id", "id_prefix"):
            if not (text := getattr(self, name)).startswith(prefix) and text:
                raise Denied(
                    f"selector.{name} {text!r} is outside the namespace: start it with {prefix!r}",
                    field=f"selector.{name}",
                )
        return self if self.stays_within(prefix) else replace(self, id_prefix=prefix)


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
