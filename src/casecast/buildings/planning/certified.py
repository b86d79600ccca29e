"""What a portfolio's own certificates say of its buildings as they stand today."""

import numpy as np

from casecast.arrays import Bools, Floats, Ints
from casecast.buildings.certificates.columns import ColumnReader
from casecast.buildings.certificates.grades import LETTERS, NO_GRADE, read_grades
from casecast.buildings.certificates.plausibility import ceiling, stands_for_blank
from casecast.buildings.certificates.portfolio import Portfolio
from casecast.buildings.certificates.register import Register
from casecast.buildings.rating.model import Model
from casecast.notes import Note, counted, quoted
from casecast.tables.table import match_name

_RARE_ZEROS = 0.02
_LEAST_CHANGE = 0.2  # of a class; less may be rounding


class Certified:
    """Each building's grade and rating: from its row, or else from the register by its id."""

    def __init__(self, portfolio: Portfolio, register: Register, model: Model, decimal: str | None) -> None:
        self._portfolio, self.notes = portfolio, list[Note]()
        cells, found = portfolio.table.cells, portfolio.places_in(register)
        self.ratings: Floats = np.where(found < 0, np.nan, register.ratings[found])
        self.grades: Ints = np.where(found < 0, NO_GRADE, register.grades[found])
        is_registers = found >= 0
        if label := register.label and match_name(register.label, cells.columns):
            grades = read_grades(cells[label])
            is_registers &= (grades == NO_GRADE) | (grades == self.grades)
            self.grades = np.where(grades == NO_GRADE, self.grades, grades)
        if rating := register.rating and match_name(register.rating, cells.columns):
            ratings = ColumnReader(portfolio.table, decimal).numbers(rating)
            ratings = self._without_blank_codes(ratings, register)
            is_registers &= np.isnan(ratings) | np.isclose(ratings, self.ratings, rtol=0.01)
            self.ratings = np.where(np.isnan(ratings), self.ratings, ratings)
        if register.rating:
            self._drop_wild(register)
        self._bring_up_to_date(model, found, is_registers)

    def _without_blank_codes(self, ratings: Floats, register: Register) -> Floats:
        if np.mean(register.ratings == 0) > _RARE_ZEROS:  # as of a fuel that many do without
            return ratings
        blank = stands_for_blank(ratings, self.grades, register.worse)
        if count := int(blank.sum()):
            message = f"Took a {register.rating!r} of 0 or -1 to mean none, for {counted(count, 'building')}."
            self.notes.append(Note("zero_rating", count, message))
        return np.where(blank, np.nan, ratings)

    def _drop_wild(self, register: Register) -> None:
        low, high = np.nanquantile(register.ratings, [0, 0.999])
        highest = min(high + 2 * (high - low), ceiling(register.ratings))
        is_wild = (self.ratings > highest) | (self.ratings < low - (high - low))
        self.ratings[is_wild] = np.nan
        if len(wild := np.flatnonzero(is_wild)):
            message = (
                f"The certified rating of {self._names(wild)} "
                "is far outside the register's, so the estimate stands in for it."
            )
            self.notes.append(Note("wild_rating", len(wild), message))

    def _bring_up_to_date(self, model: Model, found: Ints, is_registers: Bools) -> None:
        """Where a row differs from its certificate, the rating moves as far as the estimate does."""
        now, then = self._portfolio.matrix, model.traits.of_register()[found]
        differs = np.abs(now - then) > 0
        if not len(places := np.flatnonzero(is_registers & differs.any(axis=1))):
            return
        after, before = model.estimate(now[places]), model.estimate(np.where(differs, then, now)[places])
        if scale := model.scale:
            self.ratings[places] = scale.possible(
                scale.score_of(self.ratings[places]) + after.score - before.score
            )
        shift = after.mean_grade - before.mean_grade
        is_changed = np.abs(shift) > _LEAST_CHANGE
        if len(changed := places[is_changed]):
            moved = np.round(self.grades[changed] + shift[is_changed]).clip(0, len(LETTERS) - 1)
            # A rating says more exactly on which side of a boundary the building now lies.
            self.grades[changed] = np.where(np.isnan(self.ratings[changed]), moved, NO_GRADE)
            message = (
                f"The portfolio describes {counted(len(changed), 'building')} otherwise than the certificate "
                f"does ({self._names(changed)}), so the certified result was moved by the estimated change."
            )
            self.notes.append(Note("changed_since_certified", len(changed), message))

    def _names(self, places: Ints) -> str:
        return quoted(map(self._portfolio.name, places.tolist()), 3)
