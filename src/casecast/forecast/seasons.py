"""The level of weeks far ahead, which earlier years show better than the last weeks do.

The weekly weights forecast a series' weekly means, and its forecast by the day or hour is moved toward them.
"""

import numpy as np

from casecast.arrays import Floats, Ints, knot_shares, trailing_mean
from casecast.forecast.horizon import Horizon
from casecast.forecast.on_timeline import OnTimeline
from casecast.forecast.pretrained.forecasts import pretrained_forecasts
from casecast.forecast.pretrained.kinds import WEEKLY
from casecast.forecast.recipe import Recipe
from casecast.forecast.timeline import Timeline
from casecast.tables.health import without_spikes
from casecast.tables.readings import Track
from casecast.tables.spans import DAY

_WEEKS_READ = (WEEKLY.depth - 1) * WEEKLY.period
# How far the forecast is moved grows with the weeks ahead, and with the weeks that have readings.
_WEEKS_AHEAD, _SHARES = (0, 2, 6), (0, 0.6, 1)
_WEEKS_SEEN = (30, 52)
_WITHIN_WEEKS = 0.8  # the part of the first week's band that is scatter around the week's mean


def with_seasons(
    median: Floats, band: Floats, track: Track, recipe: Recipe, horizon: Horizon, origins: Ints
) -> tuple[Floats, Floats]:
    """Takes and returns the pretrained network's median and band, as (case, lead)."""
    week = 7 * horizon.cycle
    is_far = horizon.steps >= week and horizon.reach > week
    if DAY % horizon.step.mean_seconds or not is_far or origins[-1] - track.start < _WEEKS_SEEN[0] * week:
        return median, band
    ahead = np.arange(-(-horizon.reach // week))
    placed = _by_week(track, recipe, horizon, origins, ahead)
    weekly = placed.timeline.target
    # Each lead stands for the week around it, as far as that lies within the horizon.
    leads = np.arange(horizon.steps)
    ends = np.clip(leads + week // 2, week - 1, horizon.steps - 1)
    to_leads = knot_shares((horizon.gap + ends + 1) / week - 1, ahead).T
    mean, doubt = (each @ to_leads for each in pretrained_forecasts(placed, weekly))
    own_mean, own_band = (trailing_mean(each.T, week).T[:, ends] for each in (median, band))

    seen = np.isfinite(weekly).reshape(len(origins), -1).sum(axis=1, keepdims=True)
    share = np.interp((horizon.gap + leads) / week, _WEEKS_AHEAD, _SHARES) * np.interp(
        seen, _WEEKS_SEEN, (0, 1)
    )
    widening = np.hypot(_WITHIN_WEEKS * own_band[:, :1], doubt) / own_band
    return (median + share * (mean - own_mean)).astype(np.float32), (band * widening**share).astype(
        np.float32
    )


def _by_week(track: Track, recipe: Recipe, horizon: Horizon, origins: Ints, ahead: Ints) -> OnTimeline:
    """Each origin has weeks of its own, so their timelines are laid end to end."""
    week = 7 * horizon.cycle
    start, until = max(int(origins[0]) - _WEEKS_READ * week, track.start) - 1, int(origins[-1])
    latest = origins[:, None] - 1 - start
    whole_years = len(ahead) + -len(ahead) % WEEKLY.period  # or a case's place would set the network's clock
    ends = latest + week * np.arange(1 - _WEEKS_READ, whole_years + 1)
    values = without_spikes(track.window(recipe.target, start, until), recipe.spike_limits, horizon.cycle)
    target = trailing_mean(recipe.scale.apply(values), week).take(ends, mode="clip")
    target[ends > latest], weather = np.nan, np.zeros(ends.shape)
    if recipe.weather is not None:
        known = recipe.known[recipe.weather]
        means = trailing_mean(known.read(track.window(known.column, start, until + horizon.reach)), week)
        weather = np.nan_to_num(means.take(np.minimum(ends, latest + horizon.reach), mode="clip"))
    firsts = _WEEKS_READ + ends.shape[1] * np.arange(len(origins))
    rows, within = firsts[:, None, None] + ahead[:, None], np.zeros((len(origins), 1), np.float32)
    return OnTimeline(Timeline.of_weeks(target.ravel(), weather.ravel()), firsts, rows, within)
