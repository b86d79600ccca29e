"""Where every variable is a whole number, children often repeat a point. None is evaluated twice."""

from itertools import count

import numpy as np

from casecast.arrays import Floats
from casecast.optimize.pareto.variables import Variables
from casecast.optimize.pareto.variation import mutated


class Novelty:
    def __init__(self, variables: Variables, random: np.random.Generator) -> None:
        self.variables, self.random = variables, random
        self.seen: set[bytes] = set()
        self.needed = np.isfinite(variables.count)

    def made_new(self, u: Floats) -> Floats:
        """A repeat gives way to a point near it, or to any once those are used up."""
        for row in range(len(u) if self.needed else 0):
            others = u[row : row + 1]
            for attempt in count(1):
                if (fresh := self._first_unseen(others)) is not None:
                    u[row] = fresh
                    break
                if attempt <= 4:
                    others = mutated(np.tile(u[row], (16, 1)), self.variables, self.random, attempt)
                else:
                    others = self.random.random((256, u.shape[1]))
                others = self.variables.snapped(others)
        return u

    def _first_unseen(self, u: Floats) -> Floats | None:
        for row, point in enumerate(self.variables.points(u) + 0.0):
            if (key := point.tobytes()) not in self.seen:
                self.seen.add(key)
                return np.asarray(u[row])
        return None
