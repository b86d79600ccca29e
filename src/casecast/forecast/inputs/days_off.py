"""Which days are a series' weekend, and which special days it treats like one."""

from collections import defaultdict
from itertools import combinations

import numpy as np

from casecast.arrays import Bools, Floats, Ints, present_mean, ratio, trailing_mean
from casecast.forecast.calendar import weekdays
from casecast.forecast.task import Task
from casecast.tables.readings import Track
from casecast.tables.spans import DAY

_PARTS_OF_A_DAY = 12
_PRIOR_VARIANCE = 0.1  # of an occasion's rest, around what the calendar expects


def learn_days_off(
    track: Track, standard: Floats, task: Task
) -> tuple[list[int], dict[str, float], list[str]]:
    """The weekdays of the weekend, each occasion's rest, and the flags that mark days off."""
    if task.horizon.step.mean_seconds > DAY:
        return [], {}, []
    days, courses = _daily_courses(track, standard, task)
    weekend = _own_weekend(days, courses, task.calendar.weekend)
    rest = _rest_on_occasions(days, courses, task, weekend)
    return weekend, rest, _flags_of_days_off(track, standard, task, weekend)


def _own_weekend(days: Ints, courses: Floats, usual: list[int]) -> list[int]:
    """The calendar's, unless other weekdays stand apart far more clearly, as a museum's Mondays do."""
    whole = np.isfinite(courses.sum(axis=1))
    if whole.sum() < 21:
        return usual
    on_weekday, x = (
        weekdays(days[whole]) == np.arange(7)[:, None],
        courses[whole] - courses[whole].mean(axis=0),
    )
    choices = [usual, *(list(each) for count in (1, 2, 3) for each in combinations(range(7), count))]
    chosen = np.array([[day in choice for day in range(7)] for choice in choices]) * 1.0
    totals, counts = chosen @ (on_weekday @ x), chosen @ on_weekday.sum(axis=1)
    explained = ratio((totals * totals).sum(axis=1), counts * (1 - counts / len(x)) * (x * x).sum(), 0)
    is_clear = explained.max() > 1.5 * explained[0] + 0.05 + 5 / len(x)
    return choices[explained.argmax()] if is_clear else usual


def _flags_of_days_off(track: Track, standard: Floats, task: Task, weekend_days: list[int]) -> list[str]:
    """Of the events, and the known columns of 0 and 1."""
    days = task.grid.wall(np.arange(track.start, track.stop)) // DAY
    flags: dict[str, Bools] = {name: np.isin(days, dates) for name, dates in task.calendar.events.items()}
    for name in task.known:
        values = track.columns[name]
        if name not in task.labels and ((values == 0) | (values == 1) | np.isnan(values)).all():
            flags[name] = values == 1
    if not flags:
        return []
    level = standard - trailing_mean(standard, 14 * task.horizon.cycle)
    weekend = np.isin(weekdays(days), weekend_days)
    chosen = []
    for name, flag in flags.items():
        working, resting, flagged = (
            present_mean(level[part]) for part in (~weekend & ~flag, weekend, ~weekend & flag)
        )
        whole_days = flag.sum() > 0.4 * task.horizon.cycle * len(np.unique(days[flag]))
        if whole_days and abs(working - resting) > 0.2 and (working - flagged) / (working - resting) > 0.5:
            chosen.append(name)
    return chosen


def _rest_on_occasions(days: Ints, courses: Floats, task: Task, weekend_days: list[int]) -> dict[str, float]:
    """From 0 to 1. A regression tells weekends by their course; what it says of an occasion is its rest.

    Empty for a series whose weekends cannot be told.
    """
    occasions, weekend = task.calendar.occasions(days[0], days[-1]), np.isin(weekdays(days), weekend_days)
    whole = np.isfinite(courses.sum(axis=1))
    ordinary = whole & ~np.isin(days, list(occasions))
    if min((ordinary & weekend).sum(), (ordinary & ~weekend).sum()) < 8:
        return {}
    x = courses[ordinary] - courses[ordinary].mean(axis=0)
    gram = x.T @ x
    penalty = (0.03 * gram.diagonal().mean() + 1e-9) * np.eye(len(gram))
    scores = courses @ np.linalg.solve(gram + penalty, x.T @ weekend[ordinary])
    working, resting = (scores[ordinary & kind].mean() for kind in (~weekend, weekend))
    if resting - working < 0.2:
        return {}
    rest = (scores - working) / (resting - working)
    noise = (rest - weekend)[ordinary].var() / _PRIOR_VARIANCE
    seen = defaultdict(list)
    for day, occasion in occasions.items():
        if whole[day - days[0]] and not weekend[day - days[0]]:
            seen[occasion].append(np.clip(rest[day - days[0]], -0.2, 1.2))
    return {
        occasion.name: float(np.clip((noise * occasion.rest + sum(rests)) / (noise + len(rests)), 0, 1))
        for occasion, rests in seen.items()
    }


def _daily_courses(track: Track, values: Floats, task: Task) -> tuple[Ints, Floats]:
    """The days, and by (day, part) the mean less the level of the last weeks."""
    wall, parts = task.grid.wall(np.arange(track.start, track.stop)), min(task.horizon.cycle, _PARTS_OF_A_DAY)
    days = np.arange(wall[0] // DAY, wall[-1] // DAY + 1)
    seconds = wall - days[0] * DAY
    cells, present = (seconds * parts // DAY).clip(0), ~np.isnan(values)
    size = (seconds[-1] // DAY + 1) * parts
    totals, counts = (np.bincount(cells[present], each, size)[:size] for each in (values[present], None))
    means = ratio(totals, counts).reshape(-1, parts)
    return days, means - trailing_mean(present_mean(means, axis=1), 21)[:, None]
