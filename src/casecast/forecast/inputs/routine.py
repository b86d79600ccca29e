"""What a series usually does at each time, judged from the same local time on earlier days."""

import numpy as np
from scipy.sparse import csr_array

from casecast.arrays import Bools, Floats, Ints, carried_on, last_present, ratio
from casecast.forecast.horizon import Horizon
from casecast.forecast.inputs.window import Window
from casecast.tables.spans import DAY

_OTHER_KIND = np.float32(1e-3)  # a day of the other kind counts only when there is nothing else
_KIND_SHARPNESS = 6  # likewise, by degrees, for days that are partly off
_SAME_WEEKDAY, _ACROSS_YEAR_END = np.float32(2.5), np.float32(0.1)


def depth(horizon: Horizon) -> int:
    """How many cycles back the routine is sought."""
    return max(28, min(3 * horizon.season, 106))


class Routine:
    """Arrays of (case, time) or (case, time, earlier day), the latest day first.

    The times are the cycle before the origin and then the horizon.
    """

    def __init__(self, window: Window, origins: Ints, horizon: Horizon, weekly: bool) -> None:
        leads = np.concatenate([np.arange(-horizon.cycle, 0), np.arange(horizon.gap, horizon.reach)])
        self._cycle = horizon.cycle
        self.places = origins[:, None] + leads
        self.age = np.arange(depth(horizon), dtype=np.float32)
        self.back = np.maximum(leads // horizon.cycle, 0)[:, None] + 1 + np.arange(depth(horizon))
        per_cycle = max(DAY / horizon.step.mean_seconds, 1) if horizon.cycle > 1 else 1
        sources = self.places[..., None] - np.round(self.back * per_cycle).astype(int)
        if window.shift.any():
            sources += window.shift[self.places][..., None] - window.shift.take(sources, mode="clip")
        values = window.target.astype(np.float32).take(sources, mode="clip")
        self.usable = (sources >= 0) & (sources < origins[:, None, None]) & ~np.isnan(values)
        self._sources = np.clip(sources, 0, len(window.target) - 1, out=sources)
        self.values = np.where(self.usable, values, 0)
        self._any_usable = self.usable.any(axis=-1)
        # Where no earlier day has a value at this time, the latest reading stands in.
        latest = window.target[last_present(~np.isnan(window.target))[origins - 1].clip(0), None]
        self.latest = np.where(np.isnan(latest), 0, latest).astype(np.float32)

        self._compare_days(window, weekly)
        self._usual_weights = self.weights(self.kinship * self.fading(5))
        self.usual = self.mean(self._usual_weights)

    def _compare_days(self, window: Window, weekly: bool) -> None:
        """Without a weekly routine, all days are of one kind."""

        def alike(marks: np.ndarray) -> Bools:
            return np.asarray(marks.take(self._sources) == marks[self.places][..., None])

        off, rest = window.off & weekly, np.maximum(window.weekend, window.rest) * weekly
        self.same_kind = alike(off)
        self.was_off = self.same_kind == off[self.places][..., None]
        # How much more of a day off each time is than the earlier days were.
        self.more_rest = rest[self.places][..., None] - rest.take(self._sources)
        self._of_kind = self.kinship = self.prefer(self.same_kind)
        if weekly:
            same_weekday = alike(np.where(window.holiday, 6, window.weekday).astype(np.int8))
            self.kinship = np.exp(-_KIND_SHARPNESS * np.abs(self.more_rest)) * self.usable
            self.kinship *= 1 + (_SAME_WEEKDAY - 1) * same_weekday
            if window.year_end.any():
                self.kinship *= np.maximum(alike(window.year_end), _ACROSS_YEAR_END)

    def prefer(self, days: Bools) -> Floats:
        return np.asarray(np.maximum(days, _OTHER_KIND) * self.usable)

    def fading(self, half_life: float) -> Floats:
        return np.float32(0.5) ** (self.age / half_life)

    def decaying_mean(self, half_life: float, emphasis: Floats | None = None) -> Floats:
        """Over days of the same kind, unless another `emphasis` is given."""
        emphasis, fading = self._of_kind if emphasis is None else emphasis, self.fading(half_life)
        mean = (emphasis * self.values) @ fading / np.maximum(emphasis @ fading, 1e-37)
        return np.where(self._any_usable, mean, self.latest)

    def unrest(self, level: Floats) -> Floats:
        """How far days of the same kind stray from `level`."""
        distances, fading = np.abs(self.values - level[..., None]), self.fading(10)
        return np.asarray((self._of_kind * distances) @ fading / np.maximum(self._of_kind @ fading, 1e-37))

    def latest_every(self, cycles: int, count: int, otherwise: Floats) -> Floats:
        """The median of the last `count` values that lie a multiple of `cycles` back."""
        days = (-self.back[:, :1] % cycles) + cycles * np.arange(min(len(self.age) // cycles, count + 3))
        times = np.arange(len(days))[:, None]
        values, usable = self.values[:, times, days], self.usable[:, times, days]
        chosen = usable & (np.cumsum(usable, axis=-1, dtype=np.int8) <= count)
        found = chosen.sum(axis=-1)
        if count == 1:
            return np.where(found > 0, (values * chosen).sum(axis=-1), otherwise)
        ordered = np.sort(np.where(chosen, values, np.inf), axis=-1).reshape(found.size, -1)
        low, high = (ordered[np.arange(found.size), (each // 2).ravel()] for each in (found - 1, found))
        return np.where(found > 0, (low + high).reshape(found.shape) / 2, otherwise)

    def cycle_means(self, last: Floats) -> Floats:
        """Oldest first, up to `last`. A cycle without readings takes the mean of the one after it."""
        before = np.s_[:, : self._cycle, :27]
        means = ratio(self.values[before].sum(axis=1), self.usable[before].sum(axis=1))
        return carried_on(np.column_stack([last, means]))[:, ::-1]

    def as_usual(self, columns: Floats) -> Floats:
        """What other columns were on the days that make up `usual`: (case, time, column)."""
        weights = self._usual_weights
        rows = np.arange(0, weights.size + 1, weights.shape[-1])
        matrix = csr_array((weights.ravel(), self._sources.ravel(), rows), (len(rows) - 1, len(columns)))
        return np.asarray(matrix @ columns).reshape(*self.places.shape, -1)

    @staticmethod
    def weights(emphasis: Floats) -> Floats:
        return np.asarray(
            emphasis / np.maximum(emphasis @ np.ones((emphasis.shape[-1], 1), np.float32), 1e-37)
        )

    def mean(self, weights: Floats, times: slice = slice(None)) -> Floats:
        mean = np.einsum("ijk,ijk->ij", weights, self.values[:, times])
        return np.where(self._any_usable[:, times], mean, self.latest)
