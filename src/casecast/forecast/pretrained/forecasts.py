"""The pretrained network's forecasts from origins on a timeline."""

from functools import cache
from importlib.resources import files

import numpy as np

from casecast.arrays import Floats, Ints, last_present, trailing_mean
from casecast.forecast.inputs.on_timeline import OnTimeline
from casecast.forecast.inputs.timeline import Timeline
from casecast.forecast.pretrained.kinds import HOURLY, Kind, kind_for
from casecast.forecast.pretrained.network import Network, Weeks

_BATCH_ROWS = 1200  # to forecast at a time, whose arrays then stay in the cache
_LONGEST_SILENCE = 7  # periods
_WIDENING = 0.15  # bands grow with this power of the wait, where part of it is left out
_HOURLY_GLITCH, _GLITCH = 1.5, 3  # in ranges of the readings before, from their middle


def pretrained_forecasts(
    placed: OnTimeline, values: Floats, less: Floats | None = None
) -> tuple[Floats, Floats]:
    """The median and the 80% band's width of `values`, by case and lead. It reads none after an origin.

    `less` is (case, row): what each case takes off the values first.
    """
    timeline, rows, kind = placed.timeline, placed.rows, kind_for(placed.timeline.row_seconds)
    period = kind.period
    origins = timeline.start + _after_last_reading(values, placed.origins - timeline.start, kind)
    ahead = (rows - origins[:, None, None]).clip(0)
    periods, slots = np.divmod(ahead, period)
    # A period further ahead is forecast as if the readings had stopped some periods before it.
    most = int(periods.max()) + 1
    wanted, places = np.unique(np.arange(len(origins))[:, None, None] * most + periods, return_inverse=True)
    cases, waited = np.divmod(wanted, most)
    weather = timeline.main_weather()
    rest, special = timeline.calendar[:, :2].T * timeline.is_weekly
    columns = np.array([values, rest, special, weather, trailing_mean(weather, period // 2)], np.float32)
    asked = np.stack([origins[cases] + period * waited, rows[cases, -1, -1], waited, cases])
    batches = np.split(asked, range(size := _BATCH_ROWS // period, len(wanted), size), axis=1)
    guesses = np.hstack([_guess(timeline, columns, less, *batch) for batch in batches])
    median, width = guesses[:, places.reshape(rows.shape), slots].mean(axis=-1)
    return median + placed.within, width


def _guess(
    timeline: Timeline,
    columns: Floats,
    less: Floats | None,
    firsts: Ints,
    lasts: Ints,
    waited: Ints,
    cases: Ints,
) -> Floats:
    kind = kind_for(timeline.row_seconds)
    period, ages = kind.period, np.arange(kind.depth)
    rows = firsts[:, None, None] + kind.offsets
    # Further ahead than it was trained, whole weeks or years of the wait are left out.
    whole = 1 if kind.is_yearly else 7
    skipped = np.maximum((waited - kind.trained_ahead) // whole + 1, 0) * whole
    rows[:, 1:], waited = rows[:, 1:] - period * skipped[:, None, None], waited - skipped
    values, rest, special, weather, slow = columns.take(rows - timeline.start, axis=1, mode="clip")
    if less is not None:
        values -= less[cases[:, None, None], np.clip(rows - timeline.start, 0, less.shape[1] - 1)]
    # Past the horizon no weather is given, so the period before stands in.
    beyond = rows[:, 0] > lasts[:, None]
    for each in weather, slow:
        each[:, 0] = np.where(beyond, each[:, 1], each[:, 0])
    seen = ~np.isnan(values) & (ages > waited[:, None])[..., None]
    newest = (ages == waited[:, None, None] + 1).astype(np.float32)
    values, clock = np.where(seen, values, 0), (rows[:, :1] % period).astype(np.float32)
    weeks = Weeks(values, seen.astype(np.float32), rest, special, weather, slow, clock, newest)
    guess = _network(kind)(weeks)
    widening = (1 + skipped / (waited + 1))[:, None] ** _WIDENING
    return np.stack([guess.median, guess.steps.sum(axis=-1) * widening], dtype=np.float32)


def _after_last_reading(values: Floats, origins: Ints, kind: Kind) -> Ints:
    """Only the next reading can show a spike to be one. Until then, one far out of range is not believed."""
    latest, period = last_present(~np.isnan(values)).clip(0), kind.period
    last = latest[origins - 1]
    before = values.take(last[:, None] - np.arange(1, (kind.depth - 1) * period), mode="clip")
    low, high = np.fmin.reduce(before, axis=1), np.fmax.reduce(before, axis=1)
    furthest = _HOURLY_GLITCH if kind is HOURLY else _GLITCH
    middle, width = (low + high) / 2, (high - low).clip(1)
    is_glitch = abs(values[last] - middle) > furthest * width
    last = np.where(is_glitch, latest[last - 1], last)
    return np.where(origins - last <= _LONGEST_SILENCE * period, last + 1, origins)


@cache
def _network(kind: Kind) -> Network:
    with files(__package__).joinpath(f"{kind.name}.npz").open("rb") as file:
        weights = dict(np.load(file))
    return Network(np, kind, lambda name, rows, columns: weights[name])
