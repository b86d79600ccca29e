"""Feature selection as a front of error against cost."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import check_cv
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, validate_data

from casecast.arrays import Bools, Floats, Ints
from casecast.errors import CasecastError, check_at_least, check_counts
from casecast.models.splits import fold_numbers
from casecast.models.subsets import SubsetErrors
from casecast.optimize import ParetoSearch
from casecast.optimize.pareto.front import knee


class ParetoSelector(SelectorMixin, BaseEstimator):
    """Finds, for each cost, the columns that validate best, and keeps those at the knee.

    Each column costs 1 unless `costs` say otherwise, and one that costs 0 is always in. With `max_cost`, the
    best set within it is kept instead. `cv` is a number of folds, which keep `groups` whole, or any splitter.
    Of more columns than `candidates`, those most useful to trees, outright or for their cost, are searched.
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        costs: Sequence[float] | Mapping[Any, float] | None = None,
        max_cost: float | None = None,
        cv: Any = 3,
        scoring: Any = None,
        categorical: Sequence[int | str] | None = None,
        evaluations: int = 500,
        candidates: int = 30,
        n_jobs: int | None = 1,
        random_state: int | None = 0,
    ) -> None:
        self.estimator, self.costs, self.max_cost, self.cv, self.scoring = (
            estimator,
            costs,
            max_cost,
            cv,
            scoring,
        )
        self.categorical, self.evaluations, self.candidates = categorical, evaluations, candidates
        self.n_jobs, self.random_state = n_jobs, random_state

    def fit(
        self, X: Any, y: Any, groups: Any = None, progress: Callable[[int, int], None] | None = None
    ) -> Self:
        """Sets `supports_`, `costs_` and `errors_`, from the cheapest set up, and the places `knee_` and
        `chosen_`.
        """
        X, y = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan", ensure_min_samples=2)
        costs = self._checked_costs(X.shape[1])
        kind = type_of_target(y, raise_unknown=True)
        classes = (
            is_classifier(self.estimator)
            if self.estimator is not None
            else y.dtype.kind != "f"
            and (y.dtype.kind not in "iu" or kind == "binary" or len(np.unique(y)) <= 20)
        )
        y = y if classes else y.astype(float)
        splits = self._splits(X, y, groups, classes)
        error = SubsetErrors(X, y, splits, classes, self.estimator, self.scoring, self._categorical_places())
        limit = np.inf if self.max_cost is None else self.max_cost * (1 + 1e-12)
        searched, start = self._candidates(error.gains(), costs, limit)

        def supports(x: Floats) -> Bools:
            chosen = np.tile(costs == 0, (len(x), 1))
            chosen[:, searched] = x > 0
            return chosen

        # A set that costs too much is turned down unseen, and uses up none of the evaluations.
        search = ParetoSearch(
            [(0, 1)] * len(searched),
            20 * self.evaluations,
            kinds="binary",
            population=24,
            start=start,
            seed=self.random_state,
        )
        with Parallel(self.n_jobs, prefer="threads") as parallel:
            while not search.done and len(error.known) < self.evaluations:
                tickets, x = search.ask(min(24, self.evaluations - len(error.known)))
                sets = supports(x)
                excess = np.where(sets.any(axis=1), sets @ costs - limit, costs.sum())
                errors = np.zeros(len(x))
                errors[excess <= 0] = parallel(delayed(error)(each) for each in sets[excess <= 0])
                search.tell(tickets, np.column_stack([sets @ costs, errors]), excess)
                if progress:
                    progress(len(error.known), min(self.evaluations, search.budget))
        front = search.result(1000)
        self.supports_, self.costs_, self.errors_ = supports(front.x), front.f[:, 0], front.f[:, 1]
        self.evaluations_, self.knee_ = len(error.known), self._knee()
        self.chosen_ = self.knee_ if self.max_cost is None else len(self.costs_) - 1
        return self

    def _knee(self) -> int:
        """Sets that gain under a hundredth on a cheaper one would only stretch the front."""
        worthwhile = np.argmax(self.errors_ <= self.errors_[-1] + 0.01 * abs(self.errors_[-1]))
        f = np.column_stack([self.costs_, self.errors_])[: worthwhile + 1]
        return knee(f) if (f.shape[0] > 2 and knee(f)) else len(f) - 1

    def _candidates(self, gains: Floats, costs: Floats, limit: float) -> tuple[Ints, Floats]:
        """The columns to search, and sets to start from: the first few in each order, and each alone."""
        paid = np.flatnonzero((costs > 0) & (costs <= limit))
        if not len(paid):
            raise CasecastError(
                "No column has a cost above 0 and within the limit; there is nothing to choose."
            )
        worths = [*gains[:, paid], *(gains[:, paid] / costs[paid])]
        places = [np.argsort(np.argsort(-worth, kind="stable")) for worth in worths]
        kept = np.sort(np.argsort(np.min(places, axis=0), kind="stable")[: self.candidates])
        firsts = [np.argsort(np.argsort(order[kept])) <= np.arange(len(kept))[:, None] for order in places]
        return paid[kept], np.vstack([np.hstack(firsts).reshape(-1, len(kept)), np.eye(len(kept))])

    def _splits(self, X: Floats, y: Any, groups: Any, classes: bool) -> list[tuple[Ints, Ints]]:
        if not isinstance(self.cv, int):
            return list(check_cv(self.cv, y, classifier=classes).split(X, y, groups))
        check_at_least(2, cv=self.cv)
        folds = fold_numbers(np.arange(len(X)) if groups is None else groups, self.cv, self.random_state)
        if len(folds) != len(X) or not folds.any():
            raise CasecastError("groups must name a group for each row, and more than one in all.")
        return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]

    def _categorical_places(self) -> list[int]:
        names = list(getattr(self, "feature_names_in_", []))
        places = [
            names.index(each) if each in names else each
            for each in ([] if self.categorical is None else self.categorical)
        ]
        if any(place not in range(self.n_features_in_) for place in places):
            raise CasecastError("categorical must list the places or names of columns of X.")
        return [int(place) for place in places]

    def _checked_costs(self, width: int) -> Floats:
        check_counts(evaluations=self.evaluations, candidates=self.candidates)
        check_at_least(0, max_cost=self.max_cost)
        if self.scoring is not None and self.estimator is None:
            raise CasecastError("scoring needs an estimator; give one.")
        given: Any = self.costs
        if isinstance(given, Mapping):
            given = [given.get(name, np.nan) for name in getattr(self, "feature_names_in_", range(width))]
        costs = np.ones(width) if given is None else np.asarray(given, float)
        if costs.shape != (width,) or not (np.isfinite(costs) & (costs >= 0)).all():
            raise CasecastError(f"costs must hold a number of at least 0 for each of the {width} columns.")
        return costs

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return np.asarray(self.supports_[self.chosen_])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.target_tags.required = True, True
        return tags
