"""Find the columns that say when: one stamp, a date and a time of day, or year, month, day and hour."""

import re

import numpy as np
import pandas as pd

from casecast.arrays import Floats
from casecast.errors import CasecastError
from casecast.notes import quoted
from casecast.tables.dates import looks_like_date
from casecast.tables.spans import DAY, HOUR
from casecast.tables.stamps import Stamps, clock_seconds, each_distinct, marks_end, read_stamps
from casecast.tables.table import Table, as_text, cell_text, find_name, folded

SLOT_OF_DAY = "time of day"
_PARTS = {
    "year": r"year|yr|yyyy|jahr|ann[ée]e|a[ñn]o|anno",
    "month": r"month|mo|mon|monat|mois|mes|mese",
    "day": r"day|dy|dd|tag|jour|d[ií]a|giorno",
    "hour": r"(.* )?(hours?|hr|he|hh|stunde|heures?|hora|ora|uur)"
    r"( ?(end|ending|beginning|start|of day))?( \(.*\))?"
    r"|(settlement ?|trading ?)?(period|interval)( ?(id|no\.?|number))?|time( of day)?|hhmm",
    "minute": r"minute|min|mn|minuto",
}
_TIME_NAME = re.compile(r"time|date|stamp|epoch|unix|zeit|datum|fecha|\b(ts|dt|ds|t|day|month|utc|tag)\b")
_END_NAME = re.compile(
    r"\b(end|ending|to|until|bis|ende|fin|hasta|stop)\b|end ?(time|date)"
    r"|(time|date|hour|interval|period)end|^he$"
)
_END_TITLE = re.compile(
    r"(hour|period|interval|time)[- ]ending|end of (the |each )?(hour|period|interval)", re.IGNORECASE
)


def read_time(
    table: Table, named: str | None, order: str | None, reserved: set[str]
) -> tuple[Stamps, list[str]]:
    """The stamps of all rows, and the columns that they come from. `reserved` columns have other roles."""
    cells = table.cells
    free = [name for name in cells.columns if name not in reserved]
    chosen = _named_columns(named, cells) if named else []
    pool = chosen if len(chosen) > 1 else free
    parts = {part: name for part in _PARTS for name in pool[::-1] if re.fullmatch(_PARTS[part], folded(name))}
    dated = [name for name in chosen or free if _holds_dates(cells[name], name == free[0] or bool(chosen))]
    if dated:
        used = [_best_date_column(cells, dated)]
        stamps = read_stamps(cells[used[0]], order)
    elif {"year", "month"} <= parts.keys():
        used = [parts[part] for part in ("year", "month", "day") if part in parts]
        stamps = _from_calendar(cells[used])
    elif chosen:
        example = quoted(cells[chosen[0]].dropna().iloc[:1])
        raise CasecastError(
            f"Column {chosen[0]!r} holds no dates ({example}); name the time column with --time."
        )
    else:
        raise CasecastError(
            f"None of the columns ({quoted(cells.columns)}) holds dates; name one with --time."
        )
    if not (stamps.wall[:: max(len(cells) // 999, 1)] % DAY > 0).any() and not (stamps.wall % DAY > 0).any():
        used += _add_time_of_day(stamps, cells, [name for name in pool if name not in used], parts)
    if stamps.marks_end is None and (_END_NAME.search(folded(used[-1])) or _END_TITLE.search(table.title)):
        stamps.marks_end = True
    return stamps, used


def tells_time(column: pd.Series) -> bool:
    """Whether a further column only repeats the time, as an interval's end or a year does."""
    name = folded(column.name)
    if any(re.fullmatch(_PARTS[part], name) for part in ("year", "month", "day")) or name in (
        "hour",
        "minute",
    ):
        return True
    return column.dtype.kind not in "biuf" and (_holds_dates(column, False) or _holds_clocks(column))


def _named_columns(named: str, cells: pd.DataFrame) -> list[str]:
    names = [named] if named in cells or "," not in named else named.split(",")
    return [find_name(name, cells.columns) for name in names]


def _sample(column: pd.Series) -> list[str]:
    cells = column.iloc[np.unique(np.linspace(0, len(column) - 1, 30).astype(int))].dropna()
    return [cell_text(cell).strip() for cell in (cells if len(cells) else column.dropna().iloc[:30])]


def _mostly(flags: list[bool]) -> bool:
    return 2 * sum(flags) > len(flags)


def _holds_dates(column: pd.Series, likely: bool) -> bool:
    """Numbers count as dates only in a `likely` place or under a telling name."""
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype):
        return True
    likely = likely or bool(_TIME_NAME.search(folded(column.name)))
    if column.dtype.kind in "biuf" and not likely:
        return False
    sample = _sample(column)
    if _mostly([looks_like_date(text.lstrip("'")) for text in sample]):
        return True
    if not likely or not _mostly(
        [bool(re.fullmatch(r"\d{5,19}([.,]\d+)?(e\+\d+)?", text)) for text in sample]
    ):
        return False
    seconds = read_stamps(pd.Series(sample), "ymd").wall
    if _TIME_NAME.search(folded(column.name)):
        return _mostly(list(np.isfinite(seconds)))
    steps = np.diff(seconds)
    return bool(len(set(sample)) > 1 and ((steps >= 0).all() or (steps <= 0).all()))


def _holds_clocks(column: pd.Series) -> bool:
    sample = _sample(column)
    named = bool(re.search(r"time|zeit|hour|heure|\bh?ora\b", folded(column.name)))
    # Without a telling name, 12.30 is a reading.
    return _mostly([np.isfinite(clock_seconds(text)) and (named or not _is_number(text)) for text in sample])


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"\d+([.,]\d+)?", text))


