"""Weekends, public holidays and the user's own event days. Days are counted from 1970."""

import datetime as dt
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from casecast.arrays import Bools, Ints
from casecast.errors import CasecastError
from casecast.notes import quoted

if TYPE_CHECKING:
    from holidays import HolidayBase

Events = Iterable[object] | Mapping[str, Iterable[object]]
_EPOCH = dt.date(1970, 1, 1)


@dataclass(frozen=True)
class Calendar:
    country: str | None
    events: dict[str, list[int]]

    @classmethod
    def of(cls, country: str | None, events: Events | None) -> "Calendar":
        if country:
            _weekend(country)  # refuses an unknown country before any work
        if events is None:
            return cls(country, {})
        named = events if isinstance(events, Mapping) else {"event": events}
        return cls(country, {str(name): _days(dates) for name, dates in named.items()})

    def weekends(self, days: Ints) -> Bools:
        return np.isin(np.arange(7), _weekend(self.country) if self.country else (5, 6))[weekdays(days)]

    def holidays(self, days: Ints) -> Bools:
        if not self.country:
            return np.zeros(len(days), bool)
        first, last = (1970 + int(day // 365.2425) for day in (days[0] - 2, days[-1] + 2))
        return np.isin(
            days, [day for year in range(first, last + 1) for day in _holidays(self.country, year)]
        )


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
def _holidays(country: str, year: int) -> list[int]:
    return [(date - _EPOCH).days for date in _library(country, year)]


def _library(country: str, year: int | None = None) -> "HolidayBase":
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
    return holidays.country_holidays(code, subdiv=known[region[0]] if region else None, years=year)
