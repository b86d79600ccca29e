"""Read series from a file or a DataFrame: typed rows, then the clock, then the grid."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from casecast.tables.cells.rows import Wanted, read_rows
from casecast.tables.clock.gridding import lay_on_grid
from casecast.tables.clock.seams import after_last_rows
from casecast.tables.clock.timing import put_in_time
from casecast.tables.formats.files import table_of
from casecast.tables.grid import Grid
from casecast.tables.options import ReadingOptions
from casecast.tables.readings import LastRows, Readings
from casecast.tables.table import Table


def read_series(
    source: Any,
    target: str | Sequence[str] | None = None,
    *,
    time: str | None = None,
    series: str | None = None,
    where: Mapping[str, object] | None = None,
    sheet: str | None = None,
    timezone: str | None = None,
    stamps: str | None = None,
    every: str | None = None,
    how: str = "mean",
    counter: bool | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
) -> Readings:
    """Read a file ("-" for standard input) or a table onto a regular clock.

    The keywords are the command line's options; see docs/files.md.
    """
    filters = {name: as_names(values) for name, values in (where or {}).items()}
    options = ReadingOptions(
        time, series, filters, sheet, timezone, stamps, every, how, counter, date_order, decimal, header_row
    )
    wanted = Wanted(None if target is None else as_names(target))
    return to_readings(as_table(source, options, wanted), wanted, options)


def as_names(names: object) -> list[str]:
    many = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    return list(dict.fromkeys(map(str, many)))


def as_table(source: Any, options: ReadingOptions, wanted: Wanted) -> Table:
    return table_of(source.frame if isinstance(source, Readings) else source, options, wanted.targets or ())


def to_readings(
    table: Table,
    wanted: Wanted,
    options: ReadingOptions,
    onto: Grid | None = None,
    earlier: Mapping[str, LastRows] | None = None,
) -> Readings:
    """`onto` is a grid that is already settled, as the history's is for a table of future values.

    `earlier` holds the last rows of the table that this one continues, by series.
    """
    rows = read_rows(table, wanted, options)
    timed = after_last_rows(put_in_time(rows, options, onto), rows, earlier or {})
    grid, tracks = lay_on_grid(timed, rows, options, onto and replace(onto, zone=timed.zone))
    return Readings(
        grid,
        tracks,
        rows.targets,
        rows.labels,
        replace(options, habits=rows.table.habits),
        rows.notes,
        rows.series_column,
        rows.series_values,
        table.source,
    )
