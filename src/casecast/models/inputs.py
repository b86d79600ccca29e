"""scikit-learn's input checks, skipped for arrays that plainly pass them.

A forecast calls small models thousands of times, and the full checks cost more than the models.
"""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from casecast.arrays import Floats


def checked_queries(estimator: Any, X: Any) -> Floats:
    if _is_plain(estimator, X):
        return np.asarray(X, float)
    check_is_fitted(estimator)
    return np.asarray(validate_data(estimator, X, dtype=float, reset=False))


def checked_examples(estimator: Any, X: Any, y: Any, reset: bool) -> tuple[Floats, Floats]:
    if reset or not (_is_plain(estimator, X) and _is_finite(y) and y.ndim in (1, 2) and len(y) == len(X)):
        X, y = validate_data(estimator, X, y, multi_output=True, y_numeric=True, dtype=float, reset=reset)
    return np.asarray(X, float), np.asarray(y, float)


def _is_plain(estimator: Any, X: Any) -> bool:
    width = getattr(estimator, "n_features_in_", None)
    return _is_finite(X) and X.shape[1:] == (width,) and not hasattr(estimator, "feature_names_in_")


def _is_finite(values: Any) -> bool:
    return (
        type(values) is np.ndarray
        and values.dtype.kind == "f"
        and values.size > 0
        and bool(np.isfinite(values).all())
    )
