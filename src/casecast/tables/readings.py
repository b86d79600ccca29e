"""Series on a regular clock: what every command works from."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from casecast.arrays import Floats, Ints
from casecast.notes import Note
from casecast.tables.grid import Grid
from casecast.tables.options import ReadingOptions
from casecast.tables.spans import Span
from casecast.tables.table import Source

ONLY_SERIES = "all"


@dataclass(frozen=True)
class LastRows:
    """A series' last rows before they were laid on the grid. A column of text holds its texts."""

    step: Span
    instants: Ints
    columns: dict[str, np.ndarray]

    def corrected_by(self, later: LastRows) -> LastRows:
        """Those of a later file, unless that ends sooner and so can only correct the numbers here."""
        if later.instants.max() >= self.instants.max():
            return later
        _, own, given = np.intersect1d(self.instants, later.instants, return_indices=True)
        columns = {name: values.copy() for name, values in self.columns.items()}
        for name in columns.keys() & later.columns.keys():
            if columns[name].dtype == later.columns[name].dtype == float:
                new = later.columns[name][given]
                columns[name][own] = np.where(np.isnan(new), columns[name][own], new)
        return replace(self, columns=columns)


@dataclass(frozen=True)
class Track:
    """One series: a value or NaN for each column at every position from `start` up to `stop`."""

    start: int
    stop: int
    columns: dict[str, Floats]
    # For use worked out from a running total: the position from which each value could be known.
    known_from: dict[str, Ints] = field(default_factory=dict)
    last_rows: LastRows | None = None  # only if the next file may need them
    blanks_erase: bool = False  # what a model has stored at their times; a file's blanks leave it

    def window(self, column: str, start: int, stop: int) -> Floats:
        """A copy of the values at these positions, NaN outside the track."""
        values = np.full(stop - start, np.nan)
        low, high = max(start, self.start), min(stop, self.stop)
        if low < high and column in self.columns:
            values[low - start : high - start] = self.columns[column][low - self.start : high - self.start]
        return values

    def extent(self, column: str) -> tuple[int, int] | None:
        """The position of the column's first value, and the position after its last."""
        present = ~np.isnan(self.columns[column])
        if not present.any():
            return None
        return self.start + int(present.argmax()), self.stop - int(present[::-1].argmax())

    def before(self, origin: int) -> Track:
        """The track as it stood at `origin`."""
        count = max(min(origin, self.stop) - self.start, 0)
        columns = {name: values[:count] for name, values in self.columns.items()}
        for name, known_from in self.known_from.items():
            columns[name] = np.where(known_from[:count] <= origin, columns[name], np.nan)
        return Track(self.start, self.start + count, columns)


@dataclass(frozen=True)
class Readings:
    """A table as casecast read it. `frame` is the clean table, and `notes` list every repair."""

    grid: Grid
    tracks: dict[str, Track]
    targets: list[str]
    labels: dict[str, list[str]]  # for each column of text, what its values number
    options: ReadingOptions
    notes: list[Note] = field(default_factory=list)
    series_column: str | None = None
    series_values: dict[str, object] = field(default_factory=dict)  # the names as the table typed them
    source: Source | None = None

    @property
    def columns(self) -> list[str]:
        return [name for track in list(self.tracks.values())[:1] for name in track.columns]

    @cached_property
    def frame(self) -> pd.DataFrame:
        """A row for every step of every series; `time` is the start of the row's interval."""
        tracks = self.tracks.values()
        columns = {"time": self.grid.times(np.concatenate([np.arange(t.start, t.stop) for t in tracks]))}
        if self.series_column is not None:
            names = pd.Index([self.series_values.get(name, name) for name in self.tracks])
            columns[self.series_column] = names.repeat([track.stop - track.start for track in tracks])
        for name in self.columns:
            values = np.concatenate([track.columns[name] for track in tracks])
            columns[name if name != "time" else "time (2)"] = self.as_typed(name, values)
        return pd.DataFrame(columns, copy=False)

    def as_typed(self, column: str, values: Floats) -> np.ndarray:
        if column not in self.labels:
            return values
        return np.asarray(
            np.array([*self.labels[column], None], object)[np.nan_to_num(values, nan=-1).astype(int)]
        )

    def before(self, origin: int) -> Readings:
        return replace(self, tracks={name: track.before(origin) for name, track in self.tracks.items()})

    def sha256(self) -> str:
        """Of the file, or else of the table as it was read."""
        if self.source:
            return self.source.sha256
        return hashlib.sha256(pd.util.hash_pandas_object(self.frame).to_numpy().tobytes()).hexdigest()

    def named(self, series: str) -> str | None:
        """How notes refer to a series: not at all when there is only one."""
        return series if self.series_column is not None else None
