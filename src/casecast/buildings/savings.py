"""What each package of measures would do for each building, by the rater's what-if estimates."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import norm, t

from casecast.arrays import Floats, Ints, ratio
from casecast.buildings.grades import NO_GRADE, F
from casecast.buildings.model import Estimates, Model
from casecast.buildings.register import Register
from casecast.buildings.works import Work
from casecast.errors import CasecastError

MOST_PACKAGES, MOST_WHAT_IFS = 2000, 20_000_000
_UPPER = 0.9  # savings come with an 80% range
_LEAST_DOUBT = 0.15  # of a saving: the folds' trees share most of their rows, and so some of their errors

Package = tuple[int, ...]


def packages_of(works: list[Work]) -> dict[Package, Ints]:
    """Every combination that some building can take, with those buildings."""
    packages: dict[Package, Ints] = {(): np.arange(len(works[0].applies))}
    for place, work in enumerate(works):
        for package, buildings in list(packages.items()):
            if (
                not any(work.clashes_with(works[other]) for other in package)
                and work.applies[buildings].any()
            ):
                packages[*package, place] = buildings[work.applies[buildings]]
        if len(packages) > MOST_PACKAGES or sum(map(len, packages.values())) > MOST_WHAT_IFS:
            raise CasecastError(
                f"The measures make over {MOST_PACKAGES:,} packages or {MOST_WHAT_IFS:,} what-ifs; "
                "merge some, or narrow them with where and excludes."
            )
    del packages[()]
    return packages


@dataclass
class Stock:
    """The portfolio as it stands. `grades` and `certified` hold what its certificates say, if any."""

    register: Register
    model: Model
    matrix: Floats
    grades: Ints
    certified: Floats

    @cached_property
    def donors(self) -> Ints:
        return self.model.donors(self.matrix)

    @cached_property
    def before(self) -> Estimates:
        return self.model.estimate(self.matrix, self.donors)

    @cached_property
    def ratings(self) -> Floats:
        estimated = self.model.scale.ratings(self.before.score) if self.model.scale else np.nan
        return np.where(np.isnan(self.certified), estimated, self.certified)

    @cached_property
    def area(self) -> Floats:
        area = self.model.traits.area(self.matrix)
        return np.full(len(self.matrix), np.nan) if area is None else area

    @cached_property
    def chance_poor(self) -> Floats:
        """Of being F or G."""
        by_rating = np.where(
            np.isnan(self.certified + self._boundary),
            self.before.chances[:, F:].sum(axis=1),
            self.certified > self._boundary,
        )
        return np.where(self.grades == NO_GRADE, by_rating, self.grades >= F)

    def what_if(self, buildings: Ints, works: list[Work], chances: bool) -> pd.DataFrame:
        """`share` of the rating saved, with its range; with `chances`, also that of being `lifted` out of F
        and G.
        """
        matrix = self.matrix[buildings]
        for work in works:
            for place, values in work.changes.items():
                matrix[:, place] = values[buildings]
        after = self.model.estimate(matrix, self.donors[buildings], chances)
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
        use, doubt = self.ratings[buildings].clip(0) * self.area[buildings], np.zeros(len(buildings))
        if (scale := self.model.scale) and scale.knee:
            low, high = scale.ratings(
                self.before.score[buildings] + self.model.errors(np.array([1 - _UPPER, _UPPER]))[:, None]
            )
            doubt = np.where(np.isnan(self.certified[buildings]), ratio(high - low, np.abs(high + low), 0), 0)
        margin = np.hypot(margin, doubt * share)
        return use * share, use * (share - margin).clip(0), use * (share + margin)

    def _lifted(self, buildings: Ints, after: Estimates, share: Floats, margin: Floats) -> Floats:
        was, stays = self.before.chances[buildings, F:].sum(axis=1), after.chances[:, F:].sum(axis=1)
        leaves = 1 - ratio(stays, was, 1)
        # A certified rating shows how far the building has to go.
        needed = 1 - ratio(self._boundary, self.certified[buildings])
        by_rating = norm.cdf((share - needed) / (margin / norm.ppf(_UPPER)).clip(1e-9))
        return np.asarray(self.chance_poor[buildings] * np.where(needed > 0, by_rating, leaves))

    @cached_property
    def _boundary(self) -> float:
        """The energy use at which F begins."""
        known = np.isfinite(self.register.ratings)
        poor = self.register.grades[known] >= F
        usable = self.register.worse > 0 and poor.any()
        return float(np.quantile(self.register.ratings[known], 1 - poor.mean())) if usable else np.nan


def options(
    stock: Stock,
    works: list[Work],
    packages: dict[Package, Ints],
    new_factors: list[Floats],
    chances: bool,
    progress: Callable[[int, int], None] | None,
) -> pd.DataFrame:
    """A row for each building and package that it can take."""
    parts, alone = [], np.zeros((len(works), len(stock.matrix)))
    for number, package in sorted(enumerate(packages), key=lambda pair: len(pair[1])):
        buildings, chosen = packages[package], [works[place] for place in package]
        part = stock.what_if(buildings, chosen, chances)
        if len(package) == 1:
            alone[package[0], buildings] = part["share"].fillna(part["lifted"]).clip(0)
        # A package lasts as long as its measures do, each counted by what it saves alone.
        weights = alone[np.ix_(np.array(package), buildings)] + 1e-12
        part["lifetime"] = np.array([work.lifetime for work in chosen]) @ weights / weights.sum(axis=0)
        part["new_factor"] = np.fmax.reduce([new_factors[place][buildings] for place in package])
        parts.append(
            part.assign(package=number, size=len(package), cost=sum(work.cost[buildings] for work in chosen))
        )
        if progress:
            progress(len(parts), len(packages))
    return pd.concat(parts, ignore_index=True)
