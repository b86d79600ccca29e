"""The pretrained network's forecasts from origins on a timeline."""

from functools import cache
from importlib.resources import files

import numpy as np

from casecast.arrays import Floats, Ints, last_present, trailing_mean
from casecast.forecast.on_timeline import OnTimeline
from casecast.forecast.pretrained.network import DAYS, HOURS, SLOW_HOURS, Network, Weeks

_BATCH = 48  # days to forecast, whose arrays then stay in the cache
_LONGEST_SILENCE = 7 * HOURS
_OFFSETS = np.arange(HOURS) - HOURS * np.arange(DAYS)[:, None]


def pretrained_forecasts(placed: OnTimeline, values: Floats) -> tuple[Floats, Floats]:
    """The median and the 80% band's width of `values`, by case and lead. It reads none after an origin."""
    timeline, hours = placed.timeline, placed.rows
    origins = timeline.start + _after_last_reading(values, placed.origins - timeline.start)
    days, slots = np.divmod(np.maximum(hours - origins[:, None], 0), HOURS)
    # A day further ahead is forecast as if the readings had stopped some days before it.
    wanted, places = np.unique(np.arange(len(origins))[:, None] * 1000 + days, return_inverse=True)
    cases, waited = np.divmod(wanted, 1000)
    weather = 0 * timeline.calendar[:, 0] if timeline.weather is None else timeline.known[:, timeline.weather]
    rest, special = timeline.calendar[:, :2].T * timeline.is_weekly
    columns = np.array([values, rest, special, weather, trailing_mean(weather, SLOW_HOURS)], np.float32)
    days_wanted = np.column_stack([origins[cases] + HOURS * waited, hours[cases, -1], waited])
    guesses = np.concatenate(
        [
            _guess(columns, timeline.start, *days_wanted[row : row + _BATCH].T)
            for row in range(0, len(wanted), _BATCH)
        ],
        axis=1,
    )
    median, width = guesses[:, places.reshape(hours.shape), slots]
    return median + placed.within, width


def _guess(columns: Floats, start: int, firsts: Ints, lasts: Ints, waited: Ints) -> Floats:
    hours = firsts[:, None, None] + _OFFSETS
    values, rest, special, weather, slow = columns.take(hours - start, axis=1, mode="clip")
    # Past the horizon no weather is given, so the day before stands in.
    for each in weather, slow:
        each[:, 0] = np.where(hours[:, 0] > lasts[:, None], each[:, 1], each[:, 0])
    seen = ~np.isnan(values) & (np.arange(DAYS) > waited[:, None])[..., None]
    newest = (np.arange(DAYS) == waited[:, None, None] + 1).astype(np.float32)
    values, clock = np.where(seen, values, 0), (hours[:, :1] % HOURS).astype(np.float32)
    guess = _network()(Weeks(values, seen.astype(np.float32), rest, special, weather, slow, clock, newest))
    return np.stack([guess.median, guess.steps.sum(axis=-1)])


def _after_last_reading(values: Floats, origins: Ints) -> Ints:
    """Only the next reading can show a spike to be one. Until then, one far out of range is not believed."""
    latest = last_present(~np.isnan(values)).clip(0)
    last = latest[origins - 1]
    before = values.take(last[:, None] - np.arange(1, (DAYS - 1) * HOURS), mode="clip")
    low, high = np.fmin.reduce(before, axis=1), np.fmax.reduce(before, axis=1)
    is_glitch = np.abs(values[last] - (low + high) / 2) > 1.5 * np.maximum(high - low, 1)
    last = np.where(is_glitch, latest[last - 1], last)
    return np.where(origins - last <= _LONGEST_SILENCE, last + 1, origins)


@cache
def _network() -> Network:
    with files(__package__).joinpath("weights.npz").open("rb") as file:
        weights = dict(np.load(file))
    return Network(np, lambda name, rows, columns: weights[name])
