"""A second opinion on passing a limit, from trees grown for that one question.

Pollution without a weather forecast turns on combinations of signs, such as a falling pressure in damp air,
which the members' shared inputs show poorly. Where there is a routine or a known column, the paths do better.
"""

import hashlib
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtr

from casecast.arrays import Floats, Ints, last_present, present_mean, ratio, trailing_mean
from casecast.forecast.issuing.outlook import Outlook
from casecast.forecast.task import Task
from casecast.tables.readings import Track
from casecast.tables.spans import COMPLETE, DAY

if TYPE_CHECKING:  # slow to import, and few forecasts need it
    import lightgbm

_FEWEST_DAYS, _MOST_DAYS, _DAYS_BETWEEN_FITS = 200, 1500, 28
_FEWEST_OF_EACH, _MOST_COLUMNS, _MOST_PERIODS_AHEAD = 20, 16, 3
_NEARBY_HOURS = (-4, -2, 0, 2, 4)  # origins at these teach much the same
_SOFTNESS = 0.2  # a mean within about this share of the limit counts as partly above it
_ROUNDS = 400
_SETTINGS = {
    "objective": "cross_entropy",
    "learning_rate": 0.06,
    "num_leaves": 8,
    "min_data_in_leaf": 50,
    "feature_fraction": 0.3,
    "extra_trees": True,
    "max_bin": 63,
    "num_threads": 1,
    "deterministic": True,
    "force_row_wise": True,
    "verbose": -1,
}


@dataclass(frozen=True)
class _Question:
    """Equal questions share their trees. `history` ends at the forecast's time of day."""

    digest: bytes
    target: str
    edge: float
    ahead: int
    steps: int
    history: Track = field(compare=False)
    task: Task = field(compare=False)


def direct_chance(outlook: Outlook, edge: float, start: int, stop: int) -> float:
    """That the mean from `start` to `stop` is above `edge`; NaN where the trees have nothing to add."""
    task, recipe, origin, cycle = outlook.task, outlook.recipe, outlook.origin, outlook.task.horizon.cycle
    like_pollution = recipe.scale.shift is not None and recipe.naive_cycles == 1 and not task.known
    until = origin - origin // cycle % _DAYS_BETWEEN_FITS * cycle
    first = max(outlook.track.start, until - _MOST_DAYS * cycle)
    near = 0 <= start - origin < _MOST_PERIODS_AHEAD * (stop - start) and stop - start > 1
    if not (like_pollution and near and edge > 0 and cycle > 1 and until - first >= _FEWEST_DAYS * cycle):
        return np.nan
    names = list(dict.fromkeys([outlook.target, *task.targets, *task.past]))[:_MOST_COLUMNS]
    history, recent = (
        Track(low, high, {name: outlook.track.window(name, low, high) for name in names})
        for low, high in ((first, until), (origin - 9 * cycle, origin))
    )
    digest = hashlib.sha256(
        np.array(list(history.columns.values())).tobytes() + repr((task.grid, until, names)).encode()
    )
    question = _Question(digest.digest(), outlook.target, edge, start - origin, stop - start, history, task)
    if (learned := _learned(question)) is None:
        return np.nan
    trees, meanings = learned
    return float(trees.predict(_signs(question, recent, np.array([9 * cycle]), meanings), num_threads=1)[0])


@lru_cache(32)
def _learned(question: _Question) -> tuple[lightgbm.Booster, dict[str, Floats]] | None:
    import lightgbm

    history, cycle, reach = question.history, question.task.horizon.cycle, question.ahead + question.steps
    values = history.columns[question.target]
    nearby = np.unique(np.array(_NEARBY_HOURS) * cycle // 24)
    origins = (np.arange(len(values), cycle, -cycle)[:, None] + nearby).ravel()
    origins = origins[origins + reach <= len(values)]
    periods = values[origins[:, None] + np.arange(question.ahead, reach)]
    whole = np.isfinite(periods).mean(axis=1) >= COMPLETE
    origins, distance = origins[whole], _distance(present_mean(periods[whole], axis=1), question.edge)
    if min((distance > 0).sum(), (distance < 0).sum()) < _FEWEST_OF_EACH * len(nearby):
        return None
    # A text, such as a wind's direction, stands for the change that has followed it.
    change, meanings = np.nan_to_num(distance - _distance(values[origins - 1], question.edge)), {}
    for name in history.columns.keys() & question.task.labels:
        codes = np.nan_to_num(history.columns[name][origins - 1], nan=-1).astype(int) + 1
        meanings[name] = np.append(ratio(np.bincount(codes, change), np.bincount(codes) + 10)[1:], np.nan)
    data = lightgbm.Dataset(
        _signs(question, history, origins, meanings), ndtr(distance / _SOFTNESS), params=_SETTINGS
    )
    return lightgbm.train(_SETTINGS, data, _ROUNDS), meanings


def _signs(question: _Question, track: Track, origins: Ints, meanings: dict[str, Floats]) -> Floats:
    """Each column's level and recent course before each origin, which is counted from the track's start."""
    cycle, last, signs = question.task.horizon.cycle, origins - 1, []
    for name, values in track.columns.items():
        if name in meanings:
            values = meanings[name][
                np.nan_to_num(values, nan=-1).astype(int).clip(max=len(meanings[name]) - 1)
            ]
        elif name == question.target:
            values = _distance(values, question.edge)
        latest = last_present(np.isfinite(values))
        values = np.where(np.arange(len(values)) - latest <= cycle // 4, values[latest], np.nan)
        values[latest < 0] = np.nan
        means = [trailing_mean(values, length)[last] for length in (max(cycle // 4, 1), cycle, 7 * cycle)]
        signs += [values[last], *means, *(values[last] - mean for mean in means)]
        signs.append(values[last] - values[(last - cycle).clip(0)])
    wall = question.task.grid.wall(track.start + origins)
    season = 2 * np.pi * wall / (365.25 * DAY)
    return np.column_stack([*signs, np.sin(season), np.cos(season), (wall + DAY // 2) % DAY])


def _distance(values: Floats, edge: float) -> Floats:
    return np.asarray(np.log((values.clip(0) + 0.1 * edge) / (1.1 * edge)))
