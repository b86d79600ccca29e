"""Air quality indices for PM2.5 in µg/m³. docs/monitor.md gives each table's source."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from casecast.arrays import Floats
from casecast.tables.spans import COMPLETE


@dataclass(frozen=True)
class Band:
    name: str
    colour: str
    number: int | None = None


@dataclass(frozen=True)
class Index:
    title: str
    tops: list[float]  # each band's highest concentration, after rounding
    names: list[str]
    colours: list[str]
    current: Callable[[Floats], float]  # the concentration that it reports, from hourly means up to now
    rounded: Callable[[float], float] = float
    number: Callable[[float], int] | None = None

    def band(self, concentration: float) -> Band | None:
        if math.isnan(concentration):
            return None
        value = self.rounded(max(concentration, 0))
        place = bisect_left(self.tops, value)
        return Band(self.names[place], self.colours[place], self.number(value) if self.number else None)


def nowcast(hours: Floats) -> float:
    """The US EPA's mean of twelve hours, which leans on the latest as far as the air is changing."""
    recent = hours[::-1][:12]
    ages = np.flatnonzero(np.isfinite(recent))
    if (ages < 3).sum() < 2:
        return math.nan
    values = recent[ages]
    weight = max(float(values.min() / values.max()), 0.5) if values.max() > 0 else 1
    return float(np.average(values, weights=weight**ages))


def _last_hour(hours: Floats) -> float:
    return float(hours[-1])


def _last_day(hours: Floats) -> float:
    known = hours[-24:][np.isfinite(hours[-24:])]
    return float(known.mean()) if len(known) >= COMPLETE * 24 else math.nan


def _us_number(value: float) -> int:
    # Above the last row its slope goes on.
    tops, numbers = [-0.1, 9.0, 35.4, 55.4, 125.4, 225.4, 325.4], [-1, 50, 100, 150, 200, 300, 500]
    row = min(bisect_left(tops, value), len(tops) - 1)
    low, first = tops[row - 1] + 0.1, numbers[row - 1] + 1
    return math.floor(first + (numbers[row] - first) * (value - low) / (tops[row] - low) + 0.5 + 1e-9)


def _chinese(year: int, second_top: int) -> Index:
    tops = [35.0, second_top, 115, 150, 250]
    numbers = [0, 50, 100, 150, 200, 300, 400, 500]
    return Index(
        f"China's PM2.5 sub-index (HJ 633-{year})",
        tops,
        ["Excellent", "Good", "Light pollution", "Moderate pollution", "Heavy pollution", "Severe pollution"],
        ["#00e400", "#ffff00", "#ff7e00", "#ff0000", "#99004c", "#7e0023"],
        _last_hour,
        round,
        lambda value: math.ceil(np.interp(value, [0, *tops, 350, 500], numbers) - 1e-9),
    )


INDICES = {
    "us-epa-2024": Index(
        "US AQI (2024), by NowCast",
        [9.0, 35.4, 55.4, 125.4, 225.4],
        ["Good", "Moderate", "Unhealthy for Sensitive Groups", "Unhealthy", "Very Unhealthy", "Hazardous"],
        ["#00e400", "#ffff00", "#ff7e00", "#ff0000", "#8f3f97", "#7e0023"],
        nowcast,
        lambda value: math.floor(value * 10 + 1e-9) / 10,
        _us_number,
    ),
    "china-2026": _chinese(2026, 60),
    "china-2012": _chinese(2012, 75),
    "eu-2024": Index(
        "European index (2024)",
        [5, 15, 50, 90, 140],
        ["Good", "Fair", "Moderate", "Poor", "Very poor", "Extremely poor"],
        ["#50f0e6", "#50ccaa", "#f0e641", "#ff5050", "#960032", "#7d2181"],
        _last_hour,
    ),
    "who-2021": Index(
        "WHO 2021 levels for the 24-hour mean",
        [15, 25, 37.5, 50, 75],
        [
            "Within the guideline",
            *(f"Within interim target {number}" for number in (4, 3, 2, 1)),
            "Above every target",
        ],
        ["#4daf7c", "#c8dd5a", "#ffd23f", "#f58b33", "#e0403a", "#7e0023"],
        _last_day,
    ),
}
