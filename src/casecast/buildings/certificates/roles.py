"""Which columns are areas, U-values and the like, and which way each is better."""

import numpy as np

from casecast.buildings.certificates import headers
from casecast.buildings.certificates.columns import Column, level_key
from casecast.buildings.certificates.headers import ELEMENTS, is_area, says

_SCALES = [
    ["very poor", "poor", "average", "good", "very good"],
    ["insuffisante", "moyenne", "bonne", "très bonne"],
    ["no insulation", "uninsulated", "partial insulation", "partly insulated", "insulated", "well insulated"],
    ["single", "double", "triple"],
    ["single glazing", "double glazing", "triple glazing"],
]
_YES_OR_NO = [["no", "partial", "yes"], ["n", "y"], ["false", "true"], ["none", "partial", "full"]]
_PLAIN_ROLES = {
    "storeys": headers.STOREYS,
    "storey_height": r"^(store?y|floor|ceiling|room) height|hauteur sous plafond",
    "perimeter": r"perimet|umfang",
    "footprint": r"footprint|emprise",
    "efficiency": headers.EFFICIENCY,
    "year": headers.YEAR_BUILT,
}


def recognise(columns: list[Column], mapped: dict[str, str]) -> dict[str, str]:
    """The user's roles, and others from the columns' names. Of several, the plainest name wins."""
    numbers = {each.name: each.values for each in columns if each.levels is None}
    free = sorted((name for name in numbers if name not in mapped.values()), key=len)
    candidates = {role: [name for name in free if says(name, words)] for role, words in _PLAIN_ROLES.items()}
    candidates["year"] += [name for name in free if says(name, "^year$")]
    areas = [name for name in free if is_area(name) and name not in candidates["footprint"]]
    for element, words in ELEMENTS.items():
        candidates[f"{element}_u"] = [name for name in free if element_of_u_value(name) == element]
        candidates[f"{element}_area"] = [name for name in areas if says(name, words)]
    parts = {name for element in ELEMENTS if element != "floor" for name in candidates[f"{element}_area"]}
    spaces = [name for name in areas if name not in parts and not says(name, headers.NOT_FLOOR_SPACE)]
    slabs = [name for name in candidates.pop("floor_area") if not says(name, headers.WHOLE_FLOOR_SPACE)]
    roles = {role: names[0] for role, names in candidates.items() if names} | mapped

    def merit(name: str) -> tuple[bool, bool, bool, float]:
        values = numbers[name]
        floor_space = says(name, f"{headers.WHOLE_FLOOR_SPACE}|floor")
        return (
            floor_space,
            says(name, "logement|dwelling"),
            bool(np.isfinite(values).mean() > 0.7),
            float(np.nanmedian(values)),
        )

    def is_slab(name: str) -> bool:
        """A floor area is the ground floor's alone if, under several storeys, it matches the roof's."""
        if not {"roof_area", "storeys"} <= roles.keys():
            return False
        ratios = (numbers[name] / numbers[roles["roof_area"]])[numbers[roles["storeys"]] >= 2]
        return bool(2 * (ratios < 1.3).sum() > np.isfinite(ratios).sum())

    whole = [name for name in spaces if not (name in slabs and is_slab(name))]
    whole = whole or sorted(spaces, key=merit)[1:]
    if "area" not in roles and whole:
        roles["area"] = max(whole, key=merit)
    if "floor_area" not in roles and (slabs := [name for name in slabs if name != roles.get("area")]):
        roles["floor_area"] = slabs[0]
    return roles


def element_of_u_value(name: str) -> str | None:
    if not says(name, headers.U_VALUE):
        return None
    return next((element for element, words in ELEMENTS.items() if says(name, words)), None)


def known_order(column: Column) -> list[str] | None:
    """The levels from worst to best, if they are words that everyone ranks alike."""
    spelling = {level_key(level): level for level in column.levels or []}
    scales = _SCALES + (_YES_OR_NO if says(column.name, headers.INSULATION) else [])
    scale = next((scale for scale in scales if len(spelling) > 1 and spelling.keys() <= set(scale)), None)
    if scale is None or (scale[0] == "single" and not says(column.name, ELEMENTS["window"])):
        return None
    return [spelling.get(key, key) for key in scale]


def natural_sign(name: str) -> int:
    """1 for a number that insulating lowers, and -1 for one that it raises."""
    return 1 if says(name, headers.U_VALUE) else -1 if says(name, headers.INSULATION) else 0
