"""Delimited text to cells."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv

from casecast.errors import CasecastError
from casecast.tables import limits
from casecast.tables.layout import SAMPLE_ROWS, find_header, tidy
from casecast.tables.table import Table, blank_to_null

_DELIMITERS = ",;\t|"
_SAMPLE_CHARACTERS = 2**21


def read_delimited(data: bytes, name: str, header_row: int | None) -> Table:
    decodings = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    # Nearly any bytes are valid cp1252, and a table has too few words for the library's ranking.
    decoded = min(decodings, key=lambda decoding: decoding.encoding == "cp1252", default=None)
    if decoded is None:
        raise CasecastError(f"{name} is not text, a workbook or Parquet; save it as CSV in UTF-8.")
    text = str(decoded).lstrip("\ufeff").replace("\0", "")
    if len(re.findall(r"[\x01-\x08\x0e-\x1a]", text[:1000])) > 10 or re.match(
        r"\s*(<[!?a-zA-Z]|[\[{]\s*[\[{\"])", text
    ):
        raise CasecastError(f"{name} is a web page, XML, JSON or binary, not a table; export it as CSV.")
    lines = list(islice(io.StringIO(text[:_SAMPLE_CHARACTERS], newline=""), SAMPLE_ROWS))
    if len(lines) > 1 and len(text) > _SAMPLE_CHARACTERS:
        lines.pop()  # it may be cut short
    try:
        delimiter = _find_delimiter(lines)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        sample, line_ends = [], [0]
        for row in reader:
            sample.append([cell.strip() for cell in row])
            line_ends.append(reader.line_num)
        limits.check_columns(max(map(len, sample), default=0))
        header = find_header(sample, name, header_row)
        start = line_ends[header.body]
        width = max(len(header.names), Counter(map(len, sample[header.body :])).most_common(1)[0][0])
        body = text[sum(map(len, lines[:start])) :]
        if f'{delimiter} "' in "".join(lines):
            body = re.sub(f'(?<={re.escape(delimiter)}) +(?=")', "", body)
        cells = _read_body(body, delimiter, width, first_row=start + 1)
    except csv.Error as error:
        raise CasecastError(
            f"{name} is not a table, or a quotation mark is never closed; check it."
        ) from error
    table = tidy(cells, header)
    table.delimiter = delimiter
    _check_overflow(table, named=len(header.names))
    return table


def _find_delimiter(lines: list[str]) -> str:
    """The delimiter that most lines hold. `csv.Sniffer` is misled by titles and by `1.1.2024;2,5`."""
    filled = [re.sub(r'"[^"]*"', "", line) for line in lines if line.strip()]

    def share(delimiter: str) -> float:
        first = next((place for place, line in enumerate(filled) if delimiter in line), 0)
        under_commas = first and filled[first - 1].count(",") == filled[first].count(",") > 0
        if delimiter != "," and under_commas and re.search(r"\d\d", filled[first]):
            return 0  # it is text within the cells of a comma-separated table
        held = sum(delimiter in line for line in filled) / max(len(filled), 1)
        # Commas also stand inside numbers, dates and titles; the other delimiters rarely do.
        return held * (0.6 if delimiter == "," else 1)

    return max(_DELIMITERS, key=share)


def _read_body(body: str, delimiter: str, width: int, first_row: int) -> pd.DataFrame:
    ragged: dict[int, list[str]] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        ragged[row.number - 1] = next(csv.reader([row.text], delimiter=delimiter), [])
        return "skip"

    names = [str(place) for place in range(width)]
    quotes = body.count('"')
    cells = arrow_csv.read_csv(
        pa.BufferReader(body.encode() + b"\n"),
        # Only a single thread knows the numbers of ragged rows.
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
        arrow_csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=quotes > 0,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    if ragged:
        cells = _restore_ragged(cells, ragged, first_row)
    frame = pd.DataFrame(
        {place: pd.arrays.ArrowExtensionArray(blank_to_null(cells[place])) for place in range(width)}
    )
    frame.index += first_row
    if quotes % 2:
        _check_quotes(frame)
    return frame


def _restore_ragged(cells: pa.Table, ragged: dict[int, list[str]], first_row: int) -> pa.Table:
    """Pad the rows that are short of cells, and put them back in their places."""
    width = cells.num_columns
    for place, row in ragged.items():
        if any(cell.strip() for cell in row[width:]) and re.match(r"\s*\d", row[0]):
            raise _too_many_cells(first_row + place)
    columns = [[row[place] if place < len(row) else "" for row in ragged.values()] for place in range(width)]
    whole = np.delete(np.arange(len(cells) + len(ragged)), list(ragged))
    order = np.argsort(np.concatenate([whole, list(ragged)]), kind="stable")
    return pa.concat_tables([cells, pa.table(columns, schema=cells.schema)]).take(order)


def _check_quotes(frame: pd.DataFrame) -> None:
    """An open quotation mark swallows every later row into one last cell."""
    if any("\n" in cell for cell in frame.iloc[-1].dropna()):
        raise CasecastError(f"A quotation mark in row {frame.index[-1]} is never closed; close or remove it.")


def _check_overflow(table: Table, named: int) -> None:
    if f"column {named + 1}" in table.cells:
        raise _too_many_cells(table.cells[f"column {named + 1}"].first_valid_index())


def _too_many_cells(row: int) -> CasecastError:
    return CasecastError(
        f"Row {row} has more cells than the header; put quotation marks around a value that holds "
        "the separator, such as a decimal comma, or complete the header."
    )
