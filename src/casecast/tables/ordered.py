"""Columns of numbers in time order, without a grid: rows stay as the table has them."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from casecast.arrays import Ints
from casecast.errors import CasecastError
from casecast.notes import Note, quoted
from casecast.tables.cells.rows import chosen_rows, without_timeless_rows
from casecast.tables.cells.time_columns import NoTimeError, read_time
from casecast.tables.numbers import NumberReader
from casecast.tables.options import ReadingOptions
from casecast.tables.table import Table, cell_text, find_name, words

_COUNT_NAME = re.compile(r"t|time|year|week|quarter|step|period")


@dataclass(frozen=True)
class Ordered:
    frame: pd.DataFrame  # indexed by the table's row numbers
    turns: Ints  # 0, 1, 2 and so on; rows of one time share a turn
    notes: list[Note]


def read_ordered(table: Table, columns: list[str], options: ReadingOptions) -> Ordered:
    table = replace(table, cells=chosen_rows(table.cells, options.where), notes=list(table.notes))
    sources = {name: find_name(name, table.cells.columns) for name in columns}
    if len(set(sources.values())) < len(sources):
        raise CasecastError("Two of the names mean the same column; name each column once.")
    if table.cells.empty:
        raise CasecastError("The table has no rows; give one with past rows.")
    try:
        stamps, clocks = read_time(table, options.time, options.date_order, set(sources.values()))
    except NoTimeError:
        others = table.cells.columns.difference(list(sources.values()), sort=False)
        clocks = (
            [find_name(options.time, others)]
            if options.time
            else [name for name in others if _COUNT_NAME.fullmatch(words(name))]
        )
        times = _counted(table.cells[clocks]) if clocks else np.arange(len(table.cells))
        order = (
            f"the order of {quoted(clocks)}"
            if clocks
            else "the file's order; --time names a column to order by"
        )
        table.notes.append(Note("no_time", 1, f"No column holds dates, so the rows are taken in {order}."))
    else:
        stamps = without_timeless_rows(table, stamps, clocks, list(sources.values()))
        times = (stamps.wall - (0 if stamps.offsets is None else stamps.offsets)).astype(int)
    reader = NumberReader(table, options.decimal, clocks)
    frame = table.cells.rename(columns={source: name for name, source in sources.items()})
    frame = frame.assign(**{name: reader.read(source, required=True) for name, source in sources.items()})
    rows = np.argsort(times, kind="stable")
    return Ordered(frame.iloc[rows], np.unique(times, return_inverse=True)[1][rows], table.notes)


def _counted(cells: pd.DataFrame) -> Ints:
    """Ranks by the numbers in the cells, so that 2021-W9 comes before 2021-W10."""
    texts = (" ".join(map(cell_text, row)) for row in cells.itertuples(index=False))
    keys = [tuple(map(float, re.findall(r"(?:^-)?\d+\.?\d*", text))) for text in texts]
    if () in keys:
        raise CasecastError(
            f"Row {cells.index[keys.index(())]} has no time in {quoted(cells.columns)}; fill it in."
        )
    ranks = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    return np.array([ranks[key] for key in keys])
