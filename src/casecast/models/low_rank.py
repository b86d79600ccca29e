"""LS-SVR for many rows: the kernel is approximated through landmark rows (Nyström)."""

import numpy as np
from scipy.linalg import eigh, solve

from casecast.arrays import Floats
from casecast.models.kernels import Kernel

_LANDMARKS, _MOST_LANDMARKS = 1000, 2000
_BATCH_ROWS = 4000


class LowRankSystem:
    """Keeps sums whose size does not depend on the number of rows."""

    def __init__(self, kernel: Kernel, x: Floats, outputs: int, seed: int | None) -> None:
        self.kernel, self.seed = kernel, seed
        self.support = x[np.random.default_rng(seed).permutation(len(x))[:_LANDMARKS]]
        self.basis = _whitening(kernel(self.support, self.support))
        self.usual_miss = float(self._miss(x[:: len(x) // _BATCH_ROWS + 1]).max())
        size = self.basis.shape[1] + 1
        self.gram, self.moments = np.zeros((size, size)), np.zeros((size, outputs))

    def add(self, x: Floats, y: Floats, noise: Floats) -> None:
        self._reach(x[np.random.default_rng(self.seed).permutation(len(x))[:_BATCH_ROWS]])
        for start in range(0, len(x), _BATCH_ROWS):
            part = slice(start, start + _BATCH_ROWS)
            root = 1 / np.sqrt(noise[part, None])
            design = root * np.column_stack(
                [self.kernel(x[part], self.support) @ self.basis, np.ones(len(root))]
            )
            self.gram += design.T @ design
            self.moments += design.T @ (root * y[part])
        penalty = np.diag(np.append(np.ones(len(self.gram) - 1), 0))
        scale = 1 / np.sqrt(np.diag(self.gram + penalty))[:, None]
        solution = scale * solve(
            scale * (self.gram + penalty) * scale.T, scale * self.moments, assume_a="sym"
        )
        self.coefficients, self.intercept = self.basis @ solution[:-1], solution[-1]

    def _miss(self, x: Floats) -> Floats:
        """How much of each row's kernel the landmarks fail to span."""
        whole = 1 + self.kernel.linear * (x * x).sum(axis=1)
        return np.asarray(whole - ((self.kernel(x, self.support) @ self.basis) ** 2).sum(axis=1))

    def _reach(self, x: Floats) -> None:
        """Add landmarks in a region that has none. Earlier rows lie elsewhere, so their sums still hold."""
        room = min(_MOST_LANDMARKS - len(self.support), _LANDMARKS // 4)
        if not len(new := x[self._miss(x) > max(2 * self.usual_miss, 1e-3)][:room]):
            return
        spanned = self.kernel(new, self.support) @ self.basis
        rest = _whitening(self.kernel(new, new) - spanned @ spanned.T)
        self.basis = np.block([[self.basis, -self.basis @ spanned.T @ rest], [np.zeros(spanned.shape), rest]])
        self.support, places = np.concatenate([self.support, new]), [-1] * rest.shape[1]
        self.gram = np.insert(np.insert(self.gram, places, 0, axis=0), places, 0, axis=1)
        self.moments = np.insert(self.moments, places, 0, axis=0)


def _whitening(matrix: Floats) -> Floats:
    values, vectors = eigh(matrix, driver="evd")
    kept = values > max(1e-11 * values[-1], 1e-9)
    return np.asarray(vectors[:, kept] / np.sqrt(values[kept]))
