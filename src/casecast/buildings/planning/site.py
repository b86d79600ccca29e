"""The columns that a file of measures names, found among a portfolio's."""

import numpy as np
import pandas as pd

from casecast.arrays import Bools, Floats
from casecast.buildings.certificates import physics
from casecast.buildings.certificates.columns import ColumnReader, level_key
from casecast.buildings.certificates.grades import LETTERS, read_grades
from casecast.buildings.certificates.portfolio import Portfolio
from casecast.buildings.certificates.settings import ROLES
from casecast.buildings.certificates.units import M2_A_SQUARE_FOOT, in_feet
from casecast.buildings.planning.measures import Condition
from casecast.buildings.planning.stock import Stock
from casecast.errors import CasecastError
from casecast.notes import Note, quoted
from casecast.tables.table import encode, find_name, match_name


class Site:
    def __init__(self, stock: Stock, portfolio: Portfolio, decimal: str | None) -> None:
        self.stock, self.portfolio, self.traits = stock, portfolio, stock.model.traits
        self.reader, self.notes = ColumnReader(portfolio.table, decimal), list[Note]()

    def note(self, code: str, count: int, message: str) -> None:
        if count and (note := Note(code, int(count), message)) not in self.notes:
            self.notes.append(note)

    def place(self, wanted: str) -> int | None:
        """Among the model's columns. A role comes first, so that it means the same on any register."""
        name = match_name(wanted, self.traits.names)
        return self.traits.roles.get(wanted, None if name is None else self.traits.names.index(name))

    def header(self, wanted: str) -> str:
        place, names = self.place(wanted), self.portfolio.table.cells.columns
        if place is None and wanted in ROLES and not match_name(wanted, names):
            raise CasecastError(
                f"No column has the role {wanted}; give --role {wanted}=COLUMN, or name a column."
            )
        return find_name(wanted if place is None else self.traits.names[place], names)

    def keys(self, wanted: str) -> pd.Series:
        """Each building's text in the form in which texts are compared; NaN where it is blank."""
        codes, texts = encode(self.portfolio.table.cells[self.header(wanted)])
        return pd.Series(np.array([*map(level_key, texts), np.nan], object)[codes])

    def numbers(self, wanted: str) -> Floats:
        by_role = physics.with_estimates(self.traits.by_role(self.portfolio.matrix))
        place, matrix = self.place(wanted), self.portfolio.matrix
        if wanted in by_role:
            return by_role[wanted]
        if place is not None and not self.traits.columns[place].levels:
            return matrix[:, place]
        if match_name(wanted, [self.stock.register.rating or ""]):
            return self.stock.ratings
        return self.reader.numbers(self.header(wanted))

    def square_metres(self, wanted: str) -> Floats:
        area, place = self.numbers(wanted), self.place(wanted)
        stated = in_feet(wanted if place is None else self.traits.names[place])
        if self.stock.model.units.area_in_feet if stated is None else stated:
            self.note("square_feet", 1, "Areas are in square feet, and were converted for costs per m².")
            area = area * M2_A_SQUARE_FOOT
        return np.where(area > 0, area, np.nan)

    def meets(self, wanted: str, condition: Condition) -> Bools:
        meets = np.ones(len(self.portfolio), bool)
        if condition.one_of is not None:
            meets &= self._is_one_of(wanted, condition.one_of)
        if condition.above is not None:
            meets &= self.numbers(wanted) > condition.above
        if condition.below is not None:
            meets &= self.numbers(wanted) < condition.below
        return meets

    def _is_one_of(self, wanted: str, values: list[str]) -> Bools:
        if match_name(wanted, [self.stock.register.label or ""]):
            return np.isin(LETTERS[self.stock.labels], LETTERS[read_grades(pd.Series(values, name=wanted))])
        keys, place = self.keys(wanted), self.place(wanted)
        levels = [] if place is None else self.traits.columns[place].levels or []
        known = {*keys.dropna().unique(), *map(level_key, levels)}
        strange = [value for value in values if level_key(value) not in known]
        self.note(
            "no_such_value",
            len(strange),
            f"{wanted!r} is never {quoted(strange)}; it is {quoted(sorted(known))}.",
        )
        return np.asarray(keys.isin([level_key(value) for value in values]))
