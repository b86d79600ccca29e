"""Quantiles from a member that has its own, to be averaged with the calibrated ones."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from casecast.arrays import Floats


@dataclass(frozen=True)
class Opinion:
    """In standard units."""

    levels: Floats
    quantiles: Floats  # (level, lead)
    weight: float | Floats  # for all leads, or for each
    courses: Floats | None = None  # (path, lead), if it also knows how the leads go together

    @property
    def median(self) -> Floats:
        return np.asarray(self.at(np.array([0.5]))[0])

    def at(self, levels: Floats) -> Floats:
        """(level, lead). Between its own levels, and beyond them, the distribution is taken as normal."""
        own, wanted = ndtri(self.levels), ndtri(levels)
        below = np.searchsorted(own[1:-1], wanted)
        share = ((wanted - own[below]) / np.diff(own)[below])[:, None]
        return np.asarray((1 - share) * self.quantiles[below] + share * self.quantiles[below + 1])


def blended(quantiles: Floats, levels: Floats, opinions: Iterable[Opinion]) -> Floats:
    """(level, lead), averaged with each opinion in turn."""
    for opinion in opinions:
        quantiles = (1 - opinion.weight) * quantiles + opinion.weight * _with_tails(
            opinion, quantiles, levels
        )
    return quantiles


def _with_tails(opinion: Opinion, others: Floats, levels: Floats) -> Floats:
    """Beyond its own levels an opinion knows nothing of rare peaks, so it reaches as far as the others."""
    quantiles = opinion.at(levels)
    below, above = levels < opinion.levels[0] - 1e-6, levels > opinion.levels[-1] + 1e-6
    quantiles[below] = np.minimum(quantiles[below], others[below])
    quantiles[above] = np.maximum(quantiles[above], others[above])
    return quantiles
