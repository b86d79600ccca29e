"""A stretch of one series as the networks read it: a row for each local hour, day, week or month."""

from dataclasses import dataclass, replace

import numpy as np

from casecast.arrays import Floats, Ints, carried_on, ratio
from casecast.forecast.horizon import Horizon
from casecast.forecast.inputs.recipe import Recipe
from casecast.forecast.inputs.window import Window
from casecast.tables.spans import DAY, HOUR, MEAN_MONTH, WEEK

LEAD_IN = 44 * 24  # rows before an origin: the weeks that the networks read, and the weather before them
MOST_CYCLES_AHEAD = 731  # the pretrained network runs once for every case and period ahead
# The rest of a broken last hour has no known values, which matters in a horizon of up to so many.
FEW_HOURS = 4
_YEAR = 8766 * HOUR
_MIDWINTER = 22 * DAY  # or midsummer, in the south


def suits(horizon: Horizon) -> bool:
    step = horizon.step.mean_seconds
    in_whole_rows = HOUR % step == 0 or step % HOUR == DAY % step == 0 or DAY <= step <= 3 * MEAN_MONTH
    ends_well = horizon.reach % horizon.hour == 0 or horizon.reach > FEW_HOURS * horizon.hour
    return in_whole_rows and ends_well and horizon.cycles_ahead <= MOST_CYCLES_AHEAD


def rows_ahead(horizon: Horizon) -> tuple[int, int]:
    """The horizon's first row and its last, counted from the origin."""
    first, stop = horizon.gap * horizon.rows_a_step, horizon.reach * horizon.rows_a_step
    return first // horizon.hour, (stop - 1) // horizon.hour


@dataclass(frozen=True)
class Timeline:
    """Rows are counted from 1970, and begin at the same minute as the origins."""

    start: int
    row_seconds: int
    table: Floats  # (row, column): the target, three of the calendar, the events, the known, the past
    events: int
    known_count: int
    weather: int | None  # which known column the pretrained network reads
    is_weekly: bool

    @classmethod
    def of(cls, window: Window, recipe: Recipe, horizon: Horizon, origin: int) -> tuple[Timeline, Ints]:
        """With the rows of each of the window's places. A step of several rows stands in each of them."""
        each_step, seconds = horizon.rows_a_step, horizon.row_seconds
        wall = (window.wall[:, None] + seconds * np.arange(each_step)).ravel()
        rows = (wall - window.wall[origin] % seconds) // seconds
        if horizon.step.months:  # which differ in length
            rows = np.round(wall[0] / seconds).astype(int) + np.arange(len(wall))
        # When the clock goes back, the repeated hour could put a later reading before an origin.
        repeated = np.append(False, wall[1:] <= np.maximum.accumulate(wall)[:-1])
        target = np.where(repeated, np.nan, window.target.repeat(each_step))
        calendar = [
            np.maximum(window.weekend, window.rest),
            window.occasion | window.holiday,
            window.year_end,
        ]
        others = np.column_stack([*calendar, *window.events.values(), window.known, window.past]).repeat(
            each_step, axis=0
        )
        places, present = rows - rows.min(), ~np.isnan(target)
        counts = np.bincount(places)
        table = np.empty((len(counts), 1 + others.shape[1]), np.float32)
        table[:, 0] = ratio(np.bincount(places, np.nan_to_num(target)), np.bincount(places, present))
        table[:, 1:] = carried_on(ratio(np.array([np.bincount(places, each) for each in others.T]), counts)).T
        sizes = len(window.events), len(recipe.known)
        timeline = cls(int(rows.min()), seconds, table, *sizes, recipe.weather, recipe.is_weekly)
        return timeline, rows.reshape(-1, each_step)

    @classmethod
    def of_weeks(cls, target: Floats, weather: Floats) -> Timeline:
        table = np.column_stack([target, np.zeros((len(target), 3)), weather]).astype(np.float32)
        return cls(0, WEEK, table, events=0, known_count=1, weather=0, is_weekly=False)

    @property
    def stop(self) -> int:
        return self.start + len(self.table)

    @property
    def spans_a_year(self) -> bool:
        """Until it does, seasons learned from it would be extrapolated."""
        return len(self.table) * self.row_seconds > 0.95 * _YEAR

    @property
    def target(self) -> Floats:
        return self.table[:, 0]

    @property
    def calendar(self) -> Floats:
        """How far each row is off work; then flags for holidays, the year's end and each event."""
        return self.table[:, 1 : 4 + self.events]

    @property
    def known(self) -> Floats:
        return self.table[:, 4 + self.events :][:, : self.known_count]

    @property
    def past(self) -> Floats:
        return self.table[:, 4 + self.events + self.known_count :]

    def main_weather(self) -> Floats:
        """Where there is none, the time of year stands in, for rows of one or several days."""
        if self.weather is not None:
            return self.known[:, self.weather]
        years = (np.arange(self.start, self.stop) * self.row_seconds - _MIDWINTER) / _YEAR
        return np.asarray(np.cos(2 * np.pi * years) * (self.row_seconds not in (HOUR, WEEK, MEAN_MONTH)))

    def times_of_day(self, rows: Ints, count: int) -> Floats:
        return _waves(rows * self.row_seconds % DAY / DAY, count)

    def times_of_year(self, rows: Ints, count: int) -> Floats:
        return _waves(rows * self.row_seconds % _YEAR / _YEAR, count)

    def between(self, start: int, stop: int) -> Timeline:
        start = max(start, self.start)
        return replace(self, start=start, table=self.table[start - self.start : max(stop - self.start, 0)])

    def around(self, origins: Ints, rows: Ints) -> Timeline:
        """As much as forecasts of these rows from these origins read."""
        first = int(origins.min(initial=self.stop))
        return self.between(first - LEAD_IN, int(rows.max(initial=self.start)) + 24)

    def followed_by(self, newer: Timeline) -> Timeline:
        if newer.start <= self.start:
            return newer
        between = np.zeros((max(newer.start - self.stop, 0), self.table.shape[1]), np.float32)
        between[:, 0] = np.nan
        return replace(self, table=np.vstack([self.table[: newer.start - self.start], between, newer.table]))


def _waves(turns: Floats, count: int) -> Floats:
    """Sines and cosines of about standard size."""
    angles = (2 * np.pi * turns).astype(np.float32)[:, None] * np.arange(1, count + 1, dtype=np.float32)
    return np.asarray(1.4 * np.hstack([np.sin(angles), np.cos(angles)]))
