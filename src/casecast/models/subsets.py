"""How well a set of columns predicts, worked out once for each set."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import lightgbm
import numpy as np
from sklearn.base import clone
from sklearn.metrics import check_scoring

from casecast.arrays import Bools, Floats, Ints, present_mean, ratio

_ROUNDS = 50
_QUICK = {
    "learning_rate": 0.2,
    "num_leaves": 16,
    "max_bin": 63,
    "num_threads": 1,
    "force_row_wise": True,
    "verbose": -1,
}


@dataclass
class SubsetErrors:
    """The mean absolute error, or the mean of the `classes`' shares that are wrong, or minus a `scoring`.

    Each class counts alike, or ignoring a rare one would score best. Without an `estimator`, quick boosted
    trees are used.
    """

    X: Floats
    y: Any
    splits: Sequence[tuple[Ints, Ints]]
    classes: bool
    estimator: Any = None
    scoring: Any = None
    categorical: Sequence[int] = ()
    known: dict[bytes, float] = field(default_factory=dict)

    def __call__(self, chosen: Bools) -> float:
        if (key := chosen.tobytes()) not in self.known:
            self.known[key] = float(np.mean([self._error(chosen, *split) for split in self.splits]))
        return self.known[key]

    def gains(self) -> Floats:
        """Each column's use to trees that see all, and to trees that see a few, where none hides its
        substitutes.
        """
        everything, rows = np.ones(self.X.shape[1], bool), self.splits[-1][0]
        settings: tuple[dict[str, float], ...] = {}, {"feature_fraction": 0.3, "learning_rate": 0.05}
        return np.array(
            [self._trees(everything, rows, **each).feature_importance("gain") for each in settings]
        )

    @cached_property
    def _numbers(self) -> Any:
        """Classes from 0 up, or numbers about 0, as LightGBM holds them in single precision."""
        return np.unique(self.y, return_inverse=True)[1] if self.classes else self.y - self.y[0]

    def _error(self, chosen: Bools, learned: Ints, tested: Ints) -> float:
        X, y = self.X[np.ix_(tested, chosen)], self._numbers
        if not chosen.any():
            guess = np.bincount(y[learned]).argmax() if self.classes else np.median(y[learned])
        elif self.estimator is None:
            guess = self._trees(chosen, learned).predict(X, num_threads=1)
            if self.classes:
                chances = guess if guess.ndim > 1 else np.column_stack([1 - guess, guess])
                counts = np.bincount(y[learned], minlength=chances.shape[1])
                guess = ratio(chances, counts, otherwise=0).argmax(axis=1)
        else:
            y = self.y
            model = clone(self.estimator).fit(self.X[np.ix_(learned, chosen)], y[learned])
            if self.scoring is not None:
                return -float(check_scoring(model, self.scoring)(model, X, y[tested]))
            guess = np.ravel(model.predict(X))
        if not self.classes:
            return float(np.abs(guess - y[tested]).mean())
        codes = self._numbers[tested]
        return float(present_mean(ratio(np.bincount(codes, guess != y[tested]), np.bincount(codes))))

    def _trees(self, chosen: Bools, rows: Ints, **more: float) -> Any:
        y, count = self._numbers[rows], int(self._numbers.max()) + 1 if self.classes else 0
        task: dict[str, Any] = (
            {"objective": "multiclass", "num_class": count} if count > 2 else {"objective": "binary"}
        )
        if self.classes:
            task["lambda_l2"] = 10  # or a rare class would be learned by heart
        else:  # wild values are held in, since absolute errors are scored
            task, y = {"objective": "l2"}, y.clip(*np.quantile(y, [0.005, 0.995]))
        settings = (
            _QUICK
            | task
            | more
            | {"min_data_in_leaf": int(np.clip(len(rows) // 20, 1, 15)), "cat_smooth": 20}
        )
        texts = np.flatnonzero(np.isin(np.flatnonzero(chosen), self.categorical)).tolist()
        data = lightgbm.Dataset(self.X[np.ix_(rows, chosen)], y, categorical_feature=texts, params=settings)
        return lightgbm.train(settings, data, _ROUNDS, keep_training_booster=True)
