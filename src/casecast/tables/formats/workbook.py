"""Excel and OpenDocument workbooks to cells."""

import datetime as dt
import io
from collections.abc import Sequence
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from casecast.errors import CasecastError
from casecast.notes import Note, quoted
from casecast.tables import limits
from casecast.tables.formats.layout import SAMPLE_ROWS, Header, find_header, tidy
from casecast.tables.options import ReadingOptions
from casecast.tables.table import Table, cell_text, find_name, match_name


def read_workbook(data: bytes, name: str, options: ReadingOptions, wanted: Sequence[str]) -> Table:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if options.sheet is not None:
            chosen = book.get_sheet_by_name(
                find_name(options.sheet, book.sheet_names, "sheet"), load_merged_cells=False
            )
        else:
            chosen = _data_sheet(book, name, wanted)
        header = _header(chosen, name, options.header_row)
        rows = chosen.to_python(skip_empty_area=False)[header.body :]
    except CalamineError as error:
        raise CasecastError(f"{name} is damaged or has a password; save it again without one.") from error
    cells = pd.DataFrame([[_plain(cell) for cell in row] for row in rows], dtype=object)
    cells.index += header.body + 1
    table = tidy(cells, header)
    if len(book.sheet_names) > 1:
        table.notes.insert(0, Note("sheet", 1, f"Read the sheet {chosen.name!r}."))
    return table


def _data_sheet(book: CalamineWorkbook, name: str, wanted: Sequence[str]) -> CalamineSheet:
    """The one sheet that holds a table with the wanted columns; sheets of notes hold none."""
    tables, fitting = [], []
    for title in book.sheet_names:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        try:
            header = _header(sheet, name)
        except CasecastError:
            if len(book.sheet_names) == 1:
                raise
            continue
        if header.has_values:
            tables.append(sheet)
            if wanted and all(match_name(column, header.names) for column in wanted):
                fitting.append(sheet)
    candidates = fitting or [sheet for sheet in tables if 5 * sheet.height >= max(s.height for s in tables)]
    if len(candidates) != 1:
        titles = [sheet.name for sheet in candidates] or book.sheet_names
        raise CasecastError(f"The data in {name} could be on {quoted(titles, 12)}; choose one with --sheet.")
    return candidates[0]


def _header(sheet: CalamineSheet, name: str, header_row: int | None = None) -> Header:
    limits.check_columns(sheet.width)
    rows = sheet.to_python(skip_empty_area=False, nrows=SAMPLE_ROWS)
    sample = [["" if (cell := _plain(raw)) is None else cell_text(cell) for raw in row] for row in rows]
    return find_header(sample, name, header_row)


def _plain(cell: Any) -> Any:
    """Numbers stay numbers; dates and times become ISO text, to the second, as in any other file."""
    if isinstance(cell, str):
        return cell.strip() or None
    if isinstance(cell, dt.datetime) and cell.year <= 1900:  # a time of day; Excel's day 1 begins at 24:00
        cell = cell.time() if cell.time() != dt.time() else dt.timedelta(days=1)
    if isinstance(cell, dt.time):
        cell = dt.datetime.combine(dt.date.min, cell) - dt.datetime.min
    if isinstance(cell, dt.timedelta):
        seconds = round(cell.total_seconds())
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    if isinstance(cell, dt.datetime):
        return (cell + dt.timedelta(seconds=0.5)).isoformat(timespec="seconds")
    return cell.isoformat() if isinstance(cell, dt.date) else cell
