"""How an erratic series, such as pollution, moves on from its latest values and those of the past columns.

Small networks learn its quantiles from an origin at every row of the timeline, so mostly from every hour.
"""

import numpy as np
from scipy.special import ndtri

from casecast.arrays import Floats, Ints, carried_on, faded, knot_shares, present_mean
from casecast.forecast.cases import Cases
from casecast.forecast.inputs.on_timeline import OnTimeline
from casecast.forecast.inputs.timeline import Timeline, rows_ahead
from casecast.forecast.task import Task
from casecast.models.perceptrons import Perceptrons
from casecast.tables.spans import DAY

LEVELS = np.array([0.1, 0.3, 0.5, 0.7, 0.9], np.float32)
MEDIAN = len(LEVELS) // 2
_OWN_HALF_LIVES, _PAST_HALF_LIVES = (1, 3, 8, 24, 150), (1.5, 4, 16, 150)  # in rows
_PAST_LAG = 3
_NETWORKS, _WIDTHS, _BATCH = 2, (48,), 192
_ROWS_A_STEP, _FEWEST_STEPS, _MOST_STEPS = 36, 250, 700
_RATE, _DECAY = 0.015, 0.3
# Without noise on the inputs, the networks learn the few episodes by heart. More inputs a day need more.
_NOISE, _LEAST_NOISE, _MOST_NOISE = 2.1, 0.4, 1.0
_EXACT_INPUTS = 4  # the first ones, on the latest reading, which noise would make them distrust
_SLOW_NOISE = 3  # times as much on the last ones, slow means that would tell the networks the date
_FOCUS = 1.4  # how sharply rows near the forecasts' own time of day are preferred
_MEMORY = 10_000  # a half-life, in rows
_MARGIN = 0.5  # in standard units, beyond the readings learned
_GROWTH = 1.5  # they start afresh at this many times the cases, which does better than training on


