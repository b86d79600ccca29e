"""A few meters, and where a worker finds their rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from casecast.errors import CasecastError
from casecast.tables import limits
from casecast.tables.options import ReadingOptions
from casecast.tables.table import Table, as_text, encode, find_name, folded, match_name

METERS_A_PART = 5
# Odd values and pandas' metadata fail outside Arrow.
UNREADABLE = (OSError, pa.ArrowException, ValueError, KeyError, TypeError, OverflowError)


@dataclass(frozen=True)
class Selector:
    """Which rows count, and whose they are."""

    series: str
    where: dict[str, list[str]]

    @classmethod
    def of(cls, options: ReadingOptions) -> Selector:
        return cls(options.series or "series", options.where)

    def meters_of(self, cells: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
        """For each row, a place in the list of names, or -1 if it is left out. A blank name is ""."""
        codes, names = encode(cells[find_name(self.series, cells.columns)])
        codes = np.where(codes < 0, len(names), codes)
        for column, allowed in self.where.items():
            values, texts = encode(cells[find_name(column, cells.columns)])
            wanted = set(map(folded, allowed))
            codes[~np.array([*(folded(text) in wanted for text in texts), False])[values]] = -1
        return codes, [*names, ""]

    def columns_among(self, names: list[str]) -> list[str]:
        return [found for name in {self.series, *self.where} if (found := match_name(name, names))]


@dataclass(frozen=True)
class RowGroup:
    """Of a Parquet file. `constants` are columns that its path stands for."""

    path: Path
    number: int
    constants: tuple[tuple[str, str], ...]

    def read(self, only: Selector | None = None) -> Iterator[pd.DataFrame]:
        with pq.ParquetFile(self.path) as file:
            if only is not None:
                for name in only.series, *only.where:
                    find_name(name, [*file.schema_arrow.names, *dict(self.constants)])
            names = None if only is None else only.columns_among(file.schema_arrow.names)
            limits.check_columns(file.metadata.num_columns)
            for batch in file.iter_batches(2**17, [self.number], names, use_threads=False):
                cells = Table.from_frame(pa.Table.from_batches([batch])).cells
                yield cells.assign(**{name: value for name, value in self.constants if name not in cells})


@dataclass(frozen=True)
class Bucket:
    """Rows that were sorted into a file of the work folder, as Arrow streams one after another."""

    path: Path

    def append(self, rows: pa.Table) -> None:
        with self.path.open("ab") as file, pa.ipc.new_stream(file, rows.schema) as stream:
            stream.write_table(rows)

    def read(self) -> Iterator[pd.DataFrame]:
        with pa.OSFile(str(self.path)) as file:
            while file.tell() < file.size():
                yield pa.ipc.open_stream(file).read_all().to_pandas(use_threads=False)


@dataclass(frozen=True)
class Part:
    places: dict[str, list[RowGroup | Bucket]]  # by meter
    selector: Selector
    title: str = ""
    delimiter: str | None = None
    spellings: Sequence[str] = ()  # where the part is one meter under several names

    @property
    def meters(self) -> list[str]:
        return list(self.places)

    def only(self, meters: list[str]) -> Part:
        return replace(self, places={meter: self.places[meter] for meter in meters})

    def one_by_one(self) -> list[Part]:
        return [self.only([meter]) for meter in self.meters]

    def tables(self) -> dict[str, Table]:
        found: dict[str, list[pd.DataFrame]] = {meter: [] for meter in self.meters}
        for place in dict.fromkeys(chain.from_iterable(self.places.values())):
            try:
                for cells in place.read():
                    codes, names = self.selector.meters_of(cells)
                    for meter, pieces in found.items():
                        typed = self.spellings or [meter]
                        if (own := np.array([*(name in typed for name in names), False])[codes]).any():
                            pieces.append(cells[own])
            except UNREADABLE as error:
                raise CasecastError(
                    f"Cannot read {place.path}; it is damaged, or a worker does not find it under that path."
                ) from error
        return {meter: self._table(pieces) for meter, pieces in found.items()}

    def _table(self, pieces: list[pd.DataFrame]) -> Table:
        first = pieces[0].columns
        pieces = [
            piece
            if piece.columns.equals(first)
            else piece.rename(columns=lambda name: match_name(name, first) or name)
            for piece in pieces
        ]
        for name in first:
            kinds = {piece[name].dtype.kind for piece in pieces if name in piece}
            if len(kinds) > 1 and not kinds <= set("iuf"):  # one piece had a word among its numbers or times
                pieces = [
                    piece.assign(**{name: pd.arrays.ArrowExtensionArray(as_text(piece[name]))})
                    if name in piece
                    else piece
                    for piece in pieces
                ]
        cells = pd.concat(pieces)
        if not cells.index.is_unique:
            cells.index = pd.RangeIndex(1, len(cells) + 1)
        filters = set(self.selector.columns_among(list(cells.columns)))
        filters.discard(find_name(self.selector.series, cells.columns))
        return Table(cells.drop(columns=list(filters)), [], self.title, self.delimiter)
