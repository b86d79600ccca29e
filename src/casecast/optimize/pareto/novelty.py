"""Where every variable is a whole number, children often repeat a point. None is evaluated twice."""

from itertools import filterfalse

import numpy as np

from casecast.arrays import Floats, Ints
from casecast.optimize.pareto.variables import Variables
from casecast.optimize.pareto.variation import mutated

_NEAR_ATTEMPTS, _TRIES = 4, 16


class Novelty:
    def __init__(self, variables: Variables, random: np.random.Generator) -> None:
        self.variables, self.random = variables, random
        self.seen: set[bytes] = set()
        self.needed = np.isfinite(variables.count)

    def made_new(self, u: Floats) -> Floats:
        """A repeat gives way to a point near it, or to any once those are used up."""
        if not (self.needed and len(u)):
            return u
        repeats: Ints = np.arange(len(u))
        others, attempt = u, 0
        while len(repeats := self._replaced(u, repeats, others)):
            attempt += 1
            if attempt <= _NEAR_ATTEMPTS:
                others = mutated(u[repeats].repeat(_TRIES, axis=0), self.variables, self.random, attempt)
            else:
                others = self.random.random((len(repeats) * _TRIES * (attempt - _NEAR_ATTEMPTS), u.shape[1]))
            others = self.variables.snapped(others)
        return u

    def _replaced(self, u: Floats, rows: Ints, others: Floats) -> Ints:
        """Each row takes the first unseen point in its share of `others`. Returns those that found none."""
        points = np.ascontiguousarray(self.variables.points(others) + 0.0)  # which makes -0.0 into 0.0
        keys = points.view(f"V{points[0].nbytes}").reshape(len(rows), -1).tolist()
        left = []
        for place, (row, own) in enumerate(zip(rows, keys, strict=True)):
            if (key := next(filterfalse(self.seen.__contains__, own), None)) is None:
                left.append(row)
            else:
                self.seen.add(key)
                u[row] = others[place * len(own) + own.index(key)]
        return np.array(left, int)
