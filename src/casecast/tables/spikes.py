"""Readings far out of line: a glitch, a credit or a meter's reset, or zeros where readings were missed."""

from dataclasses import dataclass

import numpy as np

from casecast.arrays import Bools, Floats, of_runs, runs
from casecast.tables.spans import DAY, MEAN_MONTH, Span

_MARGIN = 5  # times the range of the ordinary readings
_WILD = 50  # times a large ordinary reading
_MADE_UP = 0.75  # of the use since the reading before, at its rate
_BILL_MADE_UP = 1.2  # times the bill before a missed one, which may be of another season
_SIZEABLE = 0.2  # of the median
_RARE_COUNT, _RARE_SHARE = 2, 0.005
_RARE_WILD_COUNT, _RARE_WILD_SHARE = 6, 0.01


@dataclass(frozen=True)
class SpikeLimits:
    """A rule that would take too many of a series' readings has an infinite limit, and is off."""

    low: float
    high: float  # with `low`, the range of the ordinary readings
    margin: float  # a lone peak stands above `high` and both its neighbours by more
    bottom: float  # a lone dip lies below it
    wild: float  # readings of a greater size are spikes in company too
    sizeable: float  # zeros that follow a greater reading were missed
    step: Span

    @classmethod
    def of(cls, values: Floats, step: Span) -> SpikeLimits:
        present = values[~np.isnan(values)]
        present = present[np.abs(present) <= (wild := _wild_size(present))]
        # Among a few bills, an interpolated quantile would be made of the spike itself.
        low, high = np.quantile(present, [0.01, 0.99], method="lower").tolist()
        # Where nearly every reading is the same, as with rain, the few others are the signal.
        margin = _MARGIN * (high - low) if high > low else np.inf
        rare = max(_RARE_COUNT, _RARE_SHARE * len(present))
        if high <= 0 or (present < 0).sum() > rare:
            return cls(low, high, margin, low - margin, wild, np.inf, step)
        change = float(np.median(np.abs(np.diff(present, prepend=present[0]))))
        starts, lengths = runs(present == 0)
        is_made_up = present.take(starts + lengths, mode="clip") > max(high, 2 * np.median(present))
        has_shut_down = ((lengths > step.per_day) & (starts > 0) & ~is_made_up).any()
        are_odd = change and len(starts) <= rare and not has_shut_down
        sizeable = max(change, _SIZEABLE * float(np.median(present))) if are_odd else np.inf
        return cls(low, high, margin, -change, wild, sizeable, step)

    def find(self, values: Floats) -> Bools:
        spikes = self._catch_ups(values)
        is_far = (values < self.bottom) | (values > self.high + self.margin) | (np.abs(values) > self.wild)
        if not (is_far.any() or (self.sizeable < np.inf and (values == 0).any())):
            return spikes
        present = np.flatnonzero(~np.isnan(values))
        kept = values[present]
        for found, alike in [
            (self._peaks(kept), values > self.high + self.margin / 2),
            (self._dips(kept), values < self.bottom),
            (self._wild_spells(kept), np.abs(values) > self.wild / 2),
            (self._missed(kept), values == 0),
        ]:
            places = present[found]
            spikes[places[~self._recurs(alike)[places]]] = True
        return spikes

    def capped_newest(self, values: Floats) -> tuple[int, float] | None:
        """The place of the newest reading, if it may be a peak, and what it counts as until the next shows.

        That is a peak's least height. A whole day's reading, or a bill, weighs so much that it is left out.
        """
        if len(present := np.flatnonzero(~np.isnan(values))) < 2:
            return None
        newest, previous = present[-1], present[-2]
        earlier = [values[newest - lag] for lag in self._lags if lag <= newest]
        ordinary = np.nanmax([self.high, values[previous], *earlier])
        is_high = values[newest] > ordinary + self.margin
        counted_as = float(ordinary + self.margin) if self.step.per_day > 1 else np.nan
        return (int(newest), counted_as) if is_high else None

    def _peaks(self, readings: Floats) -> Bools:
        """Whether the newest is one, only the next can show."""
        return np.asarray(readings - np.maximum(*_neighbours(readings)).clip(min=self.high) > self.margin)

    def _dips(self, readings: Floats) -> Bools:
        is_lone = np.fmin(*_neighbours(readings)) >= min(self.bottom + self.margin / 2, 0)
        return np.asarray((readings < self.bottom) & is_lone)

    def _wild_spells(self, readings: Floats) -> Bools:
        """One that goes on for long is a new level."""
        starts, lengths = runs(is_wild := np.abs(readings) > self.wild)
        is_brief = lengths <= max(self.step.per_day // 2, 3)
        return of_runs(is_wild, is_brief | (starts + lengths < len(readings)))

    def _missed(self, readings: Floats) -> Bools:
        """Exports pad their last day with zeros. An earlier day or bill of zero may be a closure."""
        (starts, lengths), day = runs(is_zero := readings == 0), self.step.per_day
        is_padding = (starts + lengths == len(readings)) & (lengths <= day)
        follows_use = _neighbours(readings)[0][starts] > self.sizeable
        return of_runs(is_zero, follows_use & ((lengths <= day // 2) | is_padding))

    def _catch_ups(self, values: Floats) -> Bools:
        """Blanks or zeros, and the high reading after them that holds their use too."""
        is_unread, are_bills = ~(values > 0), self.step.mean_seconds > DAY
        least = self.sizeable if are_bills else self.high
        if self.sizeable == np.inf or not (is_unread[:-1] & (values[1:] > least)).any():
            return np.zeros(len(values), bool)
        (starts, lengths), (before, after) = runs(is_unread), _neighbours(values)
        ends = starts + lengths - 1
        before, after, later = before[starts], after[ends], after.take(ends + 1, mode="clip")
        is_made_up = (after > self.high) & (after > _MADE_UP * (lengths + 1) * before)
        is_made_up &= ~(later > _MADE_UP * after)  # or it is an episode that began in the gap
        if are_bills:
            is_missed = (lengths == 1) & (values[starts] == 0) & (before > self.sizeable)
            is_made_up |= is_missed & (after > _BILL_MADE_UP * before)
        found = of_runs(is_unread, is_made_up)
        found[1:] |= found[:-1]
        return found & ~np.isnan(values)

    def _recurs(self, alike: Bools) -> Bools:
        recurs = np.zeros(len(alike), bool)
        for lag in self._lags:
            recurs[lag:] |= alike[:-lag]
            recurs[:-lag] |= alike[lag:]
        return recurs

    @property
    def _lags(self) -> tuple[int, ...]:
        """What recurs a day or a week apart, or for bills a year apart, is no spike."""
        if self.step.mean_seconds > DAY:
            return (max(round(12 * MEAN_MONTH / self.step.mean_seconds), 1),)
        return (7,) if (day := self.step.per_day) == 1 else (day, 7 * day)


def _wild_size(present: Floats) -> float:
    if not len(sizes := np.abs(present[present != 0])):
        return np.inf
    wild = _WILD * float(np.quantile(sizes, 0.9, method="lower"))
    return wild if (sizes > wild).sum() <= max(_RARE_WILD_COUNT, _RARE_WILD_SHARE * len(sizes)) else np.inf


def _neighbours(readings: Floats) -> tuple[Floats, Floats]:
    padded = np.pad(readings, 1, constant_values=np.nan)
    return padded[:-2], padded[2:]
