"""IOWHA (Xu and Cai 2023) on the paper's ten days, and on Melbourne's daily range in 1989 and 1990."""

import numpy as np

from benchmarks.common import arguments, run_steps, series
from casecast import Forecaster, backtest, combine
from casecast.models.iowha import accuracy, interval_errors, iowha, search_weights
from tests.samples import IOWHA_TABLE_1


def ten_days(options):
    """The paper's Table 1."""
    actual, methods = IOWHA_TABLE_1[:, :2], IOWHA_TABLE_1[:, 2:].reshape(10, 3, 2).swapaxes(1, 2)
    order, published = accuracy(actual, methods), [0.824, 0.176, 0]
    forecasts = {
        **dict(zip(["smoothing", "SVR", "LSTM"], np.moveaxis(methods, -1, 0), strict=True)),
        "hindsight, the paper's weights": iowha(methods, order, published),
        "hindsight, searched weights": iowha(methods, order, search_weights(actual, methods, order)),
        "yesterday's order, days 2-10": iowha(methods[1:], order[:-1], published),
        "plain mean, days 2-10": methods[1:].mean(axis=-1),
    }
    for name, forecast in forecasts.items():
        errors = interval_errors(actual[-len(forecast) :], forecast)
        yield {"forecast": name, "MSEP": errors.msep, "MSEL": errors.msel, "MSEI": errors.msei}


def melbourne(options):
    """Tomorrow's range from each of 730 origins; `combine` merges the members' forecasts."""
    result = backtest(
        Forecaster(horizon=1, low_high=("tmin", "tmax")), series(options, "melbourne"), origins=730
    )
    members = [name for name in result.task.members if name in set(result.intervals["contender"])]
    table = result.frame.pivot(index="time", columns="target", values=["actual", *members])
    table.columns = [" ".join(names) for names in table.columns]
    pairs = {name: [f"{name} tmin", f"{name} tmax"] for name in members}
    yield from result.intervals.to_dict("records")
    for rule in "fixed", "iowha", "hindsight":
        scores = combine(table, ["actual tmin", "actual tmax"], pairs, rule=rule).scores
        yield scores.iloc[0].to_dict() | {"contender": f"combine, {rule}"}


def papers_members(options):
    """The same with the paper's three members (needs torch)."""
    model = Forecaster(horizon=1, low_high=("tmin", "tmax"), members=["smoothing", "lssvr", "lstm"])
    yield from backtest(model, series(options, "melbourne"), origins=730).intervals.to_dict("records")


if __name__ == "__main__":
    run_steps([ten_days, melbourne, papers_members], arguments(__doc__))
