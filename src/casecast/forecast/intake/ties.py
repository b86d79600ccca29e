"""Known columns that are tied to another, as degree days are to the temperature.

Members share one effect among such columns at will, so a what-if that moved only one would show a part of it.
In each function, `own` and `other` are the past values, and the result replaces the other's values `ahead`.
"""

import numpy as np

from casecast.arrays import Floats

_MOST_BENDS, _ROWS_A_BEND, _FEWEST_ROWS, _MOST_ROWS = 12, 5, 10, 20_000
_SCATTER = 0.12  # around the curve, in the tied column's standard deviations
_FEWEST_ALIKE = 5


def along_curve(own: Floats, other: Floats, old: Floats, new: Floats, ahead: Floats) -> Floats:
    """Where the other is all but a function of the own column, as that goes from `old` to `new`."""
    # Degree days of zero say nothing of the temperature.
    rows = np.flatnonzero(~np.isnan(own + other) & (own != 0))[-_MOST_ROWS:]
    own, other = own[rows], other[rows]
    if len(own) < _FEWEST_ROWS or np.ptp(other) == 0:
        return ahead
    bends = np.quantile(own, np.linspace(0, 1, min(len(own) // _ROWS_A_BEND, _MOST_BENDS) + 2)[1:-1])

    def terms(values: Floats) -> Floats:
        return np.column_stack([np.ones(len(values)), values, (values[:, None] - bends).clip(0)])

    slopes, _, rank, _ = np.linalg.lstsq(terms(own), other)
    if np.std(other - terms(own) @ slopes, ddof=int(rank)) > _SCATTER * other.std():
        return ahead
    moved = ahead + (terms(new) - terms(old)) @ slopes
    return np.asarray(moved.clip(0) if other.min() == 0 else moved)


def by_state(own: Floats, other: Floats, old: Floats, new: Floats, ahead: Floats) -> Floats:
    """Where the other has always had one value in a new state of a flag or category, and seldom otherwise."""
    for state in np.unique(new):
        within, without = (other[rows & ~np.isnan(other)] for rows in (own == state, own != state))
        if (
            len(within) >= _FEWEST_ALIKE
            and np.ptp(within) == 0
            and 2 * (without == within[0]).sum() < len(without)
        ):
            ahead = np.where((new == state) & (old != state), within[0], ahead)
    return ahead
