"""What is learned from a register for one choice of columns."""

import copy
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from casecast.arrays import Bools, Floats, Ints
from casecast.buildings.certificates.grades import LETTERS
from casecast.buildings.certificates.register import Register
from casecast.buildings.certificates.repeats import groups
from casecast.buildings.certificates.settings import Settings
from casecast.buildings.certificates.traits import Traits
from casecast.buildings.certificates.units import Units
from casecast.buildings.rating.blanks import TreesForBlanks, blanked_like, unexplained_blanks
from casecast.buildings.rating.likeness import Likeness
from casecast.buildings.rating.protocol import PaperClassifier
from casecast.buildings.rating.scale import RatingScale
from casecast.models import OrdinalClassifier
from casecast.models.splits import some_rows

COVERAGE = 0.9
_TAILS = np.linspace(0.1, 0.005, 20)
_RARE_CLASS_FAVOUR = 0.15
_REFERENCE_ROWS, _BATCH = 4000, 50_000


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
        self.scale = RatingScale.of(register.ratings[self.rows], register.worse) if register.rating else None
        matrix, grades = traits.of_register(), register.grades[self.rows]
        self.input_names = traits.names + [column.name for column in traits.inputs(matrix[:1])[1]]
        self.groups = groups(register, traits)
        self.classifier = self._learned(register, settings, self.rows)
        self.for_blanks: TreesForBlanks | None = None
        self.units = Units.of(register, traits)
        self.shares = np.bincount(grades, minlength=len(LETTERS)) / len(grades)
        self.paper: PaperClassifier | None = None
        if settings.protocol:
            self.paper = PaperClassifier(
                traits.inputs(matrix[self.rows])[0], grades, traits.nominal, settings
            )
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

    def likeness(self, most_rows: int = _REFERENCE_ROWS) -> Likeness:
        rows = self.rows[some_rows(len(self.rows), most_rows)]
        return Likeness(self.traits.of_register(), rows, self.traits.nominal, self.weights)

    def ready_for(self, matrix: Floats, register: Register, settings: Settings) -> Model:
        """With trees for these buildings' blank cells, where they need any."""
        if not (columns := unexplained_blanks(self.traits.of_register()[self.rows], matrix)).any():
            return self
        places, blanks = blanked_like(np.isnan(matrix) & columns, register.grades[self.rows], settings.seed)
        ready, classifier = copy.copy(self), self._learned(register, settings, self.rows[places], blanks)
        ready.for_blanks = TreesForBlanks(columns, classifier, blanks)
        return ready

    def estimate(self, matrix: Floats, chances: bool = True) -> Estimates:
        """Without `chances`, which cost more than scores, they are left empty."""
        places, parts = [], []
        for classifier, rows in self._by_classifier(matrix):
            places.append(rows)
            for start in range(0, len(rows), _BATCH):
                parts.append(self._estimated(classifier, matrix[rows[start : start + _BATCH]], chances))
        order = np.concatenate(places).argsort(kind="stable")
        return Estimates(*(np.concatenate(each)[order] for each in zip(*parts, strict=True)))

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

    def errors(self, levels: Floats, matrix: Floats) -> Floats:
        """Quantiles of the score's out-of-sample error, as (level, building)."""
        usual = np.quantile(self.classifier.score_errors_, levels)[:, None]
        if self.for_blanks is None:
            return np.broadcast_to(usual, (len(levels), len(matrix)))
        return np.where(self.for_blanks.serve(matrix), self.for_blanks.errors(levels, matrix), usual)

    def _learned(
        self, register: Register, settings: Settings, rows: Ints, blanks: Bools | bool = False
    ) -> OrdinalClassifier:
        traits, grades = self.traits, register.grades[rows]
        inputs, _, signs = traits.inputs(np.where(blanks, np.nan, traits.of_register()[rows]))
        scores = self.scale.scores(register.ratings[rows], grades) if self.scale else None
        classifier = OrdinalClassifier(signs, traits.nominal, 3, settings.n_jobs, settings.seed)
        return classifier.fit(inputs, grades, scores, self.groups[rows])

    def _by_classifier(self, matrix: Floats) -> list[tuple[OrdinalClassifier, Ints]]:
        if self.for_blanks is None:
            return [(self.classifier, np.arange(len(matrix)))]
        served = self.for_blanks.serve(matrix)
        return [
            (self.classifier, np.flatnonzero(~served)),
            (self.for_blanks.classifier, np.flatnonzero(served)),
        ]

    def _estimated(
        self, classifier: OrdinalClassifier, matrix: Floats, chances: bool
    ) -> tuple[Floats, Floats]:
        inputs = self.traits.inputs(matrix)[0]
        if not chances:
            return np.empty((len(inputs), 0)), classifier.predict_scores(inputs)
        if self.paper:
            return self.paper.chances(inputs), classifier.predict_scores(inputs)
        p, scores = classifier.predict_with_scores(inputs)
        return self._over_all_letters(p), scores

    def _over_all_letters(self, p: Floats) -> Floats:
        chances = np.zeros((len(p), len(LETTERS)))
        chances[:, self.classifier.classes_] = p
        return chances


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
