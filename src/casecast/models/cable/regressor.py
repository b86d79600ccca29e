"""Case-based regression."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin

from casecast.arrays import Floats
from casecast.models.cable.index import CaseIndex, Retrieved
from casecast.models.cable.weights import learn_weights
from casecast.models.inputs import checked_examples, checked_queries
from casecast.models.lssvr import LSSVR


class CableRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Retrieve similar cases, fit a linear formula to them, and let an SVR revise doubtful answers."""

    def __init__(
        self, k: int = 30, weights: Any = None, threshold: float = 0.1, random_state: int = 0
    ) -> None:
        self.k = k
        self.weights = weights
        self.threshold = threshold
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = checked_examples(self, X, y, reset=True)
        self.single_output_ = y.ndim == 1
        self.weights_ = learn_weights(X, y) if self.weights is None else np.asarray(self.weights)
        self.centre_, self.scale_ = (
            X.mean(axis=0),
            np.sqrt(self.weights_) / np.where(X.std(axis=0) > 0.02, X.std(axis=0), 1),
        )
        self.points_, self.solutions_ = self._points(X), y.reshape(len(y), -1).astype(float)
        self.index_ = CaseIndex(self.points_, len(X) // (6 * self.k), self.random_state)
        self._fit_trend()
        self.reviser_ = LSSVR(sigma=1.5, linear=1.0).fit(self.points_, self.solutions_)
        held = np.arange(len(X))[-200:]
        found = self.index_.query(self.points_[held], self.k, self.threshold, held)
        trials = {each: self._reuse(self.points_[held], found, each) for each in (0.1, 0.5, 3.0)}
        errors = {
            each: np.abs(trial[0] - self.solutions_[held]).mean(axis=1) for each, trial in trials.items()
        }
        self.shrinkage_ = min(errors, key=lambda each: errors[each].mean())
        doubt = trials[self.shrinkage_][1]
        gain = errors[self.shrinkage_] - np.abs(self.reviser_.system_.held_out_errors()[held]).mean(axis=1)
        limits = [np.inf, *np.quantile(doubt, [0.9, 0.75, 0.5, 0.25])]
        self.revision_threshold_ = max(limits, key=lambda limit: gain[doubt > limit].sum())
        return self

    def partial_fit(self, X: Any, y: Any) -> Self:
        X, y = checked_examples(self, X, y, reset=False)
        points, solutions = self._points(X), y.reshape(len(y), -1)
        self.points_ = np.concatenate([self.points_, points])
        self.solutions_ = np.concatenate([self.solutions_, solutions])
        self.index_.add(points)
        self._fit_trend()
        if np.isfinite(self.revision_threshold_):
            self.reviser_.partial_fit(points, solutions)
        return self

    def retrieve(self, X: Any) -> Retrieved:
        return self.index_.query(self._points(checked_queries(self, X)), self.k, self.threshold)

    def predict(self, X: Any) -> Floats:
        points = self._points(checked_queries(self, X))
        answers, doubt = self._reuse(
            points, self.index_.query(points, self.k, self.threshold), self.shrinkage_
        )
        if (revised := doubt > self.revision_threshold_).any():
            answers[revised] = self.reviser_.predict(points[revised])
        return answers[:, 0] if self.single_output_ else answers

    def _points(self, X: Floats) -> Floats:
        return np.column_stack([(X - self.centre_) * self.scale_, np.ones(len(X))])

    def _fit_trend(self) -> None:
        x = self.points_
        self.trend_ = np.linalg.solve(x.T @ x + 0.5 * np.eye(x.shape[1]), x.T @ self.solutions_)

    def _reuse(self, points: Floats, found: Retrieved, shrinkage: float) -> tuple[Floats, Floats]:
        x, y = self.points_[found.cases], self.solutions_[found.cases]
        used = (found.cases >= 0)[..., None]
        gram = (x * used).mT @ x + shrinkage * np.eye(x.shape[-1])
        slopes = self.trend_ + np.linalg.solve(gram, (x * used).mT @ (y - x @ self.trend_))
        answers = (points[:, None] @ slopes)[:, 0]
        mean = (y * used).sum(axis=1) / used.sum(axis=1)
        spread = np.sqrt((((y - mean[:, None]) ** 2 * used).sum(axis=1) / used.sum(axis=1)).mean(axis=1))
        return answers, np.abs(answers - mean).mean(axis=1) / np.maximum(spread, 1e-12)
