"""How the series responds to the known columns and the calendar, learned from every hour by small networks.

The response knows nothing of recent readings. The pretrained network forecasts what it leaves unexplained.
"""

from typing import NamedTuple

import numpy as np

from casecast.arrays import Floats, Ints, faded, present_mean
from casecast.forecast.calendar import weekdays
from casecast.forecast.cases import Cases
from casecast.forecast.inputs.timeline import Timeline
from casecast.forecast.pretrained.forecasts import pretrained_forecasts
from casecast.forecast.task import Task
from casecast.models.perceptrons import Perceptrons

_NEARBY = 120  # hours
_HALF_LIVES = (0.7, 2.5, 9, 40)
_WIDTHS, _DECAY = (32, 16), 0.05
_GROUPS, _GROUP = 32, 8
_SHARED = 0.9  # how much of the error that a group shares is left out
_SMALL_ERROR = 0.1  # beyond it an error counts only linearly, as in Huber's loss
_STEPS_A_CASE, _FEWEST_STEPS = 4, 30
_FIRST_RATE, _LATER_RATE = 0.03, 0.015
_RECENCY = 1.2  # above 1, recent hours are drawn more often


class _Effort(NamedTuple):
    networks: int
    first_steps: int
    patience: float  # new cases wait until they are this share of those learned


_FULL, _LIGHT = _Effort(3, 1000, 0.07), _Effort(1, 300, 0.5)


class ResponseMember:
    def __init__(self, task: Task) -> None:
        self.seed, self.horizon = task.seed, task.horizon
        self.learned: Timeline | None = None
        self.networks: Perceptrons | None = None
        self.cases_trained = self.cases_waiting = 0

    def learn(self, cases: Cases, start: Floats) -> None:
        assert cases.placed is not None
        timeline = self.learned = cases.placed.learned_after(self.learned)
        if self.networks is None:
            self.is_light = self._has_little_to_learn(cases, start)
        effort = _LIGHT if self.is_light else _FULL
        self.cases_waiting += len(cases)
        if self.cases_waiting >= effort.patience * self.cases_trained:
            self._train(timeline, effort)
            self.cases_trained, self.cases_waiting = self.cases_trained + self.cases_waiting, 0

    def predict(self, cases: Cases, start: Floats) -> Floats:
        placed = cases.placed
        assert placed is not None and self.networks is not None
        timeline = placed.timeline
        response = self.networks.predict(self._conditions(timeline))[:, 0]
        left, _ = pretrained_forecasts(placed, timeline.target - response)
        return cases.departure_of(response[placed.rows - timeline.start].mean(axis=-1) + left)

    def _has_little_to_learn(self, cases: Cases, start: Floats) -> bool:
        """As with most buildings, where a light effort gains as much as the full one."""
        if cases.pretrained is None:
            return False
        forecasts = [start, self.horizon.to_blocks(cases.departure_of(cases.pretrained))]
        learned, pretrained = present_mean(np.abs(forecasts - cases.departure), axis=(1, 2))
        return bool(pretrained < learned or not cases.is_swayed)

    def _train(self, timeline: Timeline, effort: _Effort) -> None:
        rows = np.flatnonzero(~np.isnan(timeline.target))
        if self.networks is None:
            # The columns themselves are in standard units, and count double.
            changes = _weather(timeline.known)[rows, 2 * timeline.known.shape[1] :]
            self.scale = np.append(
                np.full(2 * timeline.known.shape[1], 2), 1.3 / (changes.std(axis=0) + 0.05)
            )
        x = self._conditions(timeline)
        steps = min(max(_STEPS_A_CASE * self.cases_waiting, _FEWEST_STEPS), effort.first_steps // 3)
        rate = _LATER_RATE
        if self.networks is None:
            widths, steps, rate = (x.shape[1], *_WIDTHS, 1), effort.first_steps, _FIRST_RATE
            unseen = np.flatnonzero(~x.any(axis=0)).tolist()
            self.networks = Perceptrons(widths, effort.networks, _DECAY, self.seed, silent=unseen)
        random = np.random.default_rng([self.seed, self.networks.steps])
        batches = _groups(rows, steps, effort.networks, random)
        y, centring = timeline.target.take(batches), (np.eye(_GROUP) - _SHARED / _GROUP).astype(np.float32)

        def slopes(step: int, outputs: Floats) -> Floats:
            errors = (outputs[..., 0] - y[step]).reshape(-1, _GROUP) @ centring
            return np.asarray(errors.clip(-_SMALL_ERROR, _SMALL_ERROR).reshape(outputs.shape))

        self.networks.train(lambda step: x.take(batches[step], axis=0), slopes, steps, rate)

    def _conditions(self, timeline: Timeline) -> Floats:
        assert self.learned is not None
        hours = np.arange(timeline.start, timeline.stop)
        weekday = weekdays(hours // 24)[:, None] == (0, 4, 5, 6)
        calendar = np.hstack([timeline.calendar, weekday * timeline.is_weekly], dtype=np.float32) * 3
        calendar[:, 0] -= 1
        calendar[:, :3] *= timeline.is_weekly
        seasons = timeline.times_of_year(hours, 1) * self.learned.spans_a_year
        parts = [
            _weather(timeline.known) * self.scale,
            calendar,
            timeline.times_of_day(np.arange(24), 3)[hours % 24],
            seasons,
        ]
        return np.hstack(parts, dtype=np.float32)


def _weather(known: Floats) -> Floats:
    """Each column, its mean of the last hours, and how far it lies above several such means."""
    means = known[0] + faded(known - known[0], *_HALF_LIVES)[:, 1:]
    return np.hstack([known, means[2], *known - means], dtype=np.float32)


def _groups(rows: Ints, steps: int, networks: int, random: np.random.Generator) -> Ints:
    """(step, network, row), in groups of nearby hours, so that drift is not put down to the weather."""
    shape = steps, networks, _GROUPS
    ages = ((len(rows) + _NEARBY) * random.random((*shape, 1)) ** _RECENCY).astype(np.int32)
    ages = np.abs(ages - random.integers(_NEARBY, size=(*shape, _GROUP), dtype=np.int32))
    return np.asarray(rows[::-1].take(ages, mode="wrap").reshape(steps, networks, -1))
