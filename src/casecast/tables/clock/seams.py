"""Where one file ends and the next begins, neither alone may hold a whole step.

That is so for a running total, and for periods of `--every`. So a series keeps its last rows as they were
given, and they are put before those of its next file.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from casecast.arrays import Ints
from casecast.tables.cells.rows import Rows
from casecast.tables.cells.series_names import spelling
from casecast.tables.clock.slots import Slots
from casecast.tables.clock.timing import Timed
from casecast.tables.readings import LastRows


def last_rows(timed: Timed, rows: Rows, slots: Slots) -> dict[str, LastRows]:
    """Of each series, the rows with readings in its last two steps, so that one of those is whole."""
    places = np.flatnonzero(timed.filled)
    latest = slots.last_of(timed.series, timed.filled)
    places = places[slots.of_row[places] >= latest[timed.series[places]] - 1]

    def typed(name: str, chosen: Ints) -> np.ndarray:
        values = timed.columns[name][chosen]
        if name not in rows.labels:
            return values
        return np.asarray(np.array([*rows.labels[name], ""])[np.nan_to_num(values, nan=-1).astype(int)])

    names = list(rows.series_values)
    return {
        names[timed.series[chosen[0]]]: LastRows(
            timed.spacing.step, timed.instants[chosen], {name: typed(name, chosen) for name in timed.columns}
        )
        for chosen in (
            places[each] for each in pd.Series(places).groupby(timed.series[places]).indices.values()
        )
    }


def after_last_rows(timed: Timed, rows: Rows, earlier: Mapping[str, LastRows]) -> Timed:
    """With those of the `earlier` rows that precede a series' own. New categories join `rows.labels`."""
    if not earlier:
        return timed
    names, by_spelling = list(rows.series_values), {spelling(name): each for name, each in earlier.items()}
    parts = []
    for number, first in zip(*timed.first_instants(), strict=True):
        last = earlier.get(names[number]) or by_spelling.get(spelling(names[number]))
        if last and (last.step == timed.spacing.step or not timed.spacing.regular):
            kept = last.instants < first
            columns = {name: _as_read(last, name, rows)[kept] for name in timed.columns}
            parts.append(
                (last.instants[kept], np.full(kept.sum(), number), np.ones(kept.sum(), bool), columns)
            )
    instants, series, filled, all_columns = zip(
        *parts, (timed.instants, timed.series, timed.filled, timed.columns), strict=True
    )
    return replace(
        timed,
        instants=np.concatenate(instants),
        series=np.concatenate(series),
        filled=np.concatenate(filled),
        columns={name: np.concatenate([each[name] for each in all_columns]) for name in timed.columns},
    )


def _as_read(last: LastRows, name: str, rows: Rows) -> np.ndarray:
    values = last.columns.get(name)
    if values is None or (values.dtype.kind == "U") != (name in rows.labels):
        return np.full(len(last.instants), np.nan)
    if name not in rows.labels:
        return values
    labels = rows.labels[name] = list(dict.fromkeys([*rows.labels[name], *filter(None, values.tolist())]))
    return np.asarray(np.where(values == "", np.nan, pd.Index(labels).get_indexer(pd.Index(values))))
