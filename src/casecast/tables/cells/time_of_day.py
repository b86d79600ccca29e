"""Add the time of day to a column of dates: from clocks, hours, or numbered half hours."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from casecast.arrays import Floats, last_present
from casecast.tables.cells.stamps import Stamps, apply_zones, clock_seconds, each_distinct, marks_end
from casecast.tables.spans import DAY, HOUR
from casecast.tables.table import as_text, mostly, sample_of, words

END_NAME = re.compile(
    r"\b(end|ending|to|until|bis|ende|fin|hasta|stop)\b|end(time|date)|(time|date|hour)end|^he$"
)
_HOUR_NAME = re.compile(
    r"(.* )?(hours?|hr|he|hh|stunde|heures?|hora|ora|uur)( ?(end|ending|beginning|start|of day))?( \(.*\))?"
    r"|time( of day)?|hhmm"
)
_PERIOD_NAME = re.compile(
    r"(settlement ?|trading ?|delivery ?)?(period|interval|quarter)( ?(id|no\.?|number))?"
)
_MINUTE_NAME = re.compile(r"minute|min|mn|mm|minuto")
_ZONE_AFTER = r"^(?P<clock>.*?\d)\s*(?P<zone>Z|[A-Z]{3,4}|\+\d\d:?\d\d)$"


def holds_clocks(column: pd.Series) -> bool:
    named = bool(re.search(r"time|zeit|hour|heure|\bh?ora\b", words(column.name)))
    texts = [re.sub(_ZONE_AFTER, r"\1", text) for text in sample_of(column)]
    # Without a telling name, 12.30 is a reading.
    return column.dtype.kind not in "biuf" and mostly(
        np.isfinite(clock_seconds(text)) and (named or not re.fullmatch(r"[\d.]{1,5}", text))
        for text in texts
    )


def may_be_time_of_day(column: pd.Series) -> bool:
    name = words(column.name)
    return bool(_HOUR_NAME.fullmatch(name) or _PERIOD_NAME.fullmatch(name) or holds_clocks(column))


def add_time_of_day(stamps: Stamps, cells: pd.DataFrame, names: list[str], date_name: str) -> list[str]:
    """Returns the columns that were used; none if the table has one row a day."""

    def named(pattern: re.Pattern[str]) -> list[str]:
        return [name for name in names if pattern.fullmatch(words(name))]

    def merit(name: str) -> tuple[int, bool]:
        """ "Time GMT" goes with "Date GMT", and a start comes before an end."""
        return len(set(words(name).split()) & set(words(date_name).split())), not END_NAME.search(words(name))

    clocks = sorted((name for name in names if holds_clocks(cells[name])), key=merit, reverse=True)
    # Spreadsheets often give the date only in a day's first row.
    blank = cells[date_name].isna().to_numpy()
    days = (
        np.where(blank, pd.Series(stamps.wall).ffill(), stamps.wall)
        if 2 * blank.sum() > len(blank)
        else stamps.wall
    )
    for name in [*clocks, *named(_HOUR_NAME), *named(_PERIOD_NAME)]:
        values = _clock_column(cells[name]) if name in clocks else _numbers(cells[name])
        if np.isnan(values).all() or _one_row_a_day(days, values):
            continue
        used, stamps.wall = [name], days
        if name in clocks:
            seconds, stamps.marks_end = values, marks_end(values)
            if (
                zones := pc.struct_field(pc.extract_regex(as_text(cells[name]), _ZONE_AFTER), "zone")
            ).drop_null():
                apply_zones(stamps, zones)
        elif finer := _finer(
            cells, [each for each in named(_MINUTE_NAME) + named(_PERIOD_NAME) if each != name]
        ):
            used.append(finer[0])
            seconds = (values - (np.nanmin(values) >= 1 and np.nanmax(values) >= 24)) * HOUR + finer[1]
            stamps.marks_end = False
        else:
            seconds = _from_slots(stamps, values)
        if re.search(r"\d\s*([-–]|to)\s*\d", sample_of(cells[name])[0]):  # a range counts by its start
            stamps.marks_end = False
        stamps.wall = stamps.wall + seconds
        return used
    return []


def carry_past_midnight(stamps: Stamps) -> None:
    """Some days run on past midnight under their own date: 00:30 to 00:00, or a gas day from 06:00."""
    if not (stamps.wall[1:] < stamps.wall[:-1]).any():
        return
    steps = np.diff(stamps.wall, prepend=np.nan)
    days = np.floor(stamps.wall / DAY)  # several times faster than //, on floats
    new_day = np.diff(days, prepend=np.nan) != 0
    wraps = (steps < -0.9 * DAY) & ~new_day
    if 2 * wraps.sum() < new_day.sum() or 2 * (steps > 0).sum() < len(steps):
        return
    carried = last_present(wraps) > last_present(new_day)
    keys = stamps.wall + (np.cumsum(new_day) - days) * DAY  # each run of one date counts apart
    if not np.isin(keys[carried], keys[~carried]).any():  # else another series began
        carried = stamps.wall % DAY <= (stamps.wall[carried] % DAY).max()  # also on a day that starts late
        stamps.wall = stamps.wall + DAY * carried
        if not (stamps.wall[carried] % DAY).any():
            stamps.marks_end = True


def _clock_column(column: pd.Series) -> Floats:
    return each_distinct(
        as_text(column), lambda texts: [clock_seconds(re.sub(_ZONE_AFTER, r"\1", text)) for text in texts]
    )


def _numbers(column: pd.Series) -> Floats:
    """Marks of a repeated hour, as in "02X", are left to the order of the rows."""

    def number(text: str) -> float:
        found = re.fullmatch(r"[^\d.,-]{0,12}(\d*[.,]?\d+(?:e-\d+)?)(?:\s*[-–]\s*\d\d?)? ?[A-Za-z*]?", text)
        return float(found[1].replace(",", ".")) if found else np.nan

    return each_distinct(as_text(column), lambda texts: [number(text) for text in texts])


def _one_row_a_day(days: Floats, values: Floats) -> bool:
    """Then the column is a reading, such as the time of sunrise; many series may each have their own."""
    rows = pd.DataFrame({"day": days[:5000], "value": values[:5000]}).dropna().drop_duplicates()
    count = rows["day"].nunique()
    return bool(count > 2 and len(rows) < 1.1 * count)


def _finer(cells: pd.DataFrame, names: list[str]) -> tuple[str, Floats] | None:
    """A column of minutes, or of an hour's numbered quarters, and its seconds. `Min` may be a minimum."""
    for name in names:
        values = _numbers(cells[name])
        distinct = np.unique(values[np.isfinite(values)])
        if _MINUTE_NAME.fullmatch(words(name)):
            is_minimum = any(words(other) in ("max", "mx") for other in cells.columns)
            if len(distinct) and not is_minimum and np.isin(distinct, np.arange(60)).all():
                return name, values * 60
        elif len(distinct) in (2, 4, 6, 12) and np.array_equal(distinct, np.arange(len(distinct)) + 1):
            return name, (values - 1) * HOUR / len(distinct)
    return None


def _from_slots(stamps: Stamps, slots: Floats) -> Floats:
    """Seconds since midnight, from fractions of a day, 1830, hours, or numbered half or quarter hours."""
    low, high = np.nanmin(slots), np.nanmax(slots)
    if np.nanmax(slots % 1) > 0:
        return np.round(slots * (DAY if high <= 1 else HOUR) / 60) * 60
    if high > 300:
        digits = slots if high > 2400 else slots * 100
        seconds = digits // 10_000 * HOUR + digits // 100 % 100 * 60 + digits % 100
        stamps.marks_end = marks_end(seconds)
        return seconds
    per_day = next(count for count in (24, 48, 96, 144, 288) if high <= count * 25 / 24)
    previous = np.roll(slots, 1)
    slots = np.where((slots == 25) & (previous <= 3) & (per_day == 24), previous, slots)  # the repeated hour
    if low >= 1 and high >= 24:
        stamps.marks_end = True
    stamps.since_midnight = np.asarray(slots * (DAY // per_day))
    return stamps.since_midnight
