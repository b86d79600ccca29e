"""Open a file by what it holds, whatever its name says."""

import gzip
import hashlib
import io
import os
import sys
import zipfile
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from casecast.errors import CasecastError
from casecast.notes import quoted
from casecast.output import PathLike
from casecast.tables import limits
from casecast.tables.formats.delimited import read_delimited
from casecast.tables.formats.workbook import read_workbook
from casecast.tables.numbers import NumberReader
from casecast.tables.options import ReadingOptions
from casecast.tables.table import Source, Table, as_text

GZIP, ZIP, PARQUET, OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}


def read_table(
    path: PathLike, *, sheet: str | None = None, header_row: int | None = None, decimal: str | None = None
) -> pd.DataFrame:
    """Read any table, such as a building register, with numbers as numbers.

    What was repaired is listed in the result's `attrs["notes"]`.
    """
    table = open_table(path, ReadingOptions(sheet=sheet, header_row=header_row))
    reader = NumberReader(table, decimal)
    columns = {}
    for name, cells in table.cells.items():
        numbers = reader.read(name, keep_codes=True)
        if numbers is not None:
            columns[name] = numbers
        else:
            columns[name] = cells.array if cells.dtype.kind == "M" else as_text(cells).to_pandas()
    frame = pd.DataFrame(columns)
    frame.attrs["notes"] = table.notes
    return frame


def open_table(path: PathLike, options: ReadingOptions | None = None, wanted: Sequence[str] = ()) -> Table:
    """Read `path`, or standard input for "-". A workbook's sheet is found by the `wanted` columns."""
    name = "standard input" if str(path) == "-" else Path(path).name
    data = read_bytes(path, name)
    try:
        with ThreadPoolExecutor(1) as aside:
            digest = aside.submit(hashlib.sha256, data)
            table = _parse(_unpacked(data, name), name, options or ReadingOptions(), wanted)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, pa.ArrowException) as error:
        raise damaged(name) from error
    if table.cells.empty:
        raise CasecastError(f"{name} has no rows of data; check that it is the right file.")
    table.source = Source(name, digest.result().hexdigest())
    return table


def damaged(name: str) -> CasecastError:
    return CasecastError(f"{name} is damaged, cut short or locked; download or save it again.")


def first_bytes(path: Path) -> bytes:
    """Those that tell a file's kind; none if it cannot be read, which whoever reads it will report."""
    try:
        with path.open("rb") as file:
            return file.read(4)
    except OSError:
        return b""


def table_of(source: Any, options: ReadingOptions | None = None, wanted: Sequence[str] = ()) -> Table:
    """Takes a table that is already open, a file's path or a data frame."""
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        return open_table(source, options, wanted)
    return Table.from_frame(source)


def read_bytes(path: PathLike, name: str) -> bytes:
    try:
        if str(path) == "-":
            return _read_bounded(sys.stdin.buffer, name)
        limits.check_size(name, Path(path).stat().st_size)
        with Path(path).open("rb") as file:
            return file.read() if Path(path).is_file() else _read_bounded(file, name)
    except OSError as error:
        raise CasecastError(f"Cannot read {path} ({error.strerror}); check the path.") from error


def _read_bounded(stream: IO[bytes] | gzip.GzipFile, name: str, unpacked: bool = False) -> bytes:
    data = io.BytesIO()
    while chunk := stream.read(2**24):
        data.write(chunk)
        limits.check_size(name, data.tell(), unpacked)
    return data.getvalue()


def _unpacked(data: bytes, name: str) -> bytes:
    if data.startswith(GZIP):
        return _read_bounded(gzip.GzipFile(fileobj=io.BytesIO(data)), name, unpacked=True)
    if not data.startswith(ZIP):
        return data
    archive = _open_zip(data, name)
    if _WORKBOOK_PARTS.intersection(archive.namelist()):
        return data
    files = [
        part for part in archive.namelist() if not part.endswith("/") and not Path(part).name.startswith(".")
    ]
    tables = [
        part for part in files if Path(part).suffix.lower() in {".csv", ".tsv", ".xls", ".xlsx", ".parquet"}
    ]
    if len(tables or files) != 1:
        raise CasecastError(f"{name} holds {len(files)} files ({quoted(files)}); unpack it and name one.")
    return archive.read((tables or files)[0])


def _open_zip(data: bytes, name: str) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    limits.check_size(name, sum(part.file_size for part in archive.filelist), unpacked=True)
    return archive


def _parse(data: bytes, name: str, options: ReadingOptions, wanted: Sequence[str]) -> Table:
    if data.startswith((ZIP, OLD_EXCEL)):
        if data.startswith(ZIP):
            _open_zip(data, name)
        return read_workbook(data, name, options, wanted)
    if options.sheet is not None:
        raise CasecastError(f"{name} is not a workbook and has no sheets; leave out --sheet.")
    if data.startswith(PARQUET):
        file = pq.ParquetFile(pa.BufferReader(data))
        limits.check_columns(file.metadata.num_columns)
        limits.check_size(name, 8 * file.metadata.num_rows * file.metadata.num_columns, unpacked=True)
        return Table.from_frame(file.read())
    return read_delimited(data, name, options.header_row)
