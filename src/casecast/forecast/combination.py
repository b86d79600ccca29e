"""Weights for several forecasts, from their out-of-sample errors."""

import numpy as np
from scipy.optimize import nnls

from casecast.arrays import Floats


def least_error_weights(errors: Floats, independent_rows: float) -> Floats:
    """Non-negative weights that sum to 1 and minimise absolute error; `errors` is (row, member).

    They are pulled toward equal weights, the more so the fewer `independent_rows` there are.
    """
    errors = errors[~np.isnan(errors.sum(axis=1))]
    members = errors.shape[1]
    weights: Floats = np.full(members, 1 / members)
    if not errors.any():
        return weights
    for _ in range(3):  # least squares, reweighted toward least absolute error
        size = np.abs(errors @ weights)
        products = (errors / np.maximum(size, 0.3 * size.mean() + 1e-12)[:, None]).T @ errors
        products /= max(products.diagonal().min(), 1e-9 * products.trace())
        # Minimising w'Pw - 2 sum(w) over w >= 0 and rescaling gives the minimum on the simplex.
        root = np.linalg.cholesky(products + 2 / independent_rows * np.eye(members))
        weights = nnls(root.T, np.linalg.solve(root, np.ones(members)))[0]
        weights /= weights.sum()
    return weights
