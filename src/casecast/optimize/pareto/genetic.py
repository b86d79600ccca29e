"""The paper's three genetic algorithms. They differ only in which parents they choose and which points they
keep.
"""

from abc import abstractmethod

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from casecast.arrays import Floats, Ints
from casecast.optimize.pareto.competitor import Brood, Competitor, Elite, by_rank
from casecast.optimize.pareto.solutions import Solutions, best_first, joined, scaled, undominated
from casecast.optimize.pareto.variables import Variables
from casecast.optimize.pareto.variation import BinaryGenes, RealGenes


class Genetic(Competitor):
    def __init__(
        self,
        variables: Variables,
        size: int,
        random: np.random.Generator,
        genes: RealGenes | BinaryGenes,
        tournament: int = 2,
        elite: float = 0,
    ) -> None:
        super().__init__(variables, size, random)
        self.genes, self.tournament, self.kept = genes, tournament, int(np.ceil(elite * size))

    def breed(self, count: int) -> Brood:
        parents = self._parents(2 * count)
        return Brood(self.genes.children(parents[:count], parents[count:], self.random))

    def refill(self, pool: Solutions, front: Solutions) -> None:
        drawn = by_rank(pool, max(self.size - self.kept, 0), self.random)
        self.members = pool if len(pool) <= self.size else joined(pool[: self.kept], drawn)

    @abstractmethod
    def _parents(self, count: int) -> Floats: ...

    def _winners(self, fitness: Floats | Ints, count: int) -> Ints:
        """Of tournaments, in which the lowest wins."""
        entrants = self.random.integers(len(fitness), size=(count, self.tournament))
        return np.asarray(entrants[np.arange(count), fitness[entrants].argmin(axis=1)])


class Vega(Genetic):
    """Schaffer's: each objective chooses an equal share of the parents, and children replace them all."""

    name = "vega"

    def learn(self, brood: Brood, children: Solutions) -> None:
        everyone = joined(self.members, children)
        best = best_first(everyone.f)[: self.kept] if self.kept else np.empty(0, int)
        self.members = joined(everyone, everyone[best])[-self.size :]

    def _parents(self, count: int) -> Floats:
        f = self.members.f
        chosen = np.concatenate([self._winners(column, -(-count // f.shape[1])) for column in f.T])
        self.random.shuffle(chosen)
        return self.members.u.take(chosen[:count], axis=0)


class Spea(Genetic):
    """Zitzler and Thiele's: an outer set keeps the front, and a point is judged by the strength of what
    covers it.
    """

    name = "spea"
    population: Solutions
    outer: Solutions | None = None

    def learn(self, brood: Brood, children: Solutions) -> None:
        self.population = joined(self.population, children)[-self.size :]
        self._keep(children)

    def refill(self, pool: Solutions, front: Solutions) -> None:
        super().refill(pool, front)
        self.population = self.members
        self._keep(self.population)

    def _keep(self, newcomers: Solutions) -> None:
        outer = newcomers if self.outer is None else joined(self.outer, newcomers)
        outer = outer[undominated(outer.f)]
        self.outer = outer = outer if len(outer) <= self.size else outer[_central(scaled(outer.f), self.size)]
        self.members = joined(outer, self.population)
        covers = np.ones((len(outer), len(self.population)), bool)
        for ours, theirs in zip(outer.f.T, self.population.f.T, strict=True):
            covers &= ours[:, None] <= theirs
        strength = covers.sum(axis=1) / (len(self.population) + 1)
        self.fitness = np.append(strength, 1 + strength @ covers)

    def _parents(self, count: int) -> Floats:
        return self.members.u[self._winners(self.fitness, count)]


class Nsga2(Genetic):
    """Deb's: parents and children compete, by rank and then by crowding."""

    name = "nsga2"

    def learn(self, brood: Brood, children: Solutions) -> None:
        self.elite.offer(children)
        self.members = self.elite.members

    def refill(self, pool: Solutions, front: Solutions) -> None:
        super().refill(pool, front)
        self.elite = Elite(self.members, self.size)
        self.members = self.elite.members

    def _parents(self, count: int) -> Floats:
        return self.members.u[self._winners(np.arange(len(self.members)), count)]


def _central(z: Floats, count: int) -> Ints:
    """Cluster by average linkage, and take the point nearest each cluster's centre."""
    cluster = fcluster(linkage(z, "average"), count, "maxclust") - 1
    centres = (
        np.column_stack([np.bincount(cluster, column) for column in z.T]) / np.bincount(cluster)[:, None]
    )
    order = np.argsort(np.linalg.norm(z - centres[cluster], axis=1), kind="stable")
    return np.asarray(order[np.unique(cluster[order], return_index=True)[1]])
