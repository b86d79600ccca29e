"""Which certified buildings are most like a given one, by the case index that CABLE uses."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from casecast.arrays import Floats, Ints
from casecast.models.cable.attributes import Coding, Space
from casecast.models.cable.index import CaseIndex, Retrieved

_MOST_COLUMNS, _BATCH = 12, 20_000


class Likeness:
    """Compares the weightiest columns. Numbers count by rank, so that no vast building flattens the rest."""

    def __init__(self, matrix: Floats, rows: Ints, nominal: Sequence[int], weights: Floats) -> None:
        heaviest = np.argsort(-weights, kind="stable")[:_MOST_COLUMNS]
        self.rows, self.places = rows, heaviest[: max(np.count_nonzero(weights), 1)]
        cases = matrix[np.ix_(rows, self.places)]
        texts = [own for own, place in enumerate(self.places) if place in nominal]
        self.sorted = {
            own: np.sort(values[np.isfinite(values)])
            for own, values in enumerate(cases.T)
            if own not in texts
        }
        self.coding = Coding(pd.DataFrame(cases), None, texts)
        owners = self.coding.columns([""] * len(self.places))[0]
        self.space = Space(self._coded(cases[:: len(cases) // _BATCH + 1]), owners, texts, "standard")
        shares = np.sqrt(weights[self.places]) + 1e-9
        self.space.weigh(shares / shares.sum())
        self.index = CaseIndex(np.concatenate([self._points(part) for part in _batches(cases)]), 1, 0)

    def nearest(self, matrix: Floats, count: int) -> Retrieved:
        """The cases are rows of the register."""
        count = min(count, len(self.rows))
        parts = [self.index.query(self._points(part), count) for part in _batches(matrix[:, self.places])]
        return Retrieved(
            self.rows[np.concatenate([part.cases for part in parts])],
            np.concatenate([part.similarity for part in parts]),
        )

    def _points(self, cases: Floats) -> Floats:
        return self.space.points(self._coded(cases)).astype(np.float32)

    def _coded(self, cases: Floats) -> Floats:
        ranked = cases.copy()
        for own, known in self.sorted.items():
            middle = np.searchsorted(known, cases[:, own]) + np.searchsorted(known, cases[:, own], "right")
            ranked[:, own] = np.where(np.isnan(cases[:, own]), np.nan, middle)
        return self.coding(pd.DataFrame(ranked))


def _batches(matrix: Floats) -> list[Floats]:
    return np.split(matrix, range(_BATCH, len(matrix), _BATCH))
