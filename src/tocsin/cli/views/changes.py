"""What a command that creates or replaces a resource did."""

from tocsin.v1.change_pb2 import Change


def headline_of(change: Change, *, dry_run: bool, verb: str = "create") -> str:
    """The resource's id follows it."""
    if change.created:
        return f"Would {verb} " if dry_run else f"{verb.capitalize().removesuffix('e')}ed "
    if change.fields:
        return f"{'Would change' if dry_run else 'Changed'} {', '.join(change.fields)} of "
    return "No change to "
