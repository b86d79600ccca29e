"""Retrieve: the cases most like a query, by weighted cosine, within the nearest cluster."""

from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans

from casecast.arrays import Floats, Ints


@dataclass(frozen=True)
class Retrieved:
    """For each query, cases from the most similar down. Unused places hold case -1 and similarity NaN."""

    cases: Ints
    similarity: Floats


class CaseIndex:
    """Takes points whose coordinates are already multiplied by the roots of their weights."""

    def __init__(self, points: Floats, clusters: int, seed: int) -> None:
        clusters = min(clusters, len(np.unique(points[:2000], axis=0)))
        self.centres = points[:1]
        if clusters > 1:
            self.centres = (
                KMeans(clusters, n_init=1, max_iter=20, random_state=seed).fit(points).cluster_centers_
            )
        self.directions: Floats = np.empty((0, points.shape[1]))
        self.cluster: Ints = np.empty(0, int)
        self.add(points)

    def add(self, points: Floats) -> None:
        self.directions = np.concatenate([self.directions, unit(points)])
        self.cluster = np.concatenate([self.cluster, self._nearest_centre(points)])

    def query(self, points: Floats, k: int, threshold: float, leave_out: Ints | None = None) -> Retrieved:
        similarity = unit(points) @ self.directions.T
        if leave_out is not None:
            similarity[np.arange(len(points)), leave_out] = -np.inf
        eligible = (self.cluster == self._nearest_centre(points)[:, None]) & (similarity > threshold)
        eligible[eligible.sum(axis=1) < 3] = True
        similarity[~eligible] = -np.inf
        cases = np.argsort(-similarity, axis=1, kind="stable")[:, :k]
        best = np.take_along_axis(similarity, cases, axis=1)
        return Retrieved(np.where(np.isfinite(best), cases, -1), np.where(np.isfinite(best), best, np.nan))

    def _nearest_centre(self, points: Floats) -> Ints:
        return np.asarray(((self.centres**2).sum(axis=1) - 2 * points @ self.centres.T).argmin(axis=1))


def unit(points: Floats) -> Floats:
    return np.asarray(points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-30))
