"""Blank cells that the register cannot explain, as in a stock that is only partly surveyed.

LightGBM reads a blank as zero in a column that had none, and elsewhere as whatever the register's own blanks
meant. So such buildings get trees of their own, learned from certificates with the same cells blanked.
"""

import numpy as np
from scipy.optimize import nnls

from casecast.arrays import Bools, Floats, Ints
from casecast.models import OrdinalClassifier

_FEWEST_BLANKS = 20  # from which trees can learn what a blank means
_COMMONER = 1.5
# The certificates learned grow with the buildings served, so that a few odd rows do not double the wait.
_ROWS_A_BUILDING, _FEWEST_ROWS, _MOST_ROWS = 10, 3000, 30_000
_MOST_COPIES = 3


def unexplained_blanks(certificates: Floats, buildings: Floats) -> Bools:
    """By column: the certificates have too few blanks to learn from, or the buildings have a larger share.

    A few buildings cannot show that their blanks mean the same, so theirs count as unknown.
    """
    learned, found = np.isnan(certificates).sum(axis=0), np.isnan(buildings).sum(axis=0)
    are_more = found / len(buildings) > _COMMONER * learned / len(certificates)
    are_rare = learned < min(_FEWEST_BLANKS, len(certificates) / 5)
    return np.asarray((found > 0) & (are_more | are_rare))


def blanked_like(blanks: Bools, grades: Ints, seed: int) -> tuple[Ints, Bools]:
    """Certificates to learn from, and the cells to blank in each. `blanks` are those of the buildings."""
    random, served = np.random.default_rng(seed), blanks[blanks.any(axis=1)]
    patterns, counts = np.unique(served, axis=0, return_counts=True)
    most = np.clip(_ROWS_A_BUILDING * len(served), _FEWEST_ROWS, _MOST_ROWS)
    copies = np.tile(random.permutation(len(grades)), min(len(patterns), _MOST_COPIES))
    one_of_each_grade = np.unique(grades, return_index=True)[1]
    rows = np.concatenate([copies[:most], one_of_each_grade])
    shares = np.sqrt(counts)  # so that a rare pattern is learned too
    return rows, patterns[random.choice(len(patterns), len(rows), p=shares / shares.sum())]


class TreesForBlanks:
    """`classifier` has learned with these `blanks`, in these `columns`."""

    def __init__(self, columns: Bools, classifier: OrdinalClassifier, blanks: Bools) -> None:
        self.columns, self.classifier = columns, classifier
        errors = classifier.score_errors_
        # Each blank column adds its part to the size of an error.
        self._parts = nnls(self._design(blanks), np.abs(errors))[0]
        self._parts[0] += 0.05 * np.abs(errors).mean() + 1e-12
        self._standard_errors = errors / (self._design(blanks) @ self._parts)

    def serve(self, matrix: Floats) -> Bools:
        return np.asarray(np.isnan(matrix[:, self.columns]).any(axis=1))

    def errors(self, levels: Floats, matrix: Floats) -> Floats:
        """(level, building)."""
        sizes = self._design(np.isnan(matrix)) @ self._parts
        return np.outer(np.quantile(self._standard_errors, levels), sizes)

    def _design(self, blanks: Bools) -> Floats:
        return np.column_stack([np.ones(len(blanks)), blanks[:, self.columns]])
