"""Lone readings far out of line: a glitch, a credit or a meter's reset, or a bill that was missed."""

from dataclasses import dataclass

import numpy as np

from casecast.arrays import Bools, Floats
from casecast.tables.spans import DAY, MEAN_MONTH, Span

_MARGIN = 5  # times the range of the ordinary readings
_RARE_COUNT, _RARE_SHARE = 2, 0.005


@dataclass(frozen=True)
class SpikeLimits:
    """A peak stands above `high` and both its neighbours by over `margin`. A dip lies below `bottom`."""

    high: float
    margin: float
    bottom: float
    sizeable: float  # a zero that follows a greater bill is one that was missed
    step: Span

    @classmethod
    def of(cls, values: Floats, step: Span) -> SpikeLimits:
        present = values[~np.isnan(values)]
        # Among a few bills, an interpolated quantile would be made of the spike itself.
        low, high = np.quantile(present, [0.01, 0.99], method="lower").tolist()
        # Where nearly every reading is the same, as with rain, the few others are the signal.
        margin = _MARGIN * (high - low) if high > low else np.inf
        rare = max(_RARE_COUNT, _RARE_SHARE * len(present))
        if high <= 0 or (present < 0).sum() > rare:
            return cls(high, margin, low - margin, np.inf, step)
        change = float(np.median(np.abs(np.diff(present, prepend=present[0]))))
        are_bills = step.mean_seconds > DAY and (present == 0).sum() <= rare
        return cls(high, margin, -change, change if are_bills else np.inf, step)

    def find(self, values: Floats) -> Bools:
        """Whether the newest reading is a peak, only the next can show."""
        peaks, dips, missed = np.zeros((3, len(values)), bool)
        is_far = (values < self.bottom) | (values > self.high + self.margin)
        if not is_far.any() and self.sizeable == np.inf:
            return peaks
        present = np.flatnonzero(~np.isnan(values))
        padded = np.pad(values[present], 1, constant_values=np.nan)
        before, here, after = padded[:-2], padded[1:-1], padded[2:]
        peaks[present] = here - np.maximum(before, after).clip(min=self.high) > self.margin
        dips[present] = (here < self.bottom) & (
            np.fmin(before, after) >= min(self.bottom + self.margin / 2, 0)
        )
        missed[present] = (here == 0) & (before > self.sizeable) & (after != 0)
        for spikes, alike in [
            (peaks, values > self.high + self.margin / 2),
            (dips, values < self.bottom),
            (missed, values == 0),
        ]:
            for lag in self._lags:
                spikes[lag:] &= ~alike[:-lag]
                spikes[:-lag] &= ~alike[lag:]
        # The bill after a missed one may hold both.
        return np.asarray(peaks | dips | missed | np.append(False, missed[:-1]))

    def removed(self, values: Floats) -> Floats:
        values = np.where(self.find(values), np.nan, values)
        if capped := self.capped_newest(values):
            values[capped[0]] = capped[1]
        return values

    def capped_newest(self, values: Floats) -> tuple[int, float] | None:
        """The place of the newest reading, if it may be a peak, and what it counts as until the next shows.

        That is a peak's least height. A whole day's reading, or a bill, weighs so much that it counts only as
        a high ordinary one.
        """
        if len(present := np.flatnonzero(~np.isnan(values))) < 2:
            return None
        newest, previous = present[-1], present[-2]
        earlier = [values[newest - lag] for lag in self._lags if lag <= newest]
        ordinary = np.nanmax([self.high, values[previous], *earlier])
        is_high = values[newest] > ordinary + self.margin
        return (int(newest), float(ordinary + self.margin * (self.step.per_day > 1))) if is_high else None

    @property
    def _lags(self) -> tuple[int, ...]:
        """What recurs a day or a week apart, or for bills a year apart, is no spike."""
        if self.step.mean_seconds > DAY:
            return (max(round(12 * MEAN_MONTH / self.step.mean_seconds), 1),)
        return self.step.per_day, 7 * self.step.per_day
