"""Rows of one series that carry the same time."""

import numpy as np
import pandas as pd

from casecast.arrays import Bools, Floats, Ints
from casecast.errors import CasecastError
from casecast.notes import Note, counted, quoted
from casecast.tables.cells.rows import Rows
from casecast.tables.table import encode
from casecast.tables.zones import to_wall


def merge_repeats(rows: Rows, instants: Ints, usable: Bools, zone: str | None) -> Bools:
    """Average each time's rows into its first, in place. Returns the rows to keep."""
    keys = rows.series.astype("int64") * 2**36 + instants
    if (np.diff(keys) > 0).all():
        return usable
    sharing = np.flatnonzero(usable)[pd.Index(keys[usable]).duplicated(keep=False)]
    if not len(sharing):
        return usable
    groups = pd.DataFrame({name: values[sharing] for name, values in rows.columns.items()}).groupby(
        keys[sharing]
    )
    compared = rows.targets or list(rows.columns)
    differ = (groups[compared].transform("max") > groups[compared].transform("min")).any(axis=1).to_numpy()
    if differ.sum() > max(0.05 * usable.sum(), 8) or differ.sum() == usable.sum():
        raise _several_series(rows, keys, sharing[differ])
    for name, values in rows.columns.items():
        merged: Floats = values.copy()
        merged[sharing] = groups[name].transform("first" if name in rows.labels else "mean")
        rows.columns[name] = merged
    later = groups.cumcount().to_numpy() > 0
    keep = usable.copy()
    keep[sharing[later]] = False

    if count := int((later & ~differ).sum()):
        rows.notes.append(
            Note("duplicates", count, f"Dropped {counted(count, 'row')} repeating an earlier one.")
        )
    if len(clashes := sharing[later & differ]):
        hours = to_wall(instants[clashes], zone) // 3600 % 24
        cure = (
            "; if the clock went back there, give --timezone to keep both"
            if zone is None and hours.max() <= 3
            else ""
        )
        message = (
            f"Averaged {counted(len(clashes), 'reading')} with another of the same time, "
            f"first in row {rows.numbers[clashes[0]]}{cure}."
        )
        rows.notes.append(Note("conflicting_duplicates", len(clashes), message))
    return keep


def _several_series(rows: Rows, keys: Ints, clashing: Ints) -> CasecastError:
    """Name the column that tells the rows apart."""
    cells = rows.table.cells.iloc[clashing]
    times = keys[clashing]
    first = cells.index[times == times[0]]
    cause = f"Many times have several readings, as in rows {first[0]} and {first[1]}"
    telling = {}
    for name in cells.columns.difference([*rows.time_columns, *rows.targets], sort=False):
        codes, texts = encode(cells[name])
        parts = len(pd.MultiIndex.from_arrays([times, codes]).unique())
        if (
            parts > 1.5 * len(np.unique(times))
            and len(texts) <= 4 * np.unique(times, return_counts=True)[1].max()
        ):
            telling[name] = (parts, -len(texts), texts)
    if not telling:
        return CasecastError(
            f"{cause}; name all the columns that give the time with --time, or remove the repeats."
        )
    name = max(telling, key=lambda name: telling[name][:2])
    texts = telling[name][2]
    forecast_each = "" if rows.series_column else f"give --series {name!r} to read each, or "
    return CasecastError(
        f"{cause}, told apart by {name!r} ({quoted(texts, 5)}); {forecast_each}"
        f"choose one with --where {f'{name}={texts[0]}'!r}."
    )
