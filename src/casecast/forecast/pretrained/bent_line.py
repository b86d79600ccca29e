"""A series as a bent line in its main known column, and a straight one in a few others, for many origins."""

import numpy as np

from casecast.arrays import Floats, ratio
from casecast.forecast.inputs.recipe import Input, Recipe
from casecast.forecast.inputs.timeline import Timeline
from casecast.tables.spans import DAY

_BENDS = 6
# One line is fitted for each penalty on the bends and on the other columns.
_STIFFNESSES = [(0.01, 1000), (0.1, 0.1), (1, 1000), (10, 1), (1000, 1000), (1000, 0.1)]
_OUTLIER = 4  # mean errors
_BASE = 0.6  # of the least reading


def bent_line(timeline: Timeline, recipe: Recipe, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Each is (case, row), like `weights`: the line, its leverage, and how far it rests on a guess.

    At a row that was learned, the line is that of the other rows.
    """
    scale, (design, penalties) = recipe.scale, _design(timeline, recipe)
    # Heat adds to a base load, so the line is not fitted to logarithms.
    typical = scale.undo(np.zeros(1))
    use = np.nan_to_num(scale.undo(timeline.target) - typical)
    products = (design[:, :, None] * design[:, None]).reshape(len(design), -1)
    errors = np.abs(_fit(design, products, penalties, use, weights)[0] - use)
    limit = _OUTLIER * ratio(np.vecdot(errors, weights), weights.sum(axis=1), 0)[:, None]
    robust = weights * np.minimum(ratio(limit, errors, 1), 1) ** 2
    line, leverage = _fit(design, products, penalties, use, robust)
    line += typical
    # A winter does not show the base load, at which the line must level off.
    least = typical + np.where(weights > 0, use, 0).min(axis=1, keepdims=True)
    base = _BASE * least.clip(0) * (recipe.bounds.floor == 0)
    is_low = (line < base) & (base > 0)
    line = np.where(is_low, base / (2 - np.minimum(ratio(line, base, 0), 1)), line)
    standard = scale.apply(line).astype(np.float32)
    return standard, leverage, np.where(is_low, scale.apply(least) - standard, 0)


def _design(timeline: Timeline, recipe: Recipe) -> tuple[Floats, Floats]:
    """(row, term), and the penalties as (line, term)."""
    rest = timeline.calendar[:, 0] * timeline.is_weekly
    if recipe.weather is None:  # a year's sine and cosine stand in, once a year has been seen
        waves = timeline.times_of_year(np.arange(timeline.start, timeline.stop), 1)
        values, lag = waves.T * recipe.has_seen_a_year
        bends: Floats = np.empty(0)
    else:
        weather = recipe.known[recipe.weather]
        values = _unbent(timeline.main_weather(), weather)
        lag = np.diff(values, prepend=values[0]) * (timeline.row_seconds <= DAY)
        bends = _unbent(np.linspace(weather.bends[0], weather.bends[-1], _BENDS), weather)
    others = [_unbent(timeline.known[:, place], recipe.known[place]) for place in recipe.beside_weather]
    plain = [np.ones(len(values)), values, rest, lag, rest * values]
    penalties = [
        [1e-6, 0.01, 0.3, 0.3, 1, *[bent] * len(bends), *[other] * len(others)]
        for bent, other in _STIFFNESSES
    ]
    return np.column_stack([*plain, (values[:, None] - bends).clip(0), *others]), np.array(penalties)


def _unbent(standard: Floats, known: Input) -> Floats:
    """Of standard size, but not on a logarithmic scale."""
    low, high = known.scale.undo(np.array([-1.0, 1.0]))
    return np.asarray(2 * (known.scale.undo(standard) - low) / (high - low) - 1)


def _fit(
    design: Floats, products: Floats, penalties: Floats, use: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    terms = design.shape[1]
    gram, moments = (weights @ products).reshape(-1, 1, terms, terms), weights * use @ design
    inverse = np.linalg.inv(gram + penalties[..., None] * np.eye(terms))
    lines = (inverse @ moments[:, None, :, None])[..., 0] @ design.T  # (case, stiffness, row)
    leverage = inverse.reshape(*inverse.shape[:2], -1) @ products.T
    own = (leverage * weights[:, None]).clip(max=0.95)
    lines = (lines - own * use) / (1 - own)
    # The more rows there are, the more the least error decides.
    errors = np.vecdot(np.abs(lines - use), weights[:, None]) + 1e-100
    shares = (errors.min(axis=1, keepdims=True) / errors) ** (4 * weights.sum(axis=1, keepdims=True) ** 0.5)
    shares = (shares / shares.sum(axis=1, keepdims=True))[:, None]
    return (shares @ lines)[:, 0], (shares @ leverage)[:, 0]
