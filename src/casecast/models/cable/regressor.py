"""Case-based regression."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import MultiOutputMixin, RegressorMixin

from casecast.arrays import Floats
from casecast.errors import CasecastError, check_at_least, check_choice
from casecast.models.cable.case_base import CaseBase, Explanation
from casecast.models.cable.index import Retrieved
from casecast.models.cable.reuse import COPYING_RULES, Trend, by_swarm, least_squares, support
from casecast.models.cable.revision import REVISIONS, Revision
from casecast.models.inputs import checked_targets

_SHRINKAGES = (10.0, 2.0, 0.4, 0.05, 0.002)


class CableRegressor(MultiOutputMixin, RegressorMixin, CaseBase):
    """Retrieve similar cases, fit a linear formula to them, and let an SVR revise doubtful answers.

    `k`, `threshold`, `shrinkage` and the limit of doubt are chosen on held-out cases unless given.
    docs/estimators.md describes each setting, and those that give the paper's literal method.
    """

    def __init__(
        self,
        k: int | str | None = "auto",
        *,
        threshold: float | None = None,
        weights: Any = None,
        scaling: str = "standard",
        clusters: int | None = None,
        cluster_each_query: bool = False,
        ordinal: Mapping[Any, Any] | None = None,
        nominal: Any = None,
        reuse: str = "least_squares",
        shrinkage: float | None = None,
        intercept: bool = True,
        bounds: Any = None,
        revise: str = "auto",
        reviser: Any = None,
        max_cases: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.k = k
        self.threshold = threshold
        self.weights = weights
        self.scaling = scaling
        self.clusters = clusters
        self.cluster_each_query = cluster_each_query
        self.ordinal = ordinal
        self.nominal = nominal
        self.reuse = reuse
        self.shrinkage = shrinkage
        self.intercept = intercept
        self.bounds = bounds
        self.revise = revise
        self.reviser = reviser
        self.max_cases = max_cases
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        coded = self._coded(X, reset=True)
        y = checked_targets(self, y, len(coded))
        self.single_output_, solutions = y.ndim == 1, y.reshape(len(y), -1)
        self._start(coded, solutions, solutions)
        self.trend_ = Trend(self._inputs(self.index_.points), self.solutions_, self.intercept)
        held = self._held_out()
        found = self._choose_settings(held)
        self.revision_ = Revision(self.revise, self.reviser, self.index_.points, self.solutions_)
        if self.revise != "never":
            answers = self._reuse(self.index_.points[held], found, self.reuse, self.shrinkage_)[0]
            self.revision_.learn(self.index_.points, self.solutions_, held, answers, found)
        return self

    def partial_fit(self, X: Any, y: Any) -> Self:
        """Retain solved cases. Weights, clusters and settings stay as they are."""
        if not hasattr(self, "index_"):
            return self.fit(X, y)
        points = self._new_points(X)
        solutions = checked_targets(self, y, len(points), self.solutions_.shape[1]).reshape(len(points), -1)
        self.revision_.retain(points, solutions)
        self.trend_.add(self._inputs(points), solutions)
        old_points, old_solutions = self._retain(points, solutions)
        if len(old_points):
            self.trend_.add(self._inputs(old_points), old_solutions, sign=-1)
            self.revision_.forget(len(old_points), self.index_.points, self.solutions_)
        return self

    def predict(self, X: Any) -> Floats:
        parts = []
        for points, found in self._batches(X):
            answers = self._reuse(points, found, self.reuse, self.shrinkage_)[0]
            parts.append(self.revision_.revise(points, answers, self.solutions_, found)[0])
        return self._shaped(np.concatenate(parts))

    def explain(self, X: Any) -> list[Explanation]:
        explanations = []
        for points, found in self._batches(X):
            answers, slopes = self._reuse(points, found, self.reuse, self.shrinkage_, with_slopes=True)
            final, revised = self.revision_.revise(points, answers, self.solutions_, found)
            for row, cases in enumerate(found.cases):
                explanation = Explanation(
                    **self._evidence(points[row], found[row]),
                    solutions=self._shaped(self.solutions_[cases[cases >= 0]]),
                    prediction=self._shaped(final)[row],
                    reuse=self._shaped(answers)[row],
                    revised=bool(revised[row]),
                    formula=None if slopes is None else self._formula(slopes[row]),
                )
                explanations.append(explanation)
        return explanations

    def _choose_settings(self, held: Any) -> Retrieved:
        # The swarm solves the problem of least squares without shrinkage, only far more slowly.
        rule = "least_squares" if self.reuse == "swarm" else self.reuse
        fixed = self.shrinkage if self.reuse == "least_squares" else 0
        best, chosen = np.inf, None
        for k, threshold, found in self._trials(held):
            for shrinkage in _SHRINKAGES if fixed is None else [fixed]:
                answers = self._reuse(self.index_.points[held], found, rule, shrinkage)[0]
                if (error := np.abs(answers - self.solutions_[held]).mean()) < best or chosen is None:
                    best, chosen = error, found
                    self.k_, self.threshold_, self.shrinkage_ = k, threshold, shrinkage
        assert chosen is not None
        return chosen

    def _reuse(
        self, points: Floats, found: Retrieved, rule: str, shrinkage: float, with_slopes: bool = False
    ) -> tuple[Floats, Floats | None]:
        """The answers, and the slopes of the formulas that gave them."""
        found = found.limited(int((found.cases >= 0).sum(axis=1).max()))  # a high threshold leaves few
        y, used = self.solutions_[found.cases], found.cases >= 0
        if rule in COPYING_RULES:  # each distinct solution is a class
            classes = np.unique(y.reshape(-1, y.shape[-1]), axis=0, return_inverse=True)[1].reshape(
                used.shape
            )
            return y[np.arange(len(y)), support(rule, classes, found).argmax(axis=1)], None
        x, asked = self._inputs(self.index_.points[found.cases]), self._inputs(points)[:, None]
        if with_slopes:  # a formula gives its slopes for the unit vectors
            asked = np.hstack([asked, np.tile(np.eye(x.shape[-1]), (len(x), 1, 1))])
        if rule == "swarm":
            given: Floats = asked @ by_swarm(x, y, used, self._slope_bounds(), self.random_state)
        else:
            given = least_squares(x, y, used, self.trend_.slopes, shrinkage, asked)
        return given[:, 0], given[:, 1:] if with_slopes else None

    def _inputs(self, points: Floats) -> Floats:
        """Centred if there is an intercept; otherwise unshifted, so that the formula passes through zero."""
        attributes = points[..., : len(self.space_.owners)]
        if self.intercept:
            centred = attributes - (self.space_.mean - self.space_.origin) * self.space_.scale
            return np.concatenate([centred, np.ones_like(attributes[..., :1])], axis=-1)
        return np.asarray(attributes + self.space_.origin * self.space_.scale)

    def _slope_bounds(self) -> Floats:
        given = np.broadcast_to(
            (-np.inf, np.inf) if self.bounds is None else self.bounds, (self.n_features_in_, 2)
        )
        scale = self.space_.scale[:, None]
        bounds = given[self.space_.owners] / np.where(scale > 0, scale, 1)
        return np.vstack([bounds, *[(-np.inf, np.inf)] * self.intercept])

    def _formula(self, slopes: Floats) -> pd.Series | pd.DataFrame:
        coefficients = slopes[: len(self.space_.owners)] * self.space_.scale[:, None]
        constant = slopes[-1] - self.space_.mean @ coefficients if self.intercept else 0 * slopes[-1]
        table = pd.DataFrame(np.vstack([coefficients, constant]), index=[*self._columns()[1], "(intercept)"])
        return table[0].rename("coefficient") if self.single_output_ else table

    def _shaped(self, answers: Floats) -> Floats:
        return answers[:, 0] if self.single_output_ else answers

    def _check_settings(self) -> None:
        super()._check_settings()
        check_choice("reuse", self.reuse, ("least_squares", "swarm", *COPYING_RULES))
        check_choice("revise", self.revise, REVISIONS)
        check_at_least(0, shrinkage=self.shrinkage)
        if self.bounds is None:
            return
        bounds = np.asarray(self.bounds, float)
        if (
            self.reuse != "swarm"
            or bounds.shape not in [(2,), (self.n_features_in_, 2)]
            or not (np.diff(bounds) >= 0).all()
        ):
            raise CasecastError(
                "bounds need reuse='swarm', and one (low, high) pair or one for each attribute."
            )
