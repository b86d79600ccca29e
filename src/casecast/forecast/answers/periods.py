"""Totals, peaks and chances over stretches of the horizon, read from whole paths."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from casecast.arrays import Floats
from casecast.errors import CasecastError
from casecast.forecast.issuing.outlook import Outlook
from casecast.tables.spans import DAY, SpanLike, count_steps

MEASURES: dict[str, Callable[..., Any]] = {"mean": np.mean, "total": np.sum, "peak": np.max}


def periods(outlook: Outlook, over: SpanLike | None = None) -> list[slice]:
    """Whole stretches of `over` from the horizon's start.

    By default they are days, of which the last may be cut short, or else the whole horizon.
    """
    grid, horizon = outlook.task.grid, outlook.task.horizon
    steps = horizon.steps_from(outlook.origin, grid)
    if over is None:
        length = min(horizon.cycle, horizon.steps) if horizon.cycle > 1 else horizon.steps
    else:
        length = count_steps(over, grid.step, "over")
    if not 1 <= length <= horizon.steps:
        raise CasecastError(
            f"over={over!r} does not fit in the horizon of {horizon.steps} steps; shorten it."
        )
    edges = np.arange(0, steps + 1, length)
    if horizon.whole_days and horizon.cycle > 1 and length * grid.step.seconds % DAY == 0:
        wall = grid.wall(outlook.origin + horizon.gap + np.arange(steps + 1))
        count = horizon.steps // length
        edges = np.searchsorted(
            np.maximum.accumulate(wall), wall[0] + np.arange(count + 1) * length * grid.step.seconds
        )
    edges = np.append(edges, steps) if over is None else edges
    places = np.searchsorted(outlook.leads, edges).tolist()
    return [slice(start, stop) for start, stop in pairwise(places) if start < stop] or [
        slice(0, len(outlook.leads))
    ]


def measured(values: Floats, period: slice, of: str) -> Floats:
    return np.asarray(MEASURES[of](values[..., period], axis=-1))


def summary(outlook: Outlook, period: slice) -> dict[str, Any]:
    grid, positions = outlook.task.grid, outlook.positions[period]
    row: dict[str, Any] = {"time": grid.time(positions[0]), "end": grid.time(positions[-1] + 1)}
    for of in MEASURES:
        median, low, high = np.quantile(measured(outlook.paths, period, of), [0.5, 0.1, 0.9])
        row |= {of: median, f"{of}_q10": low, f"{of}_q90": high}
    peaks = outlook.paths[:, period].argmax(axis=1)
    likeliest = np.bincount(peaks).argmax()
    return row | {
        "peak_time": grid.time(positions[likeliest]),
        "peak_time_chance": (peaks == likeliest).mean(),
    }
