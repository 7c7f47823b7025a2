"""What a change of a resource did."""

from collections.abc import Iterable

from tocsin.cli.terminal import Part, say
from tocsin.v1.change_pb2 import Change
from tocsin.wording.revisions import Difference


def headline_of(change: Change, *, dry_run: bool, verb: str = "create") -> str:
    """The resource's id follows it."""
    if change.created:
        return f"Would {verb} " if dry_run else f"{verb.capitalize().removesuffix('e')}ed "
    if change.fields:
        return f"{'Would change' if dry_run else 'Changed'} {', '.join(change.fields)} of "
    return "No change to "


def difference_lines(differences: Iterable[Difference]) -> list[Part]:
    return [
        (f"  {sign} {name}: {value}", style)
        for name, before, after in differences
        for sign, value, style in (("-", before, "red"), ("+", after, "green"))
        if value is not None
    ]


def show_differences(differences: Iterable[Difference]) -> None:
    for line in difference_lines(differences):
        say(line)
