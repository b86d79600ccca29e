"""What a column's name says about it, in English, French or German."""

import re
import unicodedata

from casecast.tables.table import words

ELEMENTS = {
    "wall": r"\bu?(walls?|murs?|wand|aussenwand|facade|fassade)",
    "roof": r"\bu?(roofs?|loft|toit|toiture|dach)",
    "floor": r"\bu?(floors?|plancher|boden)",
    "window": r"\bu?(windows?|glazing|glazed|fenetres?|baies?|fenster)",
    "door": r"\bu?(doors?|portes?|tur\b)",
}
U_VALUE = r"\bu ?(values?|val|wert|wall|roof|floor|window|door|bat)?\b(?! s\b)|transmittance"
_NO_AMOUNT = r"\b(per|par|pro|ratio|share|fraction|percent|pct|code|id|type|kwh)\b|%"
AREA = rf"^(?!.*({_NO_AMOUNT})).*(area|surface|flache|\bgfa|footprint)"
SIZE = r"^(size |floor ?space |floor size )?(in )?(m2|sqm|sq m|sq ?ft|ft2)$|^floor ?space$"
NOT_FLOOR_SPACE = r"\b(land|site|plot|lot|parking|garden|terrain|aperture|solar|panel|pv)\b"
WHOLE_FLOOR_SPACE = r"total|gross|\bnet\b|habitable|living|heated|reference|usable|useful|wohn|nutz|\bgfa"
SQUARE_FEET = r"\b(sf|sq ?ft|ft2|square f(ee|oo)t)\b"
STOREYS = r"^(?!.*(area|height|level|top|flat)).*(store?ys|stories|store?y count|floors\b|niveaux?|geschosse)"
YEAR_BUILT = r"^year$|(year|annee).*(buil|constr)|(buil|constr).*(year|date)|^built$|baujahr"
EFFICIENCY = r"^(?!.*(water|wh|suppl|second|adj|exchang|energy)).*(boiler|heating|system).*\beff"
INSULATION_DEPTH = r"(wall|roof|loft|floor).*insulation|insulation.*(wall|roof|loft|floor)"
ADDRESS = r"add?resse?|anschrift|street|strasse|\b(rue|voie)\b|post ?code|postal|\bzip|eircode|\bplz\b"
IDENTIFIER = r"\bid\b|identifi|\b(uprn|mprn|egid|uuid|guid|key|ref|reference|index|unnamed|row)\b|^n°"
NUMBERED = r"\b(number|no|nr|num|code|name|nom)\b"
BUILDING_IDENTIFIER = r"\b(uprn|mprn|egid)\b|(building|dwelling|property|home|house).*\b(id|ref|number)"
CERTIFICATE_DATE = r"date|datum|lodg|issued|assessed|inspected|(data|reporting|certificate|assessment) year"
NOT_OF_ISSUE = r"buil|constr|expir|valid|birth"
ENERGY_USE = r"kwh|kbtu|\b(mj|gj|use|usage)\b|eui|cons[ou]|demand|intensity|verbrauch|bedarf"
RESULT = rf"{ENERGY_USE}|co2|carbon|emission|ghg|cost|cout|rating|score|(delivered|primary|total) energy"
POINTS = r"score|efficien|\b(sap|stars?|points)\b"


def says(name: str, pattern: str) -> bool:
    spaced = words(re.sub(r"(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", name))
    plain = "".join(part for part in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(part))
    return bool(re.search(pattern, " ".join(re.sub(r"[-.()\[\]]", " ", plain).split())))


def is_area(name: str) -> bool:
    return (says(name, AREA) or says(name, SIZE)) and not says(name, U_VALUE) and "/" not in name
