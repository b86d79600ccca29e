"""The rivals and the score of the LS-SVR paper."""

from typing import Any

import numpy as np
from scipy.special import exprel
from sklearn.compose import TransformedTargetRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from casecast.arrays import Floats, present_mean
from casecast.errors import CasecastError
from casecast.models.inputs import paired


def grey_forecast(series: Any, steps: int) -> Floats:
    """GM(1,1): fit an exponential to the series' running sum, and continue it."""
    values = np.asarray(series, float)
    if values.ndim != 1 or len(values) < 4 or not (np.isfinite(values) & (values > 0)).all():
        raise CasecastError("GM(1,1) needs at least 4 positive values; fill gaps and shift the series first.")
    unit, values = values.mean(), values / values.mean()
    totals = np.cumsum(values)
    design = np.column_stack([-(totals[1:] + totals[:-1]) / 2, np.ones(len(values) - 1)])
    decay, drive = np.linalg.lstsq(design, values[1:])[0]
    ahead = np.arange(len(values), len(values) + steps)
    # exprel keeps a series without trend, where the decay is 0, from dividing by it.
    return np.asarray(unit * (drive - decay * values[0]) * exprel(decay) * np.exp(-decay * ahead))


def back_propagation_network(hidden: int = 10, random_state: int | None = 0) -> Any:
    """One hidden layer of sigmoid units, on standardised inputs and target."""
    network = MLPRegressor(
        hidden_layer_sizes=[hidden],
        activation="logistic",
        learning_rate_init=0.01,
        max_iter=3000,
        random_state=random_state,
    )
    return TransformedTargetRegressor(make_pipeline(StandardScaler(), network), transformer=StandardScaler())


def success_rate(actual: Any, forecast: Any, tolerance: float) -> float:
    """The share of forecasts within `tolerance` of a reading; missing readings are left out."""
    actual, forecast = paired(actual, forecast)
    within = np.abs(actual - forecast) <= tolerance
    return float(present_mean(np.where(np.isnan(actual), np.nan, within)))
