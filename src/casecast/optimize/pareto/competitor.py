"""What every algorithm offers the co-evolution."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from casecast.arrays import Floats, Ints
from casecast.optimize.pareto.ranks import IncrementalRanks
from casecast.optimize.pareto.solutions import Solutions, best_first, joined
from casecast.optimize.pareto.variables import Variables

_FEW = 2  # newcomers, up to which ranks are mended and not worked out again


@dataclass
class Brood:
    """Points that are learned from together, with whatever their breeder must remember."""

    u: Floats
    context: Any = None


class Competitor(ABC):
    """It must be able to breed while earlier broods are still out. `size` is its share of a generation."""

    name: str

    def __init__(self, variables: Variables, size: int, random: np.random.Generator) -> None:
        self.variables, self.size, self.random = variables, size, random
        self.members = Solutions(np.empty((0, len(variables))), np.empty((0, 0)))

    @abstractmethod
    def breed(self, count: int) -> Brood:
        """About `count` points."""

    @abstractmethod
    def learn(self, brood: Brood, children: Solutions) -> None: ...

    @abstractmethod
    def refill(self, pool: Solutions, front: Solutions) -> None:
        """Take members from everyone's, which come best first, and from the best found so far."""


class Elite:
    """The best `size` of all that is offered, best first, by rank and then by crowding."""

    def __init__(self, members: Solutions, size: int) -> None:
        self.size, self.members = size, members[best_first(members.f)[:size]]
        self._ranks: IncrementalRanks | None = None
        self._keys: Ints = np.empty(0, int)

    def offer(self, children: Solutions) -> None:
        everyone = joined(self.members, children)
        if len(children) > _FEW:
            self.members, self._ranks = everyone[best_first(everyone.f)[: self.size]], None
            return
        if self._ranks is None:
            self._ranks, self._keys = IncrementalRanks(self.members.f), np.arange(len(self.members))
        keys = np.append(self._keys, [self._ranks.insert(point) for point in children.f])
        levels = self._ranks.levels()
        rank = np.empty(len(keys), int)
        rank[keys.argsort()] = np.repeat(np.arange(len(levels)), list(map(len, levels)))[
            np.concatenate(levels).argsort()
        ]
        order = best_first(everyone.f, rank)
        for key in keys[order[self.size :]].tolist():
            self._ranks.remove(key)
        self.members, self._keys = everyone[order[: self.size]], keys[order[: self.size]]


def by_rank(pool: Solutions, count: int, random: np.random.Generator) -> Solutions:
    """Rank selection: the chance of being drawn falls in a straight line from the first to the last."""
    return pool[(len(pool) * (1 - np.sqrt(1 - random.random(count)))).astype(int)]
