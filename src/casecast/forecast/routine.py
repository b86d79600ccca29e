"""What a series usually does at each time, judged from the same local time on earlier days."""

import numpy as np
from scipy.sparse import csr_array

from casecast.arrays import Bools, Floats, Ints, carried_on, last_present, ratio
from casecast.forecast.horizon import Horizon
from casecast.forecast.window import Window
from casecast.tables.spans import DAY

_OTHER_KIND = np.float32(1e-3)  # a day of the other kind counts only when there is nothing else


def depth(horizon: Horizon) -> int:
    """How many cycles back the routine is sought."""
    return max(28, min(3 * horizon.season, 106))


class Routine:
    """Arrays of (case, time), where the times are the cycle before the origin and then the horizon."""

    def __init__(self, window: Window, origins: Ints, horizon: Horizon) -> None:
        leads = np.concatenate([np.arange(-horizon.cycle, 0), np.arange(horizon.gap, horizon.reach)])
        self._cycle = horizon.cycle
        self.places = origins[:, None] + leads
        self._age = np.arange(depth(horizon), dtype=np.float32)
        self._back = np.maximum(leads // horizon.cycle, 0)[:, None] + 1 + np.arange(depth(horizon))
        per_cycle = max(DAY / horizon.step.mean_seconds, 1) if horizon.cycle > 1 else 1
        sources = self.places[..., None] - np.round(self._back * per_cycle).astype(int)
        if window.shift.any():
            sources += window.shift[self.places][..., None] - window.shift.take(sources, mode="clip")
        self._sources = np.clip(sources, 0, len(window.target) - 1)
        values = window.target.astype(np.float32)[self._sources]
        self._usable = (sources >= 0) & (sources < origins[:, None, None]) & ~np.isnan(values)
        self._values = np.where(self._usable, values, 0)
        # Where no earlier day has a value at this time, the latest reading stands in.
        self.latest = np.nan_to_num(
            window.target[last_present(~np.isnan(window.target))[origins - 1].clip(0)]
        )[:, None]

        self.was_off = window.off[self._sources]
        self.same_kind = self.was_off == window.off[self.places][..., None]
        weekday = np.where(window.holiday, 6, window.weekday).astype(np.int8)
        same_weekday = weekday[self._sources] == weekday[self.places][..., None]
        self._usual_weights = self._weights(
            5, self.prefer(self.same_kind) * (1 + np.float32(1.5) * same_weekday)
        )
        self.usual = self._mean(self._usual_weights)

    @staticmethod
    def prefer(days: Bools) -> Floats:
        return np.maximum(days, _OTHER_KIND)

    def decaying_mean(self, half_life: float, emphasis: Floats | float = 1) -> Floats:
        return self._mean(self._weights(half_life, emphasis))

    def level_and_unrest(self) -> tuple[Floats, Floats]:
        """A slow mean over days of the same kind, and how far those days stray from it."""
        weights = self._weights(10, self.prefer(self.same_kind))
        level = self._mean(weights)
        return level, np.einsum("ijk,ijk->ij", weights, np.abs(self._values - level[..., None]))

    def latest_every(self, cycles: int, count: int, otherwise: Floats) -> Floats:
        """The median of the last `count` values that lie a multiple of `cycles` back."""
        places = (-self._back[:, :1] % cycles) + cycles * np.arange(min(len(self._age) // cycles, count + 3))
        values, usable = (
            np.take_along_axis(each, places[None], axis=-1) for each in (self._values, self._usable)
        )
        return _median_of_first(values, usable, count, otherwise)

    def median_of_kind(self, count: int) -> Floats:
        recent = np.s_[..., : 4 * count]
        return _median_of_first(
            self._values[recent], (self._usable & self.same_kind)[recent], count, self.usual
        )

    def cycle_means(self, last: Floats) -> Floats:
        """Oldest first, up to `last`. A cycle without readings takes the mean of the one after it."""
        before = np.s_[:, : self._cycle, :27]
        means = ratio(self._values[before].sum(axis=1), self._usable[before].sum(axis=1))
        return carried_on(np.column_stack([last, means]))[:, ::-1]

    def as_usual(self, columns: Floats) -> Floats:
        """What other columns were on the days that make up `usual`: (case, time, column)."""
        weights = self._usual_weights
        rows = np.arange(0, weights.size + 1, weights.shape[-1])
        matrix = csr_array((weights.ravel(), self._sources.ravel(), rows), (len(rows) - 1, len(columns)))
        return np.asarray(matrix @ columns).reshape(*self.places.shape, -1)

    def _weights(self, half_life: float, emphasis: Floats | float) -> Floats:
        weights = self._usable * (emphasis * np.float32(0.5) ** (self._age / half_life))
        weights /= np.maximum(weights.sum(axis=-1, keepdims=True), 1e-37)
        return np.asarray(weights)

    def _mean(self, weights: Floats) -> Floats:
        mean = np.einsum("ijk,ijk->ij", weights, self._values)
        return np.asarray(np.where(self._usable.any(axis=-1), mean, self.latest.astype(np.float32)))


def _median_of_first(values: Floats, usable: Bools, count: int, otherwise: Floats) -> Floats:
    chosen = usable & (np.cumsum(usable, axis=-1, dtype=np.int8) <= count)
    ordered, found = np.sort(np.where(chosen, values, np.inf), axis=-1), chosen.sum(axis=-1, keepdims=True)
    low, high = (
        np.take_along_axis(ordered, middle, axis=-1)[..., 0] for middle in ((found - 1) // 2, found // 2)
    )
    return np.where(found[..., 0] > 0, (low + high) / 2, otherwise)
