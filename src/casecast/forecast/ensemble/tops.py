"""The top of a spiky series' range, such as a household's.

One tail serves all leads. The rare bursts of quiet nights make it long, and on a busy evening it then
reaches far beyond anything that the meter has read.
"""

from dataclasses import dataclass

import numpy as np

from casecast.arrays import Floats

_FEWEST_READINGS = 100
_LUCK = 4  # overshoots beyond the one that is due; less where a reading is drawn for several cases
_KNOTS, _FIRST_SHARE, _READINGS_ABOVE = 6, 0.1, 3  # what lies above the first knot, and above the last


@dataclass(frozen=True)
class Top:
    """High values as the calibration would draw them for past cases, and as they were. In standard units."""

    drawn: Floats
    seen: Floats

    @classmethod
    def of(cls, issued: Floats, spreads: Floats, outcome: Floats, overlap: int) -> Top | None:
        """None unless the draws plainly pass the record too often. Each reading is in `overlap` cases."""
        present = ~np.isnan(outcome)
        issued, spreads, outcome = issued[present], spreads[present], outcome[present]
        drawn = issued + spreads * np.random.default_rng(0).permutation((outcome - issued) / spreads)
        readings, overshoots = len(outcome) / overlap, np.sum(drawn > outcome.max() + 1e-3) / overlap
        if readings < _FEWEST_READINGS or overshoots < 1 + _LUCK / overlap**0.5:
            return None
        levels = 1 - np.geomspace(_FIRST_SHARE, _READINGS_ABOVE / readings, _KNOTS)
        knots, seen = np.quantile([drawn, outcome], levels, axis=1).T
        return cls(knots, np.append(knots[0], np.clip(seen, knots[0], knots)[1:]))

    def lowered(self, values: Floats, median: Floats) -> Floats:
        """(level, lead). The median stays, so a series can still move to a new level."""
        return np.minimum(values, np.maximum(median, median + self._mapped(values) - self._mapped(median)))

    def _mapped(self, values: Floats) -> Floats:
        slope = min((self.seen[-1] - self.seen[-3]) / (self.drawn[-1] - self.drawn[-3] + 1e-9), 1)
        inside = np.clip(values, self.drawn[0], self.drawn[-1])
        beyond = values - inside
        return np.asarray(np.interp(inside, self.drawn, self.seen) + np.minimum(beyond, slope * beyond))
