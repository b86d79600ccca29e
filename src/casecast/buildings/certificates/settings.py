"""What the user says about a register, checked before any work."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from casecast.buildings.certificates.headers import ELEMENTS
from casecast.errors import CasecastError, check_choice, check_counts
from casecast.tables.dates import ORDERS
from casecast.tables.series import as_names
from casecast.tables.table import find_name

AREA_ROLES = ("area", "footprint", *(f"{element}_area" for element in ELEMENTS))
U_ROLES = tuple(f"{element}_u" for element in ELEMENTS)
ROLES = (*AREA_ROLES, *U_ROLES, "storeys", "storey_height", "perimeter", "efficiency", "year")
_LOWER, _HIGHER, _ORDERED = "lower_is_better", "higher_is_better", "ordered"


@dataclass
class Settings:
    label: str | None
    rating: str | None
    id: str | None
    date: str | None
    better: str | None
    features: list[str] | None
    ignore: list[str]
    trust: list[str]
    protocol: str | None
    decimal: str | None
    date_order: str | None
    n_jobs: int
    seed: int
    roles: dict[str, str] = field(default_factory=dict)
    signs: dict[str, int] = field(default_factory=dict)  # 1 where a higher value is never better
    ordered: dict[str, list[str]] = field(default_factory=dict)  # from the worst level to the best

    def __post_init__(self) -> None:
        check_choice("--better", self.better, (None, "low", "high"))
        check_choice("--protocol", self.protocol, (None, "paper"))
        check_choice("--date-order", self.date_order, (None, *ORDERS))
        check_counts(n_jobs=None if self.n_jobs == -1 else self.n_jobs)
        if self.date and not self.id:
            raise CasecastError("--date finds each building's latest certificate; give --id too.")
        if not 0 <= self.seed < 2**31:
            raise CasecastError("--seed must be from 0 to 2147483647.")

    def assign(self, roles: Mapping[str, Any]) -> None:
        for role, value in roles.items():
            check_choice("a role", role, (*ROLES, _LOWER, _HIGHER, _ORDERED))
            if role == _ORDERED:
                if not isinstance(value, Mapping):
                    raise CasecastError("'ordered' must map each column to its values, from worst to best.")
                self.ordered = {str(name): as_names(levels) for name, levels in value.items()}
            elif role in (_LOWER, _HIGHER):
                self.signs |= dict.fromkeys(as_names(value), 1 if role == _LOWER else -1)
            else:
                self.roles[role] = str(value)

    def wanted(self, names: Iterable[str]) -> list[str]:
        """Those of a table's columns that may be learned from."""
        names = list(names)
        ignored = {find_name(name, names) for name in self.ignore}
        named = [find_name(name, names) for name in [*(self.features or []), *self.mapped]]
        return [name for name in (names if self.features is None else named) if name not in ignored]

    @property
    def mapped(self) -> list[str]:
        return [*self.roles.values(), *self.signs, *self.ordered]
