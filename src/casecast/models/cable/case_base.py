"""What CABLE's regressor and classifier share: attributes, weights, retrieval, retention and explanation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from casecast.arrays import Bools, Floats, Ints
from casecast.errors import CasecastError, check_choice, check_counts
from casecast.models.cable.attributes import SCALINGS, Coding, Space
from casecast.models.cable.index import CaseIndex, Retrieved, unit
from casecast.models.cable.weights import learn_weights
from casecast.models.inputs import checked_queries
from casecast.models.splits import are_copies
from casecast.notes import quoted

_KS, _THRESHOLDS = (5, 15, 30, 60, 120), (0.1, 0.3, 0.5, 0.7, 0.9)
_HELD_OUT = 400
_CASES_A_CLUSTER, _MOST_CLUSTERS = 180, 100
_BATCH_CELLS = 4_000_000


@dataclass(frozen=True)
class Explanation:
    """Why one query got its answer. Cases are numbered in the order in which they were learned."""

    cases: Ints
    similarity: Floats
    solutions: Any
    shares: pd.DataFrame  # a row a case, which sums to its similarity
    prediction: Any
    reuse: Any  # the answer before revision
    revised: bool = False
    formula: pd.Series | pd.DataFrame | None = None  # in the attributes' own units; None when copied


class CaseBase(BaseEstimator):
    k: int | str | None
    threshold: float | None
    weights: Any
    scaling: str
    clusters: int | None
    cluster_each_query: bool
    ordinal: Mapping[Any, Any] | None
    nominal: Any
    max_cases: int | None
    random_state: int | None
    solutions_: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def retrieve(self, X: Any) -> Retrieved:
        """Each query's cases, numbered in the order in which they were learned."""
        found = self._retrieve(self._points(X), self.k_, self.threshold_)
        return Retrieved(np.where(found.cases < 0, -1, found.cases + self.forgotten_), found.similarity)

    def _start(self, coded: Floats, solutions: Any, outcomes: Floats) -> None:
        """Build the case base. `outcomes` are the solutions as numbers, from which weights are learned."""
        self._check_settings()
        nominal = list(self.coding_.levels) if self.coding_ else []
        self.space_ = Space(coded, self._columns()[0], nominal, self.scaling)
        self.weights_ = self._weights(coded, outcomes)
        self.space_.weigh(self.weights_)
        kept = slice(-(self.max_cases or len(coded)), None)
        points, self.solutions_ = self.space_.points(coded[kept]), solutions[kept]
        self.forgotten_ = len(coded) - len(points)
        clusters = self.clusters or min(len(points) // _CASES_A_CLUSTER, _MOST_CLUSTERS)
        self.index_ = CaseIndex(points, 1 if self.cluster_each_query else clusters, self.random_state)

    def _retain(self, points: Floats, solutions: Any) -> tuple[Floats, Any]:
        """Add cases. Returns the oldest ones, which made room for them."""
        self.index_.add(points)
        self.solutions_ = np.concatenate([self.solutions_, solutions])
        excess = max(len(self.solutions_) - (self.max_cases or len(self.solutions_)), 0)
        dropped = self.index_.points[:excess], self.solutions_[:excess]
        if excess:
            self.solutions_, self.forgotten_ = self.solutions_[excess:], self.forgotten_ + excess
            self.index_.keep_last(len(self.solutions_))
        return dropped

    def _held_out(self) -> Ints:
        count = len(self.solutions_)
        return np.unique(
            np.linspace(0, count - 1, _HELD_OUT // (8 if self.cluster_each_query else 1)).astype(int)
        )

    def _trials(self, held: Ints) -> Iterator[tuple[int | None, float, Retrieved]]:
        """For each k and threshold still open, what the `held` cases retrieve from the others, if new."""
        ks: list[Any] = list(_KS) if self.k == "auto" else [self.k]
        most = len(self.solutions_) if self.k is None else max(ks)
        points, found, tried = self.index_.points[held], None, set()
        for threshold in _THRESHOLDS if self.threshold is None else [self.threshold]:
            if found is None or self.cluster_each_query:
                found = self._retrieve(points, most + 1, threshold if self.cluster_each_query else -np.inf)
                found = found.without(self._own(held, found)) if len(self.solutions_) > 1 else found
            for k in ks:
                limited = found.limited(k or most, threshold)
                if (cases := limited.cases[limited.cases >= 0].tobytes()) not in tried:
                    tried.add(cases)
                    yield k, threshold, limited

    def _own(self, held: Ints, found: Retrieved) -> Bools:
        """Where each held case retrieved itself or, unless that is all it found, a copy of itself."""
        is_itself, is_used = found.cases == held[:, None], found.cases >= 0
        is_twin = (found.similarity > 1 - 1e-12) & ~is_itself
        solutions = self.solutions_.reshape(len(self.solutions_), -1)
        row, place = np.nonzero(is_twin)
        is_copy = np.zeros_like(is_twin)
        is_copy[row, place] = (solutions[found.cases[row, place]] == solutions[held[row]]).all(axis=1)
        if not are_copies(int(is_twin.sum()), int(is_copy.sum()), len(held)):
            return np.asarray(is_itself)
        has_others = (is_used & ~is_itself & ~is_copy).any(axis=1, keepdims=True)
        return np.asarray(is_itself | (is_copy & has_others))

    def _retrieve(self, points: Floats, k: int | None, threshold: float) -> Retrieved:
        k = min(k or len(self.solutions_), len(self.solutions_))
        if self.cluster_each_query:
            return self.index_.query_as_published(points, k, threshold, self.clusters or 3)
        return self.index_.query(points, k).limited(k, threshold)

    def _batches(self, X: Any) -> Iterator[tuple[Floats, Retrieved]]:
        """Queries with their cases, so few at a time that memory stays bounded."""
        points = self._points(X)
        size = max(
            _BATCH_CELLS // (max(self.k_ or len(self.solutions_), points.shape[1]) * points.shape[1]), 1
        )
        for start in range(0, len(points), size):
            batch = points[start : start + size]
            yield batch, self._retrieve(batch, self.k_, self.threshold_)

    def _evidence(self, point: Floats, found: Retrieved) -> dict[str, Any]:
        """The fields of an explanation that come from retrieval."""
        used, owners = found.cases >= 0, self.space_.owners
        parts = unit(self.index_.points[found.cases[used]]) * unit(point)
        shares = parts[:, : len(owners)] @ (owners[:, None] == np.arange(self.n_features_in_))
        cases = found.cases[used] + self.forgotten_
        table = pd.DataFrame(shares, index=cases, columns=self._names())
        if self.space_.anchored:
            table["(nearness to the average case)"] = parts[:, -1]
        return {"cases": cases, "similarity": found.similarity[used], "shares": table}

    def _points(self, X: Any) -> Floats:
        coded = self._coded(X)  # first, as it refuses a model that is not fitted
        return self.space_.points(coded)

    def _new_points(self, X: Any) -> Floats:
        points = self._points(X)
        if self.coding_:
            self.coding_.check_nothing_new(pd.DataFrame(X))
        return points

    def _coded(self, X: Any, reset: bool = False) -> Floats:
        if reset:
            self.labels_ = X.columns.tolist() if isinstance(X, pd.DataFrame) else []
            mixed = isinstance(X, pd.DataFrame) and any(dtype.kind not in "biuf" for dtype in X.dtypes)
            named = self.ordinal is not None or self.nominal is not None
            self.coding_ = Coding(pd.DataFrame(X), self.ordinal, self.nominal) if mixed or named else None
        elif not hasattr(self, "index_"):
            check_is_fitted(self, "index_")
        if self.coding_ is None:
            return checked_queries(self, X, reset=reset, allow_nan=True)
        if not len(X):
            raise CasecastError("X has no rows; give at least one.")
        table = X if isinstance(X, pd.DataFrame) else np.asarray(X, object)
        return self.coding_(pd.DataFrame(validate_data(self, table, reset=reset, skip_check_array=True)))

    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{place}" for place in range(self.n_features_in_)]))

    def _columns(self) -> tuple[list[int], list[str]]:
        return (
            self.coding_.columns(self._names())
            if self.coding_
            else (list(range(self.n_features_in_)), self._names())
        )

    def _weights(self, coded: Floats, outcomes: Floats) -> Floats:
        if self.weights is None:
            sample = slice(None, None, -(-len(coded) // 50_000))
            by_column = learn_weights(self.space_.filled(coded[sample]), outcomes[sample])
            weights = np.sqrt(np.bincount(self.space_.owners, by_column**2, self.n_features_in_))
        else:
            source = getattr(self.weights, "weights", self.weights)  # as `ahp_weights` returns them
            given = dict(source) if hasattr(source, "keys") else dict(enumerate(source))
            choices = [self.labels_] * hasattr(source, "keys") + [
                self._names(),
                list(range(self.n_features_in_)),
            ]
            keys = next((names for names in choices if set(names) == set(given)), choices[0])
            if set(given) != set(keys):
                raise CasecastError(f"weights must hold one number for each of {quoted(self._names(), 20)}.")
            weights = np.array([given[key] for key in keys], float)
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise CasecastError("weights must be finite and not negative, and not all zero.")
        return np.asarray(weights / weights.sum())

    def _check_settings(self) -> None:
        check_choice("scaling", self.scaling, SCALINGS)
        check_counts(k=None if self.k == "auto" else self.k, clusters=self.clusters, max_cases=self.max_cases)
        if self.threshold is not None and not (isinstance(self.threshold, Real) and -1 <= self.threshold < 1):
            raise CasecastError(
                f"threshold={self.threshold} is impossible for a cosine; give one from -1 to below 1."
            )
