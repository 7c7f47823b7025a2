"""All the processes that one child of this process has started, wherever they went."""

import ctypes
import os
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """A descendant whose parent ends then becomes this process's child, and so can be found."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))


class Descendants:
    """The child must lead a session of its own, so that their process groups hold nobody else."""

    def __init__(self, child: int) -> None:
        self._child = child
        self._groups = {child}
        self.status: int | None = None
        """The child's exit status, or the negative of the signal that ended it."""

    def reap(self) -> bool:
        """Collects those that have ended, and says whether any child is left."""
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._child and self.status is None:
                    self.status = os.waitstatus_to_exitcode(ended[1])
            return True
        return False

    def signal(self, number: int) -> bool:
        """Says whether any was there. It goes by groups, which a fork cannot outrun.

        A group is forgotten once it is empty, since its id may then be given to a stranger.
        """
        groups, self._groups = self._groups | _groups_below(os.getpid()), set()
        for group in groups:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group, number)
                self._groups.add(group)
        return bool(self._groups)


def _groups_below(ancestor: int) -> set[int]:
    children = defaultdict(list)
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, ValueError):  # It has ended meanwhile.
            # The fields follow the program's name, which is in brackets and may hold anything.
            _, parent, group, *_ = (process / "stat").read_bytes().rpartition(b")")[2].split()
            children[int(parent)].append((int(process.name), int(group)))
    found = children.pop(ancestor, [])
    for pid, _group in found:
        found.extend(children.pop(pid, []))
    return {group for _pid, group in found}
