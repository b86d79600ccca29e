"""Case-based classification by the three copying rules."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from casecast.arrays import Floats
from casecast.errors import check_choice
from casecast.models.cable.case_base import CaseBase, Explanation
from casecast.models.cable.index import Retrieved
from casecast.models.cable.reuse import COPYING_RULES, support


class CableClassifier(ClassifierMixin, CaseBase):
    """Retrieve similar cases, and copy a class from them.

    `reuse` takes the class with the most cases ("majority"), the most similarity ("vote"), or the
    greatest mean similarity ("class_mean"). The other settings are those of `CableRegressor`.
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
        reuse: str = "vote",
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
        self.max_cases = max_cases
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        check_choice("reuse", self.reuse, COPYING_RULES)
        coded = self._coded(X, reset=True)
        self.classes_, codes = np.unique(_labels(y, coded), return_inverse=True)
        common = np.argsort(-np.bincount(codes))[:50]
        self._start(coded, codes, (codes[:, None] == common) * 1.0)
        held = self._held_out()

        def merit(trial: tuple[int | None, float, Retrieved]) -> float:
            return float((self._chances(trial[2]).argmax(axis=1) == self.solutions_[held]).mean())

        self.k_, self.threshold_, _ = max(self._trials(held), key=merit)
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Retain solved cases, also of classes not met before."""
        if not hasattr(self, "index_"):
            self.fit(X, y)
        else:
            points = self._new_points(X)
            labels = _labels(y, points)
            self._add_classes(labels)
            self._retain(points, np.searchsorted(self.classes_, labels))
        if classes is not None:
            self._add_classes(classes)
        return self

    def predict_proba(self, X: Any) -> Floats:
        return np.concatenate([self._chances(found) for _, found in self._batches(X)])

    def predict(self, X: Any) -> Any:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def explain(self, X: Any) -> list[Explanation]:
        return [
            Explanation(
                **self._evidence(points[row], found[row]),
                solutions=self.classes_[self.solutions_[cases[cases >= 0]]],
                prediction=label,
                reuse=label,
            )
            for points, found in self._batches(X)
            for row, (cases, label) in enumerate(
                zip(found.cases, self.classes_[self._chances(found).argmax(axis=1)], strict=True)
            )
        ]

    def _chances(self, found: Retrieved) -> Floats:
        classes = self.solutions_[found.cases]
        # A tie goes to the class of the most similar case.
        backing = support(self.reuse, classes, found) * (1 - 1e-12 * np.arange(classes.shape[1]))
        scores = np.zeros((len(classes), len(self.classes_)))
        np.maximum.at(scores, (np.arange(len(classes))[:, None], classes), backing)
        return np.asarray(scores / scores.sum(axis=1, keepdims=True))

    def _add_classes(self, labels: Any) -> None:
        classes = unique_labels(self.classes_, labels)
        if len(classes) > len(self.classes_):
            self.solutions_, self.classes_ = np.searchsorted(classes, self.classes_)[self.solutions_], classes


def _labels(y: Any, cases: Floats) -> Any:
    labels = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
    check_classification_targets(labels)
    check_consistent_length(labels, cases)
    return labels
