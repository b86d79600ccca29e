"""scikit-learn's input checks, skipped for arrays that plainly pass them.

A forecast calls small models thousands of times, and the full checks cost more than the models.
"""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from casecast.arrays import Floats
from casecast.errors import CasecastError


def checked_queries(estimator: Any, X: Any, reset: bool = False, allow_nan: bool = False) -> Floats:
    width = getattr(estimator, "n_features_in_", None)
    if (
        not reset
        and _is_finite(X)
        and X.shape[1:] == (width,)
        and not hasattr(estimator, "feature_names_in_")
    ):
        return np.asarray(X, float)
    if not reset:
        check_is_fitted(estimator)
    finite = "allow-nan" if allow_nan else True
    return np.asarray(validate_data(estimator, X, dtype=float, reset=reset, ensure_all_finite=finite))


def checked_targets(estimator: Any, y: Any, rows: int, outputs: int | None = None) -> Floats:
    if y is None:
        raise CasecastError(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")
    if not (_is_finite(y) and y.ndim in (1, 2)):
        y = check_array(y, ensure_2d=False, dtype=float, input_name="y")
    if len(y) != rows:
        raise CasecastError(f"X has {rows} rows and y has {len(y)}; give one y for each row.")
    if outputs not in (None, y.size // rows):
        raise CasecastError(f"y has {y.size // rows} outputs; give {outputs}, as at fit.")
    return np.array(y, float)


def paired(actual: Any, forecast: Any) -> tuple[Floats, Floats]:
    """Broadcasting would score every forecast against every reading."""
    if np.shape(actual) != np.shape(forecast):
        raise CasecastError(
            f"The shapes {np.shape(actual)} and {np.shape(forecast)} differ; "
            "give one forecast for each value."
        )
    return np.asarray(actual, float), np.asarray(forecast, float)


def _is_finite(values: Any) -> bool:
    return (
        type(values) is np.ndarray
        and values.dtype.kind == "f"
        and values.size > 0
        and bool(np.isfinite(values).all())
    )
