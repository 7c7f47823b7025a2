"""Every kind, in the order of storing: each comes after those that it refers to."""

from typing import Any

from tocsin.files.kinds.alerts import ALERTS
from tocsin.files.kinds.behaviors import BEHAVIORS
from tocsin.files.kinds.calendars import CALENDARS
from tocsin.files.kinds.grants import GRANTS
from tocsin.files.kinds.kind import EntryKind
from tocsin.files.kinds.namespaces import NAMESPACES
from tocsin.files.kinds.schedules import SCHEDULES

KINDS: tuple[EntryKind[Any], ...] = (NAMESPACES, BEHAVIORS, CALENDARS, SCHEDULES, ALERTS, GRANTS)
