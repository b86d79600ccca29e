"""Array types, and arithmetic that tolerates missing values without warnings."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
_BLOCK = 32


def present_mean(values: Floats, axis: int | tuple[int, ...] | None = None) -> Floats:
    """The mean of the values that are not NaN, and NaN where there are none."""
    present = ~np.isnan(values)
    if values.size and present.all():
        totals = values.sum(axis)
        return np.asarray(totals / np.float64(values.size // totals.size))
    return ratio(np.where(present, values, 0).sum(axis), present.sum(axis))


def ratio(top: Any, bottom: Any, otherwise: float = np.nan) -> Floats:
    return np.asarray(np.where(bottom != 0, top / np.where(bottom != 0, bottom, 1), otherwise))


def trailing_mean(values: Floats, length: int) -> Floats:
    """Over the last `length` rows up to each, skipping NaN."""

    def sums(each: Any) -> Floats:
        totals: Floats = np.cumsum(each, axis=0)
        totals[length:] = totals[length:] - totals[:-length]
        return totals

    if (present := ~np.isnan(values)).all():
        return np.asarray(sums(values).T / np.arange(1, len(values) + 1).clip(max=length)).T
    return ratio(sums(np.where(present, values, 0)), sums(present))


def faded(rows: Floats, *half_lives: float) -> Floats:
    """For each half-life, row i is a fading mean of the first i rows, from zero. None may be NaN."""
    kept, columns = tuple(0.5 ** (1 / each) for each in half_lives), rows.reshape(len(rows), -1).T
    means = _faded_sums(columns, kept) * (1 - np.array(kept))[:, None, None]
    return np.asarray(means.mT.reshape(len(kept), -1, *rows.shape[1:]))


def _faded_sums(series: Floats, kept: tuple[float, ...]) -> Floats:
    """Along each row, after one zero. By blocks, as SciPy's filters are slower, and slow to import."""
    length = series.shape[-1] + 1
    padded = np.zeros((len(kept), series.shape[-2], -(-length // _BLOCK) * _BLOCK))
    padded[..., 1:length] = series
    blocks, fading = padded.reshape(len(kept), -1, _BLOCK), _fading(kept)
    if length > _BLOCK:
        ends = (blocks @ fading[..., -1:]).reshape(*padded.shape[:2], -1)
        carried = _faded_sums(ends[..., :-1], tuple(each**_BLOCK for each in kept))
        blocks[..., 0] += fading[:, :1, 1] * carried.reshape(len(kept), -1)
    return np.asarray((blocks @ fading).reshape(padded.shape)[..., :length])


@lru_cache(256)
def _fading(kept: tuple[float, ...]) -> Floats:
    """What is left of each place in a block at each later place. Tiny numbers would be slow to multiply."""
    places = np.arange(_BLOCK)
    with np.errstate(under="ignore"):
        left = np.triu(np.array(kept)[:, None, None] ** np.abs(places - places[:, None]))
    return np.where(left > 1e-30, left, 0)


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
    if not (missing := np.isnan(rows)).any():
        return rows
    last = np.maximum.accumulate(np.where(missing, 0, np.arange(rows.shape[1])), axis=1)
    return np.nan_to_num(np.take_along_axis(rows, last, axis=1))


def rank_correlation(one: Any, other: Any) -> float:
    """Spearman's, over the places where both are present; 0 if either never varies there."""
    both = np.isfinite(one) & np.isfinite(other)
    first, second = _centred_ranks(one[both]), _centred_ranks(other[both])
    return float(ratio(first @ second, np.sqrt((first @ first) * (second @ second)), 0))


def _centred_ranks(values: Floats) -> Floats:
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - counts / 2)[places] - len(values) / 2)


def of_runs(flags: Bools, chosen: Bools) -> Bools:
    """The flags that belong to the chosen ones of their `runs`."""
    kept = flags.copy()
    kept[flags] = chosen.repeat(runs(flags)[1])
    return kept


def inner_extent(ordered: Floats, few: int, one_in: int) -> tuple[float, float]:
    """The ends of sorted values, less a `few` or one in so many that may be slips, up to a twentieth."""
    odd = min(max(few, len(ordered) // one_in), len(ordered) // 20)
    return float(ordered[odd]), float(ordered[-1 - odd])


def is_flag(values: Floats) -> bool:
    """Whether it takes two values at most."""
    return not ((values > np.fmin.reduce(values)) & (values < np.fmax.reduce(values))).any()


def knot_shares(places: Floats | Ints, knots: Floats | Ints) -> Floats:
    """Each knot's share in a linear interpolation at these places, along a new second axis."""
    return np.stack([np.interp(places, knots, each) for each in np.eye(len(knots))], axis=1)