class DynamicsMember:
    def __init__(self, task: Task) -> None:
        self.horizon, self.seed = task.horizon, task.seed
        first, last = rows_ahead(self.horizon)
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
            self._train(self.learned, int(cases.placed.origins[-1]))

    def predict(self, cases: Cases, start: Floats) -> Floats:
        assert cases.placed is not None
        departure = cases.departure_of(self.quantiles(cases.placed)[:, MEDIAN])
        return self.horizon.at_least(departure.shape[1]).to_blocks(departure)

    def quantiles(self, placed: OnTimeline) -> Floats:
        """(case, level, lead)."""
        assert self.networks is not None
        x, _ = self._inputs(placed.timeline, placed.origins - placed.timeline.start)
        corrections = self.networks.predict(self._standard(x)).reshape(len(x), len(LEVELS), -1)
        at_knots = np.sort(self._plain(x) + self.spread * corrections, axis=1)
        ahead = placed.rows - placed.origins[:, None, None]
        return np.asarray(at_knots @ knot_shares(ahead, self.knots).mean(axis=-1) + placed.within[:, None])

    def familiarity(self, latest: float) -> float:
        """From 1 down to 0 beyond the readings learned. After such a jump they expect the old level back."""
        low, high = self.extent
        return float(np.clip(1 - max(low - latest, latest - high) / _MARGIN, 0, 1))

    def _train(self, timeline: Timeline, last_origin: int) -> None:
        origins = 1 + np.flatnonzero(~np.isnan(timeline.target[:-1]))
        readings = timeline.target[origins - 1] - timeline.target[origins - 1].mean()
        self.past_slopes = readings @ timeline.past[origins - 1] / (readings @ readings + 1e-9)
        x, slow_inputs = self._inputs(timeline, origins)
        padded = np.pad(timeline.target, (0, self.knots[-1]), constant_values=np.nan)
        followed, latest = padded[origins[:, None] + self.knots], x[:, :1]
        self.extent = float(latest.min()), float(latest.max())
        # The networks correct a plain autoregression with normal errors.
        self.kept = np.nan_to_num(present_mean(followed * latest, axis=0)) / (np.mean(latest**2) + 1e-9)
        self.spread = np.nan_to_num(present_mean(np.abs(followed - self.kept * latest), axis=0)) + 1e-3
        y = ((followed[:, None] - self._plain(x)) / self.spread).reshape(len(x), -1).astype(np.float32)
        self.centre, self.scale = x.mean(axis=0), x.std(axis=0) + 0.02
        x, levels = self._standard(x), np.repeat(LEVELS, len(self.knots))

        random = np.random.default_rng(self.seed)
        steps = int(np.clip(len(x) // _ROWS_A_STEP, _FEWEST_STEPS, _MOST_STEPS))
        days = len(x) * min(timeline.row_seconds / DAY, 1)
        size = float(np.clip(_NOISE * np.sqrt(x.shape[1] / days), _LEAST_NOISE, _MOST_NOISE))
        noise = size * random.standard_normal((2000, x.shape[1]), np.float32)
        noise[:, :_EXACT_INPUTS] = 0
        noise[:, -slow_inputs:] *= _SLOW_NOISE
        counts = random.multinomial(steps * _NETWORKS * _BATCH, _chances(timeline, origins, last_origin))
        rows = random.permutation(np.repeat(np.arange(len(x)), counts)).reshape(steps, _NETWORKS, _BATCH)
        noises = random.integers(len(noise), size=rows.shape)
        # The first leads are the least noisy, so they teach the most.
        apart = np.diff(self.knots, prepend=self.knots[0] - 1)
        stress = np.tile((self.spread * apart) ** -0.5, len(LEVELS)).astype(np.float32)

        def inputs(step: int) -> Floats:
            return np.asarray(x.take(rows[step], axis=0) + noise.take(noises[step], axis=0))

        def pinball_slopes(step: int, outputs: Floats) -> Floats:
            actual = y.take(rows[step], axis=0)
            return np.asarray(stress * ((outputs > actual) - levels * ~np.isnan(actual)))

        self.networks = Perceptrons((x.shape[1], *_WIDTHS, len(levels)), _NETWORKS, _DECAY, self.seed)
        self.networks.train(inputs, pinball_slopes, steps, _RATE)

    def _plain(self, x: Floats) -> Floats:
        """(origin, level, knot)."""
        return np.asarray(x[:, :1, None] * self.kept + ndtri(LEVELS)[:, None] * self.spread)

    def _standard(self, x: Floats) -> Floats:
        return np.asarray(np.clip((x - self.centre) / self.scale, -6, 6))

    def _inputs(self, timeline: Timeline, origins: Ints) -> tuple[Floats, int]:
        """At rows of the timeline, from the latest reading to the slow means, and the number of those."""
        target, rows = carried_on(timeline.target[None]).T, timeline.start + origins
        latest, changes = target[origins - 1], np.diff(target, axis=0, prepend=0)
        *recent, day, week = faded(target, *_OWN_HALF_LIVES)[:, origins]
        parts, slow = [latest, latest.clip(min=0.5), latest.clip(max=-0.8), changes[origins - 1]], [day, week]
        parts += [*(latest - each for each in recent), faded(np.abs(changes), 4)[0, origins]]
        parts += [timeline.times_of_day(rows, 2), timeline.times_of_year(rows, 2) * self.knows_seasons]
        if timeline.past.size:
            # What a column says beyond the target itself would otherwise drown in the noise.
            past = timeline.past - target * self.past_slopes
            now, before = (past.take(origins - 1 - lag, axis=0, mode="clip") for lag in (0, _PAST_LAG))
            moment, lately, day, week = faded(past, *_PAST_HALF_LIVES)[:, origins]
            parts += [now, now - moment, now - before, lately, lately - day]
            slow += [day, week]
        return np.hstack(parts + slow, dtype=np.float32), sum(each.shape[1] for each in slow)


def _chances(timeline: Timeline, origins: Ints, last_origin: int) -> Floats:
    """Of being drawn in training: higher for the recent, and for those near the forecasts' time of day."""
    ages = last_origin - timeline.start - origins
    chances = np.exp(_FOCUS * timeline.times_of_day(ages, 1)[:, 1]) * 0.5 ** (ages / _MEMORY)
    return np.asarray(chances / chances.sum())
