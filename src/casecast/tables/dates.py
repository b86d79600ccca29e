"""Calendar dates as people write them, with one day and month order for a whole column."""

import datetime as dt
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from casecast.arrays import Floats
from casecast.errors import CasecastError

ORDERS = ("ymd", "dmy", "mdy")
# English, German, French, Spanish, Italian, Dutch and Portuguese, by their first letters.
_MONTH_STEMS = (
    "jan|ene|gen feb|fev mar|mrz|maa|mrt|mae apr|avr|abr may|mai|mag|mei jun|juin|giu jul|juil|lug "
    "aug|aou|ago sep|set oct|okt|ott|out nov dec|dez|dic"
).split()
_NAMED_MONTH = r"[^\W\d_]{3,10}\.?"
_DATE = re.compile(
    rf"(\d{{1,2}}:\d\d\S*( [ap]m)?,? +)?([^\W\d_]{{2,10}}(-feira)?\.?,? +)?"
    rf"(\d{{1,4}}(?P<mark>[-/. ]) ?\d{{1,2}}(?P=mark) ?\d{{1,4}}(?![,\d])"
    rf"|\d{{4}}[-/M]\d\d?$|\d\d?[-/]\d{{4}}$"
    rf"|\d{{4}}年|(19|20)\d{{6}}[T :]\d\d"
    rf"|(?P<named>(\d{{1,4}}(st|nd|rd|th)?[-/. ]*(de )?)?{_NAMED_MONTH}[-/., ]*(de )?\d{{1,4}}))",
    re.IGNORECASE,
)
SUMMARY = re.compile(
    r"\b(grand |sub)?(totals?|sum|summe|gesamt|average|avg|mean|(min|max)(imum)?)\b", re.IGNORECASE
)
_EPOCH = dt.date(1970, 1, 1)


class DateOrderError(CasecastError):
    """Day and month fit equally well either way round."""


def looks_like_date(text: str) -> bool:
    if re.fullmatch(r"\d\d\.\d\d\.00", text):  # a time of day
        return False
    found = _DATE.match(text) if len(text) < 100 and not SUMMARY.search(text) else None
    if found is None or found["named"] is None:
        return found is not None
    return _parts(found["named"])[1] is not None and len(re.findall(r"[^\W\d_]{4,}", text)) <= 4


def read_dates(texts: Sequence[str], order: str | None, within_days: bool) -> tuple[Floats, str | None]:
    """Days since 1970 for distinct texts, NaN where one is no date; and their order, if that mattered."""
    parts = [_parts(text) for text in texts]
    _check_years(texts, parts)
    valid: dict[str, Floats] = {
        each: np.array([_day(*part, each) for part in parts]) for each in ([order] if order else ORDERS)
    }
    order_matters = len({days.tobytes() for days in valid.values()}) > 1
    most = max(np.isfinite(days).sum() for days in valid.values())
    valid = {each: _unswapped(days, texts) for each, days in valid.items() if np.isfinite(days).sum() == most}
    empty = {each: _empty_slots(days, within_days) for each, days in valid.items()}
    if "ymd" in empty and not all(re.fullmatch(r"[\d-]+", text) for text in texts):
        empty["ymd"] += 0.5  # a short year rarely comes first, so it must fit strictly better
    best, *rivals = sorted(valid, key=empty.__getitem__)
    for rival in rivals:
        differ = np.flatnonzero(np.isfinite(valid[best]) & (valid[best] != valid[rival]))
        if len(differ) and empty[rival] == empty[best]:
            raise DateOrderError(
                f"The date {texts[int(differ[0])]!r} can be read in two ways; "
                f"give --date-order {best} or --date-order {rival}."
            )
    return valid[best], best if order_matters else None


def _parts(text: str) -> tuple[list[str], int | None]:
    """The numbers in a date, and its month if that is named."""
    if SUMMARY.search(text):
        return [], None
    plain = unicodedata.normalize("NFKD", text.casefold()).encode("ascii", "replace").decode()
    words = re.findall(r"[a-z]{3,}", re.sub(r"(?<=[a-z])\?", "", plain))
    # The last such word, as a weekday comes first and "mardi" begins like March.
    months = [n for word in words for n, stems in enumerate(_MONTH_STEMS, 1) if re.match(stems, word)]
    numbers = re.findall(r"\d+", plain)
    if len(numbers) == 1 and len(numbers[0]) in (6, 8):
        numbers = [part for part in (numbers[0][:4], numbers[0][4:6], numbers[0][6:]) if part]
    return numbers, months[-1] if months and len(numbers) < 3 else None


def _check_years(texts: Sequence[str], parts: list[tuple[list[str], int | None]]) -> None:
    """Jan-24 is a month; but Jan 1, Jan 2, Jan 3 are days."""
    short = [month for numbers, month in parts if month and len(numbers) == 1 and len(numbers[0]) <= 2]
    if len(short) > 2 and short[0] == short[1] == short[2] and len(set(short)) * 5 < len(short):
        raise CasecastError(f"Dates such as {texts[0]!r} have no year; add it.")


def _day(numbers: list[str], month: int | None, order: str) -> float:
    if month is not None and len(numbers) == 1:
        year, day = numbers[0], "1"
    elif month is not None and len(numbers) == 2:
        year_first = len(numbers[0]) == 4 or (order == "ymd" and len(numbers[1]) < 4)
        year, day = numbers if year_first else numbers[::-1]
    elif month is None and len(numbers) == 2 and max(map(len, numbers)) == 4:
        (year, digits), day = sorted(numbers, key=len, reverse=True), "1"
        month = int(digits)
    elif month is None and len(numbers) == 3:
        fields = dict(zip("ymd" if len(numbers[0]) == 4 else order, numbers, strict=True))
        year, month, day = fields["y"], int(fields["m"]), fields["d"]
    else:
        return np.nan
    if len(year) not in (2, 4) or len(day) > 2 or month > 12:
        return np.nan
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        return (dt.date(century + int(year), month, int(day)) - _EPOCH).days
    except ValueError:
        return np.nan


def _unswapped(days: Floats, texts: Sequence[str]) -> Floats:
    """Excel, given another country's dates, swaps day and month where it can and leaves the rest as text."""
    iso = {n: text for n, text in enumerate(texts) if re.fullmatch(r"\d{4}-\d\d-\d\d", text)}
    if not 0 < len(iso) < len(texts) or any(int(text[8:]) > 12 for text in iso.values()):
        return days
    swapped = days.copy()
    swapped[list(iso)] = [_day([text[:4], text[8:], text[5:7]], None, "ymd") for text in iso.values()]
    return swapped if _empty_slots(swapped, True) < _empty_slots(days, True) else days


def _empty_slots(days: Floats, within_days: bool) -> float:
    """Counted in calendar units, so that the first of each month is not mistaken for twelve days."""
    slots = np.unique(days[np.isfinite(days)]).astype("int64")
    if len(slots) < 2:
        return 0
    step = 1
    if not within_days:
        dates = slots.astype("datetime64[D]")
        months = dates.astype("datetime64[M]")
        if (
            len(set(dates - months)) == 1
            or ((dates + np.timedelta64(1, "D")).astype("datetime64[M]") > months).all()
        ):
            slots = months.astype("int64")
        step = int(np.gcd.reduce(np.diff(slots)))
        if step >= 12:  # far likelier a short year first than a row for each year
            return float((slots[-1] - slots[0]) // step + 2 - len(slots))
    return int((slots[-1] - slots[0]) // step + 1 - len(slots))
