"""A table whose cells are not yet interpreted, and how its columns are found by name."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from casecast.errors import CasecastError
from casecast.notes import Note, quoted
from casecast.tables import limits
from casecast.tables.habits import Habits


@dataclass(frozen=True)
class Source:
    name: str
    sha256: str


@dataclass
class Table:
    cells: pd.DataFrame  # indexed by the row numbers that the user sees
    notes: list[Note] = field(default_factory=list)
    title: str = ""  # the text above the header, which may name a time zone or a stamp convention
    delimiter: str | None = None
    source: Source | None = None
    habits: Habits = field(default_factory=Habits)

    @classmethod
    def from_frame(cls, data: Any) -> Table:
        """Take a pandas, polars or Arrow table."""
        if isinstance(data, pd.Series):
            data = data.to_frame()
        if not isinstance(data, pd.DataFrame):
            if not hasattr(data, "to_pandas"):
                raise CasecastError(
                    f"Expected a pandas, polars or Arrow table, not {type(data).__name__}; "
                    "read a file with casecast.read_series."
                )
            data = data.to_pandas()
        limits.check_columns(data.shape[1])
        frame = data.copy(deep=False)
        frame.index = pd.RangeIndex(1, len(frame) + 1)
        frame.columns = distinct_names(data.columns)
        for level, name in enumerate(data.index.names):
            values = data.index.get_level_values(level)
            if name is None and isinstance(values, pd.DatetimeIndex | pd.PeriodIndex):
                name = "time"
            if name is not None and str(name) not in frame:
                frame.insert(0, str(name), values)
        return cls(frame)


def distinct_names(names: Iterable[object]) -> list[str]:
    """Tidy the headers, name the blank ones, and number the repeats."""
    seen: dict[str, None] = {}
    for place, name in enumerate(names, 1):
        base = candidate = " ".join(str(name).split()) or f"column {place}"
        repeat = 1
        while candidate in seen:
            repeat += 1
            candidate = f"{base} ({repeat})"
        seen[candidate] = None
    return list(seen)


def folded(name: object) -> str:
    return unicodedata.normalize("NFKC", " ".join(str(name).replace("_", " ").split())).casefold()


def match_name(wanted: str, names: Iterable[str]) -> str | None:
    """The name that `wanted` means, whatever its letter case and padding."""
    names = list(names)
    if wanted in names:
        return wanted
    alike = [name for name in names if folded(name) == folded(wanted)]
    return alike[0] if len(alike) == 1 else None


def find_name(wanted: str, names: Iterable[str], kind: str = "column") -> str:
    names = list(names)
    if (found := match_name(wanted, names)) is not None:
        return found
    key = folded(wanted)
    nearest = [name for name in names if key in folded(name)]
    nearest += difflib.get_close_matches(wanted, names, cutoff=0.5)
    cure = (
        f"did you mean {quoted(dict.fromkeys(nearest), 3)}?"
        if nearest
        else f"choose from {quoted(names, 20)}."
    )
    raise CasecastError(f"There is no {kind} {wanted!r}; {cure}")


def cell_text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def as_text(column: pd.Series) -> pa.Array:
    """The cells as trimmed text, null where blank."""
    try:
        cells = pa.array(column, from_pandas=True).cast(pa.large_string())
    except pa.ArrowException, OverflowError:  # cells of mixed types, or vast integers
        cells = pa.array(column.map(cell_text, na_action="ignore"), pa.large_string(), from_pandas=True)
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    return blank_to_null(cells)


def blank_to_null(cells: pa.Array) -> pa.Array:
    cells = pc.utf8_trim_whitespace(cells)
    blank = pc.equal(cells, "")
    return pc.if_else(blank, None, cells) if pc.any(blank).as_py() else cells


def parsed(cells: pa.Array, kind: pa.DataType) -> pa.Array | None:
    """None if a cell is not of that kind. A few go first, as Arrow words an error for each one that fails."""
    try:
        cells[:: len(cells) // 100 + 1].cast(kind)
        return cells.cast(kind)
    except pa.ArrowInvalid:
        return None


def matches(cells: pa.Array, pattern: str) -> Any:
    return pc.match_substring_regex(cells, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def encode(column: pd.Series) -> tuple[Any, list[str]]:
    """Number the distinct texts of a column in order of appearance; a blank cell is -1."""
    encoded = as_text(column).dictionary_encode()
    return encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary.to_pylist()


def words(name: object) -> str:
    """A header as lower-case words: "ValidFrom_UTC" is "valid from utc"."""
    return folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)))


def sample_of(column: pd.Series) -> list[str]:
    """Some filled cells from all along a column."""
    cells = column.iloc[np.unique(np.linspace(0, len(column) - 1, 30).astype(int))].dropna()
    return [cell_text(cell).strip() for cell in (cells if len(cells) > 5 else column.dropna().iloc[:30])]


def mostly(flags: Iterable[object]) -> bool:
    truths = [bool(flag) for flag in flags]
    return 2 * sum(truths) > len(truths)
