"""A portfolio as it stands, and what a change would do to it, by the rater's what-if estimates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import norm, t

from casecast.arrays import Bools, Floats, Ints, ratio
from casecast.buildings.certificates.grades import NO_GRADE, F
from casecast.buildings.certificates.plausibility import ceiling
from casecast.buildings.certificates.register import Register
from casecast.buildings.rating.model import Estimates, Model

_UPPER = 0.9  # savings come with an 80% range
_LEAST_DOUBT = 0.15  # of a saving: the folds' trees share most of their rows, and so some of their errors


@dataclass
class Stock:
    """The portfolio as it stands. `grades` and `certified` hold what its certificates say, if any."""

    register: Register
    model: Model
    matrix: Floats
    grades: Ints
    certified: Floats

    @cached_property
    def before(self) -> Estimates:
        return self.model.estimate(self.matrix)

    @cached_property
    def ratings(self) -> Floats:
        estimated = self.model.scale.possible(self.before.score) if self.model.scale else np.nan
        return np.where(np.isnan(self.certified), estimated, self.certified)

    @cached_property
    def use(self) -> Floats:
        """In a year."""
        sizes = self.model.units.sizes(self.model.traits, self.matrix)
        return np.where(self.is_outsize, np.nan, self.ratings.clip(0) * sizes)

    @cached_property
    def is_outsize(self) -> Bools:
        """So much larger than any in the register that its area is more likely mistyped."""
        traits, units = self.model.traits, self.model.units
        return units.sizes(traits, self.matrix) > ceiling(units.sizes(traits, traits.of_register()))

    @cached_property
    def labels(self) -> Ints:
        return np.where(self.grades == NO_GRADE, self.model.labels(self.before.chances), self.grades)

    @cached_property
    def chance_poor(self) -> Floats:
        """Of being F or G."""
        by_rating = np.where(
            np.isnan(self.certified + self._boundary),
            self.before.chances[:, F:].sum(axis=1),
            self.certified > self._boundary,
        )
        return np.where(self.grades == NO_GRADE, by_rating, self.grades >= F)

    def what_if(self, buildings: Ints, changes: dict[int, Floats], chances: bool) -> pd.DataFrame:
        """`share` of the rating saved, with its range; with `chances`, also that of being `lifted` out of F
        and G.
        """
        matrix = self.matrix[buildings]
        for place, values in changes.items():
            matrix[:, place] = values[buildings]
        after = self.model.estimate(matrix, chances)
        share = margin = np.full(len(buildings), np.nan)
        if (scale := self.model.scale) and scale.knee:
            old = scale.ratings(self.before.scores[buildings])
            shares = ratio(old - scale.ratings(after.scores), old.clip(0), 0).clip(-1, 1)
            share, folds = shares.mean(axis=1), shares.shape[1]
            spread = t.ppf(_UPPER, folds - 1) * shares.std(axis=1, ddof=1)
            margin = np.hypot(spread, _LEAST_DOUBT * share * (1 - share))
        frame = pd.DataFrame({"building": buildings, "share": share, "margin": margin})
        return frame.assign(lifted=self._lifted(buildings, after, share, margin) if chances else np.nan)

    def energy(self, buildings: Ints, share: Floats, margin: Floats) -> tuple[Floats, Floats, Floats]:
        """Saved in a year, with the ends of its range. An estimated rating adds its own doubt."""
        use, doubt = self.use[buildings], np.zeros(len(buildings))
        if (scale := self.model.scale) and scale.knee:
            errors = self.model.errors(np.array([1 - _UPPER, _UPPER]), self.matrix)
            low, high = scale.ratings(self.before.score + errors)[:, buildings]
            doubt = np.where(np.isnan(self.certified[buildings]), ratio(high - low, np.abs(high + low), 0), 0)
        margin = np.hypot(margin, doubt * share)
        return use * share, use * (share - margin), use * (share + margin)

    def _lifted(self, buildings: Ints, after: Estimates, share: Floats, margin: Floats) -> Floats:
        was, stays = self.before.chances[buildings, F:].sum(axis=1), after.chances[:, F:].sum(axis=1)
        leaves = 1 - ratio(stays, was, 1)
        # A certified rating shows how far the building has to go.
        needed = 1 - ratio(self._boundary, self.certified[buildings])
        by_rating = norm.cdf((share - needed) / (margin / norm.ppf(_UPPER)).clip(1e-9))
        lifted = np.where(needed > 0, by_rating, leaves)
        return np.asarray(self.chance_poor[buildings] * lifted)

    @cached_property
    def _boundary(self) -> float:
        """The energy use at which F begins."""
        known = np.isfinite(self.register.ratings)
        poor = self.register.grades[known] >= F
        usable = self.register.worse > 0 and poor.any()
        return float(np.quantile(self.register.ratings[known], 1 - poor.mean())) if usable else np.nan
