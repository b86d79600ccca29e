"""Reuse: an answer from the retrieved cases, by a fitted formula or by copying one of theirs."""

import numpy as np

from casecast.arrays import Bools, Floats, Ints, ratio
from casecast.models.cable.index import Retrieved
from casecast.optimize import particle_swarm

COPYING_RULES = ("majority", "vote", "class_mean")


class Trend:
    """A ridge regression on all cases, kept as sums. Local formulas are shrunk toward it."""

    def __init__(self, x: Floats, y: Floats, has_intercept: bool) -> None:
        self.gram, self.moments = x.T @ x, x.T @ y
        self.penalised = np.append(np.ones(x.shape[1] - 1), 1e-6 if has_intercept else 1)
        sample = slice(None, None, -(-len(x) // 2000))

        def held_out_error(penalty: float) -> float:
            inverse = np.linalg.pinv(self.gram + np.diag(penalty * self.penalised), hermitian=True)
            leverage = np.einsum("ij,ij->i", x[sample] @ inverse, x[sample])[:, None]
            errors = (y[sample] - x[sample] @ inverse @ self.moments) / np.maximum(1 - leverage, 1e-9)
            return float(np.abs(errors).mean())

        self.penalty = min((3.0, 0.3, 0.03, 1e-3, 1e-6), key=held_out_error)
        self.add(x[:0], y[:0])

    def add(self, x: Floats, y: Floats, sign: int = 1) -> None:
        self.gram, self.moments = self.gram + sign * x.T @ x, self.moments + sign * x.T @ y
        self.slopes = (
            np.linalg.pinv(self.gram + np.diag(self.penalty * self.penalised), hermitian=True) @ self.moments
        )


def least_squares(
    x: Floats, y: Floats, used: Bools, trend: Floats, shrinkage: float, asked: Floats
) -> Floats:
    """What formulas fitted to the cases (query, case, input) give for `asked` (query, row, input).

    Solving for the rows asked, and not for the slopes, spares a solution for each output.
    """
    x = x * used[..., None]
    if not shrinkage:
        return np.asarray(asked @ np.linalg.pinv(x) @ y)
    cases, inputs = x.shape[1:]
    if cases < inputs:  # the same answer from the smaller system
        shares = np.linalg.solve(x @ x.mT + shrinkage * np.eye(cases), x @ asked.mT).mT
    else:
        shares = (x @ np.linalg.solve(x.mT @ x + shrinkage * np.eye(inputs), asked.mT)).mT
    return np.asarray((asked - shares @ x) @ trend + shares @ y)


def by_swarm(x: Floats, y: Floats, used: Bools, bounds: Floats, seed: int | None) -> Floats:
    """The same problem as `least_squares` without shrinkage; `bounds` may limit each slope."""

    def slopes(inputs: Floats, solutions: Floats) -> Floats:
        reach = 3 * ratio(np.abs(solutions).max(), np.abs(inputs).max(axis=0), otherwise=0)[:, None] * [-1, 1]
        within = np.clip(reach, *bounds.T[:, :, None])
        limits = np.where(np.isfinite(bounds), bounds, within)
        limits.sort(axis=1)
        return particle_swarm(lambda w: np.linalg.norm(w @ inputs.T - solutions, axis=1), limits, seed=seed).x

    return np.array(
        [[slopes(a[kept], each) for each in b[kept].T] for a, b, kept in zip(x, y, used, strict=True)]
    ).mT


def support(rule: str, classes: Ints, found: Retrieved) -> Floats:
    """For each retrieved case (query, case), how strongly the rule backs its class."""
    used = found.cases >= 0
    rows, closeness = np.nonzero(used)[0], found.similarity[used]
    groups = np.unique(rows * (classes.max() + 1) + classes[used], return_inverse=True)[1]
    counts = np.bincount(groups)
    if rule == "majority":
        strength: Floats = counts.astype(float)
    else:  # a dissimilar case gives no vote; it does not vote against
        strength = np.bincount(groups, np.maximum(closeness, 1e-9)) / (counts if rule == "class_mean" else 1)
    backing = np.zeros(used.shape)
    backing[used] = strength[groups]
    return backing
