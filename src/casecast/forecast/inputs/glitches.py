"""A known column's brief, impossible values, such as 850 °C, to which the target did not respond."""

import numpy as np

from casecast.arrays import Bools, Floats, of_runs, runs
from casecast.tables.spikes import SpikeLimits

Extent = tuple[float, float]
UNBOUNDED = -np.inf, np.inf
_MARGIN = 2  # times the range of the ordinary values
_FEW_STEPS = 6


def plausible_extent(values: Floats) -> Extent:
    ordered = np.sort(values[~np.isnan(values)])
    odd = min(max(len(ordered) // 100, _FEW_STEPS), len(ordered) // 20)
    low, high = float(ordered[odd]), float(ordered[-1 - odd])
    return (low - _MARGIN * (high - low), high + _MARGIN * (high - low)) if high > low else UNBOUNDED


def find_glitches(values: Floats, extent: Extent, target: Floats, spikes: SpikeLimits) -> Bools:
    """None lies in the future, where there is no target."""
    if not (is_far := (values < extent[0]) | (values > extent[1])).any():
        return is_far
    is_brief = of_runs(is_far, runs(is_far)[1] <= max(spikes.step.per_day, _FEW_STEPS))
    is_ordinary = np.abs(target - (spikes.low + spikes.high) / 2) <= spikes.high - spikes.low
    return np.asarray(is_brief & is_ordinary)
