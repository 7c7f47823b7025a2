"""Many different cron expressions, in many zones, that are all next due at the same moment."""

import random
from datetime import datetime
from importlib.resources import files
from itertools import cycle

from tocsin.domain.zones import load_zone

_WEEKDAYS = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")


def coinciding(due: datetime, count: int) -> list[tuple[str, str]]:
    """Pairs of expression and zone. No text repeats, and none is due in the 10 minutes before."""
    choices = random.Random(0)
    names = [name for name in files("tzdata").joinpath("zones").read_text().split() if "/" in name]
    choices.shuffle(names)
    zones: dict[str, str] = {}
    for name in cycle(names):
        if len(zones) == count:
            break
        local = due.astimezone(load_zone(name))
        # A fixed time that the clocks show twice is due only the first time.
        if not local.fold:
            zones.setdefault(_matching(local, choices), name)
    return list(zones.items())


def _matching(local: datetime, choices: random.Random) -> str:
    minutes = f"{local.minute},{(local.minute + choices.randint(10, 50)) % 60}"
    two_hours = f"{local.hour},{(local.hour + choices.randint(2, 22)) % 24}"
    hours = choices.choice([str(local.hour), two_hours, "*"])
    days = choices.choice(["* * *", f"{local.day} * *", f"* * {_WEEKDAYS[local.weekday()]}"])
    return f"{local.second} {minutes} {hours} {days}"
