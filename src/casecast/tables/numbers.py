"""Cells to numbers: decimal marks, thousands marks, and words and codes for missing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from casecast.arrays import Bools, Floats
from casecast.errors import CasecastError, check_choice
from casecast.notes import Note, counted, quoted
from casecast.tables.missing import MISSING_WORDS, missing_codes
from casecast.tables.table import Table, as_text, matches, parsed

_GROUPED = r"^[-+]?(\d*|[1-9]\d{{0,2}}({group}\d{{2,3}})*{group}\d{{3}})({mark}\d*)?([eE][-+]?\d+)?$"
_WITH_POINT = _GROUPED.format(group=",", mark=r"\.")
_WITH_COMMA = _GROUPED.format(group=r"\.", mark=",")
_UNIT_AFTER = r"^(?P<number>.*?[\d.,])\s*(?P<unit>[\p{L}°%€$£][^\d]*[23]?)$"
_TIDYING = [
    (r"^['=]|[\"€$£]", ""),
    (r"[−–]", "-"),
    (r"(\d)[\s'’](\d{3})", r"\1\2"),
    (r"(\d)[\s'’](\d{3})", r"\1\2"),  # again, as neighbouring groups overlap
    (r"^\(\s*(\d.*)\)$|^(\d.*)-$", r"-\1\2"),
    (r"^\s*(-?)\s*|\s+$", r"\1"),
]


@dataclass(frozen=True)
class _Spelling:
    """How each of some texts can be read as a number."""

    texts: pa.Array
    with_point: Bools
    with_comma: Bools

    @classmethod
    def of(cls, texts: pa.Array) -> _Spelling:
        if matches(texts, r"[^-\d.,]|.-").any():
            texts = pc.utf8_normalize(texts, "NFKC")  # full-width digits and unbreakable spaces
            for pattern, replacement in _TIDYING:
                texts = pc.replace_substring_regex(texts, pattern, replacement)
            texts = _without_unit(texts)
        digits = matches(texts, r"^[-+.,]*\d")
        return cls(texts, digits & matches(texts, _WITH_POINT), digits & matches(texts, _WITH_COMMA))

    @property
    def numeric(self) -> Bools:
        return self.with_point | self.with_comma

    @cached_property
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

    def __init__(self, table: Table, decimal: str | None = None, clocks: Sequence[str] = ()) -> None:
        check_choice("--decimal", decimal, (None, ".", ","))
        self.table, self.decimal, self.clocks = table, decimal, clocks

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
            self._remember_point(name, values)
        elif keep_codes and matches(as_text(column), r"^(0\d+|\d{16,}|\d+[A-Za-z])$").any():
            values = None
        else:
            values = self._read_cells(name, required, exact or required)
        if values is None and required:
            example = column.dropna().iloc[:1]
            raise CasecastError(
                f"Column {name!r} holds text ({quoted(example)}); choose a column of numbers."
            )
        if values is None or (
            keep_codes and len(np.unique(values)) == len(values) and 0 < values.min() <= values.max() < np.inf
        ):
            return values  # row 999 of a register is not a code
        return self._without_codes(name, values)

    def _read_cells(self, name: str, required: bool, exact: bool) -> Floats | None:
        typed, cells = _split_typed(self.table.cells[name])
        is_pointed = self.decimal == "." or (self.decimal is None and _is_plainly_pointed(cells))
        if is_pointed and (plain := parsed(cells, pa.float64())) is not None:
            self._remember_point(name, np.asarray(plain))
            return np.where(np.isnan(typed), np.asarray(plain), typed)
        encoded = cells.dictionary_encode()
        texts, places = encoded.dictionary, encoded.indices.fill_null(len(encoded.dictionary)).to_numpy()
        counts = np.bincount(places, minlength=len(texts) + 1)[:-1]
        spelling = _Spelling.of(texts)
        missing = np.asarray(pc.is_in(pc.utf8_lower(texts), pa.array(MISSING_WORDS, texts.type)))
        other = ~spelling.numeric & ~missing
        numbers = counts[spelling.numeric].sum() + np.isfinite(typed).sum()
        if other.any() and numbers < (1 if required else 4 * counts[other].sum()):
            return None
        if not (numbers or required) and matches(texts, "^[xX]$").any():  # a tick, where it hides no number
            return None

        def cell(among: Bools) -> str:
            row = int(np.append(among, False)[places].argmax())
            return f"{cells[row].as_py()[:40]!r} in row {self.table.cells.index[row]} of column {name!r}"

        mark = self._decimal_mark(spelling, self.table.habits.decimal_marks.get(name))
        if mark and spelling.ambiguous.any():
            self.table.habits.decimal_marks[name] = mark
        elif len(spelling.marks) == 1:
            self.table.habits.decimal_marks[name] = next(iter(spelling.marks))
        if mark is None:
            doubt = f"{cell(spelling.ambiguous)} could have a decimal mark or a thousands mark"
            if exact:
                raise CasecastError(f"{doubt}; name the decimal mark with --decimal . or --decimal ,")
            self.table.notes.append(
                Note("ambiguous_numbers", 1, f"{doubt}; it is text until --decimal is given.")
            )
            return None
        if exact and (garbled := other & matches(texts, r"\p{Nd}") & ~matches(texts, "^#")).any():
            raise CasecastError(f"{cell(garbled)} is not a number; correct it or leave the cell empty.")
        if count := int(counts[~spelling.numeric].sum()):
            words = quoted(texts.filter(~spelling.numeric)[:9].to_pylist())
            message = f"{name!r}: read {counted(count, 'cell')} as missing ({words})."
            self.table.notes.append(Note("missing_words", count, message))
        return np.where(np.isnan(typed), np.append(spelling.values(mark), np.nan)[places], typed)

    def _remember_point(self, name: str, values: Floats) -> None:
        if (np.modf(values[:1000])[0] > 0).any():
            self.table.habits.decimal_marks[name] = "."

    def _decimal_mark(self, spelling: _Spelling, usual: str | None) -> str | None:
        ambiguous = spelling.ambiguous
        if self.decimal or not ambiguous.any():
            return self.decimal or "."
        if spelling.marks:
            return next(iter(spelling.marks)) if len(spelling.marks) == 1 else None
        if usual:
            return usual
        points = matches(spelling.texts.filter(ambiguous), r"\.")
        if points.all() or not points.any():
            # 987 beside 1,034 and no other decimals: a series that crosses a thousand.
            grouping = "," if points.all() else "."
            sizes = np.abs(spelling.values(grouping))
            highest_plain = np.fmax.reduce(sizes[~ambiguous], initial=0)
            if ambiguous.sum() >= 3 and 500 <= highest_plain < 1000 and sizes[ambiguous].min() < 1500:
                return grouping
        if marks := self._marks_in_table:
            return next(iter(marks)) if len(marks) == 1 else None
        return "." if points.all() and self.table.delimiter in (",", None) else None

    @cached_property
    def _marks_in_table(self) -> set[str]:
        """The marks of the columns that measure something; a version 2.1 or a time 18.00 proves nothing."""
        marks: set[str] = set()
        for name, column in self.table.cells.iloc[:: max(len(self.table.cells) // 2000, 1)].items():
            if column.dtype.kind == "f" and self.table.delimiter:  # read as plain decimals
                marks.add(".")
            elif column.dtype.kind not in "biufmM" and name not in self.clocks:
                spelling = _Spelling.of(pc.unique(_split_typed(column)[1].drop_null()))
                if 2 * spelling.numeric.sum() > len(spelling.texts):
                    marks |= spelling.marks if len(spelling.texts) > 1 else spelling.marks - {"."}
        return marks

    def _without_codes(self, name: str, values: Floats) -> Floats:
        codes = np.isinf(values) | missing_codes(values)
        if count := int(codes.sum()):
            listed = ", ".join(f"{code:g}" for code in np.unique(values[codes]))
            message = f"{name!r}: read {counted(count, 'value')} as missing (the code {listed})."
            self.table.notes.append(Note("missing_codes", count, message))
            return np.where(codes, np.nan, values)
        return values


def _is_plainly_pointed(cells: pa.Array) -> bool:
    """Whether the first cells prove a decimal point, or no cell has a point at all."""
    proof = matches(cells[:1000], r"\.(\d?\d?|\d{4,})$|^-?(0|\d{4,})\.").any()
    return bool(proof or not pc.any(pc.match_substring(cells, ".")).as_py())


def _split_typed(column: pd.Series) -> tuple[Floats, pa.Array]:
    """A workbook's column can mix true numbers with text: the numbers, and the text of the rest."""
    typed = np.full(len(column), np.nan)
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        is_number = np.array([isinstance(cell, (int, float, np.number)) for cell in column.tolist()], bool)
        typed[is_number] = column[is_number].to_numpy(float)
        column = column.mask(is_number)
    return typed, as_text(column)


def _without_unit(texts: pa.Array) -> pa.Array:
    """Drop a unit that follows every number; mixed units are left, to be refused."""
    parts = pc.extract_regex(texts, _UNIT_AFTER)
    units = pc.struct_field(parts, "unit")
    if pc.count_distinct(units).as_py() == 1 and pc.count(units).as_py() == matches(texts, r"\d").sum():
        return pc.coalesce(pc.struct_field(parts, "number"), texts)
    return texts
