"""Columns of numbers in time order, without a grid: rows stay as the table has them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from casecast.arrays import Ints
from casecast.notes import Note
from casecast.tables.numbers import NumberReader
from casecast.tables.options import ReadingOptions
from casecast.tables.rows import chosen_rows, without_timeless_rows
from casecast.tables.table import Table, find_name
from casecast.tables.time_columns import NoTimeError, read_time


@dataclass(frozen=True)
class Ordered:
    frame: pd.DataFrame  # indexed by the table's row numbers
    turns: Ints  # 0, 1, 2 and so on; rows of one time share a turn
    notes: list[Note]


def read_ordered(table: Table, columns: list[str], options: ReadingOptions) -> Ordered:
    table = replace(table, cells=chosen_rows(table.cells, options.where), notes=list(table.notes))
    sources = {name: find_name(name, table.cells.columns) for name in columns}
    try:
        stamps, clocks = read_time(table, options.time, options.date_order, set(sources.values()))
    except NoTimeError:
        times, clocks = np.arange(len(table.cells)), []
        table.notes.append(
            Note("no_time", 1, "No column holds dates, so the rows are taken in the file's order.")
        )
    else:
        stamps = without_timeless_rows(table, stamps, clocks, list(sources.values()))
        times = (stamps.wall - (0 if stamps.offsets is None else stamps.offsets)).astype(int)
    reader = NumberReader(table, options.decimal, clocks)
    frame = table.cells.rename(columns={source: name for name, source in sources.items()})
    frame = frame.assign(**{name: reader.read(source, required=True) for name, source in sources.items()})
    order = np.argsort(times, kind="stable")
    return Ordered(frame.iloc[order], np.unique(times, return_inverse=True)[1][order], table.notes)
