"""Cells to numbers: decimal marks, thousands marks, and words and codes for missing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from casecast.arrays import Bools, Floats
from casecast.errors import CasecastError, check_choice
from casecast.notes import Note, counted, quoted
from casecast.tables.table import Table, as_text, matches

MISSING_WORDS = frozenset(
    "-|--|---|–|—|.|..|?|*|x|na|n/a|n.a.|#n/a|#na|nd|n.d.|n/d|n/e|nan|null|none|nil|missing|invalid|no data|"
    "no data!|nodata|nodata!|not available|#value!|#div/0!|#ref!|#num!".split("|")
)
MISSING_CODES = np.array(
    [-99999, -9999.9, -9999, -999.99, -999.9, -999, -200, -99.9, -99, 999, 999.9, 9999, 9999.9, 99999]
)
_GROUPED = r"^[-+]?(\d*|[1-9]\d{{0,2}}({group}\d{{2,3}})*{group}\d{{3}})({mark}\d*)?([eE][-+]?\d+)?$"
_WITH_POINT = _GROUPED.format(group=",", mark=r"\.")
_WITH_COMMA = _GROUPED.format(group=r"\.", mark=",")
_UNIT_AFTER = r"^(?P<number>.*?[\d.,])\s*(?P<unit>[\p{L}°%€$£][^\d]*[23]?)$"
_TIDYING = [
    (r"^['=]|[\"€$£]", ""),
    (r"[−–]", "-"),
    (r"(\d)[\s\x{a0}\x{202f}\x{2009}'’](\d{3})", r"\1\2"),
    (r"(\d)[\s\x{a0}\x{202f}\x{2009}'’](\d{3})", r"\1\2"),  # again, as neighbouring groups overlap
    (r"^\(\s*(\d.*)\)$|^(\d.*)-$", r"-\1\2"),
    (r"^[\s\x{a0}]*(-?)[\s\x{a0}]*|[\s\x{a0}]+$", r"\1"),
]


@dataclass(frozen=True)
class _Spelling:
    """How each of some texts can be read as a number."""

    texts: pa.Array
    with_point: Bools
    with_comma: Bools

    @classmethod
    def of(cls, texts: pa.Array) -> "_Spelling":
        if matches(texts, r"[^-\d.,]|.-").any():
            for pattern, replacement in _TIDYING:
                texts = pc.replace_substring_regex(texts, pattern, replacement)
            texts = _without_unit(texts)
        digits = matches(texts, r"^[-+.,]*\d")
        return cls(texts, digits & matches(texts, _WITH_POINT), digits & matches(texts, _WITH_COMMA))

    @property
    def numeric(self) -> Bools:
        return self.with_point | self.with_comma

    @property
    def ambiguous(self) -> Bools:
        """1.234 and 1,234."""
        return np.asarray(self.with_point & self.with_comma & matches(self.texts, "[.,]"))

    @property
    def marks(self) -> set[str]:
        """The decimal marks that some text proves."""
        proofs = {".": self.with_point & ~self.with_comma, ",": self.with_comma & ~self.with_point}
        return {mark for mark, proof in proofs.items() if proof.any()}

    def values(self, mark: str) -> Floats:
        comma = self.with_comma & (~self.with_point | (mark == ","))
        plain = pc.if_else(
            comma,
            pc.replace_substring(pc.replace_substring(self.texts, ".", ""), ",", "."),
            pc.replace_substring(self.texts, ",", ""),
        )
        return np.asarray(pc.if_else(self.numeric, plain, None).cast(pa.float64()))


class NumberReader:
    """Reads a table's columns, and adds what it repaired to the table's notes."""

    def __init__(self, table: Table, decimal: str | None = None) -> None:
        check_choice("--decimal", decimal, (None, ".", ","))
        self.table, self.decimal = table, decimal

    def read(
        self, name: str, *, required: bool = False, exact: bool = False, keep_codes: bool = False
    ) -> Floats | None:
        """The column's numbers, or None for a column of text.

        A `required` column must hold numbers. In an `exact` one, a doubtful cell is an error and not a
        note. `keep_codes` leaves identifiers such as 00123 as text.
        """
        column = self.table.cells[name]
        if column.dtype.kind in "mM":
            values = None
        elif column.dtype.kind in "biuf":
            values = column.to_numpy(float, na_value=np.nan)
        elif keep_codes and matches(as_text(column), r"^0\d+$").any():
            values = None
        else:
            values = self._read_cells(name, required, exact or required)
        if values is None and required:
            example = column.dropna().iloc[:1]
            raise CasecastError(
                f"Column {name!r} holds text ({quoted(example)}); choose a column of numbers."
            )
        return None if values is None else self._without_codes(name, values)

    def _read_cells(self, name: str, required: bool, exact: bool) -> Floats | None:
        typed, cells = _split_typed(self.table.cells[name])
        if self.decimal == "." or (self.decimal is None and self.table.delimiter == ","):
            try:
                return np.where(np.isnan(typed), np.asarray(cells.cast(pa.float64())), typed)
            except pa.ArrowInvalid:
                pass
        encoded = cells.dictionary_encode()
        texts, places = encoded.dictionary, encoded.indices.fill_null(len(encoded.dictionary)).to_numpy()
        counts = np.bincount(places, minlength=len(texts) + 1)[:-1]
        spelling = _Spelling.of(texts)
        missing = np.asarray(pc.is_in(pc.utf8_lower(texts), pa.array(MISSING_WORDS, texts.type)))
        other = ~spelling.numeric & ~missing
        numbers = counts[spelling.numeric].sum() + np.isfinite(typed).sum()
        if other.any() and numbers < (1 if required else 4 * counts[other].sum()):
            return None

        def cell(among: Bools) -> str:
            row = int(np.append(among, False)[places].argmax())
            return f"{cells[row].as_py()[:40]!r} in row {self.table.cells.index[row]} of column {name!r}"

        mark = self._decimal_mark(spelling)
        if mark is None:
            doubt = f"{cell(spelling.ambiguous)} could have a decimal mark or a thousands mark"
            if exact:
                raise CasecastError(f"{doubt}; name the decimal mark with --decimal . or --decimal ,")
            self.table.notes.append(
                Note("ambiguous_numbers", 1, f"{doubt}; it is text until --decimal is given.")
            )
            return None
        if exact and (garbled := other & matches(texts, r"\d") & ~matches(texts, "^#")).any():
            raise CasecastError(f"{cell(garbled)} is not a number; correct it or leave the cell empty.")
        if count := int(counts[~spelling.numeric].sum()):
            words = quoted(texts.filter(~spelling.numeric)[:9].to_pylist())
            message = f"{name!r}: read {counted(count, 'cell')} as missing ({words})."
            self.table.notes.append(Note("missing_words", count, message))
        return np.where(np.isnan(typed), np.append(spelling.values(mark), np.nan)[places], typed)

    def _decimal_mark(self, spelling: _Spelling) -> str | None:
        ambiguous = spelling.ambiguous
        if self.decimal or not ambiguous.any():
            return self.decimal or "."
        if marks := spelling.marks or self._marks_in_table:
            return next(iter(marks)) if len(marks) == 1 else None
        points = matches(spelling.texts.filter(ambiguous), r"\.")
        if points.all() and self.table.delimiter in (",", None):
            return "."
        # 987 beside many like 1,234: decimals would show one or two places, or three everywhere.
        if (
            ambiguous.sum() >= 10
            and matches(spelling.texts, r"^-?[1-9]\d\d$").any()
            and len(set(points)) == 1
        ):
            return "," if points[0] else "."
        return None

    @cached_property
    def _marks_in_table(self) -> set[str]:
        marks: set[str] = set()
        for _, column in self.table.cells.iloc[:: max(len(self.table.cells) // 2000, 1)].items():
            if column.dtype.kind not in "biufmM":
                spelling = _Spelling.of(_split_typed(column)[1].drop_null())
                if 2 * spelling.numeric.sum() > len(spelling.texts):
                    marks |= spelling.marks
        return marks

    def _without_codes(self, name: str, values: Floats) -> Floats:
        codes = np.isinf(values) | missing_codes(values)
        if count := int(codes.sum()):
            listed = ", ".join(f"{code:g}" for code in np.unique(values[codes]))
            message = f"{name!r}: read {counted(count, 'value')} as missing (the code {listed})."
            self.table.notes.append(Note("missing_codes", count, message))
            return np.where(codes, np.nan, values)
        return values


def missing_codes(values: Floats) -> Bools:
    """A listed code is missing only if it lies far outside the other values: pressure is often 999."""
    none = np.zeros(len(values), bool)
    low, high = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)
    found = [code for code in MISSING_CODES if low <= code <= high and (values == code).any()]
    if not found:
        return none
    others = values[np.isfinite(values) & ~np.isin(values, found)]
    if not len(others):
        return np.isin(values, [code for code in found if code < 0])
    # One wild reading must not turn every code into a measurement.
    low, high = np.quantile(others, 0.0005, method="lower"), np.quantile(others, 0.9995, method="higher")
    return np.isin(values, [code for code in found if max(low - code, code - high) > abs(code) / 2])


def _split_typed(column: pd.Series) -> tuple[Floats, pa.Array]:
    """A workbook's column can mix true numbers with text: the numbers, and the text of the rest."""
    typed = np.full(len(column), np.nan)
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        is_number = np.array([isinstance(cell, int | float | np.number) for cell in column], bool)
        typed[is_number] = column[is_number].to_numpy(float)
        column = column.mask(is_number)
    return typed, as_text(column)


def _without_unit(texts: pa.Array) -> pa.Array:
    """Drop a unit that follows every number; mixed units are left, to be refused."""
    parts = pc.extract_regex(texts, _UNIT_AFTER)
    units = pc.struct_field(parts, "unit")
    if pc.count_distinct(units).as_py() == 1 and pc.count(units).as_py() >= 0.9 * matches(texts, r"\d").sum():
        return pc.coalesce(pc.struct_field(parts, "number"), texts)
    return texts
