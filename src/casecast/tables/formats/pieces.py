"""A long CSV file in pieces, so that memory does not grow with it."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from casecast.errors import CasecastError
from casecast.tables import limits
from casecast.tables.formats.delimited import read_delimited
from casecast.tables.formats.files import GZIP, OLD_EXCEL, ZIP, damaged, first_bytes, open_table
from casecast.tables.options import ReadingOptions
from casecast.tables.table import Table

PIECE_BYTES = 2**23
_GZIP_RATIO = 5


def likely_size(path: Path) -> int:
    """Of the text, in bytes."""
    return path.stat().st_size * (_GZIP_RATIO if first_bytes(path).startswith(GZIP) else 1)


def is_read_in_pieces(path: Path) -> bool:
    return (
        path.is_file()
        and likely_size(path) > PIECE_BYTES
        and not first_bytes(path).startswith((ZIP, OLD_EXCEL))
    )


def pieces_of(path: Path, options: ReadingOptions, wanted: Sequence[str] = ()) -> Iterator[Table]:
    """Each piece is read under the file's header, and its rows keep their numbers."""
    if not is_read_in_pieces(path):
        yield open_table(path, options, wanted)
        return
    limits.check_streamed_size(path.name, likely_size(path))
    try:
        with (gzip.open if first_bytes(path).startswith(GZIP) else open)(path, "rb") as file:
            # Latin-1 passes any bytes through, so the reader still finds their encoding.
            is_wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            file.seek(0)
            yield from _tables(
                io.TextIOWrapper(file, "utf-16" if is_wide else "latin-1", newline=""), path.name, options
            )
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        raise damaged(path.name) from error


def _tables(text: io.TextIOWrapper, name: str, options: ReadingOptions) -> Iterator[Table]:
    head, columns, left_out = "", None, 0
    for block in _blocks(text, name):
        table = read_delimited((head + block).encode(text.encoding), name, options.header_row, left_out)
        if columns is None:
            lines = io.StringIO(block, newline="")
            head = "".join(lines.readline() for _ in range(table.cells.index[0] - 1))
            columns, left_out = list(table.cells.columns), -_count_lines(head)
        elif list(table.cells.columns) != columns:
            raise CasecastError(f"The columns of {name} change near row {left_out:,}; give it one header.")
        else:
            table.notes[:] = [note for note in table.notes if note.code != "title_rows"]
        left_out += _count_lines(block)
        yield table


def _blocks(text: IO[str], name: str) -> Iterator[str]:
    """Whole rows. A short last block joins the one before it, as it may hold only a footer."""
    block = ""
    while more := text.read(PIECE_BYTES):
        if block and len(more) == PIECE_BYTES and block.count('"') % 2 == 0:
            yield block
            block = ""
        block += more + text.readline(PIECE_BYTES)
        limits.check_size(name, len(block), unpacked=True)
    yield block


def _count_lines(text: str) -> int:
    return text.count("\n") or text.count("\r")
