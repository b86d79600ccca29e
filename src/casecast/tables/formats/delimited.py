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
from casecast.tables.formats.layout import SAMPLE_ROWS, TIME_WORD, find_header, tidy
from casecast.tables.table import Table, blank_to_null

_DELIMITERS = ",;\t|"
_SAMPLE_BYTES = 2**21
_MARKUP = r"\s*(<[!?a-zA-Z]|[\[{]\s*[\[{\"])"
_TEXT = pa.large_string()


def read_delimited(data: bytes, name: str, header_row: int | None, rows_left_out: int = 0) -> Table:
    """`rows_left_out` lay between the header and these rows, and count in their numbers."""
    data = _as_utf8(data, name)
    start = data[:_SAMPLE_BYTES].decode(errors="ignore")
    if len(re.findall(r"[\x01-\x08\x0e-\x1a]", start[:1000])) > 10 or re.match(_MARKUP, start):
        raise CasecastError(f"{name} is a web page, XML, JSON or binary, not a table; export it as CSV.")
    lines = list(islice(io.StringIO(start, newline=""), SAMPLE_ROWS))
    if len(lines) > 1 and len(data) > _SAMPLE_BYTES:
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
        above = line_ends[header.body]
        width = max(len(header.names), Counter(map(len, sample[header.body :])).most_common(1)[0][0])
        body = memoryview(data)[len("".join(lines[:above]).encode()) :]
        if f'{delimiter} "' in "".join(lines):
            body = memoryview(re.sub(f'(?<={re.escape(delimiter)}) +(?=")'.encode(), b"", body))
        types = _plain_types(header.names, sample[header.body :], width)
        quotes = data.count(b'"', len(data) - len(body)) if b'"' in data else 0
        cells = _read_body(body, delimiter, types, quotes, first_row=above + rows_left_out + 1)
    except csv.Error as error:
        raise CasecastError(
            f"{name} is not a table, or a quotation mark is never closed; check it."
        ) from error
    table = tidy(cells, header)
    table.delimiter = delimiter
    _check_overflow(table, named=len(header.names))
    return table


def _as_utf8(data: bytes, name: str) -> bytes:
    if not data.isascii():  # spares a large file two copies
        decodings = charset_normalizer.from_bytes(
            data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1
        )
        # Nearly any bytes are valid cp1252, and a table has too few words for the library's ranking.
        decoded = min(decodings, key=lambda decoding: decoding.encoding == "cp1252", default=None)
        if decoded is None:
            raise CasecastError(f"{name} is not text, a workbook or Parquet; save it as CSV in UTF-8.")
        data = str(decoded).lstrip("\ufeff").encode()
    return data.replace(b"\0", b"") if b"\0" in data else data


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


def _plain_types(names: list[str], rows: list[list[str]], width: int) -> list[pa.DataType]:
    """Columns of ISO times or of plain decimals need no interpreting, and Arrow reads them far faster."""
    types = []
    for place in range(width):
        cells = "\n".join(row[place] for row in rows if len(row) > place and row[place]) + "\n"
        may_be_clock = place < len(names) and TIME_WORD.search(names[place])
        if re.fullmatch(r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?\n)+", cells):
            types.append(pa.timestamp("s"))
        elif re.fullmatch(r"(-?(0|[1-9]\d{0,14})(\.\d+)?\n)+", cells) and re.search(
            r"\.(\d\d?|\d{4,})\n", cells
        ):
            types.append(_TEXT if may_be_clock or len(set(cells.split())) < 2 else pa.float64())
        else:
            types.append(_TEXT)
    return types


def _read_body(
    body: memoryview, delimiter: str, types: list[pa.DataType], quotes: int, first_row: int
) -> pd.DataFrame:
    names = [str(place) for place in range(len(types))]
    ragged: dict[int, list[str]] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        ragged[row.number - 1] = next(csv.reader([row.text], delimiter=delimiter), [])
        return "skip"

    def read(data: bytes | memoryview, types: list[pa.DataType], tolerant: bool) -> pa.Table:
        return arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)),
            # Only a single thread knows the numbers of ragged rows.
            arrow_csv.ReadOptions(
                column_names=names, use_threads=not tolerant, block_size=2 ** (24 if tolerant else 20)
            ),
            arrow_csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=quotes > 0,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside if tolerant else None,
            ),
            arrow_csv.ConvertOptions(column_types=dict(zip(names, types, strict=True)), null_values=[""]),
        )

    try:
        cells = read(body, types, tolerant=False)
    except pa.ArrowInvalid:
        cells = read(b"".join([body, b"\n"]), [_TEXT] * len(types), tolerant=True)
        cells = _restore_ragged(cells, ragged, first_row) if ragged else cells
    columns = [
        pd.arrays.ArrowExtensionArray(blank_to_null(each)) if each.type == _TEXT else each.to_numpy()
        for each in cells.columns
    ]
    frame = pd.DataFrame(
        dict(enumerate(columns)), index=pd.RangeIndex(first_row, first_row + len(cells)), copy=False
    )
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
    if any("\n" in str(cell) for cell in frame.iloc[-1].dropna()):
        raise CasecastError(f"A quotation mark in row {frame.index[-1]} is never closed; close or remove it.")


def _check_overflow(table: Table, named: int) -> None:
    if f"column {named + 1}" in table.cells:
        raise _too_many_cells(table.cells[f"column {named + 1}"].first_valid_index())


def _too_many_cells(row: int) -> CasecastError:
    return CasecastError(
        f"Row {row} has more cells than the header; put quotation marks around a value that holds "
        "the separator, such as a decimal comma, or complete the header."
    )
