"""The best that a search has found."""

from dataclasses import dataclass
from typing import Any

import moocore
import numpy as np

from casecast.arrays import Floats
from casecast.errors import CasecastError
from casecast.optimize.pareto.solutions import (
    INFEASIBLE,
    Solutions,
    joined,
    proper,
    scaled,
    spread,
    thinned,
    undominated,
)

_KEPT, _MOST_UNSORTED_CELLS, _MOST_PARTS = 3000, 1_000_000, 500


@dataclass(frozen=True)
class Front:
    """Points of which none is beaten in every objective, sorted by the first."""

    x: Floats
    f: Floats
    evaluations: int
    failures: int
    sizes: list[dict[str, int]]  # each competitor's share of a generation, after each meeting

    @property
    def knee(self) -> int:
        return knee(self.f)

    def igd(self, true_front: Any) -> float:
        return float(moocore.igd(self.f, ref=true_front))

    def hypervolume(self, reference: Any) -> float:
        return float(moocore.hypervolume(self.f, ref=reference))


def knee(f: Floats) -> int:
    """The row that lies furthest in front of the plane through the extremes, each objective scaled to its
    range.
    """
    return int(scaled(f).sum(axis=1).argmin())


class Archive:
    """Sorts only when it is read, or has grown large."""

    def __init__(self) -> None:
        self._parts: list[Solutions] = []
        self._unsorted = 0

    def add(self, solutions: Solutions) -> None:
        self._parts.append(solutions)
        self._unsorted += solutions.u.size
        if self._unsorted > _MOST_UNSORTED_CELLS or len(self._parts) > _MOST_PARTS:
            self._parts, self._unsorted = [self._sorted()], 0

    @property
    def front(self) -> Solutions:
        self._parts, self._unsorted = [self._sorted()], 0
        return self._parts[0]

    def chosen(self, count: int) -> Solutions:
        """Looking changes nothing, so a search repeats however often its result is read."""
        front = self._sorted()
        if front.f[0, 0] >= INFEASIBLE:
            raise CasecastError(
                f"No point met the constraints (the least excess was {front.f[0, 0] / INFEASIBLE - 1:.3g}); "
                "loosen them, or allow more evaluations."
            )
        if len(front) > count:
            sound = proper(front.f)
            ends = np.setdiff1d(front.f.argmin(axis=0), sound)[: count // 4]
            sound = sound[thinned(front.f[sound], 10 * count)]
            front = front[np.append(ends, sound[spread(front.f[sound], count - len(ends))])]
        return front[np.lexsort(front.f.T[::-1])]

    def _sorted(self) -> Solutions:
        everything = joined(*self._parts)
        rows = undominated(everything.f)
        return everything[rows[thinned(everything.f[rows], _KEPT)]]
