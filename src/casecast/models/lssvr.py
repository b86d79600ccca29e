"""Least-squares support vector regression (Suykens and Vandewalle 1999; Liu and Wang 2016)."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin

from casecast.arrays import Floats
from casecast.models.inputs import checked_examples, checked_queries
from casecast.models.kernel_tuning import tune
from casecast.models.kernels import ExactSystem, Kernel

_TUNING_ROWS = 300


class LSSVR(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Kernel regression by one linear system, which all outputs share.

    `gamma` weighs fit against smoothness and `sigma` is the kernel's width; either is chosen by
    leave-one-out error when None. `linear` adds a linear kernel, so that predictions extrapolate.
    """

    def __init__(self, gamma: float | None = None, sigma: float | None = None, linear: float = 0.0) -> None:
        self.gamma = gamma
        self.sigma = sigma
        self.linear = linear

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = checked_examples(self, X, y, reset=True)
        self.single_output_ = y.ndim == 1
        self.centre_ = X.mean(axis=0)
        x, y, weights = self._rows(X, y, sample_weight)
        spread = np.sqrt(x.var(axis=0).sum()) or 1.0
        gammas = np.logspace(-2, 4, 13) if self.gamma is None else np.array([self.gamma])
        sigmas = spread * np.array([0.5, 1, 2, 4]) if self.sigma is None else np.array([self.sigma])
        part = slice(-_TUNING_ROWS, None)
        self.gamma_, self.sigma_ = gammas[0], sigmas[0]
        if len(gammas) * len(sigmas) > 1:
            self.gamma_, self.sigma_ = tune(x[part], y[part], weights[part], self.linear, gammas, sigmas)
        self.system_ = ExactSystem(Kernel(self.sigma_, self.linear), x.shape[1], y.shape[1])
        self.system_.add(x, y, 1 / (self.gamma_ * weights))
        return self

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Add rows under the settings already chosen, at a small part of the cost of a fit."""
        if not hasattr(self, "system_"):
            return self.fit(X, y, sample_weight)
        X, y = checked_examples(self, X, y, reset=False)
        x, y, weights = self._rows(X, y, sample_weight)
        self.system_.add(x, y, 1 / (self.gamma_ * weights))
        return self

    def predict(self, X: Any) -> Floats:
        predicted = self.system_.predict(checked_queries(self, X) - self.centre_)
        return predicted[:, 0] if self.single_output_ else predicted

    def _rows(self, X: Floats, y: Floats, sample_weight: Any) -> tuple[Floats, Floats, Floats]:
        weights = np.ones(len(X)) if sample_weight is None else np.asarray(sample_weight, float)
        return X - self.centre_, y.reshape(len(y), -1).astype(float), weights
