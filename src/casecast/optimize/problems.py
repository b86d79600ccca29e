"""UF1 to UF10, the unconstrained problems of the CEC 2009 competition (Zhang et al. 2008)."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import qmc

from casecast.arrays import Floats
from casecast.errors import CasecastError, check_choice


@dataclass(frozen=True)
class UF:
    """The first variables choose a place on the front; each of the others adds a penalty to one objective."""

    number: int
    variables: int = 30

    def __post_init__(self) -> None:
        check_choice("the problem's number", self.number, range(1, 11))
        if self.variables < 5:
            raise CasecastError(f"variables={self.variables} is too few; give at least 5.")

    @property
    def objectives(self) -> int:
        return 2 if self.number <= 7 else 3

    @property
    def bounds(self) -> Floats:
        reach = 2 if self.number == 4 or self.objectives == 3 else 1
        bounds = np.tile([0.0 if self.number == 3 else -reach, reach], (self.variables, 1))
        bounds[: self.objectives - 1] = 0, 1
        return bounds

    def __call__(self, x: Floats) -> Floats:
        place, j = x[:, : self.objectives - 1], np.arange(self.objectives, self.variables + 1)
        miss, f = x[:, self.objectives - 1 :] - self.best_rest(place), self._shape(place)
        for objective in range(self.objectives):
            own = (j - 1) % self.objectives == objective
            f[:, objective] += 2 * self._penalty(miss[:, own], j[own])
        return f

    def best_rest(self, place: Floats) -> Floats:
        """The other variables' values on the Pareto set."""
        first, n = place[:, :1], self.variables
        j = np.arange(self.objectives, n + 1)
        if self.objectives == 3:
            return np.asarray(2 * place[:, 1:] * np.sin(2 * np.pi * first + j * np.pi / n))
        if self.number == 3:
            return np.asarray(first ** (0.5 * (1 + 3 * (j - 2) / (n - 2))))
        phase = 6 * np.pi * first + j * np.pi / n
        if self.number == 2:
            height = first * (0.3 * first * np.cos(4 * phase) + 0.6)
            return np.asarray(height * np.where(j % 2, np.cos(phase), np.sin(phase)))
        return np.asarray(np.sin(phase))

    def front(self, count: int = 1000) -> Floats:
        """Evenly spread points of the true front. UF5's has just 21."""
        if self.objectives == 3:
            across, up = qmc.Halton(2, scramble=False).random(count).T
            if self.number == 9:
                return self._shape(np.column_stack([across / 2 + (across > 0.5) / 2, np.sqrt(up)]))
            return self._shape(np.column_stack([np.arcsin(up) * 2 / np.pi, across]))
        along = np.linspace(0, 1, 21 if self.number == 5 else count)
        if self.number == 6:
            along = along / 2 + np.where(along > 0.5, 0.5, 0.25)
            along[0] = 0
        return self._shape(along[:, None] ** (5 if self.number == 7 else 1))

    def _shape(self, place: Floats) -> Floats:
        a, b = place[:, 0], place[:, -1]
        match self.number:
            case 1 | 2 | 3:
                columns = [a, 1 - np.sqrt(a)]
            case 4:
                columns = [a, 1 - a * a]
            case 5 | 6:
                five = (1 / 20 + 0.1) * np.abs(np.sin(20 * np.pi * a))
                bump = five if self.number == 5 else (2 * (1 / 4 + 0.1) * np.sin(4 * np.pi * a)).clip(0)
                columns = [a + bump, 1 - a + bump]
            case 7:
                columns = [a**0.2, 1 - a**0.2]
            case 9:
                bump = (1.1 * (1 - 4 * (2 * a - 1) ** 2)).clip(0) / 2
                columns = [(bump + a) * b, (bump + 1 - a) * b, 1 - b]
            case _:
                ring = np.cos(np.pi * a / 2)
                columns = [ring * np.cos(np.pi * b / 2), ring * np.sin(np.pi * b / 2), np.sin(np.pi * a / 2)]
        return np.column_stack(columns)

    def _penalty(self, y: Floats, j: Floats | np.ndarray) -> Floats:
        match self.number:
            case 3 | 6:
                waves = np.cos(20 * np.pi * y / np.sqrt(j)).prod(axis=1, keepdims=True)
                each = 4 * y * y + 2 * (1 - waves) / len(j)
            case 4:
                each = np.abs(y) / (1 + np.exp(2 * np.abs(y)))
            case 5:
                each = 2 * y * y + 1 - np.cos(4 * np.pi * y)
            case 10:
                each = 4 * y * y + 1 - np.cos(8 * np.pi * y)
            case _:
                each = y * y
        return np.asarray(each.mean(axis=1))
