"""A behavior that its own program registers at each start, and that people edit in between."""

from msgspec.structs import replace

from tocsin.domain.behavior import OPTIONS, Behavior, WorkerExecutor


def with_edits_kept(declared: Behavior, stored: Behavior | None) -> Behavior:
    """A value that someone else set stays, until the program declares a new one of its own."""
    defaults = Behavior(declared.behavior_id, WorkerExecutor())
    stored = stored or defaults
    kept = {}
    for name in OPTIONS:
        not_new = (getattr(defaults, name), getattr(stored.last_declared or defaults, name))
        if getattr(declared, name) in not_new and getattr(stored, name) not in not_new:
            kept[name] = getattr(stored, name)
    options = replace(defaults, **{name: getattr(declared, name) for name in OPTIONS})
    return replace(declared, **kept, last_declared=options)
