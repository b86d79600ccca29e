"""The energy signature: use as a bent line in the weather, fitted at each origin.

The pretrained network reads the weather from changes alone, and cautiously. So it also forecasts what the
line leaves over, and of its two forecasts the one with the narrower band leads.
"""

import numpy as np

from casecast.arrays import Bools, Floats, trailing_mean
from casecast.forecast.on_timeline import OnTimeline
from casecast.forecast.pretrained.forecasts import pretrained_forecasts
from casecast.forecast.recipe import Input, Recipe
from casecast.forecast.timeline import LEAD_IN, Timeline
from casecast.tables.spans import DAY

_MOST_ROWS, _FEWEST_ROWS = LEAD_IN - 10, 6
_HALF_LIFE, _HOURLY_HALF_LIFE = 730 * DAY, 4 * DAY
_HOURS_ALIKE = 12  # so many say no more of the line than one
_BENDS = 6
# One line is fitted for each stiffness. Before the bends come a level, the weather, rest and a lag.
_PENALTIES = np.array([[1e-6, 0.01, 0.3, 0.3, *[each] * _BENDS] for each in (0.01, 0.1, 1, 10, 1000)])
_LINE_DOUBT = 0.5  # times the leverage, part of which the left-over values already show
_SHARPNESS = 4


def with_signature(median: Floats, band: Floats, placed: OnTimeline, recipe: Recipe) -> tuple[Floats, Floats]:
    """Takes and returns the pretrained network's median and band, as (case, lead)."""
    timeline, scale, is_hourly = placed.timeline, recipe.scale, placed.timeline.row_seconds < DAY
    # By the hour it helps only where one column decides, as for solar output, and only the first year.
    if recipe.weather is None or (is_hourly and (recipe.has_seen_a_year or not recipe.is_decided)):
        return median, band
    ages = placed.origins[:, None] - np.arange(timeline.start, timeline.stop)
    is_idle = _is_idle(timeline.target) & is_hourly
    is_idle = is_idle & ~is_idle[placed.origins - 1 - timeline.start, None]  # unless it still is
    is_seen = (ages > 0) & (ages <= _MOST_ROWS) & ~np.isnan(timeline.target) & ~is_idle
    half_life, alike = (_HOURLY_HALF_LIFE, _HOURS_ALIKE) if is_hourly else (_HALF_LIFE, 1)
    weights = is_seen * 0.5 ** (ages.clip(0, _MOST_ROWS) * timeline.row_seconds / half_life)
    # Heat adds to a base load, so the line is not fitted to logarithms.
    use, typical = np.nan_to_num(scale.undo(timeline.target)), scale.undo(np.zeros(1))
    line, leverage = _fit(_design(timeline, recipe.known[recipe.weather]), use - typical, weights)
    line = scale.apply(line + typical).astype(np.float32)

    left, own_band = pretrained_forecasts(
        placed, timeline.target, less=np.where(is_idle & (ages > 0), np.nan, line)
    )
    ahead = np.arange(len(line))[:, None, None], placed.rows - timeline.start
    own_band = own_band * np.sqrt(1 + _LINE_DOUBT * alike * leverage[ahead].mean(axis=-1))
    narrowing = own_band.mean(axis=1, keepdims=True) / band.mean(axis=1, keepdims=True)
    share = (is_seen.sum(axis=1, keepdims=True) >= _FEWEST_ROWS) / (1 + narrowing**_SHARPNESS)
    median = median + share * (line[ahead].mean(axis=-1) + left - median)
    return median.astype(np.float32), (band + share * (own_band - band)).astype(np.float32)


def _is_idle(hours: Floats) -> Bools:
    """Where nothing has changed for two days, as before the panels were connected."""
    return np.asarray(trailing_mean(np.abs(np.diff(hours, prepend=np.nan)), 48) == 0)


def _design(timeline: Timeline, weather: Input) -> Floats:
    """(row, term). The weather is of standard size, but not on a logarithmic scale."""
    low, high = weather.scale.undo(np.array([-1.0, 1.0]))
    values, bends = (
        2 * (weather.scale.undo(each) - low) / (high - low) - 1
        for each in (timeline.main_weather(), np.linspace(weather.bends[0], weather.bends[-1], _BENDS))
    )
    lag = np.diff(values, prepend=values[0]) * (timeline.row_seconds <= DAY)
    rest = timeline.calendar[:, 0] * timeline.is_weekly
    return np.column_stack([np.ones(len(values)), values, rest, lag, (values[:, None] - bends).clip(0)])


def _fit(design: Floats, use: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The line and its leverage, as (case, row). At a row that was learned, it is that of the other rows."""
    terms = design.shape[1]
    products = (design[:, :, None] * design[:, None]).reshape(len(design), -1)
    gram, moments = (weights @ products).reshape(-1, 1, terms, terms), weights * use @ design
    inverse = np.linalg.inv(gram + _PENALTIES[..., None] * np.eye(terms))
    lines = (inverse @ moments[:, None, :, None])[..., 0] @ design.T  # (case, stiffness, row)
    leverage = inverse.reshape(*inverse.shape[:2], -1) @ products.T
    own = (leverage * weights[:, None]).clip(max=0.95)
    lines = (lines - own * use) / (1 - own)
    # The more rows there are, the more the least error decides.
    errors = np.vecdot(np.abs(lines - use), weights[:, None]) + 1e-100
    shares = (errors.min(axis=1, keepdims=True) / errors) ** (4 * weights.sum(axis=1, keepdims=True) ** 0.5)
    shares = (shares / shares.sum(axis=1, keepdims=True))[:, None]
    return (shares @ lines)[:, 0], (shares @ leverage)[:, 0]
