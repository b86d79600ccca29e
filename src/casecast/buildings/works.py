"""Measures as they fall on one portfolio: where each applies, what it changes, and what it costs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from casecast.arrays import Bools, Floats
from casecast.buildings import headers
from casecast.buildings.columns import Column, ColumnReader, level_key
from casecast.buildings.headers import says
from casecast.buildings.measures import Catalogue, Condition, Measure
from casecast.buildings.portfolio import Portfolio
from casecast.buildings.roles import element_of_u_value
from casecast.buildings.settings import ROLES
from casecast.buildings.traits import Traits
from casecast.errors import CasecastError
from casecast.notes import Note, counted, quoted
from casecast.tables.table import encode, find_name, match_name

_M2_A_SQUARE_FOOT = 0.09290304


@dataclass(frozen=True)
class Work:
    name: str
    lifetime: float
    applies: Bools
    cost: Floats
    changes: dict[int, Floats]  # the new values of the model's columns
    excludes: list[str]

    def clashes_with(self, other: "Work") -> bool:
        return (
            bool(self.changes.keys() & other.changes)
            or other.name in self.excludes
            or self.name in other.excludes
        )


class Site:
    """Finds what a catalogue names among a portfolio's columns."""

    def __init__(self, traits: Traits, portfolio: Portfolio, rating: str | None, decimal: str | None) -> None:
        self.traits, self.portfolio, self.rating = traits, portfolio, rating
        self.reader, self.notes = ColumnReader(portfolio.table, decimal), list[Note]()

    def works(self, catalogue: Catalogue) -> list[Work]:
        works = []
        for name, measure in catalogue.measures.items():
            with _within(f"The measure {name!r}"):
                works.append(self._work(name, measure))
        return works

    def emission_factors(self, catalogue: Catalogue, work: Work | None = None) -> Floats:
        """For each building as it is; or, after `work`, NaN where that changes no fuel."""
        given, count = catalogue.emissions, len(self.portfolio)
        if given is None or given.column is None:
            return np.full(count, given.default if given and not work else np.nan)
        with _within("The section [emissions]"):
            place = self._place(given.column)
            if work is None:
                codes, texts = encode(self.portfolio.table.cells[self._header(given.column)])
            elif place in work.changes and place is not None and self.traits.columns[place].levels:
                codes, texts = (
                    np.nan_to_num(work.changes[place], nan=-1).astype(int),
                    self.traits.columns[place].levels or [],
                )
            else:
                return np.full(count, np.nan)
            factors = {level_key(fuel): factor for fuel, factor in given.factors.items()}
            lacking = [
                texts[code] for code in np.unique(codes[codes >= 0]) if level_key(texts[code]) not in factors
            ]
            if lacking and given.default is None:
                raise CasecastError(f"There is no factor for {quoted(lacking)}; add that, or a default.")
            if lacking:
                self.notes.append(
                    Note(
                        "default_factor",
                        len(lacking),
                        f"Used the default emission factor for {quoted(lacking)}.",
                    )
                )
        return np.asarray(
            np.array(
                [*(factors.get(level_key(text), given.default) for text in texts), given.default], float
            )[codes]
        )

    def _work(self, name: str, measure: Measure) -> Work:
        matrix, changes = self.portfolio.matrix, {}
        applies = np.zeros(len(matrix), bool)
        for wanted, text in measure.set.items():
            if (place := self._place(wanted)) is None:
                raise CasecastError(
                    f"The rater does not learn from {self._header(wanted)!r}; set a column of both files."
                )
            changes[place] = self._changed(place, text)
            applies |= np.isfinite(matrix[:, place]) & (changes[place] != matrix[:, place])
        for place in list(changes):  # a register may give the same wall's U-value in several columns
            if element := element_of_u_value(self.traits.names[place]):
                for twin, header in enumerate(self.traits.names):
                    if element_of_u_value(header) == element and not self.traits.columns[twin].levels:
                        changes.setdefault(
                            twin,
                            np.where(
                                changes[place] < matrix[:, place],
                                np.minimum(matrix[:, twin], changes[place]),
                                matrix[:, twin],
                            ),
                        )
        for wanted, condition in measure.where.items():
            applies &= self._meets(wanted, condition)
        cost = np.full(len(matrix), float(measure.fixed_cost))
        if measure.cost_per_m2:
            cost += measure.cost_per_m2 * self._square_metres(measure.area)
        if count := int((applies & np.isnan(cost)).sum()):
            message = (
                f"{name!r} is not offered to {counted(count, 'building')} whose {measure.area or 'area'} is "
                "unknown or zero."
            )
            self.notes.append(Note("no_area_to_cost", count, message))
        if not (applies := applies & np.isfinite(cost)).any():
            self.notes.append(Note("measure_unused", 1, f"{name!r} applies to no building."))
        return Work(name, measure.lifetime or np.nan, applies, cost, changes, measure.excludes)

    def _changed(self, place: int, text: str) -> Floats:
        column, old, sign = (
            self.traits.columns[place],
            self.portfolio.matrix[:, place],
            self.traits.signs[place],
        )
        value = _value(column, text)
        least, most = np.nanmin(column.values), np.nanmax(column.values)
        if column.levels is None and not least <= value <= most:
            outside = (
                f"no certificate has a {column.name!r} as {'low' if value < least else 'high'} as {text}"
            )
            if value < least / 10 or value > 10 * most:
                raise CasecastError(
                    f"{outside[0].upper()}{outside[1:]} (they run from {least:g} to {most:g}); check the "
                    "unit."
                )
            self.notes.append(Note("beyond_register", 1, f"Savings are understated, as {outside}."))
        return np.asarray(sign * np.minimum(sign * old, sign * value) if sign else np.full(len(old), value))

    def _meets(self, wanted: str, condition: Condition) -> Bools:
        meets, place = np.ones(len(self.portfolio), bool), self._place(wanted)
        if condition.one_of is not None:
            codes, texts = encode(self.portfolio.table.cells[self._header(wanted)])
            keys, allowed = (
                [level_key(text) for text in texts],
                {level_key(text) for text in condition.one_of},
            )
            if not allowed & {
                *keys,
                *map(level_key, (place is not None and self.traits.columns[place].levels) or []),
            }:
                self.notes.append(
                    Note(
                        "no_such_value",
                        1,
                        f"{wanted!r} is never {quoted(condition.one_of)}, but {quoted(texts)}.",
                    )
                )
            meets &= np.array([*(key in allowed for key in keys), False])[codes]
        if condition.above is not None:
            meets &= self._numbers(wanted) > condition.above
        if condition.below is not None:
            meets &= self._numbers(wanted) < condition.below
        return meets

    def _square_metres(self, wanted: str | None) -> Floats:
        if wanted in (None, "area") and (area := self.traits.area(self.portfolio.matrix)) is not None:
            header = self.traits.names[self.traits.roles["area"]] if "area" in self.traits.roles else ""
        else:
            area, header = self._numbers(wanted or "area"), self._header(wanted or "area")
        if says(f"{header} {self.rating}", headers.SQUARE_FEET):
            self.notes.append(
                Note("square_feet", 1, "Areas are in square feet, and were converted for costs per m².")
            )
            area = area * _M2_A_SQUARE_FOOT
        return np.where(area > 0, area, np.nan)

    def _numbers(self, wanted: str) -> Floats:
        place = self._place(wanted)
        if place is None or self.traits.columns[place].levels:
            return self.reader.numbers(self._header(wanted))
        return self.portfolio.matrix[:, place]

    def _place(self, wanted: str) -> int | None:
        """Among the model's columns. A role comes first, so that it means the same on any register."""
        name = match_name(wanted, self.traits.names)
        return self.traits.roles.get(wanted, None if name is None else self.traits.names.index(name))

    def _header(self, wanted: str) -> str:
        place, names = self._place(wanted), self.portfolio.table.cells.columns
        if place is None and wanted in ROLES and not match_name(wanted, names):
            raise CasecastError(
                f"No column has the role {wanted}; give --role {wanted}=COLUMN, or name a column."
            )
        return find_name(wanted if place is None else self.traits.names[place], names)


def _value(column: Column, text: str) -> float:
    if column.levels is not None:
        if np.isnan(code := column.code(text)):
            raise CasecastError(
                f"No certificate has {column.name!r} as {text!r}; choose from {quoted(column.levels, 20)}."
            )
        return code
    try:
        if np.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise CasecastError(f"{column.name!r} holds numbers; set it to one, and not to {text!r}.")


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except CasecastError as error:
        raise CasecastError(f"{place}: {error}") from error
