"""Rows in which some of the user's forecasts are missing, or cannot be believed."""

import numpy as np
import pandas as pd

from casecast.arrays import Bools, Floats, Ints, faded, present_mean, ratio
from casecast.forecast.scores import compared, mean_error
from casecast.notes import counted

_HALF_LIFE = 1000  # rows
_LATELY, _FEWEST_KNOWN = 500, 10  # rows
_NEAR_ZERO, _WILD_RANGES = 0.2, 5


def find_unbelievable(forecasts: Floats, actual: Floats, known: Ints) -> Bools:
    """(row, forecast): a failed feed's 0, or a mistyped cell, where another forecast is like earlier values.

    `known` counts the rows whose actual value is known at each row.
    """
    # Against the latest actual values, of which a few may be slips or outages themselves.
    values = pd.Series(np.append(np.nan, actual.mean(axis=1)))
    lately = values.rolling(_LATELY, _FEWEST_KNOWN)
    latest, low, usual, high = (
        each.to_numpy()[known, None]
        for each in (values.ffill(), lately.quantile(0.02), lately.mean(), lately.max())
    )
    beyond = np.maximum(low - forecasts[:, 0], forecasts[:, -1] - high)
    is_zero = (forecasts == 0).all(axis=1)
    # Near zero, as after a shutdown or before a first frost, it may be meant.
    others = np.hstack([low, latest, np.where(is_zero, np.inf, forecasts[:, 0])])
    is_false_zero = is_zero & (
        np.nanmin(others, axis=1, keepdims=True, initial=np.inf) > _NEAR_ZERO * np.abs(usual)
    )
    suspect = is_false_zero | (beyond > _WILD_RANGES * np.maximum(high - low, np.abs(high)))
    has_rival = ((beyond <= high - low) & ~suspect).any(axis=1)
    return np.asarray(suspect & has_rival[:, None])


def by_past_errors(forecasts: Floats, is_present: Bools, actual: Floats, known: Ints) -> Floats:
    """The mean of those present, by the inverse square of each one's typical error so far.

    The combiner's weights hold only for all forecasts together. One with no record counts only if none has.
    """
    # By their roots, so that one mistyped cell counts little.
    roots = np.sqrt(np.abs(forecasts - actual[..., None])).mean(axis=1)
    totals, counts = (
        faded(each, _HALF_LIFE)[0, known] for each in (np.nan_to_num(roots), 1.0 * (roots >= 0))
    )
    sizes = np.where(is_present, ratio(totals, counts, otherwise=np.inf) ** 2, np.inf)
    least = sizes.min(axis=1, keepdims=True)
    weights = np.divide(least, sizes, out=is_present * 1.0, where=sizes > least) ** 2
    weighted = np.einsum("rev,rv->re", np.nan_to_num(forecasts), weights)
    return ratio(weighted, weights.sum(axis=1, keepdims=True))


def verdict_without_some(names: list[str], forecasts: Floats, combined: Floats, actual: Floats) -> str:
    """Of scored rows that lack a forecast: against the best that all of them have, or else the plain mean."""
    errors = np.abs(forecasts - actual[..., None]).mean(axis=(0, 1))
    rival, error = "the plain mean", mean_error(actual, present_mean(forecasts, axis=2))
    if np.isfinite(errors).any():
        rival, error = names[int(np.nanargmin(errors))], float(np.nanmin(errors))
    subject = f"By MAE on {counted(len(actual), 'row')} without every forecast, the combination"
    return compared(subject, rival, mean_error(actual, combined), error)