def _best_date_column(cells: pd.DataFrame, dated: list[str]) -> str:
    """Of several, the one that varies most; a start before an end; local time with offsets before UTC."""

    def merit(name: str) -> tuple[bool, bool, bool, bool]:
        sample = _sample(cells[name])
        return (
            not _mostly([_is_number(text) for text in sample]),
            2 * distinct[name] > max(distinct.values()),
            not _END_NAME.search(folded(name)),
            any(re.search(r":\d\d(\.\d+)? ?[+-]\d\d:?\d\d$", text) for text in sample),
        )

    if len(dated) == 1:
        return dated[0]
    distinct = {name: cells[name].iloc[:5000].nunique() for name in dated}
    return max(dated, key=merit)


def _from_calendar(parts: pd.DataFrame) -> Stamps:
    texts = [as_text(parts[name]).to_pandas().astype("string") for name in parts.columns]
    return read_stamps(texts[0].str.cat(texts[1:], sep="-"), "ymd")


def _add_time_of_day(
    stamps: Stamps, cells: pd.DataFrame, names: list[str], parts: dict[str, str]
) -> list[str]:
    numbers = {name for name in names if cells[name].dtype.kind in "biuf"}
    clocks = [name for name in names if name not in numbers and _holds_clocks(cells[name])]
    if clocks:
        used = [min(clocks, key=lambda name: bool(_END_NAME.search(folded(name))))]
        texts = as_text(cells[used[0]])
        seconds = each_distinct(texts, lambda texts: [clock_seconds(text) for text in texts])
        is_range = re.search(r"\d\s*([-–]|to)\s*\d", _sample(cells[used[0]])[0])
        stamps.marks_end = False if is_range else marks_end(seconds)
    elif (hour := parts.get("hour")) in names and np.isfinite(slots := _slot_numbers(cells[hour])).any():
        used = [hour, parts["minute"]] if parts.get("minute") in names else [hour]
        if len(used) > 1:
            seconds = slots * HOUR + _slot_numbers(cells[used[1]]) * 60
        elif _one_row_a_day(stamps.wall, slots):
            return []
        else:
            seconds = _from_slots(stamps, slots)
    else:
        return []
    # Spreadsheets often give the date only in a day's first row.
    blank = cells[used[0]].notna().to_numpy() & np.isnan(stamps.wall)
    if 2 * blank.sum() > len(blank):
        stamps.wall = pd.Series(stamps.wall).ffill().to_numpy()
    stamps.wall = stamps.wall + seconds
    return used


def _slot_numbers(column: pd.Series) -> Floats:
    """Marks of a repeated hour, as in "02X", are left to the order of the rows."""

    def number(text: str) -> float:
        found = re.fullmatch(r"[^\d.,-]{0,12}(\d*[.,]?\d+(?:e-\d+)?) ?[A-Za-z*]?", text)
        return float(found[1].replace(",", ".")) if found else np.nan

    return each_distinct(as_text(column), lambda texts: [number(text) for text in texts])


def _one_row_a_day(days: Floats, slots: Floats) -> bool:
    """Then the column is a reading, such as the hour of the day's peak."""
    return len(set(zip(days[:500], slots[:500], strict=True))) == len(set(days[:500])) > 1


def _from_slots(stamps: Stamps, slots: Floats) -> Floats:
    """Seconds since midnight, from fractions of a day, 1830, hours, or numbered half or quarter hours."""
    low, high = np.nanmin(slots), np.nanmax(slots)
    if np.nanmax(slots % 1) > 0:
        return np.round(slots * (DAY if high <= 1 else HOUR) / 60) * 60
    if high > 300:
        seconds = slots // 100 * HOUR + slots % 100 * 60
        stamps.marks_end = marks_end(seconds)
        return seconds
    per_day = next(count for count in (24, 48, 96, 144, 288) if high <= count * 25 / 24)
    seconds = np.asarray(slots * (DAY // per_day))
    if low >= 1 and high >= per_day:
        stamps.marks_end = True
    stamps.since_midnight = seconds
    return seconds
