"""A classifier for classes that have an order."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from casecast.arrays import Floats, Ints
from casecast.errors import CasecastError, check_at_least, check_counts
from casecast.models.boosting import FoldTrees
from casecast.models.inputs import checked_queries, checked_targets
from casecast.models.splits import fold_numbers, some_rows

_SCORING = {
    "objective": "huber",
    "alpha": 0.5,
    "learning_rate": 0.12,
    "num_leaves": 16,
    "min_data_in_leaf": 15,
    "feature_fraction": 0.5,
    "lambda_l2": 3,
}
_CORRECTING = {
    "objective": "binary",
    "learning_rate": 0.15,
    "num_leaves": 20,
    "min_data_in_leaf": 40,
    "feature_fraction": 0.7,
    "lambda_l2": 10,
}
_LARGE = 50_000  # rows, past which fewer and larger steps lose nothing
_CORRECTING_COLUMNS, _CORRECTING_ROWS = 30, 30_000
_DOUBT = 0.5  # the odds start weakened, which leaves the second trees room for a view of their own
_SURE = 5  # log-odds past which a row has nothing left to teach


class OrdinalClassifier(ClassifierMixin, BaseEstimator):
    """Trees estimate a score; each boundary between classes turns it into odds; more trees correct the odds.

    Classes are in sorted order. `monotone` has, for each column, 1 if a higher value never lowers the class,
    -1 if it never raises it, or 0. `categorical` lists the places of columns that hold codes from 0 up.
    """

    def __init__(
        self,
        monotone: Sequence[int] | None = None,
        categorical: Sequence[int] | None = None,
        folds: int = 3,
        n_jobs: int | None = 1,
        random_state: int | None = 0,
    ) -> None:
        self.monotone, self.categorical, self.folds = monotone, categorical, folds
        self.n_jobs, self.random_state = n_jobs, random_state

    def fit(self, X: Any, y: Any, score: Any = None, groups: Any = None) -> Self:
        """`score` is the number from which the classes were cut, rising with them.

        The rows of a group share a fold.
        """
        X, y = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        self.classes_, ranks = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise CasecastError("y holds only one class; give rows of two classes or more.")
        monotone, categorical = self._checked_settings(X.shape[1])
        score = ranks.astype(float) if score is None else checked_targets(self, score, len(X), 1).ravel()
        if groups is not None and len(groups) != len(X):
            raise CasecastError(f"X has {len(X)} rows and groups has {len(groups)}; give one for each row.")
        folds = fold_numbers(np.arange(len(X)) if groups is None else groups, self.folds, self.random_state)
        seed = {"seed": int(np.random.default_rng(self.random_state).integers(2**30))}
        pace = {"learning_rate": 0.25, "num_leaves": 48} if len(X) > _LARGE else {}

        self.centre_, self.spread_ = float(score.mean()), float(score.std()) or 1.0
        self.scorer_ = FoldTrees(_SCORING | pace | seed, categorical, monotone)
        estimate = self.scorer_.grow(X, (score - self.centre_) / self.spread_, folds, self.n_jobs)
        self.score_errors_ = score - (self.centre_ + self.spread_ * estimate)

        kept = some_rows(len(X), _CORRECTING_ROWS, self.random_state)
        above = ranks[:, None] > np.arange(len(self.classes_) - 1)
        self.boundaries_ = np.array([_boundary(estimate, side) for side in above.T])
        self.columns_ = np.sort(np.argsort(-self.scorer_.gains, kind="stable")[:_CORRECTING_COLUMNS])
        self.corrector_ = FoldTrees(
            _CORRECTING | seed,
            [place for place, column in enumerate(self.columns_) if column in categorical],
            [*(monotone[column] for column in self.columns_), 0],
        )
        odds = self._odds(estimate[kept])
        row, boundary = np.nonzero(np.abs(odds) <= np.abs(odds).min(axis=1, keepdims=True).clip(_SURE))
        odds[row, boundary] += self.corrector_.grow(
            self._stacked(X, kept[row], boundary),
            above[kept[row], boundary].astype(float),
            folds[kept[row]],
            self.n_jobs,
            start=odds[row, boundary],
        )
        self.held_out_rows_, self.held_out_proba_ = kept, _probabilities(odds)
        return self

    def predict(self, X: Any) -> Any:
        """The most likely class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: Any) -> Floats:
        return self.predict_with_scores(X)[0]

    def predict_scores(self, X: Any) -> Floats:
        """The estimated score, with a column for each fold's trees."""
        X = checked_queries(self, X, allow_nan=True)
        return np.asarray(self.centre_ + self.spread_ * self.scorer_.estimates(X, self.n_jobs))

    def predict_with_scores(self, X: Any) -> tuple[Floats, Floats]:
        """`predict_proba` and `predict_scores` for the cost of the first."""
        X = checked_queries(self, X, allow_nan=True)
        estimates = self.scorer_.estimates(X, self.n_jobs)
        odds, rows = self._odds(estimates.mean(axis=1)), np.arange(len(X))
        for boundary in range(odds.shape[1]):
            stacked = self._stacked(X, rows, np.full(len(X), boundary))
            odds[:, boundary] += self.corrector_.estimates(stacked, self.n_jobs).mean(axis=1)
        return _probabilities(odds), self.centre_ + self.spread_ * estimates

    @property
    def feature_importances_(self) -> Floats:
        return np.asarray(self.scorer_.gains / (self.scorer_.gains.sum() or 1))

    def _odds(self, estimate: Floats) -> Floats:
        return np.asarray(_DOUBT * (estimate[:, None] * self.boundaries_[:, 0] + self.boundaries_[:, 1]))

    def _stacked(self, X: Floats, rows: Ints, boundary: Ints) -> Floats:
        return np.column_stack([X[np.ix_(rows, self.columns_)], boundary])

    def _checked_settings(self, width: int) -> tuple[list[int], list[int]]:
        check_counts(folds=self.folds, n_jobs=None if self.n_jobs == -1 else self.n_jobs)
        check_at_least(2, folds=self.folds)
        monotone = [0] * width if self.monotone is None else list(self.monotone)
        categorical = [] if self.categorical is None else list(self.categorical)
        if len(monotone) != width or set(monotone) - {-1, 0, 1}:
            raise CasecastError(f"monotone must hold -1, 0 or 1 for each of the {width} columns.")
        if any(place not in range(width) or monotone[place] for place in categorical):
            raise CasecastError(
                f"categorical must list places below {width}, of columns that are not monotone."
            )
        return [int(sign) for sign in monotone], [int(place) for place in categorical]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _boundary(estimate: Floats, above: Any) -> tuple[float, float]:
    """The slope and intercept of the log-odds of lying above a boundary. A falling slope is only noise."""
    line = LogisticRegression(alpha=1 / 30, solver="newton-cholesky").fit(estimate[:, None], above)
    if line.coef_[0, 0] > 0:
        return float(line.coef_[0, 0]), float(line.intercept_[0])
    return 0.0, float(np.log(above.mean() / (1 - above.mean())))


def _probabilities(odds: Floats) -> Floats:
    """Sorting mends boundaries that cross, and keeps every monotone column monotone."""
    return np.asarray(np.diff(np.sort(expit(-odds), axis=1), axis=1, prepend=0, append=1))
