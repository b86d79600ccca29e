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
    return _correlation(1 / _positive(actual), 1 / _positive(forecast))


def search_weights(
    actual: Any, forecasts: Any, inducing: Any, preference: float = 0.5, descending: bool = False
) -> Floats:
    """The rank weights with the greatest grey correlation; `preference` is the low end's share in it.

    `actual` is (time, end), with one end for points. The others are (time, end, method). Over many times
    the criterion sees little but bias, and may favour the worst rank; `descending` forbids that.
    """
    if not 0 <= preference <= 1:
        raise CasecastError(f"The preference {preference} is impossible; give one from 0 to 1.")
    truth, reciprocals = 1 / _positive(actual)[..., None], _ordered_reciprocals(forecasts, inducing)
    shares = np.array([preference, 1 - preference] if truth.shape[1] == 2 else [1])
    lattice = _lattice(reciprocals.shape[-1])
    if descending:  # such weights are mixtures of equal weights on the best one, two, three and so on
        ranks = np.arange(1, lattice.shape[1] + 1)
        lattice = lattice @ (np.tri(len(ranks)) / ranks[:, None])
    best = lattice[0]
    # The criterion's loss is nearly convex, so a lattice that closes in on its best point finds the optimum.
    for reach in 1, 0.3, 0.06:
        candidates = np.vstack([best, (1 - reach) * best + reach * lattice])
        best = candidates[(shares @ _correlation(truth, reciprocals @ candidates.T)).argmax()]
    return np.asarray(best)


def _correlation(actual: Floats, forecast: Floats) -> Floats:
    drift = np.abs(np.cumsum(actual - forecast, axis=0)).mean(axis=0)
    return np.asarray(1 / (1 + drift + np.abs(actual.std(axis=0) - forecast.std(axis=0))))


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
