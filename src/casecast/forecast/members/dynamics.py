"""How an erratic series, such as pollution, moves on from its latest hours and those of the past columns.

Small networks learn its quantiles from an origin at every hour, where other members have one a day.
"""

import numpy as np
from scipy.special import ndtri

from casecast.arrays import Floats, Ints, carried_on, faded
from casecast.forecast.cases import Cases
from casecast.forecast.hourly import Hourly
from casecast.forecast.task import Task
from casecast.forecast.timeline import YEAR, Timeline, waves
from casecast.models.perceptrons import Perceptrons

LEVELS = np.array([0.1, 0.3, 0.5, 0.7, 0.9], np.float32)
_OWN_HALF_LIVES, _PAST_HALF_LIVES = (1, 3, 8, 24, 150), (1.5, 4, 16, 150)  # in hours
_NETWORKS, _WIDTHS, _BATCH = 2, (32, 32), 192
_FEWEST_STEPS, _MOST_STEPS, _RATE, _DECAY = 300, 1000, 0.015, 0.15
_NOISE = 0.5  # on the inputs; without it the networks learn the few episodes by heart
_GROWTH = 1.5  # they start afresh at this many times the cases, which does better than training on


class DynamicsMember:
    def __init__(self, task: Task) -> None:
        self.horizon, self.seed = task.horizon, task.seed
        first, last = self.horizon.gap // self.horizon.hour, self.horizon.reach // self.horizon.hour - 1
        # Only these hours ahead are learned, and the others interpolated.
        shares = np.linspace(0, 1, min(5 + (last + 1 - first) // 12, 12)) ** 1.4
        self.knots = np.unique(np.round(first + (last - first) * shares)).astype(int)
        self.learned: Timeline | None = None
        self.networks: Perceptrons | None = None
        self.cases_seen = self.cases_trained = 0

    def learn(self, cases: Cases, start: Floats) -> None:
        assert cases.hourly is not None
        self.learned = cases.hourly.learned_after(self.learned)
        self.cases_seen += len(cases)
        if self.cases_seen >= _GROWTH * self.cases_trained:
            self.cases_trained, self.knows_seasons = self.cases_seen, self.learned.spans_a_year
            self._train(self.learned)

    def predict(self, cases: Cases, start: Floats) -> Floats:
        assert cases.hourly is not None
        return cases.departure_of(self.quantiles(cases.hourly)[:, len(LEVELS) // 2], self.horizon)

    def quantiles(self, hourly: Hourly) -> Floats:
        """(case, level, lead)."""
        assert self.networks is not None
        x = self._inputs(hourly.timeline, hourly.origins - hourly.timeline.start)
        usual, spread = self._prior(x)
        corrections = self.networks.predict(self._standard(x)).reshape(usual.shape)
        ahead = hourly.hours - hourly.origins[:, None]
        shares = np.stack([np.interp(ahead, self.knots, each) for each in np.eye(len(self.knots))], axis=1)
        return np.asarray(np.sort(usual + spread * corrections, axis=1) @ shares + hourly.within[:, None])

    def _train(self, timeline: Timeline) -> None:
        origins = 1 + np.flatnonzero(~np.isnan(timeline.target[:-1]))
        x = self._inputs(timeline, origins)
        usual, spread = self._prior(x)
        followed = np.pad(timeline.target, (0, self.knots[-1]), constant_values=np.nan)
        y = ((followed[origins[:, None, None] + self.knots] - usual) / spread).reshape(len(x), -1)
        self.centre, self.scale = x.mean(axis=0), x.std(axis=0) + 0.02
        x, levels = self._standard(x), np.repeat(LEVELS, len(self.knots))

        random = np.random.default_rng(self.seed)
        steps = int(np.clip(self.cases_trained, _FEWEST_STEPS, _MOST_STEPS))
        noise = _NOISE * random.standard_normal((2000, x.shape[1]), np.float32)
        rows, noises = (random.integers(len(each), size=(steps, _NETWORKS, _BATCH)) for each in (x, noise))

        def inputs(step: int) -> Floats:
            return np.asarray(x.take(rows[step], axis=0) + noise.take(noises[step], axis=0))

        def pinball_slopes(step: int, outputs: Floats) -> Floats:
            actual = y.take(rows[step], axis=0)
            return np.asarray((outputs > actual) - levels * ~np.isnan(actual))

        self.networks = Perceptrons((x.shape[1], *_WIDTHS, len(levels)), _NETWORKS, _DECAY, self.seed)
        self.networks.train(inputs, pinball_slopes, steps, _RATE)

    def _prior(self, x: Floats) -> tuple[Floats, Floats]:
        """The quantiles (origin, level, knot) that the networks correct, and their spread.

        They are those of a series that forgets its latest reading within a day or so.
        """
        kept = np.exp(-(self.knots + 1) / 24).astype(np.float32)
        spread = 0.8 * np.sqrt(1 - kept**2)
        return x[:, :1, None] * kept + ndtri(LEVELS)[:, None] * spread, spread

    def _standard(self, x: Floats) -> Floats:
        return np.asarray(np.clip((x - self.centre) / self.scale, -6, 6))

    def _inputs(self, timeline: Timeline, origins: Ints) -> Floats:
        """For origins that are rows of the timeline. The first input is the latest reading."""
        target, hours = carried_on(timeline.target[None]).T, timeline.start + origins
        latest, changes = target[origins - 1], np.diff(target, axis=0, prepend=0)
        *recent, day, week = (faded(target, half_life)[origins] for half_life in _OWN_HALF_LIVES)
        parts = [latest, latest.clip(min=0.5), latest.clip(max=-0.8), changes[origins - 1], day, week]
        parts += [*(latest - each for each in recent), faded(np.abs(changes), 4)[origins]]
        parts += [waves(hours, 24, 2), waves(hours, YEAR, 1) * self.knows_seasons]
        if timeline.past.size:
            now = timeline.past[origins - 1]
            moment, lately, day, week = (faded(timeline.past, each)[origins] for each in _PAST_HALF_LIVES)
            parts += [now, now - moment, lately, lately - day, day, week]
        return np.hstack(parts, dtype=np.float32)
