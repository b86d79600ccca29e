"""Far leads, which earlier years show better than the last weeks do.

The pretrained network's forecast by the day or hour is moved toward the weekly weights' forecast of the
weekly means, and its daily course toward that of the same weeks last year.
"""

import numpy as np

from casecast.arrays import Floats, Ints, knot_shares, trailing_mean
from casecast.forecast.horizon import Horizon
from casecast.forecast.inputs.on_timeline import OnTimeline
from casecast.forecast.inputs.recipe import Recipe
from casecast.forecast.inputs.timeline import Timeline
from casecast.forecast.pretrained.forecasts import pretrained_forecasts
from casecast.forecast.pretrained.kinds import WEEKLY
from casecast.tables.readings import Track
from casecast.tables.spans import DAY

_WEEKS_READ = WEEKLY.depth * WEEKLY.period  # with a year to spare for the weather's means
# How far the forecast is moved grows with the weeks ahead, and with the weeks that have readings.
_LEVEL_SHARES, _COURSE_SHARES = ((0, 2, 6), (0, 0.6, 1)), ((0, 8), (0, 0.75))
_WEEKS_SEEN = (30, 52)
_WITHIN_WEEKS = 0.8  # the part of the first week's band that is scatter around the week's mean
_COURSE_DAYS = 28


def with_seasons(
    median: Floats, band: Floats, track: Track, recipe: Recipe, horizon: Horizon, origins: Ints
) -> tuple[Floats, Floats]:
    """Takes and returns the pretrained network's median and band, as (case, lead)."""
    cycle, week = horizon.cycle, 7 * horizon.cycle
    is_far = horizon.steps >= week and horizon.reach > week
    if DAY % horizon.step.mean_seconds or not is_far or origins[-1] - track.start < _WEEKS_SEEN[0] * week:
        return median, band
    ahead, leads = np.arange(-(-horizon.reach // week)), np.arange(horizon.steps)
    placed = _by_week(track, recipe, horizon, origins, ahead)
    seen = np.isfinite(placed.timeline.target).reshape(len(origins), -1).sum(axis=1, keepdims=True)
    trust, weeks_ahead = np.interp(seen, _WEEKS_SEEN, (0, 1)), (horizon.gap + leads) / week

    # Each lead stands for the week around it, as far as that lies within the horizon.
    ends = np.clip(leads + week // 2, week - 1, horizon.steps - 1)
    to_leads = knot_shares((horizon.gap + ends + 1) / week - 1, ahead).T
    mean, doubt = (each @ to_leads for each in pretrained_forecasts(placed, placed.timeline.target))
    # In single precision, the band of an idle meter would vanish from the running sums.
    own_mean, own_band = (trailing_mean(each.T.astype(float), week)[ends].T for each in (median, band))
    share = trust * np.interp(weeks_ahead, *_LEVEL_SHARES)
    change = share * (mean - own_mean)
    widening = (np.hypot(_WITHIN_WEEKS * own_band[:, :1], doubt) / own_band) ** share
    if cycle > 1:
        same_time = leads % cycle + cycle * np.clip(leads // cycle + 3, 6, horizon.steps // cycle - 1)
        own_course = _daily_course(median.T, cycle, 7)[same_time].T
        otherwise = np.nan_to_num(_last_years_course(track, recipe, horizon, origins) - own_course)
        change += trust * np.interp(weeks_ahead, *_COURSE_SHARES) * otherwise
    return (median + change).astype(np.float32), (band * widening).astype(np.float32)


def _by_week(track: Track, recipe: Recipe, horizon: Horizon, origins: Ints, ahead: Ints) -> OnTimeline:
    """Each origin has weeks of its own, so their timelines are laid end to end."""
    week = 7 * horizon.cycle
    start, until = max(int(origins[0]) - _WEEKS_READ * week, track.start) - 1, int(origins[-1])
    latest = origins[:, None] - 1 - start
    whole_years = len(ahead) + -len(ahead) % WEEKLY.period  # or a case's place would set the network's clock
    ends = latest + week * np.arange(1 - _WEEKS_READ, whole_years + 1)
    target = trailing_mean(recipe.standard_readings(track, start, until), week).take(ends, mode="clip")
    target[ends > latest], weather = np.nan, np.zeros(ends.shape)
    if recipe.weather is not None:
        known = recipe.known[recipe.weather]
        means = trailing_mean(known.read(track.window(known.column, start, until + horizon.reach)), week)
        weather = np.nan_to_num(means.take(np.minimum(ends, latest + horizon.reach), mode="clip"))
    firsts = _WEEKS_READ + ends.shape[1] * np.arange(len(origins))
    rows, within = firsts[:, None, None] + ahead[:, None], np.zeros((len(origins), 1), np.float32)
    return OnTimeline(Timeline.of_weeks(target.ravel(), weather.ravel()), firsts, rows, within)


def _last_years_course(track: Track, recipe: Recipe, horizon: Horizon, origins: Ints) -> Floats:
    """(case, lead): that of the weeks around the same date, in the latest year that has passed them."""
    year, days = 364 * horizon.cycle, _COURSE_DAYS * horizon.cycle
    ends = origins[:, None] + (np.arange(horizon.gap, horizon.reach) + days // 2) % year - year
    start = int(ends.min()) - days
    values = recipe.standard_readings(track, start, int(ends.max()) + 1)
    return np.asarray(_daily_course(values[:, None], horizon.cycle, _COURSE_DAYS)[ends - start, 0])


def _daily_course(values: Floats, cycle: int, days: int) -> Floats:
    """(row, column): how far each row's time of day has lain above the mean of the last `days`."""
    by_day = np.pad(values, [(0, -len(values) % cycle), (0, 0)]).reshape(-1, cycle, values.shape[1])
    by_time = trailing_mean(by_day, days).reshape(-1, values.shape[1])[: len(values)]
    return by_time - trailing_mean(values, days * cycle)
