"""A forecast in sentences, for the terminal and the report alike."""

from typing import Any

import numpy as np
import pandas as pd

from casecast.forecast.answers.limits import WARN_AT, Limit, chances
from casecast.forecast.answers.periods import measured, periods, summary
from casecast.forecast.ensemble.calibration import MEDIAN
from casecast.forecast.intake.scenarios import Change
from casecast.forecast.issuing.outlook import Outlook
from casecast.notes import figure
from casecast.tables.grid import Grid
from casecast.tables.spans import DAY

_MOST_DAYS_BY_FIRST = 14


def day_name(time: pd.Timestamp, grid: Grid) -> str:
    return str(time.strftime("%B %Y")) if grid.step.months else f"{time:%a} {time.day} {time:%b %Y}"


def moment_name(time: pd.Timestamp, grid: Grid) -> str:
    return day_name(time, grid) + ("" if grid.step.follows_calendar else f" {time:%H:%M}")


def period_name(outlook: Outlook, period: slice) -> str:
    grid, positions = outlook.task.grid, outlook.positions[period]
    first, end = grid.time(positions[0]), grid.time(positions[-1] + 1)
    if grid.step.follows_calendar or (first == first.normalize() and end == end.normalize()):
        return days_name(grid, positions[0], positions[-1])
    return f"{moment_name(first, grid)} to {moment_name(end, grid)}"


def days_name(grid: Grid, first: int, last: int) -> str:
    # A quarter, or a week, ends later than it is dated.
    end = grid.time(last + 1) - pd.DateOffset(days=1) if grid.step.mean_seconds > DAY else grid.time(last)
    return " to ".join(dict.fromkeys(day_name(time, grid) for time in (grid.time(first), end)))


def band(row: dict[str, Any], of: str) -> str:
    return " to ".join(figure(row[f"{of}_{level}"]) for level in ("q10", "q90"))


def main_period(outlook: Outlook) -> slice:
    """The first day of a few, or else the whole horizon."""
    days = periods(outlook)
    return days[0] if len(days) <= _MOST_DAYS_BY_FIRST else slice(0, len(outlook.leads))


def peak_name(outlook: Outlook, period: slice, time: pd.Timestamp) -> str:
    grid, cycle = outlook.task.grid, outlook.task.horizon.cycle
    is_one_day = cycle > 1 and period.stop - period.start < 2 * cycle
    return f"{time:%H:%M}" if is_one_day else moment_name(time, grid)


def answer(outlook: Outlook) -> str:
    period = main_period(outlook)
    row = summary(outlook, period)
    label = "" if outlook.members else f"Simple forecast ({next(iter(outlook.weights))}). "
    start = f"{label}{period_name(outlook, period)}: {outlook.target} should"
    if period.stop == 1:
        return f"{start} be about {figure(row['mean'])}, and is 80% likely to lie from {band(row, 'mean')}."
    when = peak_name(outlook, period, row["peak_time"])
    # Where any step is nearly as likely as another, naming one would mislead.
    when = (
        f" around {when}"
        if row["peak_time_chance"] > np.clip(2 / (period.stop - period.start), 0.05, 0.6)
        else ""
    )
    return (
        f"{start} average {figure(row['mean'])} and peak at {figure(row['peak'])}{when}; "
        f"the peak is 80% likely to lie from {band(row, 'peak')}."
    )


def what_if_sentence(outlook: Outlook, changes: list[Change]) -> str:
    assert outlook.what_if is not None
    change = float((outlook.what_if - outlook.quantiles[:, MEDIAN])[main_period(outlook)].mean())
    way = "lower" if change < 0 else "higher"
    return f"With {' and '.join(map(str, changes))}, it would be {figure(abs(change))} {way} on average."


def range_answer(low: Outlook, high: Outlook) -> str:
    least, most = (figure(each.quantiles[0, MEDIAN]) for each in (low, high))
    return f"{period_name(low, slice(0, 1))}: from {least} ({low.target}) to {most} ({high.target})."


def chance_sentence(outlook: Outlook, threshold: float) -> str:
    period = main_period(outlook)
    peak, mean = (
        percent((measured(outlook.paths, period, of) > threshold).mean()) for of in ("peak", "mean")
    )
    sentence = (
        f"The chance of passing {threshold:,g} is {peak} at some time, and {mean} on average over the period."
    )
    if period.stop == len(outlook.leads):
        return sentence
    ever = percent((outlook.paths.max(axis=1) > threshold).mean())
    return f"{sentence} Over the whole horizon, it is {ever} at some time."


def percent(chance: float) -> str:
    """A few hundred paths cannot prove that something is certain."""
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"


def limit_sentence(outlook: Outlook, limit: Limit, warn_at: float = WARN_AT) -> str:
    if not (found := chances(outlook, limit)):
        return f"Too few readings are known for the chance of {limit}."
    grid, (start, _, chance) = outlook.task.grid, max(found, key=lambda each: each.chance)
    when = moment_name(grid.time(start), grid)
    opening = "Warning: the" if chance >= warn_at else "The"
    sentence = f"{opening} chance of {limit} is highest from {when}, at {chance:.0%}."
    if (untold := found[-1].stop) > outlook.positions[-1]:
        return sentence
    return f"{sentence} The period from {moment_name(grid.time(untold), grid)} needs a longer --horizon."
