"""Boosted trees grown once for each fold.

The fold that is left out stops the growth and gives out-of-sample estimates, and the folds' trees are
averaged, so nothing is fitted twice. Folds and rows are shared among threads; LightGBM's own threads
wait for each other by spinning, and stall as soon as another program holds a core.
"""

from typing import Any

import lightgbm
import numpy as np

from casecast.arrays import Floats, Ints
from casecast.threads import in_threads, thread_count

_MOST_ROUNDS, _PATIENCE = 600, 12
_ROWS_A_THREAD = 1000
_SHARED = {
    "num_threads": 1,
    "max_bin": 127,
    "cat_smooth": 20,
    "monotone_constraints_method": "intermediate",
    "deterministic": True,
    "force_row_wise": True,
    "feature_pre_filter": False,
    "verbose": -1,
}


class FoldTrees:
    TRANSIENT = ("_boosters",)

    def __init__(self, settings: dict[str, Any], categorical: list[int], monotone: list[int]) -> None:
        self.settings: dict[str, Any] = _SHARED | settings | {"monotone_constraints": monotone}
        self.categorical = categorical
        self.texts: list[str] = []
        self.gains: Floats = np.zeros(len(monotone))
        self._boosters: list[lightgbm.Booster] | None = None

    def grow(
        self, X: Floats, y: Floats, folds: Ints, jobs: int | None, start: Floats | None = None
    ) -> Floats:
        """Returns each row's estimate by the trees that did not learn it, less `start`."""
        leaf = int(np.clip(len(X) // 20, 1, self.settings["min_data_in_leaf"]))
        settings: dict[str, Any] = self.settings | {
            "min_data_in_leaf": leaf,
            "min_data_per_group": 2 * leaf,
            "min_data_in_bin": min(leaf, 3),
        }
        data = lightgbm.Dataset(X, y, init_score=start, categorical_feature=self.categorical, params=settings)
        data.construct()  # before the threads share it
        held_out = np.zeros(len(X))

        def grown(fold: int) -> lightgbm.Booster:
            left_out = np.flatnonzero(folds == fold)
            learned = np.flatnonzero(folds != fold) if len(left_out) < len(X) else left_out
            booster = lightgbm.train(
                settings | {"seed": settings["seed"] + fold},
                data.subset(learned.tolist()),
                _MOST_ROUNDS,
                valid_sets=[data.subset(left_out.tolist())],
                callbacks=[lightgbm.early_stopping(_PATIENCE, verbose=False)],
            )
            held_out[left_out] = booster.predict(X[left_out], raw_score=True, num_threads=1)
            return booster

        # With all cores allowed, all folds start at once: in turns, cores would idle during the last.
        numbers = np.unique(folds).tolist()
        for booster in in_threads(grown, numbers, len(numbers) if jobs == -1 else jobs):
            self.gains = self.gains + booster.feature_importance("gain")
            self.texts.append(booster.model_to_string())
        return held_out

    def estimates(self, X: Floats, jobs: int | None) -> Floats:
        """A column for each fold's trees."""
        boosters = self._boosters = self._boosters or [
            lightgbm.Booster(model_str=text) for text in self.texts
        ]

        def estimated(rows: Floats) -> Floats:
            return np.column_stack([each.predict(rows, raw_score=True, num_threads=1) for each in boosters])

        parts = np.array_split(X, min(thread_count(jobs), len(X) // _ROWS_A_THREAD + 1))
        return np.concatenate(list(in_threads(estimated, parts, jobs)))
