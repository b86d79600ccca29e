"""Two kinds of differential evolution. Near points on a front differ along it, so their differences follow
it.
"""

import numpy as np
from scipy.spatial import KDTree

from casecast.arrays import Floats, Ints
from casecast.optimize.pareto.competitor import Brood, Competitor, Elite
from casecast.optimize.pareto.solutions import INFEASIBLE, Solutions, joined, proper, scaled, spread, thinned
from casecast.optimize.pareto.variation import differential

_FROM_AFAR = 0.15  # the share of children whose parents are not neighbours


class _AmongNeighbours(Competitor):
    def _children(self, bases: Ints, neighbours: Ints) -> Brood:
        count, u = len(bases), self.members.u
        first = self.random.integers(neighbours.shape[1], size=count)
        second = (first + self.random.integers(1, max(neighbours.shape[1], 2), count)) % neighbours.shape[1]
        mates = neighbours[np.arange(count), [first, second]]
        afar = self.random.random(count) < _FROM_AFAR
        mates[:, afar] = self.random.integers(len(u), size=(2, afar.sum()))
        return Brood(differential(u[bases], u[mates[0]], u[mates[1]], self.variables, self.random))


class Neighbours(_AmongNeighbours):
    """Keeps points by rank and crowding, and breeds most from those in thin places."""

    name = "neighbours"

    def breed(self, count: int) -> Brood:
        z = scaled(self.members.f)
        bases = self.random.integers(len(z), size=(2, count)).min(axis=0)
        near = KDTree(z).query(z[bases], range(1, min(len(z), 8) + 1))[1]
        return self._children(bases, near)

    def learn(self, brood: Brood, children: Solutions) -> None:
        self.elite.offer(children)
        self.members = self.elite.members

    def refill(self, pool: Solutions, front: Solutions) -> None:
        everyone = joined(front[thinned(front.f, self.size)], self.members if len(self.members) else pool)
        self.elite = Elite(everyone[np.unique(everyone.f, axis=0, return_index=True)[1]], self.size)
        self.members = self.elite.members


class Decomposition(_AmongNeighbours):
    """After MOEA/D: each member is the best yet along its own direction from the ideal point."""

    name = "decomposition"
    directions: Floats | None = None
    weights: Floats
    units: Floats  # the directions at length 1
    near: Ints
    ideal: Floats
    range: Floats

    def breed(self, count: int) -> Brood:
        bases = self.random.integers(len(self.members), size=count)
        return self._children(bases, self.near[bases])

    def learn(self, brood: Brood, children: Solutions) -> None:
        """A child takes the place, among those near its own direction, that it improves most."""
        self.ideal = np.minimum(self.ideal, children.f.min(axis=0))
        z = (children.f - self.ideal) / self.range
        places = self.near[(z @ self.units.T).argmax(axis=1), :4]
        own = self._reach((self.members.f - self.ideal) / self.range, self.weights)
        gains = own[places] - self._reach(z[:, None], self.weights[places])
        best = gains.argmax(axis=1)
        gains, places = gains[np.arange(len(z)), best], places[np.arange(len(z)), best]
        winners = gains.argsort()[np.count_nonzero(gains <= 0) :]
        self.members.u[places[winners]], self.members.f[places[winners]] = (
            children.u[winners],
            children.f[winners],
        )

    def refill(self, pool: Solutions, front: Solutions) -> None:
        real = front.f[proper(front.f)]
        self.ideal, span = front.f.min(axis=0), np.ptp(real, axis=0)
        self.range = np.where(span > 0, span, 1)
        if self.ideal[0] >= INFEASIBLE:
            self.ideal = 0 * self.ideal
        if self.directions is None:
            many = self.random.dirichlet(np.ones(len(span)), 20 * self.size)
            self.directions = many[spread(many, self.size)]
            self.weights = 1 / self.directions.clip(1e-3)
            self.units = self.directions / np.linalg.norm(self.directions, axis=1, keepdims=True)
            count = min(len(self.directions), max(self.size // 10, 5))
            self.near = KDTree(self.directions).query(self.directions, range(1, count + 1))[1]
            self.members = pool[np.arange(len(self.directions)) % len(pool)]
        self.learn(Brood(front.u), joined(front, pool))

    @staticmethod
    def _reach(z: Floats, weights: Floats) -> Floats:
        weighted = np.moveaxis(z * weights, -1, 0)
        return np.asarray(np.maximum.reduce(list(weighted)) + 0.01 * sum(weighted))
