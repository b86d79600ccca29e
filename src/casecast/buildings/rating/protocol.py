"""The protocol of Montet et al. (2022): clean, balance, screen many classifiers, and tune the best."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import numpy as np

from casecast.arrays import Bools, Floats, Ints
from casecast.buildings.certificates.grades import LETTERS
from casecast.buildings.certificates.settings import Settings
from casecast.errors import CasecastError
from casecast.notes import Note, counted

CATBOOST = "CatBoost"
DEVIATIONS, SEARCHES, FOLDS = 2, 8, 3
_EMPTY_COLUMN, _EMPTY_ROW = 0.9, 0.8
_FEWEST_A_CLASS, _LEAST_BALANCED, _MOST_BALANCED = 6, 30, 1000
_B = 1


class PaperClassifier:
    """A model file holds the winner's name, settings and rows, from which it is fitted again."""

    TRANSIENT = ("_fitted",)

    def __init__(self, inputs: Floats, grades: Ints, nominal: Sequence[int], settings: Settings) -> None:
        self.seed, self.n_jobs = settings.seed, settings.n_jobs
        self.share_of_a = int((grades == 0).sum()) / max(int((grades <= _B).sum()), 1)
        self.columns = np.flatnonzero(np.isnan(inputs).mean(axis=0) <= _EMPTY_COLUMN)
        clean = _clean_rows(inputs[:, self.columns], ~np.isin(self.columns, nominal))
        rows = np.flatnonzero(clean)[_balanced(grades[clean].clip(_B), self.seed)]
        self.X, self.y = inputs[np.ix_(rows, self.columns)], grades[rows].clip(_B)
        self._fitted: Any = None
        self.screening: list[dict[str, Any]] = []
        with _quiet():
            self.name, self.parameters = self._choose()
            self.importances = np.zeros(inputs.shape[1])
            self.importances[self.columns] = self._importances()
        message = (
            f"The paper's protocol dropped {counted(inputs.shape[1] - len(self.columns), 'column')} "
            f"and {counted(int((~clean).sum()), 'row')} as empty or outlying, "
            f"balanced the rest to {len(rows):,}, and chose {self.name}."
        )
        self.notes = [Note("paper_protocol", len(rows), message)]
        if not find_spec("catboost"):
            self.notes.append(Note("no_catboost", 1, "CatBoost was left out; the catboost extra adds it."))

    def chances(self, inputs: Floats) -> Floats:
        chances = np.zeros((len(inputs), len(LETTERS)))
        with _quiet():
            chances[:, np.unique(self.y)] = self._winner().predict_proba(inputs[:, self.columns])
        chances[:, :2] = chances[:, [_B]] * [self.share_of_a, 1 - self.share_of_a]
        return chances

    def labels(self, chances: Floats) -> Ints:
        likeliest = _B + np.column_stack([chances[:, :2].sum(axis=1), chances[:, 2:]]).argmax(axis=1)
        return np.where((likeliest == _B) & (self.share_of_a > 0.5), 0, likeliest)

    def _choose(self) -> tuple[str, dict[str, Any]]:
        from sklearn.model_selection import ParameterSampler

        from casecast.buildings.rating.candidates import CANDIDATES

        for name in CANDIDATES:
            self._try(name, "default", {})
        for name in [row["classifier"] for row in self._best_first()[:2]]:
            for parameters in ParameterSampler(CANDIDATES[name].space, SEARCHES, random_state=self.seed):
                self._try(name, "tuned", parameters)
        if find_spec("catboost"):
            self._try(CATBOOST, "default", {})
        self.screening = self._best_first()
        return self.screening[0]["classifier"], self.screening[0]["parameters"]

    def _try(self, name: str, stage: str, parameters: dict[str, Any]) -> None:
        from sklearn.metrics import f1_score
        from sklearn.model_selection import StratifiedKFold, cross_val_predict

        from casecast.buildings.rating.candidates import pipeline

        folds = StratifiedKFold(FOLDS, shuffle=True, random_state=self.seed)
        try:
            model = pipeline(name, parameters, self.seed)
            guesses = cross_val_predict(model, self.X, self.y, cv=folds, n_jobs=self.n_jobs).ravel()
        except ValueError:  # some cannot take tiny or uneven classes
            return
        scores = {"f1": f1_score(self.y, guesses, average="macro"), "accuracy": np.mean(guesses == self.y)}
        self.screening.append({"classifier": name, "stage": stage, **scores, "parameters": parameters})

    def _best_first(self) -> list[dict[str, Any]]:
        return sorted(self.screening, key=lambda row: (-row["f1"], -row["accuracy"]))

    def _winner(self) -> Any:
        from casecast.buildings.rating.candidates import pipeline

        if self._fitted is None:
            self._fitted = pipeline(self.name, self.parameters, self.seed, chances=True).fit(self.X, self.y)
        return self._fitted

    def _importances(self) -> Floats:
        from sklearn.inspection import permutation_importance

        gains = getattr(self._winner()[-1], "feature_importances_", None)
        if gains is None:
            gains = permutation_importance(
                self._winner(),
                self.X,
                self.y,
                scoring="neg_log_loss",
                n_repeats=3,
                max_samples=min(len(self.y), 600),
                random_state=self.seed,
            ).importances_mean.clip(0)
        return np.asarray(gains / (gains.sum() or 1))


def _clean_rows(inputs: Floats, numeric: Bools) -> Bools:
    numbers = inputs[:, numeric]
    outlying = np.abs(numbers - np.nanmean(numbers, axis=0)) > DEVIATIONS * np.nanstd(numbers, axis=0)
    return np.asarray((np.isnan(inputs).mean(axis=1) <= _EMPTY_ROW) & ~outlying.any(axis=1))


def _balanced(grades: Ints, seed: int) -> Ints:
    """As many of each class as the smallest has, within bounds: one rare class must not empty the rest."""
    classes = [
        rows for grade in np.unique(grades) if len(rows := np.flatnonzero(grades == grade)) >= _FEWEST_A_CLASS
    ]
    if len(classes) < 2:
        raise CasecastError(
            f"The paper's cleaning leaves {counted(len(grades), 'certificate')}, too few to compare classes; "
            "give fewer --feature columns, or leave out --protocol."
        )
    size = np.clip(min(map(len, classes)), _LEAST_BALANCED, _MOST_BALANCED)
    random = np.random.default_rng(seed)
    return np.sort(np.concatenate([random.permutation(rows)[:size] for rows in classes]))


@contextmanager
def _quiet() -> Iterator[None]:
    """At their defaults, many of the classifiers warn that they have not converged."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield
