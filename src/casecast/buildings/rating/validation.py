"""How the rater does on certified buildings that it has not seen."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from casecast.arrays import Floats, rank_correlation, ratio
from casecast.buildings.certificates.grades import LETTERS, F
from casecast.buildings.certificates.register import Register
from casecast.buildings.certificates.repeats import groups
from casecast.buildings.certificates.settings import Settings
from casecast.buildings.certificates.traits import Traits
from casecast.buildings.rating.model import Model
from casecast.buildings.rating.ranking import ranked
from casecast.models.splits import fold_numbers

FOLDS = 5
_ENOUGH_ROWS = 2000  # tested, after which further folds would tell little more
_WORST_MISSES = 10


@dataclass(frozen=True)
class Validation:
    """`frame` has a row for each tested certificate: its estimates, `true_label` and `true_rating`."""

    frame: pd.DataFrame
    labelled: bool
    worse: int

    @property
    def confusion(self) -> pd.DataFrame:
        """Certified labels down, and estimated ones across."""
        counts = pd.crosstab(self.frame["true_label"], self.frame["label"])
        return counts.reindex(index=LETTERS, columns=LETTERS, fill_value=0)

    @property
    def f1(self) -> pd.Series:
        counts = self.confusion.to_numpy()
        return pd.Series(ratio(2 * counts.diagonal(), counts.sum(axis=0) + counts.sum(axis=1)), LETTERS)

    @property
    def within(self) -> pd.Series:
        """The share of buildings whose estimate is at most so many classes off."""
        return pd.Series([(self._distances <= most).mean() for most in range(len(LETTERS))])

    @property
    def misses(self) -> pd.DataFrame:
        gap = (self.frame["rating"] - self.frame["true_rating"]).abs().fillna(0).to_numpy()
        keys = [gap, self._distances] if self.labelled else [gap]
        return self.frame.iloc[np.lexsort([-key for key in keys])[:_WORST_MISSES]]

    @property
    def summary(self) -> dict[str, float]:
        """`found` is the share of F and G, or else of the worst fifth, ranked in the worst fifth."""
        frame, scores = self.frame, {}
        truth = frame["true_rating"]
        sought = (self.worse * truth).rank(pct=True) > 0.8
        if self.labelled:
            sought = frame["true_label"] >= LETTERS[F]
            scores = {
                "accuracy": self.within[0],
                "within_one": self.within[1],
                "distance": self._distances.mean(),
                "macro_f1": self.f1.mean(),
                "coverage": frame["true_label"].between(frame["label_best"], frame["label_worst"]).mean(),
            }
        if truth.notna().any():
            scores |= {
                "rating_error": (frame["rating"] - truth).abs().median(),
                "rating_coverage": truth.between(frame["rating_low"], frame["rating_high"]).sum()
                / truth.count(),
                "rank_correlation": rank_correlation(frame["rating"].to_numpy(), truth.to_numpy()),
            }
        scores["found"] = ratio((sought & (frame["place"] <= 0.2)).sum(), sought.sum())
        return {"buildings": len(frame)} | {name: float(value) for name, value in scores.items()}

    @property
    def _distances(self) -> Floats:
        estimated, true = (
            np.searchsorted(LETTERS, self.frame[name].to_numpy(str)) for name in ("label", "true_label")
        )
        return np.asarray(np.abs(estimated - true), float)


def validate(register: Register, traits: Traits, settings: Settings) -> Validation:
    """Everything is learned afresh without each fold, and a building lies wholly in one fold."""
    folds, parts = fold_numbers(groups(register, traits), FOLDS, settings.seed + 1), []
    for fold in np.unique(folds):
        tested, learned = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        if len(np.unique(register.grades[learned])) < 2:
            continue
        matrix = traits.of_register()[tested]
        model = Model(register, traits, settings, learned).ready_for(matrix, register, settings)
        frame = ranked(register, model, matrix, model.estimate(matrix))
        parts.append(
            frame.loc[:, :"rating_high"].assign(
                place=frame["priority"] / len(frame),
                certificate=[register.name(row) for row in tested.tolist()],
                true_label=LETTERS[register.grades[tested]] if register.label else None,
                true_rating=register.ratings[tested],
            )
        )
        if settings.protocol or sum(map(len, parts)) >= _ENOUGH_ROWS:
            break
    return Validation(pd.concat(parts, ignore_index=True), bool(register.label), register.worse)
