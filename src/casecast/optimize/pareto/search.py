"""The engine: it hands out points, and takes their results in any order."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from casecast.arrays import Bools, Floats, Ints
from casecast.errors import CasecastError, check_counts
from casecast.optimize.pareto.competitor import Brood, Competitor
from casecast.optimize.pareto.front import Archive, Front
from casecast.optimize.pareto.novelty import Novelty
from casecast.optimize.pareto.solutions import FAILED, INFEASIBLE, Solutions, joined, spread
from casecast.optimize.pareto.teams import team
from casecast.optimize.pareto.variables import Variables


@dataclass
class _Out:
    """A brood whose results are not all in. Its rows have the tickets from `first` up."""

    competitor: Competitor | None
    brood: Brood
    first: int
    waiting: Bools
    f: Floats | None = None


class ParetoSearch:
    """`minimize` as `ask` and `tell`, with the same settings. Call these from one thread.

    `elite` is the share of a population of the paper's algorithms that is always taken from the best.
    """

    def __init__(
        self,
        bounds: Any,
        evaluations: int = 20_000,
        *,
        kinds: str | Sequence[str] = "real",
        algorithm: str | None = None,
        preset: str | None = None,
        population: int | None = None,
        elite: float = 0,
        start: Any = None,
        seed: int | None = 0,
    ) -> None:
        check_counts(evaluations=evaluations or 0, population=population)
        self._variables, self._random = Variables(bounds, kinds), np.random.default_rng(seed)
        self.budget = int(min(evaluations, self._variables.count))
        self.asked = self.told = self.failures = 0
        self._team = team(algorithm, preset, population, elite, self._variables, evaluations, self._random)
        self._novelty, self._archive = Novelty(self._variables, self._random), Archive()
        self._objectives: int | None = None
        self._out: dict[int, _Out] = {}
        self._unasked: deque[_Out] = deque()
        self._bred = 0
        self._first: list[Solutions] | None = []  # until there are enough to begin with
        self._needed = self._team.population
        if start is not None:
            u = self._variables.of_points(getattr(start, "x", start))
            if isinstance(start, Front):  # a small budget still sees all of it
                u = u[spread(start.f, max(self.budget // 2, 1))]
            self._enter(None, Brood(u[np.sort(np.unique(u, axis=0, return_index=True)[1])]))
            self._needed = max(self._needed, self._bred)

    @property
    def done(self) -> bool:
        return self.told >= self.budget

    def ask(self, count: int | None = None) -> tuple[Ints, Floats]:
        """Tickets and their points: `count` of them, or else about a generation. Fewer at the end of the
        budget.
        """
        check_counts(count=count)
        begin, points = self.asked, list[Floats]([np.empty((0, len(self._variables)))])
        end = min(begin + (count or self._team.population), self.budget)
        while self.asked < end:
            if not self._unasked:
                self._breed(count and end - self.asked)
            out = self._unasked[0]
            points.append(out.brood.u[self.asked - out.first : (end if count else self.budget) - out.first])
            self.asked += len(points[-1])
            if self.asked == out.first + len(out.waiting):
                self._unasked.popleft()
        return np.arange(begin, self.asked), self._variables.points(np.concatenate(points))

    def tell(self, tickets: Any, f: Any = None, constraints: Any = None) -> None:
        """A row of objectives for each ticket. NaN, or no `f` at all, is a failure.

        A point is feasible if none of its `constraints` is above 0.
        """
        tickets = np.atleast_1d(np.asarray(tickets, int))
        parts = self._find(tickets)
        f = self._ranked(len(tickets), f, constraints)
        self.told += len(tickets)
        self.failures += int((f[:, 0] == FAILED).sum())
        for out, own in parts:
            rows = tickets[own] - out.first
            out.waiting[rows] = False
            if self._objectives:
                out.f = np.full((len(out.waiting), self._objectives), FAILED) if out.f is None else out.f
                out.f[rows] = f[own]
                self._archive.add(Solutions(out.brood.u[rows], f[own]))
            if not out.waiting.any():
                del self._out[out.first]
                if out.f is not None:
                    self._learn(out.competitor, out.brood, Solutions(out.brood.u, out.f))

    def result(self, front_size: int = 100) -> Front:
        """The front so far."""
        check_counts(front_size=front_size or 0)
        if self.told == self.failures:
            raise CasecastError(
                f"None of the {self.told:,} evaluations gave finite objectives below 1e100; "
                "check the function."
            )
        best = self._archive.chosen(front_size)
        return Front(
            self._variables.points(best.u), best.f, self.told, self.failures, list(self._team.history)
        )

    def _breed(self, count: int | None) -> None:
        most = min(count or self._team.population, self.budget - self._bred)
        if self._first is None:
            self._enter(*self._team.breed(most))
        else:
            self._enter(None, Brood(self._random.random((most, len(self._variables)))))

    def _enter(self, competitor: Competitor | None, brood: Brood) -> None:
        brood.u = self._novelty.made_new(self._variables.snapped(brood.u))
        self._out[self._bred] = _Out(competitor, brood, self._bred, np.ones(len(brood.u), bool))
        self._unasked.append(self._out[self._bred])
        self._bred += len(brood.u)

    def _find(self, tickets: Ints) -> list[tuple[_Out, Ints]]:
        """The broods of these tickets, each with the places of its own among them."""
        firsts = np.array([-1, *self._out])
        owners = firsts[firsts.searchsorted(tickets.clip(0), "right") - 1]
        parts: list[tuple[_Out, Ints]] = [
            (self._out[int(first)], np.flatnonzero(owners == first))
            for first in np.unique(owners[owners >= 0])
        ]
        awaited = sum(
            np.isin(tickets[own], out.first + np.flatnonzero(out.waiting), kind="table").sum()
            for out, own in parts
        )
        if awaited != len(np.unique(tickets)) or awaited != len(tickets) or (tickets >= self.asked).any():
            raise CasecastError("A ticket was never asked for, or was told already; tell each one once.")
        return parts

    def _ranked(self, count: int, f: Any, constraints: Any) -> Floats:
        """The objectives, with failures and broken constraints put behind everything else."""
        if f is None:
            return np.full((count, self._objectives or 1), FAILED)
        f = _rows("objective", f, count)
        if f.shape[1] < 2 or f.shape[1] != (self._objectives or f.shape[1]):
            raise CasecastError(
                f"The objective gave {f.shape[1]} for each point; return {self._objectives or 'at least 2'} "
                f"columns{'' if self._objectives else ', or use ant_colony for one'}."
            )
        excess = (
            np.zeros(count)
            if constraints is None
            else _rows("constraints", constraints, count).clip(0).sum(axis=1)
        )
        self._objectives, failed = f.shape[1], ~(np.abs(f) < INFEASIBLE).all(axis=1) | np.isnan(excess)
        f[excess > 0] = INFEASIBLE * (1 + excess[excess > 0, None].clip(max=1e50))
        f[failed & ~(excess > 0)] = FAILED  # an objective need not exist where constraints are broken
        return np.asarray(f)

    def _learn(self, competitor: Competitor | None, brood: Brood, children: Solutions) -> None:
        if competitor is not None:
            if self._team.learn(competitor, brood, children):
                self._team.meet(self._archive.front)
        elif self._first is not None:
            self._first.append(children)
            if self.told >= self._needed and self.told > self.failures:
                self._team.start(joined(*self._first), self._archive.front)
                self._first = None


def _rows(name: str, values: Any, count: int) -> Floats:
    try:
        rows = np.array(values, float)
    except (TypeError, ValueError) as error:
        raise CasecastError(
            f"The {name} gave something other than a table of numbers; return an array."
        ) from error
    if rows.ndim not in (1, 2) or len(rows) != count:
        raise CasecastError(
            f"For {count} points, the {name} gave shape {rows.shape}; return a row for each point."
        )
    return rows.reshape(count, -1) if count else rows
