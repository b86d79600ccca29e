"""Ratings to the score that the trees learn, which rises as buildings get worse, and back."""

from dataclasses import dataclass

import numpy as np

from casecast.arrays import Floats, Ints


@dataclass(frozen=True)
class RatingScale:
    """Errors in energy use grow with it, so its scale is logarithmic above `knee`.

    Unlike a logarithm, this takes the negative use of a building that exports. Points stay as they are.
    """

    knee: float | None
    least: float
    most: float

    @classmethod
    def of(cls, ratings: Floats, worse: int) -> RatingScale:
        least, most = float(np.nanmin(ratings)), float(np.nanmax(ratings))
        if worse < 0:
            return cls(None, least, most)
        return cls(0.6 * float(np.nanmedian(np.abs(ratings))) or 1.0, min(least, 0), np.inf)

    def score_of(self, ratings: Floats) -> Floats:
        return np.asarray(-ratings if self.knee is None else np.arcsinh(ratings / self.knee))

    def scores(self, ratings: Floats, grades: Ints) -> Floats:
        """A missing rating is taken from others of its grade; a wild one is held near the rest."""
        scores = self.score_of(ratings)
        known = np.isfinite(scores)
        graded = np.unique(grades[known])
        middles = [np.median(scores[known & (grades == grade)]) for grade in graded]
        scores = np.where(known, scores, np.interp(grades, graded, middles))
        low, high = np.quantile(scores, [0.02, 0.98])
        return np.asarray(
            scores.clip(low - (high - low) / 2, high + (high - low) / 2) if high > low else scores
        )

    def ratings(self, scores: Floats) -> Floats:
        return np.asarray(-scores if self.knee is None else self.knee * np.sinh(scores))

    def possible(self, scores: Floats) -> Floats:
        """Ratings on the register's own scale of points, or no lower than any use can be."""
        return self.ratings(scores).clip(self.least, self.most)
