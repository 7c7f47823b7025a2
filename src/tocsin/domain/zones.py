"""Time zones by IANA name, from the tzdata package alone, so that all replicas agree."""

from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from tocsin.domain.errors import Invalid

_LONGEST_QUOTE = 40


# Unbounded, since only the few hundred real names return.
@cache
def load_zone(name: str) -> ZoneInfo:
    if name not in _names():
        raise Invalid(f"{name[:_LONGEST_QUOTE]!r} is not an IANA time zone: {_advice(name)}")
    with files("tzdata").joinpath("zoneinfo", *name.split("/")).open("rb") as file:
        return ZoneInfo.from_file(file, key=name)


@cache
def _names() -> frozenset[str]:
    return frozenset(files("tzdata").joinpath("zones").read_text("ascii").split())


def _advice(name: str) -> str:
    typed = "_".join(name[:_LONGEST_QUOTE].lower().split())
    zones = {zone.lower(): zone for zone in sorted(_names())}
    if typed in zones:
        return f"did you mean {zones[typed]!r}?"
    # The nearest name to an offset or an abbreviation is some other offset: "Etc/GMT+2" is two
    # hours behind UTC, and "PST" is one letter from "EST". So only places are guessed at.
    places = {
        lower.rpartition("/")[2]: zone
        for lower, zone in zones.items()
        if "/" in zone and not zone.startswith("Etc/")
    }
    if nearest := get_close_matches(typed.rpartition("/")[2], places, n=1, cutoff=0.8):
        return f"did you mean {places[nearest[0]]!r}?"
    return "name a place, such as 'Europe/Paris' or 'America/New_York', or write 'UTC'"
