"""The dates of a country's or a region's public holidays, from the `holidays` package."""

import re
import warnings
from datetime import date
from functools import lru_cache

from tocsin.domain.errors import Invalid

_FIRST_YEAR = 2001


@lru_cache(maxsize=32)
def public_holidays(place: str) -> tuple[tuple[date, ...], date]:
    """Returns the dates, and the last date up to which they are complete."""
    country, _, region = place.partition("-")
    unknown = f"holidays: {place[:40]!r} is not a known country or region"
    with warnings.catch_warnings(record=True) as doubts:
        warnings.simplefilter("ignore")
        import holidays  # Only a process that puts a calendar pays for loading it.

        if not (re.fullmatch("[A-Z]{2}(-.+)?", place) and hasattr(holidays, country)):
            advice = "write its ISO 3166 code in capitals, such as US or DE-BY"
            raise Invalid(f"{unknown}: {advice}", field="holidays")
        whole = holidays.country_holidays(country)
        if region and region not in whole.subdivisions:
            regions = ", ".join(whole.subdivisions) or "none"
            raise Invalid(f"{unknown}: the regions of {country} are {regions}", field="holidays")

        # The package warns of a year for which its tables lack some holidays.
        warnings.simplefilter("always", UserWarning)
        dates: list[date] = []
        last_year = _FIRST_YEAR - 1
        for year in range(_FIRST_YEAR, whole.end_year + 1):
            found = holidays.country_holidays(country, region or None, year)
            if doubts:
                break
            dates += sorted(found)
            last_year = year
    return tuple(dates), date(last_year, 12, 31)
