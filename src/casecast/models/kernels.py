"""The kernel of LS-SVR, and its linear system."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from casecast.arrays import Floats
from casecast.errors import CasecastError


@dataclass(frozen=True)
class Kernel:
    """exp(-‖a - b‖² / 2σ²), plus `linear` times a·b so that predictions can extrapolate."""

    sigma: float
    linear: float = 0.0

    def __call__(self, a: Floats, b: Floats) -> Floats:
        products = a @ b.T
        values = products - (a * a).sum(axis=1)[:, None] / 2
        values -= (b * b).sum(axis=1) / 2
        values /= self.sigma**2
        # The lower bound avoids subnormal numbers, which are very slow.
        np.exp(np.clip(values, -60, 0, out=values), out=values)
        if self.linear:
            products *= self.linear
            values += products
        return np.asarray(values)


class GrowingCholesky:
    """A = RᵀR for a matrix that gains rows and columns; earlier entries of R never change."""

    def __init__(self) -> None:
        self.size = 0
        self._upper = np.zeros((0, 0), order="F")

    def extend(self, across: Floats, corner: Floats) -> Floats:
        """Border A with `across` (old by new) and `corner` (new by new). Returns R's new columns."""
        old, size = self.size, self.size + len(corner)
        above = self.forward(across)
        diagonal, failed = lapack.dpotrf(corner - above.T @ above if old else corner)
        if failed:
            raise CasecastError("The kernel system is singular; lower gamma, or scale the inputs.")
        if size > len(self._upper):
            roomier = np.zeros((size + size // 3 * bool(old),) * 2, order="F")
            roomier[:old, :old] = self._upper[:old, :old]
            self._upper = roomier
        self._upper[:old, old:size], self._upper[old:size, old:size] = above, diagonal
        self.size = size
        return self._upper[:size, old:size]

    def forward(self, right: Floats) -> Floats:
        """R⁻ᵀ right."""
        return self._solve(right, transposed=True) if self.size else right

    def backward(self, right: Floats) -> Floats:
        """R⁻¹ right."""
        return self._solve(right, transposed=False)

    def inverse_diagonal(self) -> Floats:
        inverse, _ = lapack.dtrtri(self._upper[: self.size, : self.size])
        return np.asarray(np.einsum("ij,ij->i", inverse, inverse))

    def _solve(self, right: Floats, transposed: bool) -> Floats:
        # Whole columns are contiguous, and LAPACK ignores their spare rows, so nothing is copied.
        return np.asarray(lapack.dtrtrs(self._upper[:, : self.size], right, trans=int(transposed))[0])


class ExactSystem:
    """[[0, 1ᵀ], [1, K + diag(noise)]] [b; a] = [0; y], for every output with one factorisation."""

    TRANSIENT = ("_factor", "_whitened")

    def __init__(self, kernel: Kernel, inputs: int, outputs: int) -> None:
        self.kernel = kernel
        self.support: Floats = np.empty((0, inputs))
        self.targets: Floats = np.empty((0, outputs))
        self.noise: Floats = np.empty(0)
        self._factor: GrowingCholesky | None = None

    def add(self, x: Floats, y: Floats, noise: Floats) -> None:
        before = self.support, self.targets, self.noise
        self.support, self.targets, self.noise = map(np.concatenate, zip(before, (x, y, noise), strict=True))
        try:
            factor = self._factorised()
        except CasecastError:
            self.support, self.targets, self.noise = before
            raise
        ones, targets = self._whitened[:, 0], self._whitened[:, 1:]
        self.intercept = ones @ targets / (ones @ ones)
        self.coefficients = factor.backward(targets - np.outer(ones, self.intercept))

    def held_out_errors(self) -> Floats:
        """Each row's error had it been left out, in closed form."""
        factor = self._factorised()
        ones = self._whitened[:, :1]
        diagonal = factor.inverse_diagonal() - factor.backward(ones)[:, 0] ** 2 / (ones**2).sum()
        return np.asarray(self.coefficients / np.maximum(diagonal, 1e-300)[:, None])

    def _factorised(self) -> GrowingCholesky:
        """Bring the factor up to date, along with R⁻ᵀ [1, y]."""
        if self._factor is None:
            self._factor, self._whitened = GrowingCholesky(), np.empty((0, 1 + self.targets.shape[1]))
        old = self._factor.size
        if old < len(self.support):
            columns = self.kernel(self.support, self.support[old:])
            columns[old:][np.diag_indices(len(columns) - old)] += self.noise[old:]
            added = self._factor.extend(columns[:old], columns[old:])
            right = np.column_stack([np.ones(len(columns) - old), self.targets[old:]])
            whitened = lapack.dtrtrs(added[old:], right - added[:old].T @ self._whitened, trans=1)[0]
            self._whitened = np.concatenate([self._whitened, whitened])
        return self._factor
