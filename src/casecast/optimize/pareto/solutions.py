"""Evaluated points, and ways to choose among them."""

from dataclasses import dataclass
from typing import Any

import moocore
import numpy as np
from scipy.spatial import KDTree

from casecast.arrays import Floats, Ints

# A point that breaks a constraint, or fails, gets objectives that every better point dominates.
INFEASIBLE, FAILED = 1e100, 1e200
_TRADE_OFF = 1e-3  # a point that gains less than this for each unit that it loses is no real choice


@dataclass(frozen=True)
class Solutions:
    u: Floats
    f: Floats

    def __len__(self) -> int:
        return len(self.u)

    def __getitem__(self, rows: Any) -> Solutions:
        return Solutions(self.u[rows], self.f[rows])


def joined(*parts: Solutions) -> Solutions:
    parts = tuple(part for part in parts if len(part)) or parts[:1]
    return Solutions(np.concatenate([each.u for each in parts]), np.concatenate([each.f for each in parts]))


def ranks(f: Floats) -> Ints:
    return np.asarray(moocore.pareto_rank(f))


def undominated(f: Floats) -> Ints:
    """Of equal points, the first."""
    return np.flatnonzero(moocore.is_nondominated(f))


def scaled(f: Floats) -> Floats:
    """Each objective from 0 to 1 over the feasible points. The others lie beyond, in their order."""
    feasible = f[:, 0] < INFEASIBLE
    if not feasible.all():
        z = np.repeat(
            2 + np.unique(f[:, :1], return_inverse=True)[1].reshape(-1, 1) / len(f), f.shape[1], axis=1
        )
        if feasible.any():
            z[feasible] = scaled(f[feasible])
        return z
    columns = np.ascontiguousarray(f.T)
    low, high = columns.min(axis=1), columns.max(axis=1)
    return np.asarray((f - low) / np.where(high > low, high - low, 1))


def crowding(f: Floats, rank: Ints) -> Floats:
    """NSGA-II's distance between each point's neighbours within its rank; infinite at a rank's ends."""
    distance = np.zeros(len(f))
    for column in scaled(f).T:
        order = np.lexsort((column, rank))
        values, level = column[order], rank[order]
        gaps = np.full(len(f), np.inf)
        is_inner, between = level[2:] == level[:-2], values[2:] - values[:-2]
        gaps[1:-1] = np.where(is_inner, between, np.inf)
        distance[order] += gaps
    return distance


def best_first(f: Floats, rank: Ints | None = None) -> Ints:
    rank = ranks(f) if rank is None else rank
    return np.lexsort((-crowding(f, rank), rank))


def proper(f: Floats) -> Ints:
    """The front, less the points that buy a negligible gain with a large loss."""
    z = scaled(f)
    return undominated(z + _TRADE_OFF * z.sum(axis=1, keepdims=True))


def thinned(f: Floats, most: int) -> Ints:
    """Of a front, about `most` points or fewer: the one that lies furthest forward in each cell of a grid."""
    if len(f) <= most:
        return np.arange(len(f))
    z, count = scaled(f), f.shape[1]
    order = np.argsort(z.sum(axis=1), kind="stable")
    across = z[order, 1:] - z[order, :1]
    cells = 0.6 * most ** (1 / (count - 1))
    weights = np.sqrt(np.arange(2, count + 1) + np.pi) ** np.arange(3, count + 2)

    def foremost(cells: float) -> Ints:
        return np.asarray(order[np.unique(np.floor(across * cells + 0.5) @ weights, return_index=True)[1]])

    while len(kept := foremost(cells)) < most / 4 and cells < 1e6:  # the front fills few of the cells
        cells *= 2
    while len(kept) > most:
        cells *= min((most / len(kept)) ** (1 / (count - 1)), 0.97)
        kept = foremost(cells)
    return np.union1d(kept, z.argmin(axis=0))


def spread(f: Floats, count: int) -> Ints:
    """`count` points that stand for a front as closely as they can, with each objective's best among them."""
    if len(f) <= count:
        return np.arange(len(f))
    z = scaled(f)
    ends = list(dict.fromkeys(np.argmin(z + 1e-9 * z.sum(axis=1, keepdims=True), axis=0).tolist()))[:count]
    chosen, distance = list(ends), KDTree(z[ends]).query(z)[0]
    while len(chosen) < count:
        chosen.append(int(distance.argmax()))
        distance = np.minimum(distance, np.linalg.norm(z - z[chosen[-1]], axis=1))
    centres = z[chosen]
    for _ in range(40):  # Lloyd's iteration evens the gaps
        owner = KDTree(centres).query(z)[1]
        sizes = np.bincount(owner, minlength=count)
        means = (
            np.column_stack([np.bincount(owner, column, count) for column in z.T]) / sizes.clip(1)[:, None]
        )
        centres[len(ends) :] = np.where(sizes[:, None] > 0, means, centres)[len(ends) :]
    return np.unique(KDTree(z).query(centres)[1])
