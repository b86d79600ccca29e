"""casecast beside mlforecast and Chronos-2 (install them first), on the same origins in one process."""

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from mlforecast import MLForecast
from mlforecast.lag_transforms import RollingMean
from mlforecast.target_transforms import LocalStandardScaler
from mlforecast.utils import PredictionIntervals

from benchmarks.common import arguments, cpu_timed, run_steps, timed
from benchmarks.forecasting import TASKS, mean_loss, task, walked
from casecast.forecast.opinions.chronos import PUBLISHED
from casecast.forecast.scores import quantile_loss

WIDTHS = [20, 40, 60, 80]


def peer_model(step, threads=1):
    day = max(pd.Timedelta(days=1) // step, 1)
    trees = LGBMRegressor(
        n_estimators=500, learning_rate=0.05, num_leaves=8 if day == 1 else 63, n_jobs=threads, verbose=-1
    )
    return MLForecast(
        {"trees": trees},
        freq=pd.tseries.frequencies.to_offset(step).freqstr,
        lags=sorted({1, 2, 3} | {days * day for days in (1, 2, 3, 4, 5, 6, 7, 14)}),
        lag_transforms={1: [RollingMean(size) for size in (max(day, 3), 7 * day)]},
        date_features=["hour", "dayofweek", "dayofyear"],
        target_transforms=[LocalStandardScaler()],
    )


def peer_deciles():
    return [
        *(f"trees-lo-{width}" for width in WIDTHS[::-1]),
        "trees",
        *(f"trees-hi-{width}" for width in WIDTHS),
    ]


def peer_rows(table, target, known):
    """As they are, and filled: mlforecast takes neither gaps nor text."""
    rows = pd.DataFrame({"unique_id": table.get("series", "all"), "ds": table["time"], "y": table[target]})
    for name in known:
        rows[name] = (
            table[name] if table[name].dtype.kind in "if" else table[name].astype("category").cat.codes
        )
    return rows, rows.assign(**rows.groupby("unique_id")[["y", *known]].ffill().fillna(0))


def peer_losses(table, target, known, steps, origins):
    rows, full = peer_rows(table, target, known)
    model, intervals = peer_model(table["time"].diff().median()), PredictionIntervals(n_windows=30, h=steps)
    model.fit(full[full["ds"] < origins[0]], static_features=[], prediction_intervals=intervals)
    forecasts = []
    for previous, origin in zip([origins[0], *origins], origins, strict=False):
        if origin > previous:
            model.update(full[full["ds"].between(previous, origin, inclusive="left")])
        future = full[full["ds"] >= origin].groupby("unique_id").head(steps).drop(columns="y")
        forecasts.append(model.predict(steps, X_df=future if known else None, level=WIDTHS))
    scored = pd.concat(forecasts).merge(rows).groupby("unique_id")
    return [quantile_loss(each["y"].to_numpy(), each[peer_deciles()].to_numpy()) for _, each in scored]


def side_by_side(options):
    """Quantile loss and CPU seconds."""
    for name in TASKS:
        table, model, origins = task(options, name)
        ours, seconds = walked(table, model, origins)
        theirs = [
            cpu_timed(peer_losses, table, target, model.known, model.task.horizon.steps, origins)
            for target in model.targets
        ]
        yield {
            "task": name,
            "casecast": mean_loss(ours),
            "mlforecast": np.mean([losses for losses, _ in theirs]),
            "casecast s": seconds,
            "mlforecast s": sum(spent for _, spent in theirs),
        }


def one_forecast(options):
    """Milliseconds for one day-ahead forecast of New England's load, from a fitted model and a DataFrame."""
    from chronos import Chronos2Pipeline

    table, model, origins = task(options, "new_england")
    table = table[["time", *model.targets, *model.known]]
    history, future = table[table["time"] < origins[0]], table[table["time"] >= origins[0]][:24]
    future, full = future.drop(columns=model.targets), peer_rows(table, model.targets[0], model.known)[1]
    model.fit(history)
    peer = peer_model(pd.Timedelta("1h")).fit(
        full[: len(history)], static_features=[], prediction_intervals=PredictionIntervals(n_windows=30, h=24)
    )
    known, pipeline = full[len(history) :][:24].drop(columns="y"), Chronos2Pipeline.from_pretrained(PUBLISHED)
    item = {
        "target": history[model.targets[0]].to_numpy(float)[-4096:],
        "past_covariates": {name: history[name].to_numpy(float)[-4096:] for name in model.known},
        "future_covariates": {name: future[name].to_numpy(float) for name in model.known},
    }
    ways = {
        "casecast": lambda: model.predict(history, future).frame,
        "mlforecast": lambda: peer.predict(24, X_df=known, level=WIDTHS),
        "Chronos-2": lambda: pipeline.predict_quantiles([item], prediction_length=24),
    }
    # They take turns, so that a slow spell of the machine cannot fall on one alone.
    rounds = [{name: timed(work, repeats=3)[1] for name, work in ways.items()} for _ in range(6)]
    yield {name: 1000 * min(each[name] for each in rounds) for name in ways}


if __name__ == "__main__":
    run_steps([side_by_side, one_forecast], arguments(__doc__))
