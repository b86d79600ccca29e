"""Revise: where the reused answer strays from the retrieved solutions, an SVR answers instead."""

from typing import Any

import numpy as np
from sklearn.base import clone

from casecast.arrays import Bools, Floats, Ints, ratio
from casecast.errors import CasecastError
from casecast.models.cable.index import Retrieved
from casecast.models.kernels import ExactSystem
from casecast.models.lssvr import LSSVR

REVISIONS = ("auto", "paper", "always", "never")
_MOST_CASES = 2000


class Revision:
    def __init__(self, rule: str, reviser: Any, points: Floats, solutions: Floats) -> None:
        self.rule, self.limit = rule, np.inf
        spread = float(np.sqrt(points[:: len(points) // _MOST_CASES + 1].var(axis=0).sum())) or 1.0
        self.svr = LSSVR(sigma=1.2 * spread, linear=30 / spread**2) if reviser is None else clone(reviser)
        self.flat, self.stale = solutions.shape[1] == 1, 0

    def learn(self, points: Floats, solutions: Floats, held: Ints, answers: Floats, found: Retrieved) -> None:
        """Fit the SVR, and find the doubt above which it did better on the `held` cases."""
        rows = np.union1d(held, np.arange(0, len(points), -(-len(points) // _MOST_CASES)))
        x, y = points[rows], solutions[rows, 0] if self.flat else solutions[rows]
        self.svr.fit(x, y)
        doubt = self._doubt(answers, solutions, found)
        if self.rule != "auto":
            self.limit = -np.inf if self.rule == "always" else float(doubt.min())
        elif len(rows) >= 5:
            if isinstance(system := getattr(self.svr, "system_", None), ExactSystem):
                errors = system.held_out_errors()
            else:
                from sklearn.model_selection import KFold, cross_val_predict  # slow to import

                errors = (
                    y - cross_val_predict(self.svr, x, y, cv=KFold(5, shuffle=True, random_state=0))
                ).reshape(len(y), -1)
            gains = np.abs(answers - solutions[held]).mean(axis=1) - np.abs(
                errors[np.searchsorted(rows, held)]
            ).mean(axis=1)
            limits = [np.inf, *np.quantile(doubt, [0.9, 0.75, 0.5, 0.25]), -np.inf]

            def sure_gain(limit: float) -> float:
                """Less its standard error, so that luck alone does not take answers from the cases."""
                return float(gains[doubt > limit].sum() - np.linalg.norm(gains[doubt > limit]))

            self.limit = float(max(limits, key=sure_gain))

    def forget(self, count: int, points: Floats, solutions: Floats) -> None:
        """An SVR cannot unlearn a case, so it is fitted again on those left once a tenth have gone."""
        self.stale += count
        if self.limit < np.inf and 10 * self.stale >= len(points):
            rows, self.stale = slice(None, None, -(-len(points) // _MOST_CASES)), 0
            self.svr.fit(points[rows], solutions[rows, 0] if self.flat else solutions[rows])

    def retain(self, points: Floats, solutions: Floats) -> None:
        if self.limit < np.inf and hasattr(self.svr, "partial_fit"):
            self.svr.partial_fit(points, solutions[:, 0] if self.flat else solutions)

    def revise(
        self, points: Floats, answers: Floats, solutions: Floats, found: Retrieved
    ) -> tuple[Floats, Bools]:
        if self.limit == np.inf:
            return answers, np.zeros(len(answers), bool)
        revised, answers = self._doubt(answers, solutions, found) > self.limit, answers.copy()
        if revised.any():
            answers[revised] = self.svr.predict(points[revised]).reshape(revised.sum(), -1)
        return answers, revised

    def _doubt(self, answers: Floats, solutions: Floats, found: Retrieved) -> Floats:
        retrieved, used = solutions[found.cases], (found.cases >= 0)[..., None]
        mean = retrieved.mean(axis=1, where=used)
        if self.rule == "paper":
            if not answers.all():
                raise CasecastError(
                    "The paper's revision divides by the answer, and one is 0; use revise='auto'."
                )
            return np.asarray((1 - mean / answers).mean(axis=1))
        spread = np.sqrt(retrieved.var(axis=1, where=used).mean(axis=1))
        return ratio(np.abs(answers - mean).mean(axis=1), spread, otherwise=1e9)
