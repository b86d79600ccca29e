"""Cells to moments: a date, a time of day and perhaps an offset."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from casecast.arrays import Floats
from casecast.tables.dates import read_dates
from casecast.tables.spans import DAY, HOUR
from casecast.tables.table import as_text, matches, parsed
from casecast.tables.zones import offset_of, zone_name

_HALF_DAY = r"\s*[ap]\.?\s?m\.?"
_CLOCK = rf"\d{{1,2}}(?:[:.h]\d\d(?:[:.]\d\d(?:[.,:]\d+)?)?(?:{_HALF_DAY})?|{_HALF_DAY}|h\b)"
_ZONE = r"(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?|[A-Z][a-z]+/[\w/]+|[A-Z]{1,5}\b|z$|utc|gmt"
_STAMP = (
    rf"^(?P<date>.*?\d[.日]?)(?:T|[\s,_@-]+(?:at\s+)?)(?P<clock>(?i:{_CLOCK}))"
    rf"\s*\(?(?P<zone>{_ZONE})?\)?(?:(?P<year>\s+\d{{4}})|[^\d.].*)?$"
)
_PLAIN_DATE = r"^\d+([-/](\d+|[A-Za-z]{3})[-/]|\.\d+\.)\d+$"
_RESPELLINGS = [
    (r"[\x{a0}\x{202f}]", " "),
    (r"^'", ""),
    (r"^(\d{8})[T :]?(\d\d)(\d\d)(\d\d)?(\D.*)?$", r"\1 \2:\3:\4\5"),
    (r"^(\d{8}|\d{4}-\d\d-\d\d)[T ]?(\d\d)(Z|[+-]\d\d)?$", r"\1 \2:00\3"),
    (r"(:\d\d):(\D|$)", r"\1\2"),
    (r"^(\d\d?:\d\d\S*(?i: [ap]m)?),?\s+(\d.*\d)$", r"\2 \1"),
    (r"^(\d\d?\w{3}\d{4}):", r"\1 "),
]
_EXCEL_DAY_OF_1970 = 25569


@dataclass
class Stamps:
    """Seconds since 1970 as the clock on the wall showed them; NaN where a cell holds no time."""

    wall: Floats
    offsets: Floats | None = None  # from UTC, where the cells state them
    zone: str | None = None
    zone_words: str = ""  # what the cells say of their zone, where that gives no offset for each
    marks_end: bool | None = None
    date_order: str | None = None
    since_midnight: Floats | None = None  # where rows are numbered through days of 23 or 25 hours


class _Parts(NamedTuple):
    date: pa.Array
    clock: pa.Array
    zone: pa.Array


def read_stamps(column: pd.Series, order: str | None, clock_apart: bool = False) -> Stamps:
    """`clock_apart` says that another column has the time of day."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    if column.dtype.kind == "M":
        return _from_datetimes(column)
    cells = as_text(column)
    if cells.null_count == len(cells):
        return Stamps(np.full(len(cells), np.nan))
    if (stamps := _from_iso(cells)) is not None:
        return stamps
    numeric = matches(cells, r"^\d+([.,]\d+)?(e\+?\d+)?$")
    if 2 * numeric.sum() > len(cells) - cells.null_count:
        numbers = pc.if_else(numeric, pc.replace_substring(cells, ",", "."), None).cast(pa.float64())
        if (stamps := _from_numbers(np.asarray(numbers))) is not None:
            return stamps
    return _from_text(cells, order, clock_apart)


def clock_seconds(text: str) -> float:
    """Seconds since midnight of "18:00", "18.00.00", "6 pm" or "18:00-19:00"; NaN for anything else."""
    found = re.fullmatch(rf"({_CLOCK})\s*(?:(?:[-–]|to)\s*{_CLOCK}|uhr|h)?", text.strip(), re.IGNORECASE)
    if not found:
        return np.nan
    digits = [int(part) for part in re.findall(r"\d+", found[1])]
    hour, minute, second = [*digits, 0, 0][:3]
    if half := re.search("[ap]", found[1].lower()):
        if hour > 12:
            return np.nan
        hour = hour % 12 + 12 * (half[0] == "p")
    seconds = hour * HOUR + minute * 60 + second
    return seconds if minute < 60 and second <= 60 and seconds <= DAY else np.nan


def marks_end(clock: Floats) -> bool | None:
    """A day that runs up to 24:00, and never starts at 00:00, is stamped at its intervals' ends."""
    return True if (clock == DAY).any() and not (clock == 0).any() else None


def apply_zones(stamps: Stamps, zones: pa.Array) -> None:
    """Take each row's offset. Names that are ambiguous, or on few rows, only hint at the zone."""
    texts = set(pc.unique(zones).to_pylist()) - {None, ""}
    offsets = each_distinct(zones, lambda texts: [offset_of(text.upper()) for text in texts])
    lacking = np.isnan(offsets) & np.isfinite(stamps.wall)
    if lacking.any() and not any(text[0] in "+-Z" for text in texts):
        stamps.zone_words = " ".join(sorted(texts)[:20])
    else:
        stamps.offsets, stamps.wall = offsets, np.where(lacking, np.nan, stamps.wall)


def each_distinct(cells: pa.Array, read: Callable[[list[str]], Floats | list[float]]) -> Floats:
    """Read each distinct text once: a million stamps hold only a few thousand dates and times of day."""
    encoded = cells.dictionary_encode()
    return _by_cell(read(encoded.dictionary.to_pylist()), encoded)


