"""Which schedules may run after which. `parents` maps each child's id to its parent's."""

from collections.abc import Collection, Mapping, Sequence
from graphlib import TopologicalSorter

from tocsin.domain.errors import ErrorReason, Invalid, WrongState

MOST_CHILDREN = 100
_MOST_NAMED = 5


def check_link(child_id: str, parents: Mapping[str, str], children: int, rooted: set[str]) -> None:
    """Its parent would have so many `children`. `rooted` gathers the ids that lead to no cycle."""
    if children > MOST_CHILDREN:
        raise Invalid(
            f"after: {parents[child_id]!r} is at the limit of {MOST_CHILDREN} children",
            field="after.schedule_id",
        )
    path, name = set[str](), child_id
    while name in parents and name not in rooted:
        if name in path:
            # The other members are not named, since the caller may not be allowed to know of them.
            raise Invalid(
                f"after: to run {child_id!r} after {parents[child_id]!r} would make a cycle, "
                "in which nothing ever runs: give one of its schedules another timing",
                field="after.schedule_id",
            )
        path.add(name)
        name = parents[name]
    rooted |= path


def depths(parents: Mapping[str, str]) -> dict[str, int]:
    """How many schedules are above each."""
    found: dict[str, int] = {}
    for name in TopologicalSorter({child: [up] for child, up in parents.items()}).static_order():
        found[name] = found[parents[name]] + 1 if name in parents else 0
    return found


def still_followed(
    doomed: Collection[str], children: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    """Those that cannot be deleted together with the others, each with the children that stay."""
    parents = {child: parent for parent, below in children.items() for child in below}
    staying: dict[str, list[str]] = {}
    for child in sorted(parents, key=depths(parents).__getitem__, reverse=True):
        if child not in doomed or child in staying:
            staying.setdefault(parents[child], []).append(child)
    return staying


def has_children(schedule_id: str, count: int, visible: Sequence[str]) -> WrongState:
    named = [repr(name) for name in visible[:_MOST_NAMED]]
    if count > len(named):
        named.append(f"{count - len(named)} {'more' if named else 'that you may not read'}")
    return WrongState(
        f"schedule {schedule_id!r} has children that run after it ({', '.join(named)}): "
        "delete them first, or change their timing",
        reason=ErrorReason.SCHEDULE_HAS_CHILDREN,
    )
