"""Finds what dispatch has to do, without always searching from the beginning of time.

While another program holds a snapshot, as a backup does, every past wake time stays in the index.
So a search begins where the last one found something. A wake time that is set before that comes
with a hint, and since hints can be lost, a small share of the time goes to searching everything.
"""

from datetime import datetime, timedelta

from tocsin.domain.limits import FIRST_TIME, LAST_TIME
from tocsin.engine.context import Context
from tocsin.store import agendas
from tocsin.store.clock import steady
from tocsin.store.hints import Hint
from tocsin.store.transaction import Transaction

# Most wake times are set to the present, by a transaction that commits well within this.
_SLACK = timedelta(seconds=1)
_SHARE = 0.02


class WakeSearch:
    def __init__(self, context: Context) -> None:
        self._cycle = context.settings.schedule_cycle.total_seconds()
        self._found, self._hinted = FIRST_TIME, LAST_TIME
        self._next_full_search = 0.0
        context.database.subscribers.append(self._on_hint)

    async def survey(self, transaction: Transaction, now: datetime, most: int) -> agendas.Survey:
        full = steady() >= self._next_full_search
        since = FIRST_TIME if full else min(self._found, self._hinted, now - _SLACK)
        self._found, self._hinted = since, LAST_TIME
        survey = await agendas.survey(transaction, since, now, most)
        self._found = min(survey.earliest, now - _SLACK)
        if full:
            self._next_full_search = steady() + min(survey.seconds / _SHARE, self._cycle)
        return survey

    def _on_hint(self, hint: Hint) -> None:
        # The first time is no wake time, but a call to look.
        if hint.wake_time and hint.wake_time > FIRST_TIME:
            self._hinted = min(self._hinted, hint.wake_time)
