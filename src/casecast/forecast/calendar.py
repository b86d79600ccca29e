"""Weekends, public holidays and the user's own event days. Days are counted from 1970."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from casecast.arrays import Bools, Floats, Ints
from casecast.errors import CasecastError
from casecast.notes import quoted

if TYPE_CHECKING:
    from holidays import HolidayBase

Events = Iterable[object] | Mapping[str, Iterable[object]]
_EPOCH = dt.date(1970, 1, 1)
_FEWEST_REGIONS = 0.2


@dataclass(frozen=True)
class Occasion:
    name: str
    rest: float  # how far it is taken to be a day off, until a series has shown otherwise


@dataclass(frozen=True)
class Calendar:
    country: str | None
    events: dict[str, list[int]]

    @classmethod
    def of(cls, country: str | None, events: Events | None) -> Calendar:
        if country:
            _weekend(country)  # refuses an unknown country before any work
        if events is None:
            return cls(country, {})
        named = events if isinstance(events, Mapping) else {"event": events}
        return cls(country, {str(name): _days(dates) for name, dates in named.items()})

    @property
    def weekend(self) -> list[int]:
        return sorted(_weekend(self.country)) if self.country else [5, 6]

    def holidays(self, days: Ints) -> Bools:
        """Those of the country, or of most of its regions."""
        return self.rest(days, {}) > 0.5

    def occasions(self, first: int, last: int) -> dict[int, Occasion]:
        """By day: holidays, the days between them and a weekend, and the turn of the year."""
        years = range(1970 + int((first - 2) // 365.2425), 1971 + int((last + 2) // 365.2425))
        return {
            day: occasion
            for year in years
            for day, occasion in _occasions(self.country, year).items()
            if first <= day <= last
        }

    def rest(self, days: Ints, learned: dict[str, float]) -> Floats:
        """How far each occasion is a day off, from 0 to 1; NaN on other days."""
        first, last = int(days.min()), int(days.max())
        by_day = np.full(last - first + 1, np.nan)
        for day, occasion in self.occasions(first, last).items():
            by_day[day - first] = learned.get(occasion.name, occasion.rest)
        return np.asarray(by_day[days - first])


def weekdays(days: Ints) -> Ints:
    """Monday is 0."""
    return (days + 3) % 7


def _days(dates: object) -> list[int]:
    """Each is a date, or a range written 2025-12-24..2026-01-02."""
    days: set[int] = set()
    for date in dates if isinstance(dates, Iterable) and not isinstance(dates, str) else [dates]:
        try:
            ends = [dt.datetime.fromisoformat(end.strip()[:10]).date() for end in str(date).split("..")]
        except ValueError as error:
            raise CasecastError(
                f"The event day {str(date)!r} is not a date; write 2025-12-24, or 2025-12-24..2026-01-02."
            ) from error
        if not 0 <= (ends[-1] - ends[0]).days <= 3660:
            raise CasecastError(f"The event days {date} run backwards or past ten years; correct the range.")
        days.update(range((ends[0] - _EPOCH).days, (ends[-1] - _EPOCH).days + 1))
    return sorted(days)


@cache
def _weekend(country: str) -> tuple[int, ...]:
    return tuple(_library(country).weekend)


@cache
def _occasions(country: str | None, year: int) -> dict[int, Occasion]:
    new_year, next_year = ((dt.date(each, 1, 1) - _EPOCH).days for each in (year, year + 1))
    around = [new_year + 1, new_year + 2, next_year - 10, next_year - 9]
    found = dict.fromkeys(around, Occasion("around the year's end", 0.2))
    found |= dict.fromkeys([new_year, *range(next_year - 8, next_year)], Occasion("the year's end", 0.45))
    if not country:
        return found
    holidays = _holidays(country, year)
    for day, holiday in holidays.items():
        for way in -1, 1:
            between, beyond = weekdays(np.array([day + way, day + 2 * way]))
            if holiday.rest > 0.5 and between not in _weekend(country) and beyond in _weekend(country):
                found.setdefault(day + way, Occasion("a bridge", 0.15))
    return found | holidays


def _holidays(country: str, year: int) -> dict[int, Occasion]:
    """Without a region, those of a good part of the regions count too: GB itself has no Easter Monday."""
    national = _library(country, year)
    regions = (
        [] if national.subdiv else [_library(f"{country}-{name}", year) for name in national.subdivisions]
    )
    found = {}
    for (date, name), count in Counter(pair for region in regions for pair in region.items()).items():
        if (share := count / len(regions)) > _FEWEST_REGIONS:
            found[date] = name, 0.8 if share > 0.6 else 0.15
    found |= {date: (name, 0.8) for date, name in national.items()}
    # "Christmas Day (observed)" is the same occasion.
    return {(date - _EPOCH).days: Occasion(name.split(" (")[0], rest) for date, (name, rest) in found.items()}


def _library(country: str, year: int | None = None) -> HolidayBase:
    import holidays

    code, *region = re.split("[-_]", country.strip().upper(), maxsplit=1)
    try:
        regions = holidays.country_holidays(code).subdivisions
    except (NotImplementedError, TypeError) as error:
        raise CasecastError(
            f"No holidays are known for {country!r}; give an ISO code such as DE or US-MA."
        ) from error
    known = {name.upper(): name for name in regions}
    if region and region[0] not in known:
        raise CasecastError(
            f"{code} has no region {region[0]!r}; give {code} alone or with one of {quoted(regions, 60)}."
        )
    # Models store the names, which would otherwise follow the machine's language.
    subdivision = known[region[0]] if region else None
    return holidays.country_holidays(code, subdiv=subdivision, years=year, language="en_US")
