"""The columns that a model learns from, with their roles."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from casecast.arrays import Floats
from casecast.buildings.certificates import physics
from casecast.buildings.certificates.columns import Column
from casecast.buildings.certificates.headers import FUEL, says
from casecast.buildings.certificates.plausibility import efficiencies_like
from casecast.buildings.certificates.register import Register
from casecast.buildings.certificates.roles import known_order, natural_sign, recognise
from casecast.buildings.certificates.settings import AREA_ROLES, U_ROLES, Settings
from casecast.errors import CasecastError
from casecast.notes import Note, quoted
from casecast.tables.table import find_name


class Traits:
    """`signs` has 1 where a higher value never improves an estimate, and -1 where it never worsens one."""

    def __init__(self, register: Register, names: Sequence[str], settings: Settings) -> None:
        self.columns = [register.columns[name] for name in names]
        if fault := next((column.fault for column in self.columns if column.fault), None):
            raise CasecastError(fault)
        self.signs = [0] * len(names)
        orders = {find_name(name, names): levels for name, levels in settings.ordered.items()}
        mapped = {role: find_name(name, names) for role, name in settings.roles.items()}
        signs = {name: 1 for role, name in mapped.items() if role in U_ROLES}
        signs |= {find_name(name, names): sign for name, sign in settings.signs.items()}
        for place, column in enumerate(self.columns):
            if column.levels is None:
                self.signs[place] = signs.get(column.name, natural_sign(column.name))
            elif column.name in signs or column.name in mapped.values():
                raise CasecastError(
                    f"Column {column.name!r} holds text ({quoted(column.levels, 3)}); "
                    "give its role to a column of numbers, or rank its values with --order."
                )
            elif order := orders.get(column.name) or known_order(column):
                self.columns[place], self.signs[place] = column.in_order(order), -1
        self.roles = {role: names.index(name) for role, name in recognise(self.columns, mapped).items()}
        # Without the fuel, a high efficiency also stands for electric heating, which rates worse.
        if "efficiency" in self.roles and any(says(name, FUEL) for name in names):
            self.signs[self.roles["efficiency"]] = self.signs[self.roles["efficiency"]] or -1
        if (efficiency := self.roles.get("efficiency")) is not None:
            column = self.columns[efficiency]
            self.columns[efficiency] = replace(column, values=efficiencies_like(column.values, column.values))
        for place in self.area_places:
            column = self.columns[place]
            self.columns[place] = replace(column, values=np.where(column.values > 0, column.values, np.nan))

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def area_places(self) -> list[int]:
        return [place for role, place in self.roles.items() if role in AREA_ROLES]

    @property
    def nominal(self) -> list[int]:
        return [place for place, each in enumerate(self.columns) if each.levels and not self.signs[place]]

    def of_register(self) -> Floats:
        return np.column_stack([column.values for column in self.columns])

    def by_role(self, matrix: Floats) -> dict[str, Floats]:
        return {role: matrix[:, place] for role, place in self.roles.items()}

    def area(self, matrix: Floats) -> Floats | None:
        return physics.with_estimates(self.by_role(matrix)).get("area")

    def inputs(self, matrix: Floats) -> tuple[Floats, list[Column], list[int]]:
        """The matrix with the derived quantities, those alone as columns, and the signs of all."""
        derived = physics.derive(self.by_role(matrix))
        if "area" in self.roles:
            del derived[physics.REFERENCE_AREA]
        signs = self.signs + [int(name in physics.RISING_WITH_U) for name in derived]
        return (
            np.column_stack([matrix, *derived.values()]),
            [Column(*each) for each in derived.items()],
            signs,
        )

    def notes(self) -> list[Note]:
        notes = [note for column in self.columns for note in column.notes]
        if self.roles:
            listed = ", ".join(f"{role}={self.names[place]!r}" for role, place in self.roles.items())
            notes.append(Note("roles", len(self.roles), f"Roles: {listed}. --role changes them."))
        return notes
