"""Which far values are faults. The target and the known columns vouch for each other's.

A spike while a flag or an event is on is real. So is a known column's far value if the target responded.
"""

from dataclasses import dataclass, replace

import numpy as np

from casecast.arrays import Bools, Floats, Ints, inner_extent, of_runs, runs
from casecast.forecast.task import Task
from casecast.tables.grid import Grid
from casecast.tables.readings import Track
from casecast.tables.spans import DAY
from casecast.tables.spikes import SpikeLimits

_MARGIN = 2  # times the range of a column's ordinary values
_FEW_STEPS = 6
_USUAL_SHARE = 0.5


@dataclass(frozen=True)
class Cleaning:
    target: str
    spikes: SpikeLimits
    usual: dict[str, float]  # of known columns that mostly hold one value, as flags and rain do
    extents: dict[str, tuple[float, float]]  # of the other ones of numbers; beyond, a value may be a glitch
    event_days: Ints
    grid: Grid

    @classmethod
    def of(cls, track: Track, target: str, task: Task) -> Cleaning:
        usual, extents = {}, {}
        for name in task.known:
            if not len(ordered := np.sort(track.columns[name][~np.isnan(track.columns[name])])):
                continue
            if np.mean(ordered == (middle := ordered[len(ordered) // 2])) > _USUAL_SHARE:
                usual[name] = float(middle)
            elif name not in task.labels:
                low, high = inner_extent(ordered, _FEW_STEPS, one_in=100)
                extents[name] = low - _MARGIN * (high - low), high + _MARGIN * (high - low)
        spikes = SpikeLimits.of(track.columns[target], task.horizon.step)
        event_days = np.array([day for days in task.calendar.events.values() for day in days], int)
        return cls(target, spikes, usual, extents, event_days, task.grid)

    def cleaned(self, track: Track) -> Track:
        start, stop = track.start, track.stop
        known = {name: self.known(track, name, start, stop, stop) for name in self.extents}
        return replace(
            track, columns=track.columns | known | {self.target: self.readings(track, start, stop)}
        )

    def readings(self, track: Track, start: int, stop: int) -> Floats:
        """The target's, without spikes."""
        values = track.window(self.target, start, stop)
        if len(places := np.flatnonzero(self.spikes.find(values))):
            values[places[~self._are_special(track, start + places)]] = np.nan
        if capped := self.capped_newest(track, start, values):
            values[capped[0]] = capped[1]
        return values

    def capped_newest(self, track: Track, start: int, values: Floats) -> tuple[int, float] | None:
        capped = self.spikes.capped_newest(values)
        return (
            None if capped is None or self._are_special(track, np.array([start + capped[0]]))[0] else capped
        )

    def known(self, track: Track, column: str, start: int, stop: int, origin: int) -> Floats:
        """Without brief, impossible values before the origin, such as 850 °C."""
        values = track.window(column, start, stop)
        low, high = self.extents.get(column, (-np.inf, np.inf))
        if (is_far := (values < low) | (values > high)).any():
            spikes, before = self.spikes, slice(origin - start)
            is_brief = of_runs(is_far, runs(is_far)[1] <= max(spikes.step.per_day, _FEW_STEPS))
            away = np.abs(track.window(self.target, start, stop)[before] - (spikes.low + spikes.high) / 2)
            values[before][is_brief[before] & (away <= spikes.high - spikes.low)] = np.nan
        return values

    def _are_special(self, track: Track, positions: Ints) -> Bools:
        """On an event day, or where a known column is out of its usual state, or stands still at zero."""
        special, places = np.isin(self.grid.wall(positions) // DAY, self.event_days), positions - track.start
        for name, value in self.usual.items():
            special |= np.abs(track.columns[name][places] - value) > 0
        for name in self.extents:
            special |= track.columns[name][places] == 0
        return special
