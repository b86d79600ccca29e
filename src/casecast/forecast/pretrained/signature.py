"""The energy signature: use as a bent line in the weather, fitted at each origin.

The pretrained network reads the weather from changes alone, and cautiously. So it also forecasts what the
line leaves over, and of its two forecasts the one with the narrower band leads.
"""

import numpy as np

from casecast.arrays import Bools, Floats, Ints, present_mean, ratio, trailing_mean
from casecast.forecast.inputs.on_timeline import OnTimeline
from casecast.forecast.inputs.recipe import Recipe
from casecast.forecast.inputs.timeline import LEAD_IN
from casecast.forecast.pretrained.bent_line import bent_line
from casecast.forecast.pretrained.forecasts import pretrained_forecasts
from casecast.tables.spans import DAY

_MOST_ROWS, _FEWEST_ROWS = LEAD_IN - 10, 6
_HALF_LIFE, _HOURLY_HALF_LIFE = 730 * DAY, 4 * DAY
_HOURS_ALIKE = 12  # so many say no more of the line than one
_LINE_DOUBT = 0.5  # times the leverage, part of which the left-over values already show
_SHARPNESS = 4
_LAST_STEPS, _LAST_HALF_LIFE = 40, 3
_EXPLAINED, _MISLED = 0.6, 1.2  # changes in what is left over, in changes of the readings
_ODD_CHANGE = 4  # usual ones


def with_signature(median: Floats, band: Floats, placed: OnTimeline, recipe: Recipe) -> tuple[Floats, Floats]:
    """Takes and returns the pretrained network's median and band, as (case, lead)."""
    timeline, is_hourly = placed.timeline, placed.timeline.row_seconds < DAY
    if not _serves(recipe, timeline.row_seconds):
        return median, band
    cases, origins = np.arange(len(median)), placed.origins - timeline.start
    ages = origins[:, None] - np.arange(len(timeline.target))
    is_idle = _is_idle(timeline.target) & is_hourly
    is_idle = is_idle & (ages > 0) & ~is_idle[origins - 1, None]  # unless it still is
    is_seen = (ages > 0) & (ages <= _MOST_ROWS) & ~np.isnan(timeline.target) & ~is_idle
    half_life, alike = (_HOURLY_HALF_LIFE, _HOURS_ALIKE) if is_hourly else (_HALF_LIFE, 1)
    fading = 0.5 ** (ages.clip(0, _MOST_ROWS) * timeline.row_seconds / half_life)
    line, leverage, guessed = bent_line(timeline, recipe, is_seen * fading)

    less = np.where(is_idle, np.nan, line)
    failing: Floats = np.ones(len(cases))
    if not is_hourly:
        steps = origins[:, None] - 1 - placed.rows.shape[-1] * np.arange(_LAST_STEPS)
        doubted, failing = _latest_changes(timeline.target, line, steps.clip(0))
        less += doubted[:, None] * ((ages > 0) & (ages <= placed.rows.shape[-1]))
    left, own_band = pretrained_forecasts(placed, timeline.target, less=less)
    own, leverage, guessed = (
        each[cases[:, None, None], placed.rows - timeline.start].mean(axis=-1)
        for each in (line, leverage, guessed)
    )
    own_band = np.hypot(own_band * np.sqrt(1 + _LINE_DOUBT * alike * leverage), 2 * guessed)
    narrowing = failing * own_band.mean(axis=1) / band.mean(axis=1)
    share = ((is_seen.sum(axis=1) >= _FEWEST_ROWS) / (1 + narrowing**_SHARPNESS))[:, None]
    median, band = median + share * (own + left - median), band + share * (own_band - band)
    return median.astype(np.float32), band.astype(np.float32)


def columns_read(recipe: Recipe, row_seconds: int) -> set[str]:
    """The known ones that the pretrained network's forecast follows."""
    others = recipe.beside_weather if _serves(recipe, row_seconds) else []
    return {recipe.known[place].column for place in (recipe.weather, *others) if place is not None}


def _serves(recipe: Recipe, row_seconds: int) -> bool:
    """By the hour it helps only where one column decides, as for solar output, and only the first year."""
    if row_seconds < DAY:
        return recipe.is_decided and not recipe.has_seen_a_year
    return recipe.weather is not None or recipe.is_swayed


def _is_idle(hours: Floats) -> Bools:
    """Where nothing has changed for two days, as before the panels were connected."""
    return np.asarray(trailing_mean(np.abs(np.diff(hours, prepend=np.nan)), 48) == 0)


def _latest_changes(target: Floats, line: Floats, steps: Ints) -> tuple[Floats, Floats]:
    """By case: how much of the newest reading is doubted, and a factor against the line. Newest steps first.

    Where the line has held, one bill far off it is more likely incomplete than a new level. The factor grows
    when readings stop following the line, as once the heating is off.
    """
    off_line = target[steps] - np.take_along_axis(line, steps, 1)
    plain, left = -np.diff(target[steps]), -np.diff(off_line)
    usual, unexplained = (present_mean(np.abs(each[:, 2:]), axis=1) for each in (plain, left))
    most = np.where(unexplained < _EXPLAINED * usual, _ODD_CHANGE * unexplained, np.inf)
    # A reading like either of the two before it is a return from an odd one, or confirms a new level.
    newest, before = off_line[:, 0], off_line[:, 1:3].T
    excess = newest - newest.clip(np.fmin(*before), np.fmax(*before))
    doubted = np.nan_to_num(excess * (1 - np.minimum(ratio(most, np.abs(excess), 1), 1) ** 2))
    fading = 0.5 ** (np.arange(_LAST_STEPS - 1) / _LAST_HALF_LIFE)
    with_line, without = (np.nan_to_num(np.abs(each)) @ fading for each in (left, plain))
    return doubted, ratio(with_line + 1e-9, _MISLED * without + 1e-9).clip(1, 100) ** 2