def _by_cell(distinct: Floats | list[float], encoded: pa.DictionaryArray) -> Floats:
    values = np.append(distinct, np.nan)
    return np.asarray(values[encoded.indices.fill_null(-1).to_numpy()], float)


def _from_datetimes(column: pd.Series) -> Stamps:
    if isinstance(column.dtype, pd.ArrowDtype):
        column = pa.array(column).to_pandas(date_as_object=False)
    times = pd.DatetimeIndex(column)
    if times.tz is None:
        return Stamps(_seconds(times.to_numpy()))
    wall = _seconds(times.tz_localize(None).to_numpy())
    return Stamps(wall, wall - _seconds(times.tz_convert(None).to_numpy()), zone_name(times.tz))


def _seconds(times: np.ndarray) -> Floats:
    per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[np.datetime_data(times.dtype)[0]]
    seconds = times.view("int64") / per_second
    seconds[np.isnat(times)] = np.nan
    return np.asarray(np.rint(seconds, out=seconds))


def _from_iso(cells: pa.Array) -> Stamps | None:
    """The common case, several times faster than the general one."""
    is_utc = cells.drop_null()[0].as_py().endswith("Z")
    if (times := parsed(cells, pa.timestamp("us", "UTC" if is_utc else None))) is None:
        return None
    return Stamps(_seconds(np.asarray(times)), np.zeros(len(times)) if is_utc else None)


def _from_numbers(numbers: Floats) -> Stamps | None:
    """Excel's date serials and Unix time, told by their size; None for dates written as 20240131."""
    typical = np.nanmedian(numbers)
    if 10_000 < typical < 80_000:
        seconds = (numbers - _EXCEL_DAY_OF_1970) * DAY
        # Serials are often saved with four or five decimals, which is some seconds off the minute.
        minutes = np.round(seconds / 60) * 60
        return Stamps(minutes if np.nanmax(np.abs(seconds - minutes)) < 5 else np.round(seconds))
    if 1.9e9 < typical < 2.1e9 and np.nanmax(numbers % 100) <= 24 and np.nanmax(numbers % 1e6) < 130_000:
        return None  # 2024013118 is an hour
    for per_second in 1, 1e3, 1e6, 1e9:
        if 3e8 < typical / per_second < 4e9:  # from 1979 to 2096
            return Stamps(np.round(numbers / per_second), np.zeros(len(numbers)))
    return None


def _from_text(cells: pa.Array, order: str | None, clock_apart: bool) -> Stamps:
    sample = cells.take(np.linspace(0, len(cells) - 1, 200).astype(int))
    for pattern, replacement in _RESPELLINGS:
        if not (changed := pc.replace_substring_regex(sample, pattern, replacement)).equals(sample):
            sample, cells = changed, pc.replace_substring_regex(cells, pattern, replacement)
    date, clock, zone = _parts_after_plain_dates(cells) or _parts(cells)
    # Spreadsheets drop the time of day at midnight, and a range of dates counts by its start.
    timeless = pc.replace_substring_regex(pc.if_else(date.is_null(), cells, None), r"\s+([-–]|to)\s+\d.*", "")
    seconds = each_distinct(clock.fill_null("0:00"), lambda texts: [clock_seconds(text) for text in texts])
    within_days = clock_apart or bool(np.fmax.reduce(seconds) > np.fmin.reduce(seconds))
    dates = pc.coalesce(date, timeless).dictionary_encode()
    distinct_days, order = read_dates(dates.dictionary.to_pylist(), order, within_days)
    days = _by_cell(distinct_days, dates)
    stamps = Stamps(days * DAY + seconds, marks_end=marks_end(seconds[np.isfinite(days)]), date_order=order)
    zones = set(pc.unique(zone).to_pylist()) - {None, ""}
    if len(zones) > 6 and all(text.startswith("-") for text in zones):  # 00:00-01:00 is a range
        stamps.marks_end = False
    elif zones:
        apply_zones(stamps, zone)
    if matches(sample, rf"(?i){_CLOCK}\)?\s+([-–]|to)\s+\d").any():
        stamps.marks_end = False
    return stamps


def _parts(cells: pa.Array) -> _Parts:
    """Null where a cell has no time of day. The pattern is slow, so it reads each distinct text once."""
    encoded = cells.dictionary_encode()
    parts = pc.extract_regex(encoded.dictionary, _STAMP)
    date, clock, zone, year = (pc.struct_field(parts, name) for name in ("date", "clock", "zone", "year"))
    date = pc.binary_join_element_wise(date, year, pa.scalar("", cells.type))
    return _Parts(*(each.take(encoded.indices) for each in (date, clock, zone)))


def _parts_after_plain_dates(cells: pa.Array) -> _Parts | None:
    """Where every cell begins with one, the same stand-in for them all leaves few distinct texts."""
    mark = "T" if matches(cells[:1], r"^[\d-]+T").any() else " "
    halves = pc.split_pattern(cells, mark, max_splits=1)
    if pc.min(pc.list_value_length(halves)).as_py() != 2:
        return None
    dates, times = pc.list_element(halves, 0), pc.list_element(halves, 1)
    if not matches(pc.unique(dates).drop_null(), _PLAIN_DATE).all():
        return None
    parts = _parts(pc.utf8_replace_slice(times, 0, 0, f"1{mark}"))
    return parts._replace(date=dates) if parts.date.equals(pc.if_else(dates.is_null(), dates, "1")) else None
