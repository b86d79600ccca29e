"""SelfCOMOGA: algorithms evolve apart, meet every few generations, and the best gains budget."""

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import rankdata

from casecast.arrays import Floats, Ints
from casecast.optimize.pareto.competitor import Brood, Competitor
from casecast.optimize.pareto.solutions import (
    Solutions,
    best_first,
    joined,
    proper,
    scaled,
    thinned,
    undominated,
)

PERIOD, PENALTY = 10, 0.1
_JUDGED = 50


class Coevolution:
    """No competitor's size falls below `floor` times its first. `history` has the sizes after each meeting.

    Competitors that keep much the same members are judged `by_offspring`, on what they bred since they met.
    """

    def __init__(self, competitors: list[Competitor], floor: float, by_offspring: bool = False) -> None:
        self.competitors, self.by_offspring = competitors, by_offspring
        self.offspring: list[list[Floats]] = [[] for _ in competitors]
        self.least = [max(round(floor * each.size), 2) for each in competitors]
        self.population = sum(each.size for each in competitors)
        self.bred, self.learned = np.zeros(len(competitors)), 0
        self.history = [self.sizes]

    @property
    def sizes(self) -> dict[str, int]:
        return {each.name: each.size for each in self.competitors}

    def start(self, first: Solutions, front: Solutions) -> None:
        for competitor in self.competitors:
            competitor.refill(first[best_first(first.f)], front)

    def breed(self, count: int) -> tuple[Competitor, Brood]:
        """From the competitor that is furthest behind its share."""
        place = int(self.bred.argmin())
        competitor = self.competitors[place]
        brood = competitor.breed(min(count, competitor.size))
        self.bred[place] += len(brood.u) / competitor.size
        return competitor, brood

    def learn(self, competitor: Competitor, brood: Brood, children: Solutions) -> bool:
        """Returns whether it is time to meet."""
        competitor.learn(brood, children)
        if self.by_offspring:
            self.offspring[self.competitors.index(competitor)].append(children.f)
        self.learned += len(children)
        return len(self.competitors) > 1 and self.learned >= PERIOD * self.population

    def meet(self, front: Solutions) -> None:
        pool = joined(*(each.members for each in self.competitors))
        order = best_first(pool.f)
        winner = self.competitors[self._winner(*self._entries(pool.f, order))]
        for competitor, least in zip(self.competitors, self.least, strict=True):
            given = min(round(PENALTY * competitor.size), max(competitor.size - least, 0))
            competitor.size -= given
            winner.size += given
        for competitor in self.competitors:
            competitor.refill(pool[order], front)
        self.learned, self.offspring = 0, [[] for _ in self.competitors]
        self.history.append(self.sizes)

    def _entries(self, pool: Floats, order: Ints) -> tuple[Floats, Ints, Ints]:
        """The points on which competitors are judged, whose each is, and which are the best."""
        if not self.by_offspring:
            counts = [len(each.members) for each in self.competitors]
            return pool, np.repeat(np.arange(len(counts)), counts), order[: len(order) // len(counts)]
        counts = [sum(map(len, broods)) for broods in self.offspring]
        f = np.concatenate([f for broods in self.offspring for f in broods])
        best = proper(f)
        best = best[thinned(f[best], _JUDGED)]
        return f[best], np.repeat(np.arange(len(counts)), counts)[best], np.arange(len(best))

    def _winner(self, f: Floats, owners: Ints, best: Ints) -> int:
        """The best sum of places by share of the best (K1) and by evenness (K2); K1 breaks a tie."""
        shares, z = np.bincount(owners[best], minlength=len(self.competitors)), scaled(f)
        unevenness = [_unevenness(z[owners == place]) for place in range(len(shares))]
        return int(np.lexsort((-shares, rankdata(-shares) + rankdata(unevenness)))[0])


def _unevenness(z: Floats) -> float:
    """The variance of the distances between neighbours on a competitor's own front."""
    front = z[undominated(z)] if len(z) else z
    return float(KDTree(front).query(front, 2)[0][:, 1].var()) if len(front) > 2 else np.inf
