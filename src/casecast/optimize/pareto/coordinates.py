"""Coordinate search: walkers change one variable at a time, and so cross ridges that trap a population."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from casecast.arrays import Bools, Floats, Ints
from casecast.optimize.pareto.competitor import Brood, Competitor
from casecast.optimize.pareto.curves import on_sheet
from casecast.optimize.pareto.solutions import FAILED, Solutions, scaled, thinned
from casecast.optimize.pareto.variables import Variables


@dataclass(frozen=True)
class _Stint:
    sweeps: int
    step: float
    jumping: float  # the share of trials that are long jumps


_FIRST, _LATER = _Stint(40, 0.2, 0.55), _Stint(12, 0.005, 0.25)
_MOST_WALKERS, _EVALUATIONS_A_VARIABLE = 60, 170  # of the whole budget, for each walker
_TRIALS, _SHRINK, _SHORTEST_JUMP = 6, 0.6, 0.02
_BORROWED, _RECALLED = 0.1, 0.5  # shares of jumps: to another point's value, and by a length that has worked
_TRADING, _ENOUGH_TRIALS = 0.05, 20


@dataclass(frozen=True)
class _Trials:
    walkers: Ints
    columns: Ints
    jumps: Bools
    moves: Floats


class Coordinates(Competitor):
    """A brood holds, for some walkers, each one's point and single changes to it. All that help are kept.

    A variable whose changes trade one objective for another places a point along the front. While such
    variables are few, walkers leave them alone, and so stay spread out.
    """

    name = "coordinates"

    def __init__(
        self, variables: Variables, size: int, random: np.random.Generator, evaluations: int
    ) -> None:
        super().__init__(variables, size, random)
        width = len(variables)
        self.count = int(np.clip(evaluations / (_EVALUATIONS_A_VARIABLE * width), 2, _MOST_WALKERS))
        self.u = random.random((self.count, width)).argsort(axis=0) / (self.count - 1)
        self.steps, self.jumping = np.empty(self.u.shape), np.empty(self.count)
        self.turn, self.left = np.zeros((2, self.count), int)
        self.tried, self.traded = np.zeros((2, width))
        self.free, self.next = np.arange(width), 0
        self.jumps = _SHORTEST_JUMP ** random.random(200)
        self.trail: Floats = self.u[:0]  # where walkers have ended
        self._begin(np.arange(self.count), _FIRST)

    def breed(self, count: int) -> Brood:
        trials = min(_TRIALS, len(self.free))
        walkers = (self.next + np.arange(np.clip(count // (trials + 1), 1, self.count))) % self.count
        self.next = int(walkers[-1]) + 1
        if len(done := walkers[self.left[walkers] <= 0]):
            self._restart(done)
        own = walkers[:, None]
        columns = self.free[(self.turn[own] + np.arange(trials)) % len(self.free)]
        self.turn[walkers] += trials
        self.left[walkers] -= trials
        old, (kind, source, draw, side) = self.u[own, columns], self.random.random((4, *columns.shape))
        recalled = np.copysign(self.jumps[(draw * len(self.jumps)).astype(int)], side - 0.5)
        recalled = np.where(np.abs(old + recalled - 0.5) > 0.5, -recalled, recalled)
        jumps, steps = kind < self.jumping[own], self.steps[own, columns]
        if self.variables.any_whole:
            least = (self.variables.whole / self.variables.width.clip(1))[columns]
            steps = _at_least(steps, least)
        borrowed = self.front.u[(draw * len(self.front)).astype(int), columns]
        far = np.where(
            source < _BORROWED, borrowed, np.where(source < _BORROWED + _RECALLED, old + recalled, draw)
        )
        new = np.where(jumps, far, old + steps).clip(0, 1)
        u = np.repeat(self.u[own], trials + 1, axis=1)
        u[np.arange(len(walkers))[:, None], np.arange(1, trials + 1), columns] = new
        return Brood(u.reshape(-1, u.shape[2]), _Trials(walkers, columns, jumps, new - old))

    def learn(self, brood: Brood, children: Solutions) -> None:
        trials: _Trials = brood.context
        walkers, columns, rows = trials.walkers, trials.columns, np.arange(len(trials.walkers))
        u, f = (each.reshape(len(walkers), columns.shape[1] + 1, -1) for each in (children.u, children.f))
        gains, loses = _compared(f[:, 1:], f[:, :1])
        better = gains & ~loses & ~self._placing(columns, gains & loses)
        own = np.broadcast_to(walkers[:, None], columns.shape)
        steps = self.steps[own, columns]
        landed = np.where(better, _at_least(steps, _SHORTEST_JUMP), steps)
        self.steps[own, columns] = np.where(trials.jumps, landed, np.where(better, steps, -_SHRINK * steps))
        lengths = np.abs(trials.moves[better & trials.jumps])
        lengths = lengths[lengths > _SHORTEST_JUMP / 2]
        self.jumps[self.random.integers(len(self.jumps), size=len(lengths))] = lengths

        # Changes that each helped may hurt together. The walker then goes back to the best single one.
        gains, loses = _compared(f[:, 0], self.members.f[walkers])
        spoiled = loses & ~gains
        self.u[walkers[spoiled]] = self.members.u[walkers[spoiled]]
        row, trial = np.nonzero(better & ~spoiled[:, None])
        self.u[walkers[row], columns[row, trial]] = u[row, trial + 1, columns[row, trial]]
        best = np.where(
            better.any(axis=1), 1 + np.where(better, f[:, 1:].sum(axis=2), np.inf).argmin(axis=1), 0
        )
        kept = rows[~spoiled], best[~spoiled]
        self.members.u[walkers[~spoiled]], self.members.f[walkers[~spoiled]] = u[kept], f[kept]

    def refill(self, pool: Solutions, front: Solutions) -> None:
        self.front = front
        if not len(self.members):
            self.members = Solutions(self.u.copy(), np.full((self.count, front.f.shape[1]), FAILED))

    def _placing(self, columns: Ints, trades: Bools) -> Bools:
        """Count the trials, and say which were of variables that walkers should leave alone."""
        self.tried += np.bincount(columns.ravel(), minlength=len(self.tried))
        self.traded += np.bincount(columns[trades], minlength=len(self.tried))
        placing = self.traded > _TRADING * self.tried
        placing &= 2 * placing.sum() < len(placing)
        if self.tried.min() > _ENOUGH_TRIALS:
            self.free = np.flatnonzero(~placing)
        return np.asarray(placing[columns])

    def _restart(self, walkers: Ints) -> None:
        """In thin places of the front, or where no walker has been."""
        self.trail = np.concatenate([self.trail, self.members.u[walkers]])[-3 * self.count :]
        rows, front = np.arange(len(walkers)), self.front[thinned(self.front.f, 200)]
        picks, z = self.random.integers(len(front), size=(len(rows), 3)), scaled(front.f)
        u = front.u[picks[rows, KDTree(z).query(z[picks], [min(len(z), 6)])[0][..., 0].argmax(axis=1)]]
        if len(placing := np.setdiff1d(np.arange(u.shape[1]), self.free)):
            known = self.trail if len(self.trail) >= self.count else self.members.u
            spacing = self.count ** (-1 / len(placing))
            anywhere = self.random.uniform(-spacing, 1 + spacing, (len(rows), 3, len(placing))).clip(0, 1)
            anywhere = anywhere[rows, KDTree(known[:, placing]).query(anywhere)[0].argmax(axis=1)]
            nearby = (u[:, placing] + self.random.normal(0, 0.3 * spacing, anywhere.shape)).clip(0, 1)
            u = on_sheet(known, placing, np.where(self.random.random((len(rows), 1)) < 0.5, nearby, anywhere))
        self.u[walkers] = self.members.u[walkers] = u
        self.members.f[walkers] = FAILED
        self._begin(walkers, _LATER)

    def _begin(self, walkers: Ints, stint: _Stint) -> None:
        self.steps[walkers] = stint.step * self.random.choice([-1, 1], (len(walkers), self.u.shape[1]))
        self.left[walkers], self.jumping[walkers] = stint.sweeps * len(self.free), stint.jumping


def _compared(f: Floats, other: Floats) -> tuple[Bools, Bools]:
    """Whether each gains in some objective, and whether it loses in some."""
    change = np.ascontiguousarray(np.moveaxis(f - other, -1, 0))
    return np.asarray((change < 0).any(axis=0)), np.asarray((change > 0).any(axis=0))


def _at_least(steps: Floats, length: Floats | float) -> Floats:
    lengths = np.maximum(abs(steps), length)
    return np.asarray(np.copysign(lengths, steps))
