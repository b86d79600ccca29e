"""How much each attribute counts in the similarity."""

import numpy as np

from casecast.arrays import Floats, ratio


def learn_weights(x: Floats, y: Floats) -> Floats:
    """The size of each attribute's part in a shrunken linear fit of the outputs. They sum to 1."""
    x = ratio(x - x.mean(axis=0), x.std(axis=0), otherwise=0)
    y = y.reshape(len(y), -1)
    slopes = np.linalg.solve(x.T @ x + (0.1 * len(x) + 5) * np.eye(x.shape[1]), x.T @ (y - y.mean(axis=0)))
    sizes = np.sqrt((slopes**2).mean(axis=1))
    # An attribute with no linear effect may still have another kind.
    sizes += 0.05 * sizes.mean() or 1
    return np.asarray(sizes / sizes.sum())
