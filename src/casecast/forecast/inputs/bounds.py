"""The values that a series can take, as far as its readings show."""

from dataclasses import dataclass

import numpy as np

from casecast.arrays import Floats, runs
from casecast.forecast.horizon import Horizon

_VISITS, _SHARE_AT_BOUND, _PILE = 10, 0.02, 3
_MOST_LEVELS, _FEWEST_SWITCHES = 5, 30
_TAIL, _TAILS_OF_ROOM = 0.02, 2
_LEAST_ROOM, _MOST_ROOM = 0.1, 3  # as shares of the record
_HORIZONS = 4  # a shorter history does not show what another season brings


@dataclass(frozen=True)
class Bounds:
    floor: float = -np.inf
    ceiling: float = np.inf
    levels: tuple[float, ...] = ()  # all that a switch or a coarse meter reads

    @classmethod
    def of(cls, values: Floats, horizon: Horizon, floor: float, is_logarithmic: bool) -> Bounds:
        ceiling, levels, present = np.inf, tuple[float, ...](), values[~np.isnan(values)]
        if len(values) >= min(_HORIZONS * horizon.reach, horizon.year * horizon.cycle):
            floor = max(floor, -_hard_limit(-present, horizon.cycle))
            ceiling, levels = _hard_limit(present, horizon.cycle), _few_levels(present)
        # Undoing a logarithm would turn a modest overshoot into an absurd one.
        if is_logarithmic and np.isinf(ceiling):
            ceiling = _plausible_top(present, horizon.reach)
        return cls(floor, ceiling, levels)

    def as_readings(self, values: Floats) -> Floats:
        """The nearest levels. Fractions of one, cut off at the floor, would add up to wrong totals."""
        if not self.levels:
            return values
        levels = np.array(self.levels)
        between = (levels[1:] + levels[:-1]) / 2
        return np.asarray(levels[between.searchsorted(values)])


def _hard_limit(readings: Floats, cycle: int) -> float:
    """The greatest, if the series has stopped at just that value time and again, as at a capacity."""
    at_top = readings == (top := float(readings.max()))
    if (count := int(at_top.sum())) < _VISITS or len(np.unique(runs(at_top)[0] // cycle)) < _VISITS:
        return np.inf
    # Rounded readings repeat at the top too, but more rarely than just below it.
    just_below = int((readings == readings[~at_top].max()).sum())
    return top if count >= min(_SHARE_AT_BOUND * len(readings), _PILE * just_below) else np.inf


def _few_levels(readings: Floats) -> tuple[float, ...]:
    rough = readings.astype(np.float32)  # differences of a running total vary in their last digits
    if len(np.unique(rough[-100:])) > _MOST_LEVELS or (rough[1:] != rough[:-1]).sum() < _FEWEST_SWITCHES:
        return ()
    levels = readings[np.unique(rough, return_index=True)[1]]
    return tuple(levels.tolist()) if len(levels) <= _MOST_LEVELS else ()


def _plausible_top(readings: Floats, reach: int) -> float:
    """Above the record: the more, the further that lies above other readings, or the longer the horizon."""
    record, tail = float(readings.max()), float(np.quantile(readings, 1 - _TAIL))
    growth = record - float(readings[: max(len(readings) - 3 * reach, 1)].max())
    share = _LEAST_ROOM + _HORIZONS * reach / len(readings)
    return record + min(share * record + _TAILS_OF_ROOM * (record - tail) + growth, _MOST_ROOM * record)
