"""From cells to typed rows: which rows are wanted, when each is, whose it is, and what it holds."""

import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from casecast.arrays import Bools, Floats, Ints
from casecast.errors import CasecastError
from casecast.notes import Note, counted, quoted
from casecast.tables.cells.qualifiers import qualify
from casecast.tables.cells.series_names import series_of, spelling
from casecast.tables.cells.stamps import Stamps
from casecast.tables.cells.time_columns import read_time, tells_time
from casecast.tables.cells.wide import unfold_days
from casecast.tables.dates import SUMMARY
from casecast.tables.missing import MISSING_WORDS
from casecast.tables.numbers import NumberReader
from casecast.tables.options import ReadingOptions
from casecast.tables.table import Table, cell_text, encode, find_name, folded, match_name

_MOST_STATES, _SAMPLED_ROWS = 6, 1000
_EARLIEST, _LATEST = -9e9, 9e9  # seconds from 1970: the years 1684 and 2255, within what pandas holds


@dataclass
class Rows:
    table: Table
    stamps: Stamps
    time_columns: list[str]
    series: Ints
    series_column: str | None
    series_values: dict[str, object]
    targets: list[str]
    columns: dict[str, Floats]  # under the names that the caller used
    labels: dict[str, list[str]]

    @property
    def notes(self) -> list[Note]:
        return self.table.notes

    @property
    def numbers(self) -> Ints:
        return np.asarray(self.table.cells.index)

    @property
    def filled(self) -> Bools:
        """Where there is a reading of some target; in a table without targets, of anything."""
        present = np.zeros(len(self.series), bool)
        for name in self.targets or self.columns:
            present |= ~np.isnan(self.columns[name])
        return present


@dataclass(frozen=True)
class Wanted:
    """The columns to read. Without `targets`, the table's one column of numbers is the target."""

    targets: Sequence[str] | None = None
    named: Sequence[str] = ()
    others: bool = True
    optional: Sequence[str] = ()  # read if the table has them
    text: Sequence[str] = ()  # read as text even if every cell looks like a number


def read_rows(table: Table, wanted: Wanted, options: ReadingOptions) -> Rows:
    if table.cells.empty:
        raise CasecastError("The table has no rows; give one with a history of readings.")
    names = table.cells.columns
    series = find_name(options.series, names) if options.series else match_name("series", names)
    filters = {find_name(name, names): values for name, values in options.where.items()}
    table = replace(table, notes=list(table.notes), habits=deepcopy(options.habits))
    rows_have_targets = wanted.targets is None or bool(wanted.targets)
    if rows_have_targets:
        table = unfold_days(table, list(wanted.targets or []), {*filters, series or ""})
    table.cells = chosen_rows(table.cells, filters)
    asked = {name: find_name(name, table.cells.columns) for name in [*(wanted.targets or []), *wanted.named]}
    if series in asked.values():
        if options.series:
            raise CasecastError(
                f"Column {series!r} cannot both name the series and be read; choose one role."
            )
        series = None
    stamps, time_columns = read_time(table, options.time, options.date_order, {*asked.values(), series or ""})
    stamps = without_timeless_rows(
        table, stamps, time_columns, [asked[name] for name in wanted.targets or []]
    )
    others = {name: found for name in wanted.optional if (found := match_name(name, table.cells.columns))}
    if wanted.others or wanted.targets is None:
        taken = {*asked.values(), *others.values(), *time_columns, *filters, series}
        others |= {
            name: name
            for name in table.cells.columns
            if name not in taken and not tells_time(table.cells[name])
        }

    reader = NumberReader(table, options.decimal, time_columns)
    columns: dict[str, Floats] = {}
    labels: dict[str, list[str]] = {}
    for name, source in (asked | others | asked).items():
        required = name in (wanted.targets or [])
        values = (
            None
            if name in wanted.text or (name in wanted.named and _names_states(table.cells[source]))
            else reader.read(
                source,
                required=required,
                exact=name in asked or (name in wanted.optional and not rows_have_targets),
            )
        )
        if values is None:
            values, labels[name] = _categories(table.cells[source])
        columns[name] = values
    targets = list(wanted.targets) if wanted.targets is not None else [_only_numeric(columns, labels, wanted)]
    codes, series_values = series_of(table, series, stamps.wall)
    qualify(columns, {name: asked.get(name, name) for name in targets}, table, codes)
    return Rows(table, stamps, time_columns, codes, series, series_values, targets, columns, labels)


