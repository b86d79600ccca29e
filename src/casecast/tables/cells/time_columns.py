"""Find the columns that say when: one stamp, a date and a time of day, or year, month, day and hour."""

import re

import numpy as np
import pandas as pd

from casecast.errors import CasecastError
from casecast.notes import quoted
from casecast.tables.cells.stamps import Stamps, apply_zones, read_stamps
from casecast.tables.cells.time_of_day import (
    END_NAME,
    add_time_of_day,
    carry_past_midnight,
    holds_clocks,
    may_be_time_of_day,
)
from casecast.tables.dates import DateOrderError, looks_like_date
from casecast.tables.spans import DAY
from casecast.tables.table import Table, as_text, find_name, mostly, sample_of, words

SLOT_OF_DAY = "time of day"
_CALENDAR = {
    "year": r"year|yr|#?yy(yy)?|jahr|ann[ée]e|a[ñn]o|anno",
    "month": r"month|mo|mon|mm|monat|mois|mes|mese",
    "day": r"day|dy|dd|tag|jour|d[ií]a|giorno",
}
_TIME_NAME = re.compile(
    r"time|date|stamp|epoch|unix|zeit|datum|fecha|yyyymm|\b(ts|dt|ds|t|day|month|utc|tag)\b"
)
_BOOKKEEPING_NAME = re.compile(
    r"publi|updat|creat|issue|modif|revis|export|insert|change|^(id|no|nr|index)\b"
)
_ZONE_NAME = re.compile(r"(time ?)?zone|tz( cd)?")
_END_TITLE = re.compile(
    r"(hour|period|interval|time)[- ]ending|end of (the |each )?(hour|period|interval)", re.IGNORECASE
)


class NoTimeError(CasecastError):
    """No column holds dates."""


def read_time(
    table: Table, named: str | None, order: str | None, reserved: set[str]
) -> tuple[Stamps, list[str]]:
    """The stamps of all rows, and the columns that they come from. `reserved` columns have other roles."""
    cells = table.cells
    free = [name for name in cells.columns if name not in reserved]
    chosen = (
        [find_name(name, cells.columns) for name in ([named] if named in cells else named.split(","))]
        if named
        else []
    )
    pool = chosen if len(chosen) > 1 else free
    stamps, used = _read_dates(table, chosen, pool, order)
    if not _has_clock(stamps):
        used += add_time_of_day(stamps, cells, [name for name in pool if name not in used], used[0])
    carry_past_midnight(stamps)
    if stamps.offsets is None and (zones := [name for name in free if _ZONE_NAME.fullmatch(words(name))]):
        apply_zones(stamps, as_text(cells[zones[0]]))
        used += zones[:1] * (stamps.offsets is not None)
    said_end = any(END_NAME.search(words(name)) for name in used) or (
        _END_TITLE.search(table.title) and _has_clock(stamps)
    )
    # Hours 1 to 10 are ends only by habit. Midnight would show it, as 0 or as 24.
    ends_by_habit = table.habits.ending_times == used and (stamps.wall % DAY > 0).all()
    if stamps.marks_end is None and (said_end or ends_by_habit) and _has_clock(stamps):
        stamps.marks_end = True
    table.habits.ending_times = used if stamps.marks_end else []
    return stamps, used


def tells_time(column: pd.Series) -> bool:
    """Whether a further column only repeats the time, as an interval's end or a year does."""
    name = words(column.name)
    if re.fullmatch("|".join([*_CALENDAR.values(), "hour", "minute"]), name) and name != "mm":
        return True
    return column.dtype.kind not in "biuf" and (_holds_dates(column, False) or holds_clocks(column))


def _has_clock(stamps: Stamps) -> bool:
    return bool((stamps.wall[:999] % DAY > 0).any() or (stamps.wall % DAY > 0).any())


def _read_dates(
    table: Table, chosen: list[str], pool: list[str], order: str | None
) -> tuple[Stamps, list[str]]:
    cells = table.cells
    parts = {
        part: name for part in _CALENDAR for name in pool[::-1] if re.fullmatch(_CALENDAR[part], words(name))
    }
    has_calendar = {"year", "month"} <= parts.keys()
    dated = [
        name
        for name in chosen or pool
        if _holds_dates(cells[name], bool(chosen) or (name == pool[0] and not has_calendar))
    ]
    if has_calendar and not chosen:
        dated = [name for name in dated if not _BOOKKEEPING_NAME.search(words(name))]
    if dated:
        name = _best_date_column(cells, dated)
        if "week" in words(name) and re.fullmatch(r"\d{4}\D?\d\d?", sample_of(cells[name])[0]):
            raise NoTimeError(f"Column {name!r} numbers the weeks; give the date on which each begins.")
        clock_apart = cells[name].dtype.kind != "M" and any(
            may_be_time_of_day(cells[each]) for each in pool if each != name
        )
        return _in_usual_order(table, name, order, clock_apart), [name]
    if has_calendar:
        used = [parts[part] for part in _CALENDAR if part in parts]
        texts = [as_text(cells[name]).to_pandas().astype("string").str.removesuffix(".0") for name in used]
        return read_stamps(texts[0].str.cat(texts[1:], sep="-"), "ymd"), used
    if chosen:
        example = quoted(cells[chosen[0]].dropna().iloc[:1])
        raise NoTimeError(f"Column {chosen[0]!r} holds no dates ({example}); give --time another column.")
    raise NoTimeError(
        f"None of the columns ({quoted(pool)}) holds dates; name one with --time, or give --header-row."
    )


def _in_usual_order(table: Table, name: str, order: str | None, clock_apart: bool) -> Stamps:
    orders = table.habits.date_orders
    try:
        stamps = read_stamps(table.cells[name], order, clock_apart)
    except DateOrderError:
        if name not in orders:
            raise
        stamps = read_stamps(table.cells[name], orders[name], clock_apart)
    if stamps.date_order:
        orders[name] = stamps.date_order
    return stamps


def _holds_dates(column: pd.Series, likely: bool) -> bool:
    """Numbers count as dates only in a `likely` place or under a telling name."""
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype):
        return True
    named = bool(_TIME_NAME.search(words(column.name)))
    likely = named or (likely and not _BOOKKEEPING_NAME.search(words(column.name)))
    if column.dtype.kind in "biuf" and not likely:
        return False
    sample = sample_of(column)
    if mostly(looks_like_date(text.lstrip("'")) for text in sample):
        return True
    if not likely or not mostly(re.fullmatch(r"\d{5,19}([.,]\d+)?(e\+\d+)?", text) for text in sample):
        return False
    seconds = read_stamps(pd.Series(sample), "ymd").wall
    steps = np.diff(seconds)
    return mostly(np.isfinite(seconds)) and bool(
        named or (steps.any() and ((steps >= 0).all() or (steps <= 0).all()))
    )


def _best_date_column(cells: pd.DataFrame, dated: list[str]) -> str:
    """Of several, the one that varies most; a start before an end; local time with offsets before UTC."""

    def merit(name: str) -> tuple[bool, ...]:
        sample = sample_of(cells[name])
        return (
            not _BOOKKEEPING_NAME.search(words(name)),
            not mostly(re.fullmatch(r"\d{5,7}([.,]\d+)?", text) for text in sample),
            2 * distinct[name] > max(distinct.values()),
            not END_NAME.search(words(name)),
            any(re.search(r":\d\d(\.\d+)? ?[+-]\d\d:?\d\d$", text) for text in sample),
        )

    if len(dated) == 1:
        return dated[0]
    distinct = {name: cells[name].iloc[:5000].nunique() for name in dated}
    return max(dated, key=merit)
