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

_RECENT_LASTS = 4  # days: the half-life of the last week's departure from the season
_FURTHEST, _SELDOM = 5, 0.4  # in standard deviations, and a share of the days
_NEARBY_DAYS, _MOST_YEARS, _JUDGED_WEEKS = 10, 10, 9
_WEEKLY, _WHOLE = 0.7, 0.75  # shares of the change from day to day, and of a period's values


@dataclass(frozen=True)
class Filling:
    """From the origin on."""

    values: Floats
    others: Floats  # a row for a standard deviation either way, where numbers were not given; none for text


def fillings(track: Track, origin: int, task: Task) -> dict[str, Filling]:
    found = {}
    for column in task.known:
        present = ~np.isnan(track.window(column, origin, track.stop))
        if not present.all() and _in_long_gap(present, task.horizon.cycle).any():
            found[column] = _filling(track, column, origin, task)
    return found


def _filling(track: Track, column: str, origin: int, task: Task) -> Filling:
    horizon, week = task.horizon, 7 * task.horizon.cycle
    start = origin - _JUDGED_WEEKS * week
    values = track.window(column, start, track.stop + (origin - track.stop) % week)
    is_weekly = horizon.season == 7 and _is_weekly(values, horizon.cycle)
    if column in task.labels:  # other gaps in text are left to the `Window`, which mixes the categories
        filled = (_last_of_each(values.reshape(-1, week)) if is_weekly else values)[None]
    elif is_weekly:
        filled = _filled(values, np.nan * values, week, horizon)
    else:
        filled = _filled(values, _season(track, column, start, len(values), horizon), horizon.cycle, horizon)
    filled = filled.clip(*(each.reduce(track.columns[column]) for each in (np.fmin, np.fmax)))
    filled = np.where(_in_long_gap(~np.isnan(values), horizon.cycle), filled, values)
    ahead = filled[:, origin - start : track.stop - start]
    return Filling(ahead[0], ahead[1:])


def _is_weekly(values: Floats, cycle: int) -> bool:
    """As a plan or a tariff is, and no weather."""
    day, week = (present_mean(np.abs(values[lag:] - values[:-lag])) for lag in (cycle, 7 * cycle))
    return bool(week < _WEEKLY * day)


def _last_of_each(rows: Floats) -> Floats:
    """Row after row, where a gap takes the last value in its column, if there is any."""
    return np.where(np.isnan(rows).all(axis=0), np.nan, carried_on(rows.T).T).ravel()


def _filled(values: Floats, season: Floats, period: int, horizon: Horizon) -> Floats:
    """The expected values, the low and the high ones.

    The values on either side of a gap fade into the recent course, and that into earlier years' season.
    """
    present, step_days = ~np.isnan(values), horizon.step.mean_seconds / DAY
    last, following = last_present(present), next_present(present)
    since = np.arange(len(values)) - last
    until = np.where(following < len(values), following - np.arange(len(values)), np.inf)
    usual, scatter = _usual(values, season, since * step_days, period)

    # In units of the scatter at each time of day, so that a cloudy noon says nothing of the night.
    departures = np.nan_to_num(ratio(values - usual, scatter)).clip(-_FURTHEST, _FURTHEST)
    kept = _kept_a_step(departures, present & (scatter > 0), horizon.cycle)
    before, after = kept**since, kept**until
    both = np.maximum(1 - (before * after) ** 2, 1e-9)
    shares = before * (1 - after**2) / both, after * (1 - before**2) / both
    departure = shares[0] * departures[last] + shares[1] * departures.take(following, mode="clip")
    doubt = np.sqrt(np.maximum(1 - shares[0] * before - shares[1] * after, 0))
    return np.asarray(usual + scatter * (departure + np.array([[0], [-1], [1]]) * doubt))


def _usual(values: Floats, season: Floats, days_since: Floats, period: int) -> tuple[Floats, Floats]:
    """What to expect so many days after the last value, and the standard deviation around that."""

    def by_slot(each: Floats) -> Floats:
        return np.resize(present_mean(each.reshape(-1, period), axis=0), len(values))

    # A period with few values would move only their slots, and so bend the course.
    rows = values.reshape(-1, period)
    counts = np.isfinite(rows).sum(axis=1, keepdims=True)
    rows = np.where(counts >= _WHOLE * counts.max(), rows, np.nan)
    values, recent = rows.ravel(), _last_of_each(trailing_mean(rows, 7))
    left = np.where(np.isnan(season), 1, 0.5 ** np.minimum(days_since / _RECENT_LASTS, 50))
    usual = left * recent + (1 - left) * np.nan_to_num(season)
    from_recent, from_season = (
        np.nan_to_num(by_slot(each**2)) for each in (values[period:] - recent[:-period], values - season)
    )
    variance = left * from_recent + (1 - left) * np.where(from_season > 0, from_season, from_recent)
    # Rain is mostly none. Its mean would be a drizzle that never stops, so that serves as the scatter.
    above = values - (least := np.fmin.reduce(values))
    is_mostly_off = by_slot(np.sign(above)) < _SELDOM
    return np.where(is_mostly_off, least, usual), np.where(is_mostly_off, by_slot(above), np.sqrt(variance))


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
