"""Combine interval forecasts by an induced ordered weighted harmonic average (Xu and Cai 2023).

Methods lie along the last axis. An interval's two ends, low then high, lie along the one before.
"""

from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement
from math import comb
from typing import Any

import numpy as np

from casecast.arrays import Floats
from casecast.errors import CasecastError
from casecast.models.inputs import paired

_MOST_CANDIDATES = 300
_BATCH = 128  # times, whose blends then stay in the cache


@dataclass(frozen=True)
class IntervalErrors:
    msep: float  # the mean squared error of the centres
    msel: float  # and of the radii

    @property
    def msei(self) -> float:
        return self.msep + self.msel


def interval_errors(actual: Any, forecast: Any) -> IntervalErrors:
    """Both are (time, end)."""
    low, high = np.subtract(*paired(actual, forecast)).T
    return IntervalErrors(float(np.mean((high + low) ** 2) / 4), float(np.mean((high - low) ** 2) / 4))


def accuracy(actual: Any, forecasts: Any) -> Floats:
    return np.asarray(np.maximum(0, 1 - np.abs(1 - np.asarray(forecasts) / _positive(actual)[..., None])))


def owha(values: Any, weights: Any) -> Floats:
    """The weighted harmonic mean, where the first weight goes to the largest value."""
    return iowha(values, values, weights)


def iowha(values: Any, inducing: Any, weights: Any) -> Floats:
    """The weighted harmonic mean, where the first weight goes to the value whose `inducing` is largest."""
    weights = np.asarray(weights, float)
    if weights.shape != np.shape(values)[-1:] or weights.min() < 0 or not np.isclose(weights.sum(), 1):
        raise CasecastError("Give one weight for each value, none negative, that sum to 1.")
    return np.asarray(1 / (_ordered_reciprocals(values, inducing) @ weights))


def grey_correlation(actual: Any, forecast: Any) -> Floats:
    """Of two series' reciprocals, along the first axis: 1 when they are equal.

    The paper's formula is illegible; this reading compares their running sums and their spreads.
    """
    truth, parts = np.broadcast_arrays(1 / _positive(actual), 1 / _positive(forecast))
    return _Correlation(truth, parts[..., None])(np.ones((1, 1)))[..., 0]


def search_weights(
    actual: Any, forecasts: Any, inducing: Any, preference: float = 0.5, descending: bool = False
) -> Floats:
    """The rank weights with the greatest grey correlation; `preference` is the low end's share in it.

    `actual` is (time, end), with one end for points. The others are (time, end, method). Over many times
    the criterion sees little but bias, and may favour the worst rank; `descending` forbids that.
    """
    if not 0 <= preference <= 1:
        raise CasecastError(f"The preference {preference} is impossible; give one from 0 to 1.")
    truth, reciprocals = 1 / _positive(actual), _ordered_reciprocals(forecasts, inducing)
    correlation = _Correlation(truth, reciprocals)
    shares = np.array([preference, 1 - preference] if truth.shape[1] == 2 else [1])
    lattice = _lattice(reciprocals.shape[-1])
    if descending:  # such weights are mixtures of equal weights on the best one, two, three and so on
        ranks = np.arange(1, lattice.shape[1] + 1)
        lattice = lattice @ (np.tri(len(ranks)) / ranks[:, None])
    best = lattice[0]
    # The criterion's loss is nearly convex, so a lattice that closes in on its best point finds the optimum.
    for reach in 1, 0.3, 0.06:
        candidates = np.vstack([best, (1 - reach) * best + reach * lattice])
        best = candidates[(shares @ correlation(candidates.T)).argmax()]
    return np.asarray(best)


class _Correlation:
    """Of `actual` (time, ...) with blends of `parts` (time, ..., part). Their sums serve every blend."""

    def __init__(self, actual: Floats, parts: Floats) -> None:
        self.drifts = np.moveaxis(np.cumsum(actual[..., None] - parts, axis=0), 0, -2)
        centred = np.moveaxis(parts - parts.mean(axis=0), 0, -2)
        self.covariance, self.spread = centred.mT @ centred / len(parts), actual.std(axis=0)[..., None]

    def __call__(self, weights: Floats) -> Floats:
        """`weights` are (part, blend), and sum to 1."""
        drift = 0.0
        for part in np.split(self.drifts, range(_BATCH, self.drifts.shape[-2], _BATCH), axis=-2):
            blends = part @ weights
            drift += np.abs(blends, out=blends).sum(axis=-2) / self.drifts.shape[-2]
        spread = np.sqrt((self.covariance @ weights * weights).sum(axis=-2).clip(0))
        return np.asarray(1 / (1 + drift + np.abs(self.spread - spread)))


def _ordered_reciprocals(values: Any, inducing: Any) -> Floats:
    order = np.argsort(-np.asarray(inducing, float), axis=-1, kind="stable")
    return np.asarray(1 / np.take_along_axis(_positive(values), order, axis=-1))


def _positive(values: Any) -> Floats:
    values = np.asarray(values, float)
    if not (values > 0).all():
        raise CasecastError("Harmonic means need positive values; shift the scale, as casecast.combine does.")
    return np.asarray(values)


@cache
def _lattice(methods: int) -> Floats:
    """Evenly spread weights, the equal ones first."""
    parts = max(n for n in range(1, 21) if n == 1 or comb(n + methods - 1, n) <= _MOST_CANDIDATES)
    counts = [
        np.bincount(pick, minlength=methods) for pick in combinations_with_replacement(range(methods), parts)
    ]
    return np.vstack([np.full(methods, 1 / methods), np.array(counts) / parts])
