"""An edit of a calendar that many schedules name: how soon it is answered, and what it delays."""

from datetime import UTC, datetime
from functools import partial

from bench.figures import Rows
from bench.seeding import seed_idle
from bench.stage import Stage
from bench.systems import PATIENCE, Tocsin, start_tocsin
from bench.workloads.holds import among_steady_runs
from tocsin.v1.calendar_pb2 import PutCalendarRequest

UNEDITED, EDITED = "no edit", "edited twice"

_CALENDAR = "days-off"


async def calendars(stage: Stage) -> Rows:
    today = {"first_date": str(datetime.now(UTC).date())}
    edits = partial(_put, holidays="DE-BY", dates=[today]), partial(_put, weekends=True)
    async with stage.databases.fresh() as url:
        async with start_tocsin(url) as tocsin:
            _put(tocsin)
        rules = {"calendars": [_CALENDAR], "on_excluded": "ON_EXCLUDED_NEXT_DAY"}
        await seed_idle(url, stage.sizes.held_schedules, **rules)
        for _ in range(stage.rounds):
            yield UNEDITED, await among_steady_runs(stage, url)
            yield EDITED, await among_steady_runs(stage, url, *edits)


def _put(tocsin: Tocsin, **fields: object) -> None:
    request = PutCalendarRequest(calendar={"calendar_id": _CALENDAR, **fields})
    tocsin.server.api.calendars.PutCalendar(request, timeout=PATIENCE)
