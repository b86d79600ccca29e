"""Find a fleet's meters, and divide them into parts that can be read alone.

Parquet that keeps each meter's rows together is read in place. Anything else is first sorted into buckets.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from casecast.errors import CasecastError
from casecast.fleet.parts import METERS_A_PART, UNREADABLE, Bucket, Part, RowGroup, Selector
from casecast.fleet.spellings import with_spellings_joined
from casecast.notes import Note, quoted
from casecast.tables import limits
from casecast.tables.formats.files import PARQUET, damaged, first_bytes
from casecast.tables.formats.pieces import is_read_in_pieces, likely_size, pieces_of
from casecast.tables.options import ReadingOptions
from casecast.tables.table import Table, as_text, folded, match_name

_BUCKET_BYTES, _MOST_BUCKETS = 2**22, 512
_ROW_BYTES = 40
_MOST_ROWS_READ = 3_000_000  # for one meter, where they are mostly other meters'


@dataclass
class Division:
    parts: list[Part] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)  # files, with the reason


def files_of(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    files = [
        path
        for path in sorted(source.rglob("*"))
        if path.suffix.lower() in (".parquet", ".parq", ".pq")
        and path.is_file()
        # Spark's and Arrow's own files and drafts begin so.
        and not any(step.startswith((".", "_")) for step in path.relative_to(source).parts)
    ]
    if not files:
        raise CasecastError(f"The folder {source} holds no Parquet files; name a file, or a folder of them.")
    return files


def is_large_fleet(path: Path, options: ReadingOptions, most: int) -> bool:
    """Whether a file that is too large to open on a guess names more than `most` meters."""
    selector = Selector.of(options)
    if not path.is_file():
        return False
    if first_bytes(path) != PARQUET:
        pieces = (piece.cells for piece in pieces_of(path, options)) if is_read_in_pieces(path) else ()
        return count_meters(pieces, options, most) > most
    try:
        groups = [RowGroup(path, number, ()) for number in range(pq.read_metadata(path).num_row_groups)]
        return (
            count_meters((cells for group in groups for cells in group.read(selector)), options, most) > most
        )
    except UNREADABLE:
        return False  # reading it whole says what is wrong


def count_meters(pieces: Iterable[pd.DataFrame], options: ReadingOptions, most: int) -> int:
    """The count stops soon after `most`. It is 0 where no column names meters."""
    selector, meters = Selector.of(options), set[str]()
    for cells in pieces:
        if not all(match_name(name, cells.columns) for name in (selector.series, *selector.where)):
            return 0
        codes, names = selector.meters_of(cells)
        meters |= {names[code] for code in np.flatnonzero(np.bincount(codes + 1)[1:])} - {""}
        if len(meters) > most:
            break
    return len(meters)


def divide(
    source: Path | Table, options: ReadingOptions, work: Path, targets: list[str], future_names_meters: bool
) -> Division:
    """A --series that files lack is a slip, unless it is the future's column of their names."""
    selector = Selector.of(options)
    if isinstance(source, Table):
        division = _sorted_into_buckets([source], source.cells.size * _ROW_BYTES // 3, selector, work)
    elif source.is_dir() or first_bytes(source) == PARQUET:
        named = options.series is not None and not (future_names_meters and source.is_dir())
        division = _of_parquet(source.resolve(), selector, work, named)
    else:
        division = _sorted_into_buckets(
            pieces_of(source, options, targets), likely_size(source), selector, work
        )
    if not division.parts:
        raise CasecastError(
            next(iter(division.unreadable.values()), "No rows are left; check the file and --where.")
        )
    if chosen := next(
        (values for name, values in options.where.items() if folded(name) == folded(selector.series)), []
    ):
        found = {folded(meter) for part in division.parts for meter in part.meters}
        if absent := [name for name in chosen if folded(name) not in found]:
            raise CasecastError(f"There is no meter {quoted(absent)}; correct --where.")
    division.parts = with_spellings_joined(division.parts, options, targets)
    return division


def _of_parquet(source: Path, selector: Selector, work: Path, named: bool) -> Division:
    division, rows = Division(), Counter[RowGroup]()
    own_rows: dict[str, Counter[RowGroup]] = defaultdict(Counter)
    for path in files_of(source):
        name = path.relative_to(source).as_posix() if source.is_dir() else path.name
        try:
            counts = list(_counted(_row_groups(path, name, selector, named, division), selector))
        except UNREADABLE as error:
            division.unreadable[name] = str(error if isinstance(error, CasecastError) else damaged(name))
            continue
        for group, meter, count in counts:
            rows[group] += count
            if meter is not None:
                own_rows[meter][group] += count
    division.notes = list(dict.fromkeys(division.notes))
    if any(
        sum(rows[group] for group in own) > max(_MOST_ROWS_READ, 4 * own.total()) for own in own_rows.values()
    ):
        limits.check_streamed_size(source.name, rows.total() * _ROW_BYTES)
        pieces = (Table(cells) for group in rows for cells in group.read())
        division.parts = _sorted_into_buckets(pieces, rows.total() * _ROW_BYTES, selector, work).parts
        return division
    for meters in _in_parts(own_rows):
        division.parts.append(Part({meter: list(own_rows[meter]) for meter in meters}, selector))
    return division


def _row_groups(path: Path, name: str, selector: Selector, named: bool, division: Division) -> list[RowGroup]:
    # Folders named column=value stand for a column, as Spark, Arrow and pandas write them.
    pairs = [step.partition("=") for step in Path(name).parent.parts]
    constants = {column: unquote(value) for column, sign, value in pairs if sign}
    with pq.ParquetFile(path) as file:
        if not named and not match_name(selector.series, [*file.schema_arrow.names, *constants]):
            if constants:
                raise CasecastError(
                    f"It is unclear whether {quoted(constants)} names the meters; give --series."
                )
            constants[selector.series] = name.removesuffix(path.suffix)
            message = "Took each file for one meter; if a column names the meters, give it with --series."
            division.notes.append(Note("meter_a_file", 1, message))
        if not file.metadata.num_rows:
            raise CasecastError(f"{name} has no rows of data; check that it is the right file.")
        return [RowGroup(path, number, tuple(constants.items())) for number in range(file.num_row_groups)]


def _counted(groups: list[RowGroup], selector: Selector) -> Iterator[tuple[RowGroup, str | None, int]]:
    """Each meter's rows in each group; None stands for those that are left out."""
    for group in groups:
        for cells in group.read(only=selector):
            codes, names = selector.meters_of(cells)
            counts = np.bincount(codes + 1)
            for place in np.flatnonzero(counts):
                yield group, names[place - 1] if place else None, int(counts[place])


def _sorted_into_buckets(pieces: Iterable[Table], size: int, selector: Selector, work: Path) -> Division:
    buckets = [
        Bucket(work / f"{number}.arrows") for number in range(min(size // _BUCKET_BYTES + 1, _MOST_BUCKETS))
    ]
    for stale in work.glob("*.arrows"):
        stale.unlink()
    division, meters, title, delimiter = Division(), defaultdict(set), "", None
    for piece in pieces:
        division.notes += piece.notes
        title, delimiter = piece.title, piece.delimiter
        codes, names = selector.meters_of(piece.cells)
        codes[(codes == len(names) - 1) & (piece.cells.count(axis=1) < 2).to_numpy()] = -1  # a remark
        bucket_of = np.array([*(zlib.crc32(name.encode()) % len(buckets) for name in names), -1])
        for code in np.unique(codes[codes >= 0]):
            meters[bucket_of[code]].add(names[code])
        order = np.argsort(bucket_of[codes], kind="stable")
        rows, edges = (
            _as_arrow(piece.cells).take(order),
            np.searchsorted(bucket_of[codes][order], range(len(buckets) + 1)),
        )
        for bucket, first, stop in zip(buckets, edges, edges[1:], strict=False):
            if first < stop:
                bucket.append(rows[first:stop])
    for number, names_held in meters.items():
        division.parts += [
            Part({meter: [buckets[number]] for meter in some}, selector, title, delimiter)
            for some in _in_parts(sorted(names_held))
        ]
    return division


def _as_arrow(cells: pd.DataFrame) -> pa.Table:
    """A workbook's cells are of mixed types, which Arrow cannot hold."""
    mixed = {
        name: pd.arrays.ArrowExtensionArray(as_text(each))
        for name, each in cells.items()
        if each.dtype == object
    }
    return pa.Table.from_pandas(cells.assign(**mixed), preserve_index=True, nthreads=1)


def _in_parts(meters: Iterable[str]) -> list[list[str]]:
    names = list(meters)
    return [names[first : first + METERS_A_PART] for first in range(0, len(names), METERS_A_PART)]
