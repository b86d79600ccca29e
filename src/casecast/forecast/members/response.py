"""How the series responds to the known columns and the calendar, learned from every hour by small networks.

The response knows nothing of recent readings. The pretrained network forecasts what it leaves unexplained.
"""

import numpy as np

from casecast.arrays import Floats, Ints, faded
from casecast.forecast.calendar import weekdays
from casecast.forecast.cases import Cases
from casecast.forecast.pretrained.forecasts import pretrained_forecasts
from casecast.forecast.task import Task
from casecast.forecast.timeline import Timeline
from casecast.models.perceptrons import Perceptrons

_YEAR = 8766  # hours, like the next
_KEPT, _NEARBY = 5 * _YEAR, 120
_HALF_LIVES = (0.7, 2.5, 9, 40)
_GROUPS, _GROUP = 32, 8
_FIRST_STEPS, _STEPS_A_CASE = 600, 4
_FIRST_RATE, _LATER_RATE = 0.03, 0.015
_RECENCY = 1.2  # above 1, recent hours are drawn more often


class ResponseMember:
    def __init__(self, task: Task) -> None:
        self.seed, self.horizon = task.seed, task.horizon
        self.learned: Timeline | None = None
        self.networks: Perceptrons | None = None

    def learn(self, cases: Cases, start: Floats) -> None:
        assert cases.timeline is not None
        timeline = cases.timeline if self.learned is None else self.learned.followed_by(cases.timeline)
        stop = int(cases.hours[-1, -1]) + 1
        self.learned = timeline.between(stop - _KEPT, stop)
        rows = np.flatnonzero(~np.isnan(self.learned.target))
        if self.networks is None:
            # The columns themselves are in standard units, and count double.
            changes = _weather(self.learned.known)[rows, 2 * timeline.known.shape[1] :]
            self.scale = np.append(
                np.full(2 * timeline.known.shape[1], 2), 1.3 / (changes.std(axis=0) + 0.05)
            )
        x = self._conditions(self.learned)
        steps, rate = min(max(_STEPS_A_CASE * len(cases), 30), _FIRST_STEPS // 3), _LATER_RATE
        if self.networks is None:
            self.networks, steps, rate = Perceptrons(x.shape[1], 2, self.seed), _FIRST_STEPS, _FIRST_RATE
        random = np.random.default_rng([self.seed, self.networks.steps])

        def draw(shape: tuple[int, ...]) -> Ints:
            """Groups of nearby hours, so that a drift of the level is not put down to the weather."""
            ages = (len(rows) + _NEARBY) * random.random((*shape, _GROUPS, 1)) ** _RECENCY
            ages = np.abs(
                ages.astype(np.int32)
                - random.integers(_NEARBY, size=(*shape, _GROUPS, _GROUP), dtype=np.int32)
            )
            return np.asarray(rows[::-1].take(ages, mode="wrap"))

        self.networks.train(x, self.learned.target, steps, rate, draw)

    def predict(self, cases: Cases, start: Floats) -> Floats:
        timeline = cases.timeline
        assert timeline is not None and self.networks is not None
        response = self.networks.predict(self._conditions(timeline))
        left, _ = pretrained_forecasts(timeline, timeline.target - response, cases.origin_hours, cases.hours)
        forecast = response[cases.hours - timeline.start] + left + cases.within_hour
        return cases.departure_of(forecast, self.horizon)

    def _conditions(self, timeline: Timeline) -> Floats:
        assert self.learned is not None
        hours = np.arange(timeline.start, timeline.stop)
        weekday = weekdays(hours // 24)[:, None] == (0, 4, 5, 6)
        calendar = np.hstack([timeline.calendar, weekday * timeline.is_weekly], dtype=np.float32) * 3
        calendar[:, 0] -= 1
        calendar[:, :3] *= timeline.is_weekly
        # Before a whole year has been seen, the seasons would be extrapolated.
        seasons = _waves(hours, _YEAR, 1) * (len(self.learned.table) > 0.95 * _YEAR)
        parts = [
            _weather(timeline.known) * self.scale,
            calendar,
            _waves(np.arange(24), 24, 3)[hours % 24],
            seasons,
        ]
        return np.hstack(parts, dtype=np.float32)


def _weather(known: Floats) -> Floats:
    """Each column, its mean of the last hours, and how far it lies above several such means."""
    means = [known[0] + faded(known - known[0], half_life)[1:] for half_life in _HALF_LIVES]
    return np.hstack([known, means[2], *(known - each for each in means)], dtype=np.float32)


def _waves(hours: Ints, period: int, count: int) -> Floats:
    angles = (hours % period * (2 * np.pi / period)).astype(np.float32)[:, None] * np.arange(1, count + 1)
    return np.asarray(1.4 * np.hstack([np.sin(angles), np.cos(angles)]))
