"""`tocsin apply`, `tocsin diff` and `tocsin export`."""

import gc
import sys
from collections.abc import Sequence
from pathlib import Path

from tocsin.cli.exits import Exit
from tocsin.cli.files.report import show_difference, show_done, tally
from tocsin.cli.json_output import print_json
from tocsin.cli.progress import progress
from tocsin.cli.remote import DEFAULT_REMOTE, Remote
from tocsin.cli.terminal import note, say
from tocsin.cli.values import Pairs
from tocsin.client.connection import Connection
from tocsin.domain.errors import Invalid
from tocsin.files.applying import carry_out
from tocsin.files.definitions import FileSet, read_definitions
from tocsin.files.exporting import export_document
from tocsin.files.kinds.kind import Plan
from tocsin.files.kinds.schedules import SCHEDULES
from tocsin.files.plan import make_plan
from tocsin.files.source import name_of
from tocsin.files.steps import Step, differences
from tocsin.files.writing import to_yaml
from tocsin.wording.values import parse_labels


async def apply(
    *files: Path, prune: bool = False, label: Pairs = (), remote: Remote = DEFAULT_REMOTE
) -> None:
    """Make the server match the files.

    Everything is checked before anything is stored. A schedule that was deactivated stays so.

    Parameters
    ----------
    files
        YAML or JSON with lists such as `behaviors` and `schedules`. `-` is standard input.
    prune
        Delete the schedules that have every `--label` and are not in the files. If the files list
        `alerts`, the same goes for alerts whose selector has every `--label`. If they list
        `grants`, others' grants go from all that the files define or give a grant on.
    label
        What `--prune` may delete.
    """
    definitions, selector = _read(files, prune, label)
    steps: list[Step] = []
    async with remote.connect() as connection:
        plan = await _plan(connection, definitions, selector)
        try:
            with progress("Applying", len(plan)) as advance:
                async for step in carry_out(connection, plan):
                    steps.append(step)
                    advance(1)
                    if not remote.json:
                        show_done(step)
        except BaseException:
            if steps:
                note(f"Stopped after {tally(steps, '{}d')}. Apply again to do the rest.")
            raise
    unchanged = len(definitions) - sum(step.action != "delete" for step in steps)
    if remote.json:
        print_json({"changes": [step.as_json() for step in steps], "unchanged": unchanged})
    else:
        say(f"{tally(steps, '{}d') or 'Nothing to change'}; {unchanged:,} unchanged.")


async def diff(
    *files: Path, prune: bool = False, label: Pairs = (), remote: Remote = DEFAULT_REMOTE
) -> Exit:
    """Show what `apply` would change. Exits with 1 if it would change anything.

    Parameters
    ----------
    files
        YAML or JSON with lists such as `behaviors` and `schedules`. `-` is standard input.
    prune
        Also show what `apply --prune` would delete.
    label
        What `--prune` looks at.
    """
    definitions, selector = _read(files, prune, label)
    async with remote.connect() as connection:
        plan = await _plan(connection, definitions, selector)
        steps = await differences(connection, definitions, plan)
    if remote.json:
        print_json({"changes": [step.as_json() for step in steps]})
    elif steps:
        for step in steps:
            show_difference(step)
        say(f"{tally(steps, 'to {}')}.")
    return Exit.FAILED if steps else Exit.OK


async def export(*, label: Pairs = (), remote: Remote = DEFAULT_REMOTE) -> None:
    """Print the server's definitions for `apply`. Secrets are named, never written.

    Parameters
    ----------
    label
        Only the schedules that have every one of these, the alerts whose selector has them, and
        the behaviors of both.
    """
    labels = parse_labels(label)
    async with remote.connect() as connection:
        document = await export_document(connection, labels)
    if remote.json:
        print_json(document)
    else:
        # `apply` reads UTF-8, whatever the locale is.
        sys.stdout.buffer.write(to_yaml(document).encode())


def _read(
    files: Sequence[Path], prune: bool, label: Sequence[str]
) -> tuple[FileSet, dict[str, str]]:
    if not files:
        raise Invalid("name at least one file, or - for standard input")
    if prune != bool(label):
        raise Invalid("--prune and --label KEY=VALUE go together: the label says what may go")
    selector = parse_labels(label)
    # Nearly all that is made from here on is kept, so looking for garbage would be time lost.
    gc.set_threshold(200_000)
    definitions = read_definitions(files)
    if prune and definitions.empty_files:
        empty = name_of(definitions.empty_files[0])
        raise Invalid(f"{empty} defines nothing: was it cut short? Leave it out to prune")
    if prune and not definitions.of(SCHEDULES):
        raise Invalid("the files have no schedules, so --prune would delete all that match")
    return definitions, selector


async def _plan(connection: Connection, files: FileSet, prune: dict[str, str]) -> Plan:
    with progress("Checking", len(files)) as advance:
        plan = await make_plan(connection, files, prune, advance)
    for remark in plan.remarks:
        note(remark)
    return plan
