"""A closure that has ended, such as a school's summer. It fills the last weeks and says nothing of the next.

Members see too few such returns to learn them, and the pretrained network reads too few weeks to know
which level is the normal one.
"""

import numpy as np

from casecast.arrays import Ints, present_mean
from casecast.forecast.cases import DOUBTS_IN_BAND
from casecast.forecast.ensemble.question import Question
from casecast.forecast.horizon import Horizon
from casecast.forecast.inputs.on_timeline import PRETRAINED, RESPONSE, OnTimeline
from casecast.forecast.inputs.recipe import Recipe
from casecast.forecast.opinions.network import as_opinion
from casecast.forecast.opinions.opinion import Opinion
from casecast.forecast.pretrained.forecasts import pretrained_forecasts
from casecast.forecast.pretrained.seasons import with_seasons
from casecast.tables.readings import Track
from casecast.tables.spans import DAY

_DAYS_READ = 35
_FEWEST_DAYS_BACK, _FEWEST_DAYS_CLOSED = 2, 5  # working days
_LEAST_DEPTH = 6  # in usual changes from one working day to the next
_NORMAL, _NEAR = 0.7, 0.3  # a quantile of all days' means, and a share of the closure's depth


def opinion_after_closure(question: Question) -> Opinion | None:
    """The network's, as if the closed days had no readings. It takes its own vote and most others."""
    case, track, recipe, horizon = question.case, question.track, question.recipe, question.horizon
    placed, origin = case.placed, question.origin
    # A series that known columns drive has its lulls from them.
    is_driven = recipe.is_swayed or question.weights.get(RESPONSE, 0) > 0.5
    if placed is None or is_driven or not recipe.is_weekly or horizon.step.mean_seconds > DAY:
        return None
    rows, level, depth = _lull(placed)
    if not len(rows) or abs(level - _normal_level(track, origin, recipe, horizon)) > _NEAR * depth:
        return None
    values = placed.timeline.target.copy()
    values[rows] = np.nan
    median, band = with_seasons(*pretrained_forecasts(placed, values), track, recipe, horizon, case.origins)
    return as_opinion(median, band / DOUBTS_IN_BAND, (2 + question.weights[PRETRAINED]) / 3)


def _lull(placed: OnTimeline) -> tuple[Ints, float, float]:
    """The rows of the working days that lay far below the latest ones, the latest level, and how far."""
    timeline, per_day = placed.timeline, DAY // placed.timeline.row_seconds
    end = int(placed.origins[0]) - timeline.start
    rows: Ints = np.arange(end - _DAYS_READ * per_day, end).reshape(_DAYS_READ, per_day)
    means = present_mean(timeline.target[rows], axis=1)
    is_working = timeline.calendar[rows, 0].mean(axis=1) < 0.25
    is_working &= ~np.isnan(means)
    rows, means = rows[is_working], means[is_working]
    if len(means) < _FEWEST_DAYS_BACK + _FEWEST_DAYS_CLOSED:
        return rows[:0], 0, 0
    level, changes = float(means[-_FEWEST_DAYS_BACK:].min()), abs(np.diff(means))
    low = means[means < level - _LEAST_DEPTH * float(np.median(changes))]
    if len(low) < _FEWEST_DAYS_CLOSED:
        return rows[:0], 0, 0
    depth = level - float(np.median(low))
    return rows[means < level - depth / 2], level, depth


def _normal_level(track: Track, origin: int, recipe: Recipe, horizon: Horizon) -> float:
    values = track.window(recipe.target, origin - horizon.year * horizon.cycle, origin)
    means = present_mean(recipe.scale.apply(values).reshape(horizon.year, -1), axis=1)
    return float(np.nanquantile(means, _NORMAL))
