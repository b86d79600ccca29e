"""Non-dominated ranks, kept right as points come and go."""

import threading
from bisect import bisect_left
from itertools import count
from typing import Any

import moocore
import numpy as np

from casecast.arrays import Bools, Floats, Ints
from casecast.errors import CasecastError


class IncrementalRanks:
    """Rank 0 is the front; all objectives are minimised, and equal points share a rank. Safe from threads.

    A new point's level is found by bisection. What it dominates there moves down a level, and pushes on
    what it dominates in turn (Yakupov and Buzdalov). Removal lifts points in the same way.
    """

    def __init__(self, points: Any = ()) -> None:
        """The first `points` are sorted at once, and get the keys from 0 up."""
        points = _checked(points, 2) if len(points) else np.empty((0, 0))
        self._lock, self._keys = threading.Lock(), count(len(points))
        self._objectives = points.shape[1]
        rank = moocore.pareto_rank(points) if len(points) else np.empty(0, int)
        # A level has a row for each objective, and a last row of keys; it is sorted by its first row.
        order = np.lexsort((*points.T[::-1], rank))
        table = np.vstack([points.T, np.arange(len(points))])[:, order]
        self._levels = [each.copy() for each in np.split(table, np.bincount(rank).cumsum(), axis=1)[:-1]]
        self._points = dict(enumerate(points))

    def __len__(self) -> int:
        return len(self._points)

    def insert(self, point: Any) -> int:
        """Returns the point's key."""
        point = _checked(point, 1)
        with self._lock:
            if self._objectives not in (0, len(point)):
                raise CasecastError(f"The point has {len(point)} objectives; give {self._objectives}.")
            self._objectives, key = len(point), next(self._keys)
            self._points[key] = point
            moving = np.append(point, key)[:, None]
            for place in range(self._level_of(point), len(self._levels)):
                self._levels[place], pushed = _entered(self._levels[place], moving)
                if self._levels[place].shape == moving.shape:  # a whole level moves, and so do all behind it
                    self._levels.insert(place + 1, pushed)
                    return key
                if not pushed.size:
                    return key
                moving = pushed
            self._levels.append(moving)
            return key

    def remove(self, key: int) -> None:
        with self._lock:
            start = self._level_of(self._points.pop(key))
            level = self._levels[start]
            gone, staying = level[:, level[-1] == key], level[:, level[-1] != key]
            for place in range(start, len(self._levels)):
                if not staying.size:
                    del self._levels[place]
                    return
                self._levels[place] = staying
                if place + 1 == len(self._levels):
                    return
                below = self._levels[place + 1]
                freed = _dominated(below, gone)
                freed[freed] = ~_dominated(below[:, freed], staying)
                if not freed.any():
                    return
                gone = below[:, freed]
                self._levels[place], staying = _merged(staying, gone), below[:, ~freed]

    def rank(self, key: int) -> int:
        with self._lock:
            return self._level_of(self._points[key])

    def levels(self) -> list[Ints]:
        """The keys of each rank, from the front back."""
        with self._lock:
            return [level[-1].astype(int) for level in self._levels]

    def _level_of(self, point: Floats) -> int:
        """The first level in which nothing dominates the point."""
        return bisect_left(self._levels, True, key=lambda level: not _dominates(level, point))


def _dominates(level: Floats, point: Floats) -> bool:
    """If a point of the level is its equal, then none there dominates it."""
    ahead = int(level[0].searchsorted(point[0], "right"))
    if len(point) == 2:  # along a line, only the nearest point ahead can
        return bool(ahead) and (level[1, ahead - 1], level[0, ahead - 1]) < (point[1], point[0])
    covers = (level[:-1, :ahead] <= point[:, None]).all(axis=0)
    return bool(covers.any() and (level[:-1, covers.argmax()] != point).any())


def _entered(level: Floats, moving: Floats) -> tuple[Floats, Floats]:
    """The level with the newcomers, and what they push out of it."""
    if len(level) == 3:  # along a line, that is one stretch
        start = int(level[0].searchsorted(moving[0, 0]))
        stop = level.shape[1] - int(level[1, ::-1].searchsorted(moving[1, -1]))
        if stop > start and level[0, start] == moving[0, 0] and level[1, start] == moving[1, 0]:
            stop = start
        return np.concatenate([level[:, :start], moving, level[:, stop:]], axis=1), level[:, start:stop]
    pushed = _dominated(level, moving)
    return _merged(level.compress(~pushed, axis=1), moving), level.compress(pushed, axis=1)


def _dominated(level: Floats, by: Floats) -> Bools:
    """Which of a level's points some point of `by` dominates. Only a newcomer can have an equal there."""
    covers = by[0, :, None] <= level[0]
    for ours, theirs in zip(by[1:-1], level[1:-1], strict=True):
        covers &= ours[:, None] <= theirs
    if by.shape[1] == 1:
        covers &= (level[:-1] != by[:-1]).any(axis=0)
    return np.asarray(covers.any(axis=0))


def _merged(level: Floats, more: Floats) -> Floats:
    both = np.concatenate([level, more], axis=1)
    return np.asarray(both.take(both[0].argsort(kind="stable"), axis=1))


def _checked(values: Any, dimensions: int) -> Floats:
    points = np.array(values, float)
    if points.ndim != dimensions or not points.size or not np.isfinite(points).all():
        raise CasecastError("A point must be a list of finite objectives.")
    return points
