"""A calendar: dates that many schedules exclude."""

from datetime import date, datetime

from msgspec import Struct

from tocsin.domain import limits
from tocsin.domain.errors import Checks
from tocsin.domain.excluded_dates import ExcludedDates
from tocsin.domain.schedule import Exclusion, check_date_ranges


class Calendar(Struct, frozen=True, omit_defaults=True):
    calendar_id: str
    dates: tuple[Exclusion, ...] = ()
    holidays: str = ""
    weekends: bool = False


class StoredCalendar(Struct, frozen=True):
    calendar: Calendar
    holiday_dates: tuple[date, ...]
    """As they were when it was put, so that replicas with different packages agree."""
    holidays_known_until: date | None
    etag: str
    create_time: datetime
    update_time: datetime

    def excluded_dates(self) -> ExcludedDates:
        calendar = self.calendar
        ranges = [(dates.first_date, dates.last_date) for dates in calendar.dates]
        return ExcludedDates.of(
            [*ranges, *((day, day) for day in self.holiday_dates)],
            calendar.calendar_id,
            weekends=calendar.weekends,
            known_until=self.holidays_known_until or date.max,
        )


def check_calendar(calendar: Calendar) -> None:
    with Checks() as check:
        check(limits.check_id, "calendar_id", calendar.calendar_id)
        check(check_date_ranges, "dates", calendar.dates)
        check(limits.check_text, "holidays", calendar.holidays)


def changed_fields(old: StoredCalendar, new: StoredCalendar) -> list[str]:
    def compared(stored: StoredCalendar) -> dict[str, object]:
        calendar = stored.calendar
        holidays = calendar.holidays, stored.holiday_dates, stored.holidays_known_until
        return {"dates": calendar.dates, "holidays": holidays, "weekends": calendar.weekends}

    before = compared(old)
    return [name for name, value in compared(new).items() if value != before[name]]
