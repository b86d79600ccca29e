"""Boosted trees, pooled over leads. They correct ridge's forecast, which can extrapolate."""

from typing import TYPE_CHECKING

import numpy as np

from casecast.arrays import Floats
from casecast.forecast.cases import Cases
from casecast.forecast.task import Task

if TYPE_CHECKING:  # slow to import, and in most saved models the trees rest
    import lightgbm

_ROUNDS = 25
_LEADS_A_CASE = 8
_MOST_ROWS = 12_000
_SETTINGS = {
    "objective": "huber",
    "alpha": 0.4,
    "learning_rate": 0.3,
    "num_leaves": 20,
    "min_data_in_leaf": 40,
    "feature_fraction": 0.4,
    "extra_trees": True,
    "max_bin": 31,
    "bin_construct_sample_cnt": 1000,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


class TreesMember:
    TRANSIENT = ("_booster",)

    def __init__(self, task: Task) -> None:
        self.seed = task.seed
        self.rows: list[Floats] = []  # the inputs, with ridge's error last
        self.cases_trained = self.cases_waiting = 0
        self.trees: str | None = None
        self._booster: lightgbm.Booster | None = None

    def learn(self, cases: Cases, start: Floats) -> None:
        errors = (cases.departure - start).astype(np.float32)
        chance = np.random.default_rng([self.seed, self.cases_trained + self.cases_waiting]).random(
            errors.shape
        )
        chosen = (chance < _LEADS_A_CASE / errors.shape[1]) & ~np.isnan(errors)
        self.rows.append(np.column_stack([_inputs(cases, start)[chosen], errors[chosen]]))
        self.cases_waiting += len(cases)
        # Trees cannot take in a day, so they are grown again once enough days have gathered.
        if self.cases_waiting >= min(0.6 * self.cases_trained, 200):
            self._train()

    def predict(self, cases: Cases, start: Floats) -> Floats:
        if self.trees is None:
            return start
        if self._booster is None:
            import lightgbm

            self._booster = lightgbm.Booster(model_str=self.trees)
        corrections = self._booster.predict(_inputs(cases, start).reshape(start.size, -1), num_threads=1)
        return np.asarray(start + self.typical * np.asarray(corrections).reshape(start.shape))

    def _train(self) -> None:
        import lightgbm

        self.rows = [rows := np.concatenate(self.rows)[-_MOST_ROWS:]]
        self.cases_trained, self.cases_waiting = self.cases_trained + self.cases_waiting, 0
        if len(rows) >= 100:
            self.typical = float(np.abs(rows[:, -1]).mean()) + 1e-9
            data = lightgbm.Dataset(rows[:, :-1], rows[:, -1] / self.typical)
            booster = lightgbm.train(
                _SETTINGS | {"seed": self.seed}, data, _ROUNDS, keep_training_booster=True
            )
            self.trees, self._booster = booster.model_to_string(), None


def _inputs(cases: Cases, start: Floats) -> Floats:
    block = np.broadcast_to(np.arange(start.shape[1]), start.shape)
    return np.dstack([cases.inputs[..., : cases.plain_inputs], block, start]).astype(np.float32)
