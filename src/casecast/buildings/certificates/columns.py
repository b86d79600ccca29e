"""A building's characteristics as numbers, read in the same way from a register and a portfolio."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from casecast.arrays import Bools, Floats
from casecast.buildings.certificates import headers
from casecast.buildings.certificates.headers import is_area, says
from casecast.errors import CasecastError
from casecast.notes import Note, counted, figure, quoted
from casecast.tables.missing import MISSING_WORDS
from casecast.tables.numbers import NumberReader
from casecast.tables.table import Table, encode, folded

_MOST_LEVELS = 250  # rarer values count as missing
_HIGHEST_U_VALUE = 10  # W/m²K; single glazing has under 6
_BLANKS = (MISSING_WORDS - {"none", "nil", "x"}) | {
    "invalid!",
    "unknown",
    "not recorded",
    "inconnu",
    "unbekannt",
}


@dataclass
class Column:
    """A column of the register. The `values` of a column of text number its `levels`."""

    name: str
    values: Floats
    levels: list[str] | None = None
    notes: list[Note] = field(default_factory=list)
    fault: str | None = None  # why it cannot be read, which matters only if it is used

    def code(self, text: object) -> float:
        keys = [level_key(level) for level in self.levels or []]
        return keys.index(key) if (key := level_key(text)) in keys else np.nan

    def shown(self, value: float) -> str:
        if np.isnan(value):
            return "unknown"
        if self.levels is not None:
            return self.levels[int(value)]
        return f"{value:.0f}" if value == round(value) and abs(value) < 1e4 else figure(value)

    def in_order(self, levels: list[str]) -> Column:
        """The same column, numbered by place in `levels`."""
        ordered = replace(self, levels=list(levels))
        places = np.array([*map(ordered.code, self.levels or []), np.nan])
        if lacking := [level for level in self.levels or [] if np.isnan(ordered.code(level))]:
            raise CasecastError(f"The order of {self.name!r} lacks {quoted(lacking)}; list every value.")
        return replace(ordered, values=places[np.nan_to_num(self.values, nan=-1).astype(int)])


class ColumnReader:
    def __init__(self, table: Table, decimal: str | None) -> None:
        self.cells, self._notes = table.cells, list[Note]()
        self._numbers = NumberReader(replace(table, notes=self._notes), decimal)

    def column(self, name: str, as_text: bool = False) -> Column:
        """A register's column, as numbers if it holds them."""
        values = None
        if not as_text and self.cells[name].dtype.kind != "b":
            values = self._measurements(name, keep_codes=True)
        if values is not None:
            return Column(name, self._possible(name, values), notes=self.taken_notes())
        if doubts := [note.message for note in self.taken_notes() if note.code == "ambiguous_numbers"]:
            cause = doubts[0].rpartition(";")[0]
            fault = f"{cause}; name the decimal mark with --decimal . or --decimal ,"
            return Column(name, np.zeros(len(self.cells)), fault=fault)
        codes, texts = encode(self.cells[name])
        keys = pd.Series([level_key(text) for text in texts], dtype=object)
        counts = pd.Series(np.bincount(codes + 1, minlength=len(texts) + 1)[1:]).groupby(keys).sum()
        common = counts.drop(list(_BLANKS), errors="ignore").nlargest(_MOST_LEVELS).index
        spelling = dict(zip(keys[::-1], texts[::-1], strict=True))
        column = Column(name, np.empty(0), [spelling[key] for key in common])
        return replace(column, values=_coded(column, codes, texts)[0])

    def like(self, column: Column, name: str) -> tuple[Floats, Bools]:
        """A portfolio's column in the register's terms, and where it holds text that the register lacks."""
        if column.levels is not None:
            return _coded(column, *encode(self.cells[name]))
        return self._possible(name, self.numbers(name, exact=False)), np.zeros(len(self.cells), bool)

    def numbers(self, name: str, exact: bool = True) -> Floats:
        values = None if exact else self._measurements(name)
        if values is None:
            self._notes[:] = [note for note in self._notes if note.code != "ambiguous_numbers"]
            values = self._numbers.read(name, required=True)
        return np.asarray(values, float)

    def taken_notes(self) -> list[Note]:
        notes, self._notes[:] = list(self._notes), []
        return notes

    def _measurements(self, name: str, keep_codes: bool = False) -> Floats | None:
        """Where the header says that a column measures something, words among its numbers are gaps."""
        cells = self.cells[name]
        if says(name, headers.YEAR_BUILT) and cells.dtype.kind not in "biuf":
            codes, texts = encode(cells)
            years = np.array([*map(_year, texts), np.nan])[codes]
            if 2 * np.isfinite(years).sum() > (codes >= 0).sum():
                return np.asarray(years)
        values = self._numbers.read(name, keep_codes=keep_codes)
        if values is None and (is_area(name) or says(name, f"{headers.U_VALUE}|{headers.EFFICIENCY}")):
            codes, texts = encode(cells)
            doubted = any(note.code == "ambiguous_numbers" for note in self._notes)
            if not doubted and sum(text[0].isdigit() for text in texts) > max(len(texts) / 2, 4):
                return self._numbers.read(name, required=True)
        return values

    def _possible(self, name: str, values: Floats) -> Floats:
        if is_area(name):
            impossible, what = values <= 0, "zero or less is no area"
        elif says(name, headers.U_VALUE):
            impossible, what = (values < 0) | (values > _HIGHEST_U_VALUE), "no U-value is below 0 or above 10"
        elif says(name, headers.EFFICIENCY):
            impossible, what = values <= 0, "zero or less is no efficiency"
        elif says(name, headers.YEAR_BUILT):
            impossible, what = (values <= 0) | (values > 2200), "no building has such a year"
        else:
            return values
        if count := int(impossible.sum()):
            message = f"{name!r}: read {counted(count, 'value')} as missing ({what})."
            self._notes.append(Note("impossible_values", count, message))
        return np.where(impossible, np.nan, values)


def level_key(text: object) -> str:
    """Letter case, padding, and what spreadsheets do to numbers make no new level."""
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", folded(text).removesuffix(".") or ".")


def _year(text: str) -> float:
    """A band such as 1930-1949 stands for its middle, and "before 1900" for a little earlier."""
    years = [
        int(year) for year in re.findall(r"(?<![\d.])(?:1\d|20)\d\d(?!\d)|(?<=\d\.)(?:1\d|20)\d\d$", text)
    ]
    earlier = 10 * says(text, r"\b(pre|before|avant|vor|voor)|<")
    return float(np.mean(years)) - earlier if years else np.nan


def _coded(column: Column, codes: Any, texts: list[str]) -> tuple[Floats, Bools]:
    known = {level_key(level): place for place, level in enumerate(column.levels or [])}
    keys = [level_key(text) for text in texts]
    unseen = [key not in known and key not in _BLANKS and len(known) < _MOST_LEVELS for key in keys]
    places = np.array([*(known.get(key, np.nan) for key in keys), np.nan], float)
    return places[codes], np.array([*unseen, False])[codes]
