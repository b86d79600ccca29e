"""Choose LS-SVR's two settings by out-of-sample error. One eigendecomposition serves every gamma."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.linalg import eigh

from casecast.arrays import Floats
from casecast.models.kernels import Kernel
from casecast.models.splits import are_copies
from casecast.optimize import ant_colony

Errors = Callable[[Floats], Floats]  # from gammas to their mean squared errors
_SEARCH_ROWS, _POLISH_ROWS = 400, 2000
_GAMMAS = np.logspace(-2, 7, 37)


@dataclass(frozen=True)
class Rows:
    x: Floats
    y: Floats
    weights: Floats

    def __getitem__(self, chosen: slice) -> Rows:
        return Rows(self.x[chosen], self.y[chosen], self.weights[chosen])

    def without_copies(self) -> Rows:
        """A row's copies add to its weight. Left in, they would make the closest fit look the best."""
        _, firsts, places = np.unique(np.hstack([self.x, self.y]), True, True, axis=0)
        same_inputs = len(self.x) - len(np.unique(self.x, axis=0))
        if not are_copies(same_inputs, len(self.x) - len(firsts), len(firsts)):
            return self
        order = firsts.argsort()
        return Rows(self.x[firsts[order]], self.y[firsts[order]], np.bincount(places, self.weights)[order])


class _Spectrum:
    """The system of some rows, in the eigenvectors of its kernel matrix."""

    def __init__(self, kernel: Kernel, rows: Rows) -> None:
        self.root = np.sqrt(rows.weights)[:, None]
        matrix = self.root * kernel(rows.x, rows.x) * self.root.T
        values, self.vectors = eigh(matrix, driver="evd", overwrite_a=True, check_finite=False)
        self.values = np.maximum(values, 0)[:, None]
        self.ones, self.targets = self.vectors.T @ self.root, self.vectors.T @ (self.root * rows.y)

    def solutions(self, gammas: Floats) -> list[tuple[Floats, Floats]]:
        """For each output: the coefficients in eigenvectors (row, gamma), and the intercepts."""
        inverse = 1 / (self.values + 1 / gammas)
        intercepts = (self.targets.T @ (inverse * self.ones)) / (inverse * self.ones**2).sum(axis=0)
        return [
            (inverse * (y[:, None] - self.ones * b), b)
            for y, b in zip(self.targets.T, intercepts, strict=True)
        ]


def leave_one_out(kernel: Kernel, rows: Rows) -> Errors:
    spectrum = _Spectrum(kernel, rows)
    vectors = spectrum.vectors

    def errors(gammas: Floats) -> Floats:
        inverse = 1 / (spectrum.values + 1 / gammas)
        intercept_part = (vectors @ (inverse * spectrum.ones)) ** 2 / (inverse * spectrum.ones**2).sum(axis=0)
        diagonal = np.maximum(vectors**2 @ inverse - intercept_part, 1e-100)
        return np.asarray(
            np.mean(
                [((vectors @ a / diagonal) ** 2).mean(axis=0) for a, _ in spectrum.solutions(gammas)], axis=0
            )
        )

    return errors


def in_time_order(kernel: Kernel, rows: Rows) -> Errors:
    """Each quarter of the later half is predicted from the rows before it."""
    edges = np.unique(np.linspace(max(len(rows.x) // 2, 1), len(rows.x), 5).astype(int))
    folds = []
    for start, stop in pairwise(edges):
        spectrum, held = _Spectrum(kernel, rows[:start]), rows[start:stop]
        folds.append((spectrum, (kernel(held.x, rows.x[:start]) * spectrum.root.T) @ spectrum.vectors, held))

    def errors(gammas: Floats) -> Floats:
        total = np.zeros(len(gammas))
        for spectrum, reach, held in folds:
            for (a, b), y in zip(spectrum.solutions(gammas), held.y.T, strict=True):
                total += held.weights @ (reach @ a + b - y[:, None]) ** 2
        return np.asarray(total / (rows.y.shape[1] * max(len(rows.x) - edges[0], 1)))

    return errors


VALIDATIONS = {"loo": leave_one_out, "time": in_time_order}


class Tuner:
    """A setting that is given stays as it is. Each search returns gamma, sigma and their error."""

    def __init__(
        self, rows: Rows, gamma: float | None, sigma: float | None, linear: float, cv: str, seed: int | None
    ) -> None:
        self.rows, self.gamma, self.sigma, self.linear, self.cv, self.seed = (
            rows,
            gamma,
            sigma,
            linear,
            cv,
            seed,
        )

    def quick(self) -> tuple[float, float, float]:
        """A small colony on a sample; then steps of sigma on more rows, which want a narrower kernel."""
        spread = float(np.sqrt(self.rows.x.var(axis=0).sum())) or 1.0
        if self.sigma is not None:
            return self._best_gamma(self._sample(_SEARCH_ROWS), self.sigma)
        sample, bounds = self._sample(_SEARCH_ROWS), np.log([[spread / 30, spread * 30]])

        def least_errors(points: Floats) -> list[float]:
            return [self._best_gamma(sample, float(np.exp(point[0])))[2] for point in points]

        found = ant_colony(least_errors, bounds, ants=15, iterations=3, digits=2, elite=3, seed=self.seed)
        sigma = float(np.exp(found.x[0]))
        rows = self._sample(_POLISH_ROWS)
        best = self._best_gamma(rows, sigma)
        for factor in 1 / 1.4, 1.4:
            start = best
            for _ in range(4):
                if (trial := self._best_gamma(rows, best[1] * factor))[2] > 0.998 * best[2]:
                    break
                best = trial
            if best is not start:
                break
        return best

    def as_published(self) -> tuple[float, float, float]:
        rows = self._sample(_POLISH_ROWS)
        bounds = np.log(
            [(0.01, 100) if given is None else (given, given) for given in (self.gamma, self.sigma)]
        )
        levels = np.linspace(bounds[0, 0], bounds[0, 1], 100)
        curves: dict[float, Floats] = {}

        def objective(points: Floats) -> list[float]:
            # A new sigma costs a decomposition, which then scores all gammas at once.
            for sigma in set(points[:, 1].round(9)) - curves.keys():
                curves[sigma] = self._errors(rows, float(np.exp(sigma)))(np.exp(levels))
            return [curves[sigma.round(9)][np.abs(levels - gamma).argmin()] for gamma, sigma in points]

        found = ant_colony(objective, bounds, ants=150, iterations=500, digits=2, elite=None, seed=self.seed)
        return self.gamma or float(np.exp(found.x[0])), self.sigma or float(np.exp(found.x[1])), found.f

    def _sample(self, count: int) -> Rows:
        return self.rows[:: -(-len(self.rows.x) // count)].without_copies()

    def _errors(self, rows: Rows, sigma: float) -> Errors:
        return VALIDATIONS[self.cv](Kernel(sigma, self.linear), rows)

    def _best_gamma(self, rows: Rows, sigma: float) -> tuple[float, float, float]:
        gammas = _GAMMAS if self.gamma is None else np.array([self.gamma])
        errors = self._errors(rows, sigma)(gammas)
        return float(gammas[errors.argmin()]), sigma, float(errors.min())
