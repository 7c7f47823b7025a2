"""Lets files hold the schedules of a chain in any order, though the server takes them in parts."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from datetime import timedelta

from tocsin.domain import chain_shape
from tocsin.domain.errors import Invalid
from tocsin.files.kinds.kind import FileEntry
from tocsin.v1.schedule_pb2 import AFTER_OUTCOME_SUCCESS, Schedule


def parents_of(schedules: Iterable[Schedule]) -> dict[str, str]:
    return {s.schedule_id: s.after.schedule_id for s in schedules if s.after.schedule_id}


def check_links(children: Sequence[FileEntry[Schedule]], known: Mapping[str, Schedule]) -> None:
    """`known` has the files' schedules, and those on the server that are above them in a chain."""
    parents, counts, rooted = parents_of(known.values()), Counter[str](), set[str]()
    for child in children:
        parent_id = parents[child.id]
        counts[parent_id] += 1
        try:
            if parent_id not in known:
                raise Invalid(f"after: there is no schedule {parent_id!r}, here or on the server")
            chain_shape.check_link(child.id, parents, counts[parent_id], rooted)
        except Invalid as error:
            raise Invalid(child.locate("after", str(error))) from None


def stand_in(child: FileEntry[Schedule], stored: Schedule | None) -> FileEntry[Schedule]:
    """The child with a timing that the server accepts before the child's parent is stored."""
    probe = deepcopy(child.message)
    probe.ClearField("after")
    if stored and (timing := stored.WhichOneof("timing")):
        probe.MergeFrom(Schedule(**{timing: getattr(stored, timing)}))
    else:
        probe.every.FromTimedelta(timedelta(days=1))
    return replace(child, message=probe)


def link_of(schedule: Schedule) -> tuple[str, int]:
    return schedule.after.schedule_id, schedule.after.outcome or AFTER_OUTCOME_SUCCESS
