"""Array types, and arithmetic that tolerates missing values without warnings."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def present_mean(values: Floats, axis: int | tuple[int, ...] | None = None) -> Floats:
    """The mean of the values that are not NaN, and NaN where there are none."""
    present = ~np.isnan(values)
    return ratio(np.where(present, values, 0).sum(axis), present.sum(axis))


def ratio(top: Any, bottom: Any, otherwise: float = np.nan) -> Floats:
    return np.where(bottom != 0, top / np.where(bottom != 0, bottom, 1), otherwise)


def trailing_mean(values: Floats, length: int) -> Floats:
    """Over the last `length` rows up to each, skipping NaN."""
    present = ~np.isnan(values)
    totals, counts = np.cumsum(np.where(present, values, 0), axis=0), np.cumsum(present, axis=0)
    totals[length:], counts[length:] = totals[length:] - totals[:-length], counts[length:] - counts[:-length]
    return ratio(totals, counts)


def faded(rows: Floats, half_life: float) -> Floats:
    """Row i of the result is a fading mean of the first i rows, starting from zero."""
    from scipy.linalg import lapack

    kept, flat = 0.5 ** (1 / half_life), rows.reshape(len(rows), -1)
    # The recursion is a system with two diagonals. scipy.signal would do too, but is slow to import.
    bands = np.repeat([[1.0], [-kept]], len(rows) + 1, axis=1)
    means = lapack.dtbtrs(bands, np.vstack([np.zeros(flat.shape[1]), (1 - kept) * flat]), uplo="L")[0]
    return np.asarray(means.reshape(-1, *rows.shape[1:]))


def last_present(present: Bools) -> Ints:
    """For each place, the latest present place at or before it; -1 if there is none."""
    return np.maximum.accumulate(np.where(present, np.arange(len(present)), -1))


def next_present(present: Bools) -> Ints:
    """For each place, the earliest present place at or after it; the length if there is none."""
    return len(present) - 1 - last_present(present[::-1])[::-1]


def runs(mask: Bools) -> tuple[Ints, Ints]:
    """The starts and lengths of the stretches where `mask` holds."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2] - edges[::2]


def carried_on(rows: Floats) -> Floats:
    """Along each row, NaN takes the value before it, or 0 at the start."""
    last = np.maximum.accumulate(np.where(np.isnan(rows), 0, np.arange(rows.shape[1])), axis=1)
    return np.nan_to_num(np.take_along_axis(rows, last, axis=1))


def rank_correlation(one: Any, other: Any) -> float:
    """Spearman's, over the places where both are present; 0 if either never varies there."""
    both = np.isfinite(one) & np.isfinite(other)
    first, second = _centred_ranks(one[both]), _centred_ranks(other[both])
    return float(ratio(first @ second, np.sqrt((first @ first) * (second @ second)), 0))


def _centred_ranks(values: Floats) -> Floats:
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - counts / 2)[places] - len(values) / 2)
