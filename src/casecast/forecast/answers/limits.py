"""Limits, the chance of passing one over its own averaging period, and how warnings would have done."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from casecast.arrays import Floats, present_mean
from casecast.errors import CasecastError
from casecast.forecast.answers.exceedance import direct_chance
from casecast.forecast.issuing.outlook import Outlook
from casecast.tables.grid import Grid
from casecast.tables.spans import COMPLETE, DAY, Span, count_steps

WARN_AT = 0.5


@dataclass(frozen=True)
class Limit:
    """A mean over `period` passes it when above `value`, after any rounding that its standard asks for."""

    name: str
    value: float
    period: str | None = None  # a single step if none; "day" runs from local midnight
    rounding: float = 0  # how far above the value a mean is still rounded down to it

    @classmethod
    def parse(cls, text: str | float | Limit) -> Limit:
        if isinstance(text, Limit):
            return text
        name = "".join(str(text).lower().split())
        if name in STANDARDS:
            return STANDARDS[name]
        number, _, period = name.partition("/")
        if not np.isfinite(value := pd.to_numeric(number, errors="coerce")):
            raise CasecastError(
                f"{text!r} is not a limit; write one like 75/24h or 50/day, or one of {', '.join(STANDARDS)}."
            )
        if period not in ("", "day"):
            Span.parse(period, "the limit's period")
        return cls(name, float(value), period or None)

    def __str__(self) -> str:
        what = (
            "a reading"
            if self.period is None
            else f"the {'daily' if self.period == 'day' else self.period} mean"
        )
        return f"{what} above {self.value:g}" + (f" ({self.name})" if self.name in STANDARDS else "")

    def steps(self, step: Span) -> int:
        return (
            1
            if self.period is None
            else count_steps("1d" if self.period == "day" else self.period, step, "the limit's period")
        )

    def passed(self, values: Floats) -> Floats:
        """1 or 0 for the mean along the last axis, and NaN where too many readings are missing."""
        mean = present_mean(values, axis=-1).round(9)
        above = mean >= self.value + self.rounding if self.rounding else mean > self.value
        return np.where(np.isfinite(values).mean(axis=-1) >= COMPLETE, above, np.nan)

    def periods(self, grid: Grid, first: int, stop: int) -> list[tuple[int, int]]:
        """Those that end between these positions. A day may have begun before the first."""
        steps = self.steps(grid.step)
        if self.period == "day" and steps > 1:
            positions = np.arange(first - 2 * steps, stop + 1)
            edges = positions[1:][np.diff(np.maximum.accumulate(grid.wall(positions) // DAY)) > 0]
        else:
            edges = np.arange(first, stop + 1, steps)
        return [(int(start), int(end)) for start, end in pairwise(edges) if end > first]


STANDARDS = {
    limit.name: limit
    for limit in (
        Limit("us-epa-2024", 35.4, "day", 0.1),
        Limit("china-2026", 60, "day", 0.5 + 1e-9),  # halves go to the even number
        Limit("china-2012", 75, "day", 0.5),
        Limit("eu-2024", 50, "1h"),
        Limit("eu-2030", 25, "day"),
        Limit("who-2021", 15, "day"),
    )
}


class Risk(NamedTuple):
    start: int  # a period's first position
    stop: int  # and the one after its last
    chance: float

    def lies_ahead(self, origin: int) -> bool:
        """Mostly. To score a day that was nearly all measured would flatter the warnings."""
        return self.start + self.stop >= 2 * origin


def chances(outlook: Outlook, limit: Limit) -> list[Risk]:
    """What has been measured of a period counts too. Up to a quarter of it may lie beyond the horizon."""
    if (steps := limit.steps(outlook.task.grid.step)) > outlook.task.horizon.steps:
        raise CasecastError(
            f"The limit's period ({limit.period}) is longer than the horizon; give a longer --horizon."
        )
    positions, found = outlook.positions, []
    reach, cycle = int(positions[-1]) + 1, outlook.task.horizon.cycle
    end = reach + int((1 - COMPLETE) * steps)
    periods = limit.periods(outlook.task.grid, int(positions[0]), end)
    starts, stops = np.array(periods, int).reshape(-1, 2).T
    first = starts.min(initial=min(positions[0], reach - cycle))
    values = np.tile(outlook.track.window(outlook.target, first, end), (len(outlook.paths), 1))
    values[:, positions - first] = outlook.paths
    # Those steps repeat the day before. Left out, an evening's smoke would not count.
    values[:, reach - first :] = values[:, reach - first - cycle + np.arange(end - reach) % cycle]
    by_paths = np.empty(len(periods))
    for length in np.unique(stops - starts):  # days differ at a clock change
        alike = stops - starts == length
        places = starts[alike, None] - first + np.arange(length)
        by_paths[alike] = limit.passed(values[:, places]).mean(axis=0)
    for (start, stop), chance in zip(periods, by_paths.tolist(), strict=True):
        if np.isfinite(chance):
            direct = direct_chance(outlook, limit.value + limit.rounding, start, stop)
            found.append(Risk(start, stop, chance if np.isnan(direct) else (chance + direct) / 2))
    return found


def check_chance(warn_at: float) -> None:
    if not 0 < warn_at <= 1:
        raise CasecastError(
            f"--warn-at {warn_at} is not a chance; give one above 0 and up to 1, such as 0.5."
        )


def warning_scores(chance: Floats, passed: Floats, warn_at: float = WARN_AT) -> dict[str, float]:
    """Over the periods whose outcome is known. The base rate is the share of them that passed."""
    known = np.isfinite(passed)
    warned, happened = chance[known] >= warn_at, passed[known] > 0
    base_rate = float(present_mean(passed))
    return {
        "periods": int(known.sum()),
        "hits": int((warned & happened).sum()),
        "misses": int((~warned & happened).sum()),
        "false_alarms": int((warned & ~happened).sum()),
        "brier": float(present_mean((chance - passed) ** 2)),
        "brier_of_base_rate": base_rate * (1 - base_rate),
    }
