"""Finds what dispatch has to do, without always searching from the beginning of time.

While another program holds a snapshot, as a backup does, every past wake time stays in the index.
So a round's search begins where the last one found something. A wake time that is set before that
comes with a hint. Since hints can be lost, a loop that holds up no round searches everything.
"""

import asyncio
from datetime import datetime, timedelta

from tocsin.domain.limits import FIRST_TIME, LAST_TIME
from tocsin.engine import loops
from tocsin.engine.context import Context
from tocsin.store import agendas
from tocsin.store.hints import Hint
from tocsin.store.transaction import Transaction

# Most wake times are set to the present, by a transaction that commits well within this.
_SLACK = timedelta(seconds=1)


class WakeSearch:
    def __init__(self, context: Context) -> None:
        self._database = context.database
        self._cycle = context.settings.schedule_cycle.total_seconds()
        self._found, self._hinted = FIRST_TIME, LAST_TIME
        self._surveys = 0
        self._hints_missed = asyncio.Event()
        context.database.subscribers.append(self._on_hint)

    async def survey(self, transaction: Transaction, now: datetime, most: int) -> agendas.Survey:
        since = min(self._found, self._hinted, now - _SLACK)
        self._found, self._hinted = since, LAST_TIME
        number = self._surveys = self._surveys + 1
        survey = await agendas.survey(transaction, since, now, most)
        # One that began later may have had a hint of something that this one could not yet see.
        if number == self._surveys:
            self._found = min(survey.earliest, now - _SLACK)
        return survey

    async def search_everything(self) -> None:
        """Once a cycle, or less often if it is slow and no hint is known to have been missed."""
        self._hints_missed.clear()
        async with self._database.transaction(
            read_only=True, for_loop=True, batch=1
        ) as transaction:
            earliest, seconds = await agendas.earliest_wake_time(transaction)
        if earliest < self._found:
            self._database.publish(Hint(earliest))
        sooner, later = sorted([seconds / loops.FULL_SEARCH_SHARE, self._cycle])
        await asyncio.sleep(sooner)
        await loops.wait(self._hints_missed, later - sooner)

    def _on_hint(self, hint: Hint) -> None:
        # The first time is no wake time, but a call to look.
        if hint.wake_time == FIRST_TIME:
            self._hints_missed.set()
        elif hint.wake_time:
            self._hinted = min(self._hinted, hint.wake_time)
