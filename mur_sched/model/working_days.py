"""Which days are working days. `holidays` takes a while to import, so that waits until a country is named."""

import warnings
from datetime import date, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple

from mur_sched.errors import nearest
from mur_sched.model.day_patterns import MONDAY_TO_FRIDAY
from mur_sched.model.text import quoted

# What becomes of a slot on another day: it is dropped, or moved to the working day before it or after it.
# With `except-holidays`, only the slots of public holidays are dropped, and those of weekends stay.
WorkdayRule = Literal["only", "before", "after", "except-holidays"]

# People call these countries, while `holidays` has them as regions.
_PARTS_OF_THE_UK = {"england": "GB-ENG", "scotland": "GB-SCT", "wales": "GB-WLS", "northernireland": "GB-NIR"}


@lru_cache(maxsize=64)
def parse_country(text: str) -> str:
    """`TW`, or `DE-BY` with a region. Names are taken too."""
    import holidays

    codes = _country_codes()
    country, _, region = _PARTS_OF_THE_UK.get(_as_key(text), text).strip().partition("-")
    if _as_key(text) in codes:  # some names have a hyphen
        country, region = text, ""
    if _as_key(country) not in codes:
        meant = nearest(_as_key(country), codes, cutoff=0.4)
        hint = f"Did you mean `{codes[meant]}` ({_name_of(codes[meant])})?" if meant else "Write it like TW or DE-BY."
        raise ValueError(f"The holidays of {quoted(country)} are not known. {hint}")
    code = codes[_as_key(country)]
    if not region:
        return code

    calendar = holidays.country_holidays(code)
    regions = {_as_key(each): each for each in calendar.subdivisions}
    regions |= {_as_key(name): each for name, each in calendar.subdivisions_aliases.items()}
    if _as_key(region) not in regions:
        meant = nearest(_as_key(region), regions)
        known = ", ".join(calendar.subdivisions) or "none"
        hint = f"Did you mean `{code}-{regions[meant]}`?" if meant else f"Its regions: {known}."
        raise ValueError(f"{_name_of(code)} has no region {quoted(region)}. {hint}")
    return f"{code}-{regions[_as_key(region)]}"


def is_working_day(day: date, country: str | None) -> bool:
    """Without a country, they are Monday to Friday."""
    if country is None:
        return day.weekday() in MONDAY_TO_FRIDAY
    return day in _year_of(country, day.year).working_days


def is_holiday(day: date, country: str | None) -> bool:
    return country is not None and day in _year_of(country, day.year).holidays


def nearest_working_day(day: date, direction: Literal["before", "after"], country: str | None) -> date:
    """`day` itself, if it is one."""
    while not is_working_day(day, country):
        day += timedelta(days=1 if direction == "after" else -1)
    return day


class _Year(NamedTuple):
    working_days: frozenset[date]
    holidays: frozenset[date]


@lru_cache(maxsize=128)
def _year_of(country: str, year: int) -> _Year:
    import holidays

    code, _, region = country.partition("-")
    days = map(date.fromordinal, range(date(year, 1, 1).toordinal(), date(year, 12, 31).toordinal() + 1))
    with warnings.catch_warnings(action="ignore"):  # of years for which a lunar holiday is not known yet
        calendar = holidays.country_holidays(code, subdiv=region or None, years=year)
        return _Year(frozenset(filter(calendar.is_working_day, days)), frozenset(calendar))


@lru_cache(maxsize=1)
def _country_codes() -> dict[str, str]:
    """By each name and code, the code of two letters."""
    from holidays.registry import COUNTRIES

    return {_as_key(name): names[1] for key, names in COUNTRIES.items() for name in (key, *names)}


def _name_of(code: str) -> str:
    from holidays.registry import COUNTRIES

    return next(key.replace("_", " ").title() for key, names in COUNTRIES.items() if names[1] == code)


def _as_key(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
