"""Calendars."""

from datetime import date

from tocsin.api.convert.reading import from_message, naming_every_wrong_field
from tocsin.api.convert.writing import to_message
from tocsin.domain.calendar import Calendar, StoredCalendar, check_calendar
from tocsin.v1 import calendar_pb2 as pb

_UPCOMING = 20


def read_calendar(message: pb.Calendar) -> Calendar:
    with naming_every_wrong_field(
        message, lambda rest: check_calendar(from_message(Calendar, rest))
    ):
        return from_message(Calendar, message)


def calendar_message(stored: StoredCalendar, today: date | None = None) -> pb.Calendar:
    """It has its upcoming holidays only if `today` is given."""
    upcoming = [day for day in stored.holiday_dates if day >= today][:_UPCOMING] if today else None
    return to_message(pb.Calendar, stored.calendar, stored, upcoming_holidays=upcoming)
