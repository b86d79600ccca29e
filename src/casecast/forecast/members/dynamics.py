"""How an erratic series, such as pollution, moves on from its latest values and those of the past columns.

Small networks learn its quantiles from an origin at every row of the timeline, so mostly from every hour.
"""

import numpy as np
from scipy.special import ndtri

from casecast.arrays import Floats, Ints, carried_on, faded, present_mean
from casecast.forecast.cases import Cases
from casecast.forecast.on_timeline import OnTimeline
from casecast.forecast.task import Task
from casecast.forecast.timeline import Timeline
from casecast.models.perceptrons import Perceptrons

LEVELS = np.array([0.1, 0.3, 0.5, 0.7, 0.9], np.float32)
_OWN_HALF_LIVES, _PAST_HALF_LIVES = (1, 3, 8, 24, 150), (1.5, 4, 16, 150)  # in rows
_NETWORKS, _WIDTHS, _BATCH = 2, (32, 32), 192
_ROWS_A_STEP, _FEWEST_STEPS, _MOST_STEPS = 24, 400, 1000
_RATE, _DECAY = 0.015, 0.15
_NOISE = 0.5  # on the inputs; without it the networks learn the few episodes by heart
_GROWTH = 1.5  # they start afresh at this many times the cases, which does better than training on


class DynamicsMember:
    def __init__(self, task: Task) -> None:
        self.horizon, self.seed = task.horizon, task.seed
        first, last = self.horizon.gap // self.horizon.hour, self.horizon.reach // self.horizon.hour - 1
        # Only these rows ahead are learned, and the others interpolated.
        shares = np.linspace(0, 1, min(5 + (last + 1 - first) // 12, 12)) ** 1.4
        self.knots = np.unique(np.round(first + (last - first) * shares)).astype(int)
        self.learned: Timeline | None = None
        self.networks: Perceptrons | None = None
        self.cases_seen = self.cases_trained = 0

    def learn(self, cases: Cases, start: Floats) -> None:
        assert cases.placed is not None
        self.learned = cases.placed.learned_after(self.learned)
        self.cases_seen += len(cases)
        if self.cases_seen >= _GROWTH * self.cases_trained:
            self.cases_trained, self.knows_seasons = self.cases_seen, self.learned.spans_a_year
            self._train(self.learned)

    def predict(self, cases: Cases, start: Floats) -> Floats:
        assert cases.placed is not None
        return cases.departure_of(self.quantiles(cases.placed)[:, len(LEVELS) // 2], self.horizon)

    def quantiles(self, placed: OnTimeline) -> Floats:
        """(case, level, lead)."""
        assert self.networks is not None
        x = self._inputs(placed.timeline, placed.origins - placed.timeline.start)
        corrections = self.networks.predict(self._standard(x)).reshape(len(x), len(LEVELS), -1)
        at_knots = np.sort(self._plain(x) + self.spread * corrections, axis=1)
        ahead = placed.rows - placed.origins[:, None]
        shares = np.stack([np.interp(ahead, self.knots, each) for each in np.eye(len(self.knots))], axis=1)
        return np.asarray(at_knots @ shares + placed.within[:, None])

    def _train(self, timeline: Timeline) -> None:
        origins = 1 + np.flatnonzero(~np.isnan(timeline.target[:-1]))
        x = self._inputs(timeline, origins)
        padded = np.pad(timeline.target, (0, self.knots[-1]), constant_values=np.nan)
        followed, latest = padded[origins[:, None] + self.knots], x[:, :1]
        # The networks correct a plain autoregression with normal errors.
        self.kept = np.nan_to_num(present_mean(followed * latest, axis=0)) / (np.mean(latest**2) + 1e-9)
        self.spread = np.nan_to_num(present_mean(np.abs(followed - self.kept * latest), axis=0)) + 1e-3
        y = ((followed[:, None] - self._plain(x)) / self.spread).reshape(len(x), -1).astype(np.float32)
        self.centre, self.scale = x.mean(axis=0), x.std(axis=0) + 0.02
        x, levels = self._standard(x), np.repeat(LEVELS, len(self.knots))

        random = np.random.default_rng(self.seed)
        steps = int(np.clip(len(x) // _ROWS_A_STEP, _FEWEST_STEPS, _MOST_STEPS))
        noise = _NOISE * random.standard_normal((2000, x.shape[1]), np.float32)
        rows, noises = (random.integers(len(each), size=(steps, _NETWORKS, _BATCH)) for each in (x, noise))

        def inputs(step: int) -> Floats:
            return np.asarray(x.take(rows[step], axis=0) + noise.take(noises[step], axis=0))

        def pinball_slopes(step: int, outputs: Floats) -> Floats:
            actual = y.take(rows[step], axis=0)
            return np.asarray((outputs > actual) - levels * ~np.isnan(actual))

        self.networks = Perceptrons((x.shape[1], *_WIDTHS, len(levels)), _NETWORKS, _DECAY, self.seed)
        self.networks.train(inputs, pinball_slopes, steps, _RATE)

    def _plain(self, x: Floats) -> Floats:
        """(origin, level, knot)."""
        return np.asarray(x[:, :1, None] * self.kept + ndtri(LEVELS)[:, None] * self.spread)

    def _standard(self, x: Floats) -> Floats:
        return np.asarray(np.clip((x - self.centre) / self.scale, -6, 6))

    def _inputs(self, timeline: Timeline, origins: Ints) -> Floats:
        """For origins that are rows of the timeline. The first input is the latest reading."""
        target, rows = carried_on(timeline.target[None]).T, timeline.start + origins
        latest, changes = target[origins - 1], np.diff(target, axis=0, prepend=0)
        *recent, day, week = (faded(target, half_life)[origins] for half_life in _OWN_HALF_LIVES)
        parts = [latest, latest.clip(min=0.5), latest.clip(max=-0.8), changes[origins - 1], day, week]
        parts += [*(latest - each for each in recent), faded(np.abs(changes), 4)[origins]]
        parts += [timeline.times_of_day(rows, 2), timeline.times_of_year(rows, 2) * self.knows_seasons]
        if timeline.past.size:
            now = timeline.past[origins - 1]
            moment, lately, day, week = (faded(timeline.past, each)[origins] for each in _PAST_HALF_LIVES)
            parts += [now, now - moment, lately, lately - day, day, week]
        return np.hstack(parts, dtype=np.float32)
