"""Find the table among title rows, units, repeated headers, footers and blanks."""

import functools
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from casecast.errors import CasecastError
from casecast.notes import Note, counted
from casecast.tables.dates import SUMMARY, looks_like_date
from casecast.tables.missing import MISSING_WORDS
from casecast.tables.table import Table, cell_text, distinct_names, folded

SAMPLE_ROWS = 400
_NUMBER = re.compile(r"[-+−(€$£]*\s*[.,]?\d[\d\s.,:'’]*([eE][-+]?\d+)?\s*(\)|%|[€$£]|[ap]m)?", re.IGNORECASE)
_UNIT = re.compile(
    r"[\[(].*[\])]|[kmg]?(w|va|var)h?|.{0,6}[%°/²³].{0,8}|m3|deg.*|[cfkva]|h?pa|mbar|pp[mb]|mm|units?|-+"
    r"|utc|gmt|\d+[dns]|[dmyh]{2,4}([-/.: ][dmyhs]{2,4})+",
    re.IGNORECASE,
)
TIME_WORD = re.compile(r"date|time|zeit|datum|fecha|heure|hora", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    names: list[str]
    body: int  # how many rows come before the first row of data
    title: str
    skipped: int
    key: int | None  # the column by which a row of data is known: every such row has a value there

    @property
    def has_values(self) -> bool:
        return self.key is not None


def find_header(sample: list[list[str]], name: str, header_row: int | None) -> Header:
    """Find where the data begins, and then the row above it that names the columns."""
    width = max(map(len, sample), default=0)
    rows = {place: row + [""] * (width - len(row)) for place, row in enumerate(sample) if any(row)}
    if header_row is not None and header_row - 1 not in list(rows)[:-1]:
        raise CasecastError(
            f"Row {header_row} of {name} is not a header with rows below it; check --header-row."
        )
    searched = {place: row for place, row in rows.items() if place >= (header_row or 1) - 1}
    if len(searched) < 2:
        raise CasecastError(f"{name} has no rows of data; check that it is the right file.")
    key, dated = _key_column(list(searched.values()))
    body = None if key is None else _first_data_row(searched, key, dated)
    above = {place: row for place, row in searched.items() if place < (body or 0)}
    if key is not None and above:
        top = min(above) if header_row else _header_row(above, key)
    elif dated:
        raise CasecastError(f"{name} has no header; add a first row that names the columns.")
    else:  # all text, or a header of numbers such as years
        fullest = max(map(_filled, searched.values()))
        top = next(place for place, row in searched.items() if 2 * _filled(row) > fullest or header_row)
        body = top + 1
    if body is None or body >= len(sample):
        raise CasecastError(f"{name} has no rows of data; check that it is the right file.")
    others = [" ".join(row) for place, row in rows.items() if place < body and place != top]
    return Header(sample[top], body, "\n".join(others), len(others), key)


def tidy(cells: pd.DataFrame, header: Header) -> Table:
    """Name the columns, and drop the rows and columns that hold no data."""
    width = cells.shape[1]
    given = (header.names + [""] * width)[:width]
    cells.columns = distinct_names(given)
    present = [column.notna().to_numpy() for _, column in cells.items()]
    filled = functools.reduce(np.logical_or, present)
    repeated = _repeated_headers(cells, given, header.key)
    footer = _footer(cells, filled, header.key) & ~repeated
    keep = filled & ~repeated & ~footer
    used = [
        name
        for name, named, has in zip(cells.columns, given, present, strict=True)
        if named or (has & keep).any()
    ]
    notes = [
        Note(code, count, f"Skipped {counted(count, 'row')} {where}.")
        for code, count, where in [
            ("title_rows", header.skipped, "of titles or units above the data"),
            ("repeated_headers", int(np.count_nonzero(repeated)), "repeating the header"),
            ("footer_rows", int(np.count_nonzero(footer)), "of notes or totals below the data"),
        ]
        if count
    ]
    last = len(keep) - int(keep[::-1].argmax())
    rows = cells.iloc[:last] if keep[:last].all() else cells[keep]
    return Table(rows if len(used) == width else rows[used], notes, header.title)


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) or looks_like_date(cell)


