"""Fleets of 100 and 1,000 meters beside mlforecast (install it first). Linux only."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.common import arguments, run_steps, series
from benchmarks.peers import WIDTHS, peer_deciles, peer_model, peer_rows
from casecast.forecast.answers.result import QUANTILE_COLUMNS
from casecast.forecast.scores import quantile_loss

HOURS, YEAR = 24, 365 * 24


def derived_fleet(options, count):
    """Each meter is a year of a real building, from its own day on, scaled and with 2% noise.

    All are moved by whole weeks to one calendar, so that weekdays hold and holidays do not.
    """
    buildings, random = (
        [rows for _, rows in series(options, "cambridge").groupby("series")],
        np.random.default_rng(0),
    )
    for number in range(count):
        rows = buildings[number % len(buildings)]
        start = 168 * random.integers(50) + 48
        kwh = (
            rows["kwh"].to_numpy()[start:][: YEAR + HOURS]
            * random.lognormal()
            * random.normal(1, 0.02, YEAR + HOURS)
        )
        times = pd.date_range("2018-01-03", periods=len(kwh), freq="h")
        temperature = rows["temperature"].to_numpy()[start:][: len(kwh)]
        yield pd.DataFrame(
            {"series": f"m{number:04d}", "time": times, "kwh": kwh, "temperature": temperature}
        )


def measured(command):
    """Wall-clock and CPU seconds, and the peak memory in MB, of a process with all its children."""
    start, cpu, peak = time.perf_counter(), {}, 0
    process = psutil.Popen(command, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        memory = 0
        try:
            for each in [process, *process.children(recursive=True)]:
                cpu[each.pid], memory = sum(each.cpu_times()[:2]), memory + each.memory_info().rss
        except psutil.NoSuchProcess:
            continue
        peak = max(peak, memory)
        time.sleep(0.1)
    assert process.returncode == 0, command
    return {"seconds": time.perf_counter() - start, "CPU seconds": sum(cpu.values()), "MB": peak / 2**20}


def peer(folder):
    """One pooled model with conformal intervals, on all cores."""
    from mlforecast.utils import PredictionIntervals

    table = pd.read_parquet(folder / "meters")
    full, is_past = peer_rows(table, "kwh", ["temperature"])[1], table.groupby("series").cumcount() < YEAR
    model = peer_model(pd.Timedelta("1h"), threads=psutil.cpu_count())
    model.fit(
        full[is_past], static_features=[], prediction_intervals=PredictionIntervals(n_windows=30, h=HOURS)
    )
    forecast = model.predict(HOURS, X_df=full[~is_past].drop(columns="y"), level=WIDTHS)
    names = {"unique_id": "series", "ds": "time"} | dict(
        zip(peer_deciles(), QUANTILE_COLUMNS[1:-1], strict=True)
    )
    forecast.rename(columns=names).to_parquet(folder / "mlforecast.parquet")


def fleets(options):
    """A day ahead from a year of hourly readings a meter, as whole processes."""
    for count in 100, 1000:
        with tempfile.TemporaryDirectory() as name:
            folder, truths = Path(name), []
            (folder / "meters").mkdir()
            for number, rows in enumerate(derived_fleet(options, count)):
                truths.append(rows[YEAR:])
                rows.assign(kwh=rows["kwh"].where(rows.index < YEAR)).to_parquet(
                    folder / f"meters/{number}.parquet"
                )
            ours = ["forecast", folder / "meters", "--target", "kwh", "--known", "temperature"]
            theirs = f"from benchmarks.fleets import *; peer(Path({json.dumps(name)}))"
            commands = {
                "casecast": ["-m", "casecast", *ours, "-o", folder / "casecast.parquet"],
                "mlforecast": ["-c", theirs],
            }
            for who, command in commands.items():
                costs = measured([sys.executable, *command])
                scored = pd.read_parquet(folder / f"{who}.parquet").merge(
                    pd.concat(truths), on=["series", "time"]
                )
                losses = [
                    quantile_loss(rows["kwh"].to_numpy(), rows[QUANTILE_COLUMNS[1:-1]].to_numpy())
                    for _, rows in scored.groupby("series")
                ]
                yield {"meters": count, "forecaster": who, "loss": np.nanmean(losses), **costs}


if __name__ == "__main__":
    run_steps([fleets], arguments(__doc__))
