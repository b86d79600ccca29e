"""Means that come from a stuck sensor, and not from the air or the load."""

import numpy as np

from casecast.arrays import Floats, Ints, runs
from casecast.tables.health import find_stuck
from casecast.tables.spans import DAY, HOUR, Span

CLEAN_AIR = 15  # µg/m³; above this, no sound sensor's next reading is at its floor or below zero
_AFTER_A_DROP, _LONGEST_CALM = 6 * HOUR, 2 * DAY


def is_dust(quantity: str) -> bool:
    return quantity.startswith("pm")


def without_stuck(values: Floats, step: Span, quantity: str) -> Floats:
    sound = values.copy()
    if np.isfinite(values).any():
        for find in [find_stuck, _find_failed] if is_dust(quantity) else [find_stuck]:
            for start, length in zip(*find(values, step), strict=True):
                sound[start : start + length] = np.nan
    return sound


def _find_failed(values: Floats, step: Span) -> tuple[Ints, Ints]:
    """A dust sensor without its fan or laser reads its floor. Clean air does not, at once or for days."""
    starts, repeats = runs(values[1:] == values[:-1])
    seconds = (repeats + 1) * step.seconds
    # The step just before may be part sound and part failed.
    before = np.fmax(values[(starts - 1).clip(0)], values[(starts - 2).clip(0)])
    dropped = (before > values[starts] + CLEAN_AIR) & (seconds >= _AFTER_A_DROP)
    failed = dropped | (seconds >= _LONGEST_CALM)
    return starts[failed], repeats[failed] + 1
