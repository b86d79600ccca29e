"""Known columns that are tied to another, as degree days are to the temperature.

Members share one effect among such columns at will, so a what-if that moved only one would show a part of it.
In each function, `own` and `other` are the past values, and the result replaces the other's values `ahead`.
"""

import numpy as np

from casecast.arrays import Floats, is_flag, runs

_MOST_BENDS, _ROWS_A_BEND, _FEWEST_ROWS, _MOST_ROWS = 12, 5, 10, 20_000
_SCATTER = 0.12  # around the curve, in the tied column's standard deviations
_SCATTER_OF_CHANGES, _FEWEST_TURNS = 0.4, 3
_FEWEST_SPELLS, _MOST_OTHER_ZEROS = 5, 0.1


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
    left, changes = other - terms(own) @ slopes, np.diff(other)
    # Two columns that only drift alike fit a curve too, but not from step to step.
    is_tied = (
        np.std(left, ddof=int(rank)) < _SCATTER * other.std()
        and np.diff(left).std() < _SCATTER_OF_CHANGES * changes.std()
    )
    if not is_tied or min((changes > 0).sum(), (changes < 0).sum()) < _FEWEST_TURNS:
        return ahead
    moved = ahead + (terms(new) - terms(old)) @ slopes
    return np.asarray(moved.clip(0) if other.min() == 0 else moved)


def by_state(own: Floats, other: Floats, old: Floats, new: Floats, ahead: Floats) -> Floats:
    """Where the other is an amount that is zero in a new state of the own column, and hardly otherwise."""
    for state in [] if is_flag(other) else np.unique(new):
        is_in, is_zero = own == state, other == 0
        is_always_zero, other_zeros = not np.nan_to_num(other[is_in]).any(), (is_zero & ~is_in).sum()
        is_tied = is_always_zero and other_zeros < _MOST_OTHER_ZEROS * is_zero.sum()
        if is_tied and len(runs(is_in)[0]) >= _FEWEST_SPELLS:
            ahead = np.where((new == state) & (old != state), 0, ahead)
    return ahead
