"""Quantities that registers rarely publish, worked out from those that they do."""

from collections.abc import Mapping

import numpy as np

from casecast.arrays import Floats, ratio
from casecast.buildings.certificates.headers import ELEMENTS

REFERENCE_AREA = "reference area"
RISING_WITH_U = ("heat loss per m²", "mean U-value", "heat loss per m² over efficiency")
_STOREY_HEIGHT = 2.7  # metres, where none is given


def with_estimates(by_role: Mapping[str, Floats]) -> dict[str, Floats]:
    """With the areas that are not given, where others allow an estimate."""
    known = dict(by_role)
    storeys = np.where(known["storeys"] > 0, known["storeys"], np.nan) if "storeys" in known else None
    footprint = known.get("footprint", known.get("floor_area"))
    if storeys is not None:
        if footprint is not None:
            area = known.get("area", storeys * footprint)
            known["area"] = np.where(np.isnan(area), storeys * footprint, area)
        elif "area" in known:
            footprint = known["area"] / storeys
        if "perimeter" in known:
            height = storeys * known.get("storey_height", _STOREY_HEIGHT)
            known.setdefault("wall_area", known["perimeter"] * height)
    return known if footprint is None else {"floor_area": footprint, "roof_area": footprint} | known


def derive(by_role: Mapping[str, Floats]) -> dict[str, Floats]:
    known = with_estimates(by_role)
    derived = {REFERENCE_AREA: known["area"]} if "area" in known else {}
    area = known.get("area", known.get("floor_area"))
    if area is None or "wall_area" not in known:
        return derived

    # A flat may have no roof, floor or door of its own, but every building has walls.
    areas = {element: known[f"{element}_area"] for element in ELEMENTS if f"{element}_area" in known}
    areas = {element: size if element == "wall" else np.nan_to_num(size) for element, size in areas.items()}
    derived["envelope factor"] = sum(areas.values()) / area
    if rated := [element for element in areas if f"{element}_u" in known]:
        loss = sum(np.where(areas[each] == 0, 0, known[f"{each}_u"] * areas[each]) for each in rated)
        derived[RISING_WITH_U[0]] = loss / area
        derived[RISING_WITH_U[1]] = ratio(loss, sum(areas[each] for each in rated))
        if "efficiency" in known:
            derived[RISING_WITH_U[2]] = ratio(loss / area, known["efficiency"].clip(0))
    return derived
