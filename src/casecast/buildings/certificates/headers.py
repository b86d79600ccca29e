"""What a column's name says, in English, French, German or Dutch. Patterns see no case or accents."""

import re
import unicodedata
from functools import cache

from casecast.tables.table import words

ELEMENTS = {
    "wall": r"\bu?(walls?|murs?|wand|aussenwand|facade|fassade|gevel)",
    "roof": r"\bu?(roofs?|loft|toit|toiture|dach|dak)",
    "floor": r"\bu?(floors?|plancher|boden|vloer)",
    "window": r"\bu?(windows?|glazing|glazed|fenetres?|baies?|fenster)|^uw\b",
    "door": r"\bu?(doors?|portes?|tur\b)",
}
U_VALUE = (
    r"\bu ?(values?|val|wert|waarde)\b|^u\b(?! s\b)|\bu( w/.*)?$|transmittance"
    r"|\bu(w|bat|wall|roof|floor|window|door|mur|toit|plancher|wand|dach|fenster)\b"
)
_NO_AMOUNT = r"\b(per|par|pro|ratio|share|fraction|percent|pct|code|id|type|kwh)\b|%"
_AREA = rf"^(?!.*({_NO_AMOUNT})).*(area|surface|flache|oppervlak|footprint|\b(gfa|gia|nia|ebf|sre|shab)\b)"
_SIZE = r"^(size |floor ?space |floor size )?(in )?(m2|sqm|sq m|sq ?ft|ft2)$|^floor ?space$"
NOT_FLOOR_SPACE = (
    r"\b(land|site|plot|lot|pv)\b|parking|gar[dt]en|terrain|parcel|grundst|perceel|solar|aperture|envelop|"
    r"hull|loss"
)
WHOLE_FLOOR_SPACE = (
    r"total|gross|\bnet\b|habitable|living|heated|reference|usable|useful|wohn|nutz|bezug|gebruik"
    r"|\b(gfa|gia|nia|ebf|sre|shab)\b"
)
SQUARE_FEET, SQUARE_METRES = r"\b(sf|sq ?ft|ft2|square f(ee|oo)t)\b", r"m2|\b(sq ?m|square met)"
STOREYS = r"^(?!.*(area|height|level|top|flat)).*(store?ys|stories|store?y count|floors\b|niveaux?|geschosse)"
YEAR_BUILT = (
    r"(year|date|annee|periode?).*(built|build\b|constr)|\b(built|build|construction) (year|date|age|period)"
    r"|building year|^built( in)?$|^age band|baujahr|bouwjaar"
)
EFFICIENCY = (
    r"^(?!.*(water|wh|suppl|second|adj|exchang|energy|score)).*(boiler|heating|system).*\beff(?!icient|ect)"
)
FUEL = r"fuel|combustible|energietrager|brennstoff|type energie"
INSULATION = (
    r"^((wall|roof|loft|floor|cavity)s? )?insulat(ion|ed)( (wall|roof|loft|floor)s?)?( (thickness|"
    r"depth))?( [mc]m)?$"
)
ADDRESS = (
    r"\bad(d?res|dr)|adress|anschrift|stra(ss|a)[et]|street|\b(rue|voie|plz|npa)\b|post ?code|postal|"
    r"postleit|\bzip|eircode"
)
HOUSE_NUMBER = r"\b(house|flat|door|unit) (no|nr|number)$|h(au|ui)snummer"
IDENTIFIER = r"(id|ref)\b|identifi|\b(uprn|mprn|key|reference|unnamed|row)\b|^index$|^n°"
NUMBERED = r"^(?!(no|number) ?of).*(\b(number|no|nr|num|numero|code|name|nom)\b|nummer)"
BUILDING_IDENTIFIER = (
    r"\b(uprn|mprn|egid)\b|(building|dwelling|prop|home|house|obje[ck]t).*(id|ref|number|code|nummer)"
)
OF_ISSUE = r"lodg|issue|assess|inspect|survey|epc|certif|etabliss|opname|ausstell|valid from|report"
CERTIFICATE_DATE = (
    rf"\bdate|datum|\b(lodged|issued|assessed|inspected|valid from)\b|(data|{OF_ISSUE}).* year$"
)
NOT_OF_ISSUE = r"install|expir|until|validite|birth|sale|sold|purchase"
ENERGY_USE = (
    r"[km]wh|btu|\b(mj|gj|therms?|use|usage)\b(?! type)|eui|cons[ou]|demand|intensity|verbr(auch|uik)|bedarf"
)
EMISSIONS = r"co2|carbon|emission|\b(ghg|ges)\b"
TONNES = r"\b(m?t|m?t ?co2e?|ton(ne)?s?)\b"
RESULT = rf"{ENERGY_USE}|{EMISSIONS}|cost|cout|rating|score|(delivered|primary|total) energy"
OTHER_LABEL = rf"{EMISSIONS}|\btax|potential|environment"
POINTS = r"score|efficien|\b(sap|stars?|points)\b"


def says(name: str, pattern: str) -> bool:
    return bool(re.search(pattern, _plain(name)))


def is_area(name: str) -> bool:
    return (says(name, _AREA) or says(name, _SIZE)) and not says(name, U_VALUE) and "/" not in name


@cache
def _plain(name: str) -> str:
    spaced = unicodedata.normalize("NFKD", words(re.sub(r"(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", name)))
    letters = "".join(part for part in spaced if not unicodedata.combining(part))
    # The capital in kWh or kBtu starts no new word.
    return re.sub(r"k (wh|btu)", r"k\1", " ".join(re.sub(r"[-.()\[\]]", " ", letters).split()))