def _key_column(rows: list[list[str]]) -> tuple[int | None, bool]:
    """The first column of dates, or else the fullest column of numbers; and whether it holds dates."""
    typical = rows[1:][len(rows) // 4 :][:: max(len(rows) // 60, 1)]
    dates = [sum(map(looks_like_date, column)) for column in zip(*typical, strict=True)]
    if 2 * max(dates) >= len(typical):
        return dates.index(max(dates)), True
    values = [sum(map(_is_value, column)) for column in zip(*typical, strict=True)]
    if 2 * max(values) >= len(typical):
        return values.index(max(values)), False
    # A short table under a long title.
    return (dates.index(max(dates)), True) if max(dates) > 1 else (None, False)


def _first_data_row(rows: dict[int, list[str]], key: int, dated: bool) -> int:
    """The first of a run of data rows. A lone one, with a heading of its own, describes the file."""
    places, cells = list(rows), list(rows.values())
    late = cells[len(cells) // 2 :]
    valued = [
        n for n, column in enumerate(zip(*late, strict=True)) if 2 * sum(map(_is_value, column)) > len(late)
    ]
    typical = np.median([_filled(row) for row in cells if _is_value(row[key])])

    def is_data(row: list[str]) -> bool:
        if _is_value(row[key]):
            return True
        if dated and not any(row[:key]) and row[key] and folded(row[key]) not in MISSING_WORDS:
            return False
        # An odd word in one column does not make a row a header, whose cells never recur below it.
        recurs = any(
            cell and cell == other[n] for other in late if _is_value(other[key]) for n, cell in enumerate(row)
        )
        return bool((recurs or any(_is_value(row[n]) for n in valued)) and _filled(row) >= 0.6 * typical)

    data = [is_data(row) for row in cells[:250]]
    starts = [n for n, flag in enumerate(data) if flag and (n == 0 or not data[n - 1])]
    for start in starts[:-1]:
        following = next(n for n in starts if n > start)
        length = data.index(False, start) - start
        full = start > 0 and min(_filled(cells[start]), _filled(cells[start - 1])) >= 0.6 * typical
        alike = _filled(cells[start]) == _filled(cells[following]) and _filled(cells[following - 1]) < typical
        if length > 8 or (full and (length > 1 or alike) and not any(map(_is_value, cells[start - 1]))):
            return places[start]
    return places[starts[-1] if starts else 0]


def _header_row(above: dict[int, list[str]], key: int) -> int:
    """The nearest row that names a time; or else the nearest full one that is not a row of units."""
    near = list(above)[::-1][:4]

    def is_units(row: list[str]) -> bool:
        return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in row) > _filled(row)

    names = [place for place in near if not is_units(above[place])] or near
    for place in names:
        row = above[place]
        if TIME_WORD.search(row[key]) and _filled(row) >= max(_filled(above[near[0]]), 2):
            return place if place == names[0] or not any(map(_is_value, row)) else names[0]
    fullest = max(_filled(above[place]) for place in names[:2])
    return next(place for place in names if _filled(above[place]) >= 0.6 * fullest)


def _repeated_headers(cells: pd.DataFrame, names: list[str], key: int | None) -> np.ndarray:
    repeated = np.ones(len(cells), bool)
    for place in {key or 0, len(names) - 1, 0}:
        if cells.dtypes.iloc[place].kind in "fM":
            return np.zeros(len(cells), bool)
        if names[place]:
            repeated &= (cells.iloc[:, place] == names[place]).fillna(False).to_numpy(bool)
    return repeated & any(names[place] for place in (key or 0, 0, -1))


def _footer(cells: pd.DataFrame, filled: np.ndarray, key: int | None) -> np.ndarray:
    """The last rows, as long as they are remarks or totals."""
    footer = np.zeros(len(cells), bool)
    if key is None:
        return footer
    end = len(filled) - int(filled[::-1].argmax())
    for place in (end - 1 - np.flatnonzero(filled[:end][::-1][:SAMPLE_ROWS])).tolist():
        row = cells.iloc[place]
        if pd.notna(row.iloc[key]) and looks_like_date(cell_text(row.iloc[key])):
            break
        first = cell_text(row.dropna().iloc[0])
        remark = row.count() <= max(1, cells.shape[1] // 10) and not _is_value(first)
        if not (remark or SUMMARY.fullmatch(first.strip(" :"))):
            break
        footer[place] = True
    return footer
