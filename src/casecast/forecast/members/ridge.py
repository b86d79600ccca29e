"""A ridge regression for each lead, kept as sums so that a new day costs one small solve."""

import numpy as np

from casecast.arrays import Floats, present_mean
from casecast.forecast.cases import Cases
from casecast.forecast.horizon import neighbour_weights
from casecast.forecast.task import Task

_PENALTY = 15.0
_SHARING = 1 / 24  # each lead also learns from those within about this share of the horizon
_OUTLIER = 1.5  # errors beyond this many typical ones count only linearly, as in Huber's loss
_HALF_LIFE = 1000  # in cases


class RidgeMember:
    def __init__(self, task: Task) -> None:
        self.slopes: Floats | None = None

    def learn(self, cases: Cases, linear: Floats) -> None:
        x, y = _design(cases), cases.departure.T
        if self.slopes is None:
            # A first fit, only to find the outliers.
            self.gram, self.moments = _sums(x, y, ~np.isnan(y))
            self._solve()
            linear = self.predict(cases, linear)
            self.gram, self.moments, self.typical = (
                0 * self.gram,
                0 * self.moments,
                np.full((len(y), 1), np.nan),
            )
        errors = np.abs(y - linear.T) + 1e-9
        latest = present_mean(errors, axis=1)[:, None]
        kept = 0.5 ** (len(cases) / 45)
        blended = kept * self.typical + (1 - kept) * latest
        self.typical = np.where(np.isnan(blended), np.fmax(self.typical, latest), blended)
        fading = 0.5 ** (np.arange(len(cases))[::-1] / _HALF_LIFE)
        gram, moments = _sums(x, y, np.nan_to_num(np.minimum(1, _OUTLIER * self.typical / errors)) * fading)
        kept = 0.5 ** (len(cases) / _HALF_LIFE)
        self.gram, self.moments = kept * self.gram + gram, kept * self.moments + moments
        self._solve()

    def predict(self, cases: Cases, linear: Floats | None = None) -> Floats:
        if self.slopes is None:
            return np.zeros(cases.departure.shape)
        return np.asarray((_design(cases) @ self.slopes)[..., 0].T)

    def _solve(self) -> None:
        """Each lead is shrunk toward the fit of all leads together, not toward zero."""
        blocks, inputs, _ = self.gram.shape
        penalty = np.append(np.full(inputs - 1, _PENALTY), 1)
        pooled = np.linalg.solve(self.gram.sum(axis=0) + np.diag(penalty), self.moments.sum(axis=0))
        sharing = neighbour_weights(blocks, _SHARING)
        gram = (sharing @ self.gram.reshape(blocks, -1)).reshape(self.gram.shape)
        gram[:, np.arange(inputs), np.arange(inputs)] += penalty
        self.slopes = np.linalg.solve(gram, (sharing @ self.moments + penalty * pooled)[..., None])


def _design(cases: Cases) -> Floats:
    """(block, case, input), with a constant last."""
    count, blocks, inputs = cases.inputs.shape
    design = np.ones((blocks, count, inputs + 1))
    design[..., :-1] = cases.inputs.transpose(1, 0, 2)
    return design


def _sums(x: Floats, y: Floats, weights: np.ndarray) -> tuple[Floats, Floats]:
    weighted = (x * weights[..., None]).mT
    return weighted @ x, (weighted @ np.nan_to_num(y)[..., None])[..., 0]
