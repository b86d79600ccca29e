"""A front's points lie on a smooth sheet. This estimates it from some, of which a few may be wrong."""

import numpy as np
from scipy.spatial import KDTree

from casecast.arrays import Floats, Ints

_MOST_CURVED = 3  # placing variables, past which the sheet is taken to be flat
_POINTS_A_TERM, _REWEIGHINGS = 3, 4


def on_sheet(known: Floats, placing: Ints, at: Floats) -> Floats:
    """The points whose `placing` variables are `at`, by local regression with least absolute errors."""
    one, other = np.triu_indices(len(placing) if len(placing) <= _MOST_CURVED else 0)
    width = 1 + len(placing) + len(one)
    distances, near = KDTree(known[:, placing]).query(
        at, range(1, min(len(known), _POINTS_A_TERM * width) + 1)
    )
    offsets = (known[:, placing][near] - at[:, None]) / distances[:, -1:, None].clip(1e-12)
    terms = np.dstack([np.ones(near.shape), offsets, offsets[..., one] * offsets[..., other]])
    products = (terms[..., None] * terms[..., None, :]).reshape(*near.shape, -1)
    values = known[near].transpose(0, 2, 1)
    weights = closeness = np.broadcast_to(1 / (0.3 + (offsets**2).sum(axis=2))[:, None], values.shape)
    for _ in range(_REWEIGHINGS):
        normal = (weights @ products).reshape(*values.shape[:2], width, width) + 1e-4 * np.diag(
            np.arange(width) > 0
        )
        fit = np.linalg.solve(normal, ((weights * values) @ terms)[..., None])[..., 0]
        weights = closeness / (np.abs(values - fit @ terms.transpose(0, 2, 1)) + 1e-3)
    points = fit[..., 0].clip(0, 1)
    points[:, placing] = at
    return np.asarray(points)
