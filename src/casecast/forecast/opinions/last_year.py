"""Last year's readings, for a series that repeats them closely, as street lighting does.

In a second year the ledger mostly holds cases with no year behind them, so seasonal naive cannot prove itself
there. The latest readings show it at once.
"""

import numpy as np

from casecast.arrays import Floats, present_mean, ratio
from casecast.forecast.ensemble.calibration import PATH_LEVELS
from casecast.forecast.ensemble.question import Question
from casecast.forecast.opinions.opinion import Opinion
from casecast.forecast.opinions.switches import changing_states
from casecast.tables.spans import DAY

LAST_YEAR = "last year"
_JUDGED_DAYS, _FEWEST_DAYS, _LATEST_DAYS, _LAG_DAYS = 84, 21, 2, 21
_ERRORS = 0.3, 0.6  # last year's over the members': from all of the weight to none
_ODD = 2  # spreads, on average over a day


def last_years_opinion(question: Question, spread: Floats) -> Opinion | None:
    """Its bands are the calibrated ones, as much narrower as its errors have been."""
    track, recipe, horizon = question.track, question.recipe, question.horizon
    cycle, year = horizon.cycle, horizon.year * horizon.cycle
    if recipe.is_swayed or DAY % horizon.step.mean_seconds or not 7 * cycle < horizon.reach <= year:
        return None
    extent = track.extent(recipe.target)
    assert extent is not None
    start = extent[1] - _JUDGED_DAYS * cycle - year
    values = recipe.standard_readings(track, start, extent[1])
    errors = np.abs(values[year:] - values[:-year])
    if np.isfinite(errors).sum() < _FEWEST_DAYS * cycle:
        return None
    # The latest days count apart, as new lamps make last year useless overnight.
    error = np.max([present_mean(errors), present_mean(errors[-_LATEST_DAYS * cycle :])])
    share = ratio(error, present_mean(np.abs(question.ledger.errors[-_JUDGED_DAYS:])))
    # Idle months repeat last year too, but no better than they repeat each other.
    changes = np.abs(values[year:] - values[year - _LAG_DAYS * cycle : -_LAG_DAYS * cycle])
    if not (share < _ERRORS[1] and present_mean(errors - _ERRORS[0] * changes) < 0):
        return None
    if changing_states(question):  # last year knows nothing of this year's plans
        return None
    places = question.origin + horizon.gap + question.leads - year - start
    weeks = values.take(places + 7 * cycle * np.array([[0], [-2], [-1], [1], [2]]), mode="clip")
    # Many meters record an outage as zero.
    is_out = np.isnan(weeks[0]) | (weeks[0] == recipe.scale.apply(np.zeros(1)))
    usual = np.ma.median(np.ma.masked_invalid(weeks), axis=0).filled(np.nan)
    then = np.where(is_out, usual, weeks[0])
    # A day far from the weeks around it had something that need not come again.
    days = question.leads // cycle
    is_usual = np.bincount(days, np.abs(then - usual) - _ODD * spread)[days] < 0
    is_usual &= ~(question.on_holidays & recipe.is_weekly)
    quantiles = question.ensemble.calibration.standard.around(
        np.where(is_usual, then, question.centre), share * spread, PATH_LEVELS
    )
    return Opinion(PATH_LEVELS, quantiles, is_usual * np.interp(share, _ERRORS, (1, 0)))
