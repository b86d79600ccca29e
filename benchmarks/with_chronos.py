"""What Chronos-2 adds as a member. It needs the chronos extra, and about an hour."""

import numpy as np
import pandas as pd

from benchmarks.common import arguments, named, run_steps, series
from benchmarks.forecasting import ROWS, TASKS, mean_loss, task, walked
from casecast import Forecaster


def with_chronos(name):
    def step(options):
        rows, seconds = walked(*task(options, name, members=["default", "chronos"]))
        inside = rows["actual"].between(rows["q10"], rows["q90"])[rows["actual"].notna()]
        yield {"loss": mean_loss(rows), "80% band": inside.mean(), "CPU seconds": seconds}

    return named(name, f"{name}, with Chronos-2", step)


def two_weeks(options):
    """Quantile loss for five meters with 14 days of history, from 12 starts through a year."""
    meters = series(options, "cambridge").query(ROWS["cambridge_new"])
    for members in ["default"], ["chronos"], ["default", "chronos"]:
        rows = []
        for start in pd.date_range("2019-01-07", periods=12, freq="29D"):
            model = Forecaster("kwh", known="temperature", past=[], country="GB", members=members)
            rows.append(walked(meters[meters["time"] >= start], model, [start + np.timedelta64(14, "D")])[0])
        yield {"members": ",".join(members), "loss": mean_loss(pd.concat(rows))}


if __name__ == "__main__":
    run_steps([two_weeks, *map(with_chronos, TASKS)], arguments(__doc__))
