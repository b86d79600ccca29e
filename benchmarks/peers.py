"""casecast beside mlforecast (install it first), on the same origins in one process."""

import time

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from mlforecast import MLForecast
from mlforecast.lag_transforms import RollingMean
from mlforecast.target_transforms import LocalStandardScaler
from mlforecast.utils import PredictionIntervals

from benchmarks.common import arguments, run_steps
from benchmarks.forecasting import TASKS, task
from casecast import backtest
from casecast.forecast.scores import quantile_loss

WIDTHS = [20, 40, 60, 80]


def peer_model(step):
    day = max(pd.Timedelta(days=1) // step, 1)
    trees = LGBMRegressor(
        n_estimators=500, learning_rate=0.05, num_leaves=8 if day == 1 else 63, n_jobs=1, verbose=-1
    )
    return MLForecast(
        {"trees": trees},
        freq=pd.tseries.frequencies.to_offset(step).freqstr,
        lags=sorted({1, 2, 3} | {days * day for days in (1, 2, 3, 4, 5, 6, 7, 14)}),
        lag_transforms={1: [RollingMean(size) for size in (max(day, 3), 7 * day)]},
        date_features=["hour", "dayofweek", "dayofyear"],
        target_transforms=[LocalStandardScaler()],
    )


def peer_losses(table, target, known, steps, origins):
    """mlforecast takes neither gaps nor text, so the last value fills in and categories are numbered."""
    rows = pd.DataFrame({"unique_id": table.get("series", "all"), "ds": table["time"], "y": table[target]})
    for name in known:
        rows[name] = (
            table[name] if table[name].dtype.kind in "if" else table[name].astype("category").cat.codes
        )
    full = rows.assign(**rows.groupby("unique_id")[["y", *known]].ffill().fillna(0))
    model, intervals = peer_model(table["time"].diff().median()), PredictionIntervals(n_windows=30, h=steps)
    model.fit(full[full["ds"] < origins[0]], static_features=[], prediction_intervals=intervals)
    forecasts = []
    for previous, origin in zip([origins[0], *origins], origins, strict=False):
        if origin > previous:
            model.update(full[full["ds"].between(previous, origin, inclusive="left")])
        future = full[full["ds"] >= origin].groupby("unique_id").head(steps).drop(columns="y")
        forecasts.append(model.predict(steps, X_df=future if known else None, level=WIDTHS))
    deciles = (
        [f"trees-lo-{width}" for width in WIDTHS[::-1]]
        + ["trees"]
        + [f"trees-hi-{width}" for width in WIDTHS]
    )
    scored = pd.concat(forecasts).merge(rows).groupby("unique_id")
    return [quantile_loss(each["y"].to_numpy(), each[deciles].to_numpy()) for _, each in scored]


def side_by_side(options):
    """Quantile loss and CPU seconds. casecast's time includes the backtest's paths and precedents."""
    for name in TASKS:
        table, model, origins = task(options, name)
        start = time.process_time()
        ours = backtest(model, table, origins=origins)
        middle, steps = time.process_time(), ours.task.horizon.steps
        theirs = [peer_losses(table, target, model.known, steps, origins) for target in model.targets]
        yield {
            "task": name,
            "casecast": ours.summary["quantile_loss"],
            "mlforecast": np.mean(theirs),
            "casecast s": middle - start,
            "mlforecast s": time.process_time() - middle,
        }


if __name__ == "__main__":
    run_steps([side_by_side], arguments(__doc__))
