"""What a rating measures, and over what area, as far as the headers and the figures tell."""

from dataclasses import dataclass

import numpy as np

from casecast.arrays import Floats, rank_correlation
from casecast.buildings.certificates import headers
from casecast.buildings.certificates.headers import says
from casecast.buildings.certificates.register import Register
from casecast.buildings.certificates.traits import Traits

M2_A_SQUARE_FOOT = 0.09290304
CO2 = "kg of CO₂"
_TONNES_OF_CO2 = "tonnes of CO₂"
_NAMES = {
    rf"(?=.*({headers.TONNES})).*({headers.EMISSIONS})": _TONNES_OF_CO2,
    headers.EMISSIONS: CO2,
    r"mm ?btu": "MMBtu",
    "btu": "kBtu",
    r"\btherms?\b": "therms",
    r"\bmj": "MJ",
    r"\bgj": "GJ",
    r"\bm ?wh": "MWh",
}
_HIGHEST_INTENSITY = 3000  # a median above this is a building's total in any usual unit


@dataclass(frozen=True)
class Units:
    """A header without a unit of area is taken to have the other's, or else square metres."""

    name: str  # of a rating times its area
    area_in_feet: bool
    rating_in_feet: bool
    is_total: bool  # for the whole building, and not for a unit of its area

    @classmethod
    def of(cls, register: Register, traits: Traits) -> Units:
        rating = register.rating or ""
        sized = next(
            (traits.roles[role] for role in ("area", "footprint", "floor_area") if role in traits.roles), None
        )
        own, area = in_feet(rating), in_feet("" if sized is None else traits.names[sized])
        is_total = False
        if rating and own is None:
            sizes = traits.area(traits.of_register())
            grows = sizes is not None and rank_correlation(sizes, register.ratings) > 0.4
            used = register.ratings[register.ratings > 0]  # most buildings may use none of one fuel
            is_total = bool(grows or (len(used) and np.median(used) > _HIGHEST_INTENSITY))
        return cls(
            unit_named(rating),
            bool(own if area is None else area),
            bool(area if own is None else own),
            is_total,
        )

    @property
    def is_emissions(self) -> bool:
        return self.name in (CO2, _TONNES_OF_CO2)

    def sizes(self, traits: Traits, matrix: Floats) -> Floats:
        """What turns each building's rating into its yearly total; NaN where that is unknown."""
        area = traits.area(matrix)
        if self.is_total or area is None:
            return np.full(len(matrix), 1.0 if self.is_total else np.nan)
        return np.asarray(area * M2_A_SQUARE_FOOT ** (self.area_in_feet - self.rating_in_feet))


def unit_named(header: str) -> str:
    return next((name for pattern, name in _NAMES.items() if says(header, pattern)), "kWh")


def in_feet(header: str) -> bool | None:
    return (
        True if says(header, headers.SQUARE_FEET) else False if says(header, headers.SQUARE_METRES) else None
    )
