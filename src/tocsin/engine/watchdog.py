"""Reports a dispatcher whose rounds keep failing, or whose round does not end."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from tocsin.store.health import Health, ProblemCause

_PATIENCE_SECONDS = 5


@dataclass
class Round:
    locked_out: bool = False
    """It got none of what is overdue, which a round that failed may still have had locked."""


class Watchdog:
    def __init__(self, health: Health) -> None:
        self._health = health
        self._timer: asyncio.TimerHandle | None = None
        self._failure = ""

    @contextmanager
    def round(self) -> Iterator[Round]:
        """From the start of a round, some round must succeed within the watchdog's patience."""
        if self._timer is None:
            self._arm()
        try:
            yield (watched := Round())
        except Exception as error:
            self._failure = str(error)
            raise
        if watched.locked_out and self._failure:
            return
        if self._timer:
            self._timer.cancel()
        self._timer, self._failure = None, ""
        self._health.clear(ProblemCause.DISPATCH_STUCK)

    def _arm(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, self._report)

    def _report(self) -> None:
        self._arm()
        causes = {problem.cause for problem in self._health.problems if problem.stops_runs}
        if causes - {ProblemCause.DISPATCH_STUCK}:
            # That problem is the reason, and a second report would only distract from it.
            self._health.clear(ProblemCause.DISPATCH_STUCK)
        elif self._failure:
            detail = f"every round of dispatch fails: {self._failure}"
            self._health.report(ProblemCause.DISPATCH_STUCK, detail)
        else:
            detail = f"a round of dispatch has not ended after {_PATIENCE_SECONDS} s"
            self._health.report(ProblemCause.DISPATCH_STUCK, detail)
