"""Put rows into the slots of a grid, merging those that share one."""

import numpy as np

from casecast.arrays import Bools, Floats, Ints, ratio
from casecast.errors import CasecastError
from casecast.tables import limits
from casecast.tables.grid import Grid


class Slots:
    """All series' slots lie end to end in one array."""

    def __init__(self, grid: Grid, positions: Ints, series: Ints, series_count: int, columns: int) -> None:
        self.starts = np.full(series_count, positions.max())
        stops = np.full(series_count, positions.min())
        np.minimum.at(self.starts, series, positions)
        np.maximum.at(stops, series, positions)
        lengths = np.maximum(stops + 1 - self.starts, 0)
        if lengths.max() > limits.SERIES_SLOTS or lengths.sum() * columns > limits.GRID_CELLS:
            raise CasecastError(
                f"From {grid.label(positions.min())} to {grid.label(positions.max())} at "
                f"{grid.step} the table has {lengths.sum():,} steps of {columns} columns, "
                f"past the limit of {limits.SERIES_SLOTS:,} steps a series or {limits.GRID_CELLS:,} cells; "
                "check those dates, or use a longer --every."
            )
        self.edges = np.concatenate([[0], np.cumsum(lengths)])
        self.size = int(self.edges[-1])
        self.of_row = positions + (self.edges[:-1] - self.starts)[series]
        self.in_order = bool((self.of_row[1:] > self.of_row[:-1]).all())
        self.shared = not self.in_order and bool(np.bincount(self.of_row).max() > 1)

    def positions(self) -> Ints:
        return np.asarray(
            np.arange(self.size) + np.repeat(self.starts - self.edges[:-1], np.diff(self.edges))
        )

    def last_of(self, series: Ints, chosen: Bools) -> Ints:
        """For each series, the last slot that holds a chosen row."""
        latest = np.zeros(len(self.starts), int)
        np.maximum.at(latest, series[chosen], self.of_row[chosen])
        return latest

    def total(self, weights: Floats | Bools) -> Floats:
        return np.bincount(self.of_row, weights, self.size).astype(float)

    def merge(self, values: Floats, how: str) -> Floats:
        """`how` is mean, sum, min, max or last."""
        if self.in_order and self.size == len(values):
            return values.copy()
        merged = np.full(self.size, np.nan)
        present = ~np.isnan(values)
        if not self.shared or how == "last":
            merged[self.of_row[present]] = values[present]
        elif how in ("min", "max"):
            (np.fmin if how == "min" else np.fmax).at(merged, self.of_row, values)
        else:
            counts = self.total(present)
            merged = ratio(self.total(np.where(present, values, 0)), counts if how == "mean" else counts > 0)
        return merged
