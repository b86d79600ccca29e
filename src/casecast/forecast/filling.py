"""Long gaps in a known column's future, as where the weather forecast ends before the horizon does."""

from dataclasses import dataclass

import numpy as np

from casecast.arrays import Bools, Floats, carried_on, last_present, next_present, present_mean, trailing_mean
from casecast.forecast.horizon import Horizon
from casecast.forecast.task import Task
from casecast.tables.readings import Track
from casecast.tables.spans import DAY

# Half-lives in days: of the last value's departure from its week, and of that week's from the season.
_MOMENT_LASTS, _WEEK_LASTS = 1, 4
_NEARBY_DAYS, _MOST_YEARS, _JUDGED_CYCLES = 10, 10, 60


@dataclass(frozen=True)
class Filling:
    """From the origin on."""

    values: Floats
    errors: Floats  # their standard deviations, and 0 where they were given


def fillings(track: Track, origin: int, task: Task) -> dict[str, Filling]:
    found = {}
    for column in (name for name in task.known if name not in task.labels):
        present = ~np.isnan(track.window(column, origin, track.stop))
        if not present.all() and _in_long_gap(present, task.horizon.cycle).any():
            found[column] = _filled(track, column, origin, task.horizon)
    return found


def _filled(track: Track, column: str, origin: int, horizon: Horizon) -> Filling:
    """The last value fades into its week's daily course, and that into the season of earlier years."""
    cycle, past = horizon.cycle, _JUDGED_CYCLES * horizon.cycle
    start, cycles = origin - past, _JUDGED_CYCLES - (origin - track.stop) // cycle
    values = track.window(column, start, start + cycles * cycle)
    present, season = ~np.isnan(values), _season(track, column, start, len(values), horizon)
    last = last_present(present)
    days = (np.arange(len(values)) - last) * horizon.step.mean_seconds / DAY
    moment_left, week_left = (0.5 ** np.minimum(days / each, 50) for each in (_MOMENT_LASTS, _WEEK_LASTS))
    week_left[np.isnan(season)] = 1

    means = trailing_mean(values.reshape(-1, cycle), 7)
    week = np.where(np.isnan(means).all(axis=0), np.nan, carried_on(means.T).T).ravel()
    filled = week_left * week + (1 - week_left) * np.nan_to_num(season)
    filled += moment_left * np.nan_to_num(values - week)[last]
    from_week, from_season = (
        np.nan_to_num(present_mean(each**2)) for each in (values[cycle:] - week[:-cycle], values - season)
    )
    variance = (1 - moment_left**2) * (week_left * from_week + (1 - week_left) * (from_season or from_week))
    is_filled, ahead = _in_long_gap(present, cycle), slice(past, track.stop - start)
    return Filling(np.where(is_filled, filled, values)[ahead], (is_filled * np.sqrt(variance))[ahead])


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
    """Over two steps and a quarter of a day, or up to the end. A `Window` interpolates the others."""
    after = next_present(present)
    return np.asarray(
        ~present & ((after - last_present(present) > max(cycle // 4, 2) + 1) | (after == len(present)))
    )
