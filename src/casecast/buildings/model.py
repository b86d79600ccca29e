"""What is learned from a register for one choice of columns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from casecast.arrays import Bools, Floats, Ints
from casecast.buildings.grades import LETTERS
from casecast.buildings.likeness import Likeness
from casecast.buildings.protocol import PaperClassifier
from casecast.buildings.register import Register
from casecast.buildings.scale import RatingScale
from casecast.buildings.settings import Settings
from casecast.buildings.traits import Traits
from casecast.buildings.units import Units
from casecast.models import OrdinalClassifier
from casecast.models.splits import some_rows

COVERAGE = 0.9
_TAILS = np.linspace(0.1, 0.005, 20)
_RARE_CLASS_FAVOUR = 0.15
_FEWEST_GAPS = 20  # from which trees can learn what a missing value means
_COARSE = 20  # distinct values
_DONORS, _REFERENCE_ROWS, _BATCH = 5, 4000, 50_000


@dataclass(frozen=True)
class Estimates:
    chances: Floats  # of A to G
    scores: Floats  # a column for each fold's trees

    @property
    def score(self) -> Floats:
        return np.asarray(self.scores.mean(axis=1))

    @property
    def mean_grade(self) -> Floats:
        return np.asarray(self.chances @ np.arange(len(LETTERS)))


class Model:
    def __init__(
        self, register: Register, traits: Traits, settings: Settings, rows: Ints | None = None
    ) -> None:
        """`rows` limits learning to part of the register."""
        self.traits, self.rows = traits, np.arange(len(register)) if rows is None else rows
        matrix, grades = traits.of_register()[self.rows], register.grades[self.rows]
        inputs, derived, signs = traits.inputs(matrix)
        self.input_names = traits.names + [column.name for column in derived]
        ratings = register.ratings[self.rows]
        self.scale = RatingScale.of(ratings, register.worse) if register.rating else None
        self.classifier = OrdinalClassifier(signs, traits.nominal, 3, settings.n_jobs, settings.seed).fit(
            inputs,
            grades,
            self.scale.scores(ratings, grades) if self.scale else None,
            groups(register, traits)[self.rows],
        )
        self.units = Units.of(register, traits)
        self.shares = np.bincount(grades, minlength=len(LETTERS)) / len(grades)
        self.unlearned_gaps = np.isnan(matrix).sum(axis=0) < min(_FEWEST_GAPS, len(matrix) / 5)
        self.paper = PaperClassifier(inputs, grades, traits.nominal, settings) if settings.protocol else None
        held_out = self._over_all_letters(self.classifier.held_out_proba_)
        self.tail = (
            (1 - COVERAGE) / 2 if self.paper else _tail(held_out, grades[self.classifier.held_out_rows_])
        )

    @property
    def importances(self) -> Floats:
        return self.paper.importances if self.paper else self.classifier.feature_importances_

    @property
    def weights(self) -> Floats:
        """The importance of each of the user's columns; a derived quantity's goes to those with roles."""
        weights = self.importances[: len(self.traits.columns)].copy()
        if parts := list(self.traits.roles.values()):
            weights[parts] += (
                (1 - weights.sum()).clip(0) * (weights[parts] + 1e-9) / (weights[parts] + 1e-9).sum()
            )
        return weights

    def likeness(self, most_rows: int = _REFERENCE_ROWS, among: Bools | bool = True) -> Likeness:
        rows = self.rows[some_rows(len(self.rows), most_rows)]
        return Likeness(self.traits.of_register(), rows, self.traits.nominal, self.weights * among)

    def donors(self, matrix: Floats) -> Ints:
        """Like buildings, to lend a value where the register had too few gaps to learn from; or -1.

        They are chosen without what insulating changes, so that insulating cannot bring worse donors.
        """
        donors = np.full((len(matrix), _DONORS), -1)
        if (needy := np.isnan(matrix[:, self.unlearned_gaps]).any(axis=1)).any():
            steady = np.array(self.traits.signs) == 0
            if (self.weights * steady).any():
                donors[needy] = self.likeness(among=steady).nearest(matrix[needy], _DONORS).cases
            else:
                donors[needy] = self.rows[some_rows(len(self.rows), _DONORS)]
        return donors

    def estimate(self, matrix: Floats, donors: Ints | None = None, chances: bool = True) -> Estimates:
        """Without `chances`, which cost more than scores, they are left empty."""
        donors = self.donors(matrix) if donors is None else donors
        lent = self.traits.of_register() if (donors >= 0).any() else matrix[:1]
        parts = [
            self._averaged(matrix[start : start + _BATCH], donors[start : start + _BATCH], lent, chances)
            for start in range(0, len(matrix), _BATCH)
        ]
        return Estimates(*(np.concatenate(each) for each in zip(*parts, strict=True)))

    def labels(self, chances: Floats) -> Ints:
        """The median class, which is nearest on average, leaning a little to the rare classes at the ends."""
        if self.paper:
            return self.paper.labels(chances)
        above = 1 - self.shares.cumsum()[:-1]
        needed = expit(_RARE_CLASS_FAVOUR * logit(above.clip(1e-6, 1 - 1e-6)))
        return np.asarray((1 - chances.cumsum(axis=1)[:, :-1] > needed).sum(axis=1))

    def label_range(self, chances: Floats) -> tuple[Ints, Ints]:
        (best, worst), labels = _range(chances, self.tail), self.labels(chances)
        return np.minimum(best, labels), np.maximum(worst, labels)

    def errors(self, levels: Floats) -> Floats:
        """Quantiles of the score's out-of-sample error."""
        return np.asarray(np.quantile(self.classifier.score_errors_, levels))

    def _averaged(self, matrix: Floats, donors: Ints, lent: Floats, chances: bool) -> tuple[Floats, Floats]:
        owner, turn = np.nonzero((donors >= 0) | (np.arange(_DONORS) == 0))
        copies, donor = matrix[owner], donors[owner, turn]
        gaps = np.isnan(copies) & self.unlearned_gaps & (donor >= 0)[:, None]
        inputs = self.traits.inputs(np.where(gaps, lent[donor], copies))[0]
        p: Floats
        if not chances:
            p, scores = np.empty((len(inputs), 0)), self.classifier.predict_scores(inputs)
        elif self.paper:
            p, scores = self.paper.chances(inputs), self.classifier.predict_scores(inputs)
        else:
            p, scores = self.classifier.predict_with_scores(inputs)
            p = self._over_all_letters(p)
        starts, counts = np.flatnonzero(turn == 0), np.bincount(owner)[:, None]
        return np.add.reduceat(p, starts) / counts, np.add.reduceat(scores, starts) / counts

    def _over_all_letters(self, p: Floats) -> Floats:
        chances = np.zeros((len(p), len(LETTERS)))
        chances[:, self.classifier.classes_] = p
        return chances


def groups(register: Register, traits: Traits) -> Ints:
    """The rows that may be one building. Lacking ids, those are the rows alike in every column.

    Coarse columns alone make strangers alike too, and then tell nothing.
    """
    if register.buildings is not None:
        return register.buildings
    rows = pd.DataFrame(traits.of_register())
    if not register.id and rows.drop(columns=traits.nominal).nunique().max() > _COARSE:
        return np.asarray(pd.factorize(pd.util.hash_pandas_object(rows, index=False))[0])
    return np.arange(len(register))


def _range(chances: Floats, tail: float) -> tuple[Ints, Ints]:
    below = chances.cumsum(axis=1)[:, :-1]
    return (below <= tail).sum(axis=1), (below < 1 - tail).sum(axis=1)


def _tail(chances: Floats, grades: Ints) -> float:
    """Whole classes hold more than is asked, so the chance left out at each end is set on held-out rows."""
    wanted = COVERAGE + np.sqrt(COVERAGE * (1 - COVERAGE) / len(grades))
    for tail in _TAILS:
        best, worst = _range(chances, tail)
        if ((best <= grades) & (grades <= worst)).mean() >= wanted:
            break
    return float(tail)
