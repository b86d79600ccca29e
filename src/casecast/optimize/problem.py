"""What every search takes and returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from casecast.arrays import Floats
from casecast.errors import CasecastError

Objective = Callable[[Floats], Any]


@dataclass(frozen=True)
class Optimum:
    x: Floats
    f: float
    history: Floats  # the best value after each iteration


def checked_bounds(bounds: Any) -> tuple[Floats, Floats]:
    try:
        limits = np.asarray(bounds, float)
    except TypeError, ValueError:
        limits = np.empty(0)
    if (
        limits.ndim != 2
        or not len(limits)
        or limits.shape[1] != 2
        or not np.isfinite(limits).all()
        or (np.diff(limits) < 0).any()
    ):
        raise CasecastError("Bounds must be a finite (low, high) pair for each variable, with low <= high.")
    return limits[:, 0], limits[:, 1]


def evaluated(objective: Objective, points: Floats) -> Floats:
    """A point whose value is NaN counts as the worst."""
    values = np.asarray(objective(points.copy()), float)
    if values.shape != (len(points),):
        raise CasecastError(
            f"The objective returned shape {values.shape}; "
            f"return one value for each of the {len(points)} rows."
        )
    return np.where(np.isnan(values), np.inf, values)


def optimum(x: Floats, history: list[float]) -> Optimum:
    if history[-1] == np.inf:
        raise CasecastError("The objective gave no finite value within the bounds; check it, or change them.")
    return Optimum(x, history[-1], np.array(history))