def _names_states(column: pd.Series) -> bool:
    """As shifts called 1, 2 and Closed do, whose word is no missing number."""
    if column.dtype.kind in "biufmM" or column.iloc[:_SAMPLED_ROWS].nunique() > _MOST_STATES:
        return False
    codes, texts = encode(column)
    counts = np.bincount(codes[codes >= 0], minlength=len(texts))
    return len(texts) <= _MOST_STATES and any(
        count > 1 and text[:1].isalpha() and text.lower() not in MISSING_WORDS
        for text, count in zip(texts, counts, strict=True)
    )


def chosen_rows(cells: pd.DataFrame, where: dict[str, list[str]]) -> pd.DataFrame:
    for name, allowed in where.items():
        cells = cells[_equals_any(cells[find_name(name, cells.columns)], allowed)]
    return cells


def _equals_any(column: pd.Series, values: list[str]) -> Bools:
    codes, texts = encode(column)
    if not texts:
        raise CasecastError(f"Column {column.name!r} is empty in the chosen rows; change --where.")
    keys = [folded(text) for text in texts]
    chosen = []
    for value in values:
        alike = [code for code, key in enumerate(keys) if key == folded(value)]
        chosen += alike or [texts.index(find_name(value, texts, f"{column.name!r} called"))]
    return np.isin(codes, chosen)


def without_timeless_rows(
    table: Table, stamps: Stamps, time_columns: list[str], targets: list[str]
) -> Stamps:
    """Remarks and subtotals have no time and are skipped; a reading with a garbled time is an error."""
    timeless = ~((stamps.wall > _EARLIEST) & (stamps.wall < _LATEST))
    if not timeless.any():
        return stamps
    rows = table.cells[timeless]
    has_reading = rows[targets].notna().any(axis=1) if targets else rows.notna().sum(axis=1) > 1
    for number, cells in rows.loc[has_reading.to_numpy(), time_columns].iterrows():
        text = " ".join(cell_text(cell) for cell in cells.dropna())
        if (re.search(r"^\d|\d[-/.:]\d", text) and not SUMMARY.search(text)) or timeless.all():
            raise CasecastError(
                f"Row {number} has {text[:60]!r} in {quoted(time_columns)}, which is no valid time; "
                "correct it, or give --date-order if day and month were swapped."
            )
    if (renamed := rows[targets].isin(list(table.cells.columns)).any(axis=1)).any():
        raise CasecastError(
            f"Row {renamed.idxmax()} starts a second table with other columns; save each apart."
        )
    if timeless.all():
        raise CasecastError(f"No row has a time in {quoted(time_columns)}; name the time column with --time.")
    message = f"Skipped {counted(len(rows), 'row')} without a time, first row {rows.index[0]}."
    table.notes.append(Note("rows_without_time", len(rows), message))
    table.cells = table.cells[~timeless]
    arrays: dict[str, Any] = {
        name: value[~timeless] for name, value in vars(stamps).items() if isinstance(value, np.ndarray)
    }
    return replace(stamps, **arrays)


def _categories(column: pd.Series) -> tuple[Floats, list[str]]:
    """Spellings of one category go under the commonest."""
    codes, texts = encode(column)
    counts = np.bincount(codes[codes >= 0], minlength=len(texts))
    meant = {spelling(text): text for _, text in sorted(zip(counts.tolist(), texts, strict=True))}
    places = {key: place for place, key in enumerate(meant)}
    numbers = [
        np.nan if len(text) > 1 and text.lower() in MISSING_WORDS - {"none"} else places[spelling(text)]
        for text in texts
    ]
    return np.array([*numbers, np.nan])[codes], list(meant.values())


def _only_numeric(columns: dict[str, Floats], labels: dict[str, list[str]], wanted: Wanted) -> str:
    numeric = [
        name
        for name, values in columns.items()
        if name not in {*labels, *wanted.named} and np.isfinite(values).any()
    ]
    if len(numeric) == 1:
        return numeric[0]
    if not numeric:
        raise CasecastError("No column holds plain numbers; name the one to read with --target.")
    raise CasecastError(f"Several columns hold numbers ({quoted(numeric, 20)}); choose one with --target.")
