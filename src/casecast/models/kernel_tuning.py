"""Out-of-sample error of LS-SVR as a function of its two settings."""

import numpy as np

from casecast.arrays import Floats
from casecast.models.kernels import Kernel


class LeaveOneOut:
    """For one kernel: a single eigendecomposition gives the leave-one-out error of every gamma."""

    def __init__(self, kernel: Kernel, x: Floats, y: Floats, weights: Floats) -> None:
        root = np.sqrt(weights)[:, None]
        values, self.vectors = np.linalg.eigh(root * kernel(x, x) * root.T)
        self.values = np.maximum(values, 0)
        self.ones, self.targets = self.vectors.T @ root, self.vectors.T @ (root * y)

    def errors(self, gammas: Floats) -> Floats:
        """The weighted mean squared error of each gamma."""
        inverse = 1 / (self.values[:, None] + 1 / gammas)
        ones = self.vectors @ (inverse * self.ones)
        norm = (inverse * self.ones**2).sum(axis=0)
        diagonal = np.maximum(self.vectors**2 @ inverse - ones**2 / norm, 1e-150)
        total = np.zeros(len(gammas))
        for target in self.targets.T[:, :, None]:
            intercept = (inverse * self.ones * target).sum(axis=0) / norm
            total += (((self.vectors @ (inverse * target) - ones * intercept) / diagonal) ** 2).mean(axis=0)
        return np.asarray(total / self.targets.shape[1])


def tune(
    x: Floats, y: Floats, weights: Floats, linear: float, gammas: Floats, sigmas: Floats
) -> tuple[float, float]:
    errors = np.array([LeaveOneOut(Kernel(sigma, linear), x, y, weights).errors(gammas) for sigma in sigmas])
    row, column = np.unravel_index(errors.argmin(), errors.shape)
    return float(gammas[column]), float(sigmas[row])
