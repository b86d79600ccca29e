"""Retrieve: the cases most like a query, by cosine, above a threshold and within the nearest cluster."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from casecast.arrays import Bools, Floats, Ints

_CLUSTERING_SAMPLE = 20_000
_BATCH_CELLS = 250_000  # similarities at a time, which then stay in the cache
_QUERY_BATCH, _SPARE = 256, 5


@dataclass(frozen=True)
class Retrieved:
    """For each query, cases from the most similar down. Unused places hold case -1 and similarity NaN."""

    cases: Ints
    similarity: Floats

    def __getitem__(self, queries: Any) -> Retrieved:
        return Retrieved(self.cases[queries], self.similarity[queries])

    def limited(self, k: int, threshold: float = -np.inf) -> Retrieved:
        """The first k that pass the threshold; the most similar case always stays."""
        kept = (self.similarity[:, :k] > threshold) | (np.arange(self.cases[:, :k].shape[1]) == 0)
        return Retrieved(
            np.where(kept, self.cases[:, :k], -1), np.where(kept, self.similarity[:, :k], np.nan)
        )

    def without(self, dropped: Bools) -> Retrieved:
        """Less the last place, and the cases marked, such as a query's own."""
        order = np.argsort(dropped, axis=1, kind="stable")[:, :-1]
        cases, similarity = np.where(dropped, -1, self.cases), np.where(dropped, np.nan, self.similarity)
        return Retrieved(np.take_along_axis(cases, order, 1), np.take_along_axis(similarity, order, 1))


class CaseIndex:
    """Takes points whose coordinates are already multiplied by the roots of their weights."""

    def __init__(self, points: Floats, clusters: int, seed: int | None) -> None:
        self.seed = seed
        self.centres = _centres(points[:: -(-len(points) // _CLUSTERING_SAMPLE)], clusters, seed)
        self.points: Floats = points[:0]
        self.cluster: Ints = np.empty(0, int)
        self.add(points)
        # A query must never land in a cluster without cases.
        self.keep_last(len(points))

    def add(self, points: Floats) -> None:
        self.points = np.concatenate([self.points, points]) if len(self.points) else points
        self.cluster = np.concatenate([self.cluster, _nearest(points, self.centres)])

    def keep_last(self, count: int) -> None:
        self.points, self.cluster = self.points[-count:], self.cluster[-count:]
        used = np.bincount(self.cluster, minlength=len(self.centres)) >= min(2, len(self.cluster))
        if not used.all():
            self.centres = self.centres[used] if used.any() else self.centres[:1]
            self.cluster = _nearest(self.points, self.centres)

    def query(self, points: Floats, k: int) -> Retrieved:
        """The k most similar cases in the cluster whose centre is nearest."""
        found, nearest = _nothing(len(points), k), _nearest(points, self.centres)
        for cluster in np.unique(nearest):
            members, queries = np.flatnonzero(self.cluster == cluster), np.flatnonzero(nearest == cluster)
            directions = self._directions(members)
            for batch in np.split(queries, range(_QUERY_BATCH, len(queries), _QUERY_BATCH)):
                # Single precision finds a few cases too many, and double precision ranks them.
                asked, count = unit(points[batch]), min(k, len(members))
                cases = members[
                    _most_similar(asked.astype(np.float32), directions, min(k + _SPARE, len(members)))
                ]
                similarity = np.einsum("qcd,qd->qc", unit(self.points[cases]), asked)
                order = np.lexsort((cases, -similarity))[:, :count]
                found.cases[batch, :count] = np.take_along_axis(cases, order, 1)
                found.similarity[batch, :count] = np.take_along_axis(similarity, order, 1)
        return found

    def _directions(self, members: Ints) -> Floats:
        directions = np.empty((len(members), self.points.shape[1]), np.float32)
        for start in range(0, len(members), _CLUSTERING_SAMPLE):
            part = slice(start, start + _CLUSTERING_SAMPLE)
            directions[part] = unit(self.points[members[part]])
        return directions

    def query_as_published(self, points: Floats, k: int, threshold: float, clusters: int) -> Retrieved:
        """For each query anew: cluster the cases above the threshold, and take the nearest cluster."""
        found, directions = _nothing(len(points), k), unit(self.points)
        for row, point in enumerate(points):
            similarity = directions @ unit(point[None])[0]
            members = np.flatnonzero(similarity > threshold)
            members = members if len(members) > 1 else np.argsort(-similarity)[:2]
            centres = _centres(self.points[members], min(clusters, len(members) // 2), self.seed)
            distances = np.linalg.norm(centres - point, axis=1).round(12)
            nearest = np.lexsort((-(unit(centres) @ point), distances))[0]
            chosen = members[_nearest(self.points[members], centres) == nearest]
            members = chosen if len(chosen) > 1 else members
            members = members[np.argsort(-similarity[members], kind="stable")[:k]]
            found.cases[row, : len(members)], found.similarity[row, : len(members)] = (
                members,
                similarity[members],
            )
        return found


def unit(points: Floats) -> Floats:
    return np.asarray(points / np.maximum(np.sqrt(np.einsum("...i,...i", points, points)), 1e-30)[..., None])


def _nothing(queries: int, k: int) -> Retrieved:
    return Retrieved(np.full((queries, k), -1), np.full((queries, k), np.nan))


def _centres(points: Floats, clusters: int, seed: int | None) -> Floats:
    if (
        clusters > 1
        and (clusters := min(clusters, len(np.unique(points @ np.sqrt(np.arange(points.shape[1]) + 2))))) > 1
    ):
        from sklearn.cluster import KMeans  # slow to import, and a saved model has its centres

        return np.asarray(
            KMeans(clusters, n_init=1, max_iter=20, random_state=seed).fit(points).cluster_centers_
        )
    return np.asarray(points.mean(axis=0, keepdims=True))


def _nearest(points: Floats, centres: Floats) -> Ints:
    size, half_norms = _BATCH_CELLS // len(centres), (centres**2).sum(axis=1) / 2
    batches = np.split(points, range(size, len(points), size))
    return np.concatenate([(batch @ centres.T - half_norms).argmax(axis=1) for batch in batches])


def _most_similar(queries: Floats, cases: Floats, k: int) -> Ints:
    """After the first batch, few cases beat a query's k-th best so far, and only those are sorted."""
    size = max(_BATCH_CELLS // len(queries), 4 * k)
    first = queries @ cases[:size].T
    places = np.argpartition(-first, k - 1, axis=1)[:, :k]
    if len(cases) <= size:
        return places
    rows, columns = [np.repeat(np.arange(len(queries)), k)], [places.ravel()]
    values = [np.take_along_axis(first, places, axis=1).ravel()]

    def merged() -> tuple[Ints, Floats]:
        row, column, value = np.concatenate(rows), np.concatenate(columns), np.concatenate(values)
        order = np.lexsort((column, -value, row))
        best = order[np.searchsorted(row[order], np.arange(len(queries)))[:, None] + np.arange(k)]
        rows[:], columns[:], values[:] = [row[best].ravel()], [column[best].ravel()], [value[best].ravel()]
        return column[best], value[best]

    for start in range(size, len(cases), size):
        if start == size or sum(map(len, rows)) > 2 * k * len(queries):
            to_beat = merged()[1][:, -1]
        similarity = queries @ cases[start : start + size].T
        hopeful = np.flatnonzero(similarity.max(axis=1) > to_beat)
        row, column = np.nonzero(similarity[hopeful] > to_beat[hopeful, None])
        rows.append(hopeful[row])
        columns.append(start + column)
        values.append(similarity[hopeful[row], column])
    return merged()[0]
