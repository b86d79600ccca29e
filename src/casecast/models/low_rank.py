"""LS-SVR for many rows: the kernel is approximated through landmark rows (Nyström)."""

import numpy as np
from scipy.linalg import eigh, solve

from casecast.arrays import Floats
from casecast.models.kernels import Kernel

_LANDMARKS = 1000
_BATCH_ROWS = 4000


class LowRankSystem:
    """Keeps sums whose size does not depend on the number of rows."""

    def __init__(self, kernel: Kernel, x: Floats, outputs: int, seed: int | None) -> None:
        self.kernel = kernel
        self.support = x[np.random.default_rng(seed).permutation(len(x))[:_LANDMARKS]]
        values, vectors = eigh(kernel(self.support, self.support), driver="evd")
        kept = values > 1e-11 * values[-1]
        self.basis = vectors[:, kept] / np.sqrt(values[kept])
        size = kept.sum() + 1
        self.gram, self.moments = np.zeros((size, size)), np.zeros((size, outputs))

    def add(self, x: Floats, y: Floats, noise: Floats) -> None:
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
