"""Gaps in a known column's future, as where the weather forecast ends before the horizon does."""

from dataclasses import dataclass

import numpy as np

from casecast.arrays import (
    Bools,
    Floats,
    carried_on,
    last_present,
    next_present,
    present_mean,
    ratio,
    trailing_mean,
)
from casecast.forecast.horizon import Horizon
from casecast.forecast.task import Task
from casecast.tables.readings import Track
from casecast.tables.spans import DAY

_WEEK_LASTS = 4  # days: the half-life of the last week's departure from the season
_FURTHEST, _SELDOM = 5, 0.4  # in standard deviations, and a share of the days
_NEARBY_DAYS, _MOST_YEARS, _JUDGED_CYCLES = 10, 10, 60


@dataclass(frozen=True)
class Filling:
    """From the origin on."""

    values: Floats
    low: Floats  # a standard deviation either way, where they were not given
    high: Floats


def fillings(track: Track, origin: int, task: Task) -> dict[str, Filling]:
    found = {}
    for column in (name for name in task.known if name not in task.labels):
        present = ~np.isnan(track.window(column, origin, track.stop))
        if not present.all() and _in_long_gap(present, task.horizon.cycle).any():
            found[column] = _filled(track, column, origin, task.horizon)
    return found


def _filled(track: Track, column: str, origin: int, horizon: Horizon) -> Filling:
    """The values on either side fade into their week's daily course, and that into earlier years' season."""
    cycle, past = horizon.cycle, _JUDGED_CYCLES * horizon.cycle
    start, cycles = origin - past, _JUDGED_CYCLES - (origin - track.stop) // cycle
    values = track.window(column, start, start + cycles * cycle)
    present, step_days = ~np.isnan(values), horizon.step.mean_seconds / DAY
    last, following = last_present(present), next_present(present)
    since = np.arange(len(values)) - last
    until = np.where(following < len(values), following - np.arange(len(values)), np.inf)
    usual, scatter = _usual(
        values, _season(track, column, start, len(values), horizon), since * step_days, cycle
    )

    # In units of the scatter at each time of day, so that a cloudy noon says nothing of the night.
    departures = np.nan_to_num(ratio(values - usual, scatter)).clip(-_FURTHEST, _FURTHEST)
    kept = _kept_a_step(departures, present & (scatter > 0), cycle)
    before, after = kept**since, kept**until
    both = np.maximum(1 - (before * after) ** 2, 1e-9)
    shares = before * (1 - after**2) / both, after * (1 - before**2) / both
    departure = shares[0] * departures[last] + shares[1] * departures.take(following, mode="clip")
    doubt = np.sqrt(np.maximum(1 - shares[0] * before - shares[1] * after, 0))

    is_filled, ahead = _in_long_gap(present, cycle), slice(past, track.stop - start)
    extent = (each.reduce(track.columns[column]) for each in (np.fmin, np.fmax))
    filled = np.clip(usual + scatter * (departure + np.array([[0], [-1], [1]]) * doubt), *extent)
    return Filling(*np.where(is_filled, filled, values)[:, ahead])


def _usual(values: Floats, season: Floats, days_since: Floats, cycle: int) -> tuple[Floats, Floats]:
    """What to expect so many days after the last value, and the standard deviation around that."""

    def by_time_of_day(each: Floats) -> Floats:
        return np.resize(present_mean(each.reshape(-1, cycle), axis=0), len(values))

    means = trailing_mean(values.reshape(-1, cycle), 7)
    week = np.where(np.isnan(means).all(axis=0), np.nan, carried_on(means.T).T).ravel()
    week_left = np.where(np.isnan(season), 1, 0.5 ** np.minimum(days_since / _WEEK_LASTS, 50))
    usual = week_left * week + (1 - week_left) * np.nan_to_num(season)
    from_week, from_season = (
        np.nan_to_num(by_time_of_day(each**2)) for each in (values[cycle:] - week[:-cycle], values - season)
    )
    variance = week_left * from_week + (1 - week_left) * np.where(from_season > 0, from_season, from_week)
    # Rain is mostly none. Its mean would be a drizzle that never stops, so that serves as the scatter.
    above = values - (least := np.fmin.reduce(values))
    is_mostly_off = by_time_of_day(np.sign(above)) < _SELDOM
    return np.where(is_mostly_off, least, usual), np.where(
        is_mostly_off, by_time_of_day(above), np.sqrt(variance)
    )


def _kept_a_step(departures: Floats, telling: Bools, cycle: int) -> float:
    """How much of a departure lasts. A shower is over sooner than a cold spell."""

    def judged_at(lag: int) -> float:
        both = telling[lag:] & telling[:-lag]
        earlier, later = departures[:-lag][both], departures[lag:][both]
        return float(np.clip(ratio(earlier @ later, earlier @ earlier, otherwise=0), 0.01, 0.95) ** (1 / lag))

    return max(judged_at(max(cycle // part, 1)) for part in (1, 4))


def _season(track: Track, column: str, start: int, length: int, horizon: Horizon) -> Floats:
    """The mean of earlier years around the same dates, at the same time of day."""
    cycle, seconds = horizon.cycle, horizon.step.mean_seconds * horizon.cycle
    nearby, years = _NEARBY_DAYS * DAY // seconds, []
    for year in range(1, _MOST_YEARS + 1):
        first = start - (round(year * 365.25 * DAY / seconds) + nearby) * cycle
        years.append(track.window(column, first, first + length + 2 * nearby * cycle))
    by_cycle = present_mean(np.array(years), axis=0).reshape(-1, cycle)
    return trailing_mean(by_cycle, 2 * nearby + 1)[2 * nearby :].ravel()


def _in_long_gap(present: Bools, cycle: int) -> Bools:
    """Over two steps and three hours, or up to the end. A `Window` interpolates the others."""
    after = next_present(present)
    return np.asarray(
        ~present & ((after - last_present(present) > max(cycle // 8, 2) + 1) | (after == len(present)))
    )
