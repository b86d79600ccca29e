"""Find the table among title rows, units, repeated headers, footers and blanks."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from casecast.errors import CasecastError
from casecast.notes import Note, counted
from casecast.tables.dates import looks_like_date
from casecast.tables.numbers import MISSING_WORDS
from casecast.tables.table import Table, cell_text, distinct_names, folded

SAMPLE_ROWS = 400
_NUMBER = re.compile(r"[-+−(€$£]*\s*[.,]?\d[\d\s.,:'’]*([eE][-+]?\d+)?\s*(\)|%|[€$£]|[ap]m)?", re.IGNORECASE)
_UNIT = re.compile(
    r"[\[(].*[\])]|[kmg]?(w|va|var)h?|.{0,6}[%°/²³].{0,8}|m3|deg.*|[cfkva]|h?pa|mbar|pp[mb]|mm|units?|-+"
    r"|utc|gmt|[dmyh]{2,4}([-/.: ][dmyhs]{2,4})+",
    re.IGNORECASE,
)
_SUMMARY = re.compile(
    r"(grand |sub)?(total|sum|summe|gesamt|average|avg|mean|min|max)\w*\b\D*", re.IGNORECASE
)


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


def find_header(sample: list[list[str]], name: str) -> Header:
    """Work upward from the data: the header is the nearest full row above it that is not a row of units."""
    width = max(map(len, sample), default=0)
    rows = {place: row + [""] * (width - len(row)) for place, row in enumerate(sample) if any(row)}
    if len(rows) < 2:
        raise CasecastError(f"{name} has no rows of data; check that it is the right file.")
    fullest = max(_filled(row) for row in rows.values())
    key = _key_column(list(rows.values()))
    if key is None:
        top = next(place for place, row in rows.items() if 2 * _filled(row) > fullest)
        body = top + 1
    else:
        body = _first_data_row(rows, key)
        above = {place: row for place, row in rows.items() if place < body}
        if not above:
            raise CasecastError(f"{name} has no header; add a first row that names the columns.")
        top = _header_row(above)
    if body >= len(sample):
        raise CasecastError(f"{name} has no rows of data; check that it is the right file.")
    others = [" ".join(row) for place, row in rows.items() if place < body and place != top]
    return Header(sample[top], body, "\n".join(others), len(others), key)


def tidy(cells: pd.DataFrame, header: Header) -> Table:
    """Name the columns, and drop the rows and columns that hold no data."""
    width = cells.shape[1]
    given = (header.names + [""] * width)[:width]
    cells.columns = distinct_names(given)
    present = cells.notna().to_numpy()
    filled = present.sum(axis=1)
    repeated = _repeated_headers(cells, given, header.key)
    footer = _footer(cells, filled, header.key) & ~repeated
    keep = (filled > 0) & ~repeated & ~footer
    used = present[keep].any(axis=0) | np.array([bool(name) for name in given])
    notes = [
        Note(code, count, f"Skipped {counted(count, 'row')} {where}.")
        for code, count, where in [
            ("title_rows", header.skipped, "of titles or units above the data"),
            ("repeated_headers", int(repeated.sum()), "repeating the header"),
            ("footer_rows", int(footer.sum()), "of notes or totals below the data"),
        ]
        if count
    ]
    last = len(keep) - int(keep[::-1].argmax())
    rows = cells.iloc[:last] if keep[:last].all() else cells[keep]
    return Table(rows.loc[:, used], notes, header.title)


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) or looks_like_date(cell)


def _key_column(rows: list[list[str]]) -> int | None:
    """The first column of dates, or else the fullest column of numbers."""
    typical = rows[1:][len(rows) // 4 :][:: max(len(rows) // 60, 1)]
    columns = list(zip(*typical, strict=True))
    for test in looks_like_date, _is_value:
        counts = [sum(map(test, column)) for column in columns]
        if counts and 2 * max(counts) >= len(typical):
            return counts.index(max(counts))
    dated = [sum(map(looks_like_date, column)) for column in zip(*rows[-3:], strict=True)]
    return dated.index(max(dated)) if max(dated) > 1 else None  # a short table under a long title


def _first_data_row(rows: dict[int, list[str]], key: int) -> int:
    def is_data(row: list[str]) -> bool:
        absent = not row[key] or folded(row[key]) in MISSING_WORDS
        return _is_value(row[key]) or (absent and any(map(_is_value, row)))

    places, data = list(rows), [is_data(row) for row in rows.values()]
    typical = np.median([_filled(row) for row, flag in zip(rows.values(), data, strict=True) if flag])
    headers = [
        index
        for index, row in enumerate(rows.values())
        if not data[index]
        and row[key]
        and _filled(row) >= 0.6 * typical
        and data[index + 1 : index + 2] == [True]
    ]
    for index in headers:
        # A title such as "Exported,2024-05-01" is followed by one or two such rows, a header by many.
        if all(data[index + 1 : index + 9]):
            return places[index + 1]
    return places[headers[0] + 1 if headers and not all(data[: headers[0]] or [False]) else data.index(True)]


def _header_row(above: dict[int, list[str]]) -> int:
    near = list(above)[-4:]
    fullest = max(_filled(above[place]) for place in near)
    full = [place for place in near if _filled(above[place]) >= 0.6 * fullest]

    def is_units(row: list[str]) -> bool:
        return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in row) > _filled(row)

    return next((place for place in reversed(full) if not is_units(above[place])), full[-1])


def _repeated_headers(cells: pd.DataFrame, names: list[str], key: int | None) -> np.ndarray:
    repeated = np.ones(len(cells), bool)
    for place in {key or 0, len(names) - 1, 0}:
        if names[place]:
            repeated &= (cells.iloc[:, place] == names[place]).fillna(False).to_numpy(bool)
    return repeated & any(names[place] for place in (key or 0, 0, -1))


def _footer(cells: pd.DataFrame, filled: np.ndarray, key: int | None) -> np.ndarray:
    """The last rows, as long as they are remarks or totals."""
    footer = np.zeros(len(cells), bool)
    if key is None:
        return footer
    for place in np.flatnonzero(filled)[::-1][:SAMPLE_ROWS]:
        row = cells.iloc[place]
        if pd.notna(row.iloc[key]) and looks_like_date(cell_text(row.iloc[key])):
            break
        first = cell_text(row.dropna().iloc[0])
        remark = filled[place] <= max(1, cells.shape[1] // 10) and not _is_value(first)
        if not (remark or _SUMMARY.fullmatch(first)):
            break
        footer[place] = True
    return footer
