"""Least-squares support vector regression, tuned by an ant colony (Liu and Wang 2016)."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin

from casecast.arrays import Floats
from casecast.errors import CasecastError, check_at_least, check_choice
from casecast.models.inputs import checked_queries, checked_targets
from casecast.models.kernel_tuning import VALIDATIONS, Rows, Tuner
from casecast.models.kernels import ExactSystem, Kernel
from casecast.models.low_rank import LowRankSystem

_PREDICTION_BATCH = 2000


class LSSVR(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Kernel regression by one linear system, which all outputs share. Scale the inputs first.

    gamma, sigma: the weight of fit against smoothness, and the kernel's width; searched when None.
    linear: the weight of an added linear kernel, with which predictions extrapolate.
    search: "quick", or "paper" for 150 ants and 500 iterations with both settings from 0.01 to 100.
    cv: "loo" for leave-one-out error, or "time" to predict later rows only from earlier ones.
    exact_rows: with more rows than this, a low-rank form takes over, whose memory does not grow.
    """

    def __init__(
        self,
        gamma: float | None = None,
        sigma: float | None = None,
        *,
        linear: float = 0.0,
        search: str = "quick",
        cv: str = "loo",
        exact_rows: int = 4000,
        random_state: int | None = 0,
    ) -> None:
        self.gamma = gamma
        self.sigma = sigma
        self.linear = linear
        self.search = search
        self.cv = cv
        self.exact_rows = exact_rows
        self.random_state = random_state

    def fit(self, X: Any, y: Any, row_weight: Any = None) -> Self:
        """A row's noise is taken to be inversely proportional to its `row_weight`."""
        check_at_least(1e-100, gamma=self.gamma, sigma=self.sigma)
        check_at_least(0, linear=self.linear, exact_rows=self.exact_rows)
        check_choice("search", self.search, ("quick", "paper"))
        check_choice("cv", self.cv, VALIDATIONS)
        X = checked_queries(self, X, reset=True)
        y = checked_targets(self, y, len(X))
        self.single_output_, self.centre_ = y.ndim == 1, X.mean(axis=0)
        rows = self._rows(X, y, row_weight)
        if self.gamma is not None and self.sigma is not None:
            self.gamma_, self.sigma_, self.validation_error_ = self.gamma, self.sigma, np.nan
        else:
            tuner = Tuner(rows, self.gamma, self.sigma, self.linear, self.cv, self.random_state)
            search = tuner.quick if self.search == "quick" else tuner.as_published
            self.gamma_, self.sigma_, self.validation_error_ = search()
        kernel = Kernel(self.sigma_, self.linear)
        self.system_: ExactSystem | LowRankSystem = ExactSystem(kernel, X.shape[1], rows.y.shape[1])
        return self._add(rows)

    def partial_fit(self, X: Any, y: Any, row_weight: Any = None) -> Self:
        """Add rows under the settings already chosen, at a small part of the cost of a fit."""
        if not hasattr(self, "system_"):
            return self.fit(X, y, row_weight)
        X = checked_queries(self, X)
        return self._add(
            self._rows(X, checked_targets(self, y, len(X), len(self.system_.intercept)), row_weight)
        )

    def predict(self, X: Any) -> Floats:
        x = checked_queries(self, X) - self.centre_
        system, batches = self.system_, np.split(x, range(_PREDICTION_BATCH, len(x), _PREDICTION_BATCH))
        predicted = np.concatenate(
            [system.kernel(batch, system.support) @ system.coefficients for batch in batches]
        )
        predicted += system.intercept
        return np.asarray(predicted[:, 0] if self.single_output_ else predicted)

    def _add(self, rows: Rows) -> Self:
        system = self.system_
        if isinstance(system, ExactSystem) and len(system.support) + len(rows.x) > self.exact_rows:
            everything = np.concatenate([system.support, rows.x])
            self.system_ = LowRankSystem(system.kernel, everything, rows.y.shape[1], self.random_state)
            if len(system.support):
                self.system_.add(system.support, system.targets, system.noise)
        self.system_.add(rows.x, rows.y, 1 / (self.gamma_ * rows.weights))
        return self

    def _rows(self, X: Floats, y: Floats, row_weight: Any) -> Rows:
        weights = np.ones(len(X)) if row_weight is None else np.asarray(row_weight, float)
        if weights.shape != (len(X),) or not (np.isfinite(weights) & (weights > 0)).all():
            raise CasecastError("row_weight must hold one positive number for each row.")
        return Rows(X - self.centre_, y.reshape(len(y), -1), weights)
