"""A stretch of one series as means of local hours, which is how the networks read it."""

from dataclasses import dataclass, replace

import numpy as np

from casecast.arrays import Floats, Ints, carried_on, ratio
from casecast.forecast.horizon import Horizon
from casecast.forecast.recipe import Recipe
from casecast.forecast.window import Window

_HOUR = 3600
YEAR = 8766  # hours
LEAD_IN_DAYS = 44  # before an origin: the weeks that the networks read, and the weather before them
MOST_DAYS_AHEAD = 15  # the pretrained network was trained no further


def suits(horizon: Horizon) -> bool:
    in_whole_hours = _HOUR % horizon.step.mean_seconds == 0 and horizon.reach % horizon.hour == 0
    return in_whole_hours and horizon.overlap <= MOST_DAYS_AHEAD


@dataclass(frozen=True)
class Timeline:
    """Hours are counted from 1970, and begin at the same minute as the origins."""

    start: int
    table: Floats  # (hour, column): the target, three of the calendar, the events, the known, the past
    events: int
    known_count: int
    weather: int | None  # which known column the pretrained network reads
    is_weekly: bool

    @classmethod
    def of(cls, window: Window, recipe: Recipe, origin: int) -> tuple["Timeline", Ints]:
        """With the hour of each of the window's places."""
        wall = window.wall
        hours = (wall - wall[origin] % _HOUR) // _HOUR
        # When the clock goes back, the repeated hour could put a later reading before an origin.
        repeated = np.append(False, wall[1:] <= np.maximum.accumulate(wall)[:-1])
        target = np.where(repeated, np.nan, window.target)
        calendar = [
            np.maximum(window.weekend, window.rest),
            window.occasion | window.holiday,
            window.year_end,
        ]
        others = np.column_stack([*calendar, *window.events.values(), window.known, window.past])
        rows, present = hours - hours.min(), ~np.isnan(target)
        counts = np.bincount(rows)
        table = np.empty((len(counts), 1 + others.shape[1]), np.float32)
        table[:, 0] = ratio(np.bincount(rows, np.nan_to_num(target)), np.bincount(rows, present))
        table[:, 1:] = carried_on(ratio(np.array([np.bincount(rows, each) for each in others.T]), counts)).T
        sizes = len(window.events), len(recipe.known)
        return cls(int(hours.min()), table, *sizes, recipe.weather, recipe.is_weekly), hours

    @property
    def stop(self) -> int:
        return self.start + len(self.table)

    @property
    def spans_a_year(self) -> bool:
        """Until it does, seasons learned from it would be extrapolated."""
        return len(self.table) > 0.95 * YEAR

    @property
    def target(self) -> Floats:
        return self.table[:, 0]

    @property
    def calendar(self) -> Floats:
        """How far each hour is off work; then flags for holidays, the year's end and each event."""
        return self.table[:, 1 : 4 + self.events]

    @property
    def known(self) -> Floats:
        return self.table[:, 4 + self.events :][:, : self.known_count]

    @property
    def past(self) -> Floats:
        return self.table[:, 4 + self.events + self.known_count :]

    def between(self, start: int, stop: int) -> "Timeline":
        start = max(start, self.start)
        return replace(self, start=start, table=self.table[start - self.start : max(stop - self.start, 0)])

    def around(self, origins: Ints, hours: Ints) -> "Timeline":
        """As much as forecasts of these hours from these origins read."""
        first = int(origins.min(initial=self.stop))
        return self.between(first - 24 * LEAD_IN_DAYS, int(hours.max(initial=self.start)) + 24)

    def followed_by(self, newer: "Timeline") -> "Timeline":
        if newer.start <= self.start:
            return newer
        between = np.zeros((max(newer.start - self.stop, 0), self.table.shape[1]), np.float32)
        between[:, 0] = np.nan
        return replace(self, table=np.vstack([self.table[: newer.start - self.start], between, newer.table]))


def waves(hours: Ints, period: int, count: int) -> Floats:
    """Sines and cosines of about standard size."""
    angles = (hours % period * (2 * np.pi / period)).astype(np.float32)[:, None] * np.arange(1, count + 1)
    return np.asarray(1.4 * np.hstack([np.sin(angles), np.cos(angles)]))
