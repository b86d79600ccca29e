"""Backtests of seven forecasting tasks, and what update and long histories cost."""

from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.common import arguments, cpu_timed, in_new_process, run_steps, series, timed
from casecast import Forecaster, backtest
from casecast.forecast.answers.result import QUANTILE_COLUMNS
from casecast.forecast.ensemble import walk
from casecast.forecast.scores import quantile_loss

# The file, the forecaster's settings, and the origins: the first, their spacing in days, their number.
TASKS = {
    "new_england": (
        "new_england_hourly",
        {"target": "System_Load", "known": ["Dry_Bulb", "Dew_Point"], "country": "US"},
        ("2017-01-02", 5, 73),
    ),
    "victoria": (
        "victoria",
        {"target": "demand", "known": ["temperature", "holiday"]},
        ("2014-01-01", 5, 73),
    ),
    "cambridge": (
        "cambridge",
        {"target": "kwh", "known": ["temperature"], "country": "GB"},
        ("2019-01-01", 15, 25),
    ),
    "cambridge_new": (
        "cambridge",
        {"target": "kwh", "known": ["temperature"], "country": "GB"},
        ("2019-04-01", 9, 25),
    ),
    "beijing": (
        "beijing_embassy",
        {"target": "pm25", "known": ["TEMP", "HUMI", "PRES", "Iws", "cbwd"], "country": "CN"},
        ("2015-01-01", 5, 73),
    ),
    "beijing_stations": (
        "beijing_stations",
        {"target": "pm25", "past": ["CO", "WSPM"], "country": "CN"},
        ("2016-03-01", 9, 40),
    ),
    "melbourne": ("melbourne", {"target": ["tmin", "tmax"], "horizon": 3}, ("1989-01-01", 6, 120)),
}
ROWS = {
    "cambridge": f"series in {[f'b{n}' for n in (0, 6, 13, 21, 27, 34, 41, 58, 64, 96)]}",
    "cambridge_new": f"series in {[f'b{n}' for n in (3, 16, 31, 52, 78)]} and time >= '2019-01-01'",
    "beijing_stations": "series in ['Dingling', 'Dongsi', 'Gucheng']",
}


def task(options, name, **changed):
    _, settings, (first, days, count) = TASKS[name]
    origins = pd.date_range(first, periods=count, freq=f"{days}D")
    return rows_of(options, name), Forecaster(**{"past": []} | settings | changed), origins


def rows_of(options, name):
    table = series(options, TASKS[name][0])
    return table.query(ROWS[name]) if name in ROWS else table


def walked(table, model, origins):
    """Fit once, then update and predict at each origin. The scored rows, and the CPU seconds."""
    step, frames, seconds = table["time"].diff().median(), [], 0
    for origin in origins:
        history, later = table[table["time"] < origin], table[table["time"] >= origin]
        _, learning = cpu_timed(model.update if model.task_ else model.fit, history)
        later = later[later["time"] < origin + model.task.horizon.steps * step]
        forecast, predicting = cpu_timed(
            model.predict, history, later.filter(["series", "time", *model.known])
        )
        frame, tabling = cpu_timed(getattr, forecast, "frame")
        seconds += learning + predicting + tabling
        keys = list(later.filter(["series", "time"]))
        actual = later.melt(keys, model.targets, "target", "actual")
        rules = {(each.series, each.target): each.rule for each in forecast.outlooks}
        frame["rule"] = [rules[key] for key in zip(frame["series"], frame["target"], strict=True)]
        frames.append(frame.merge(forecast.members).merge(actual))
    return pd.concat(frames, ignore_index=True), seconds


def mean_loss(rows):
    each_series = rows.groupby(["series", "target"])
    return np.mean(
        [
            quantile_loss(each["actual"].to_numpy(), each[QUANTILE_COLUMNS[1:-1]].to_numpy())
            for _, each in each_series
        ]
    )


def members(options):
    """Loss without each member over that with all; the error of their plain mean; and who was at work."""
    for name in TASKS:
        table, model, origins = task(options, name)
        rows, serving = walked(table, model, origins)[0].dropna(subset="actual"), model.task.members
        with patch.multiple(walk, _DEAR=(), _LEAST_GAINS={}):  # so that only the one member is missing
            awake, *fewer = (
                mean_loss(
                    walked(*task(options, name, members=[each for each in serving if each != left_out]))[0]
                )
                for left_out in [None, *serving]
            )
        without = {f"without {each}": loss / awake for each, loss in zip(serving, fewer, strict=True)}
        errors = rows.assign(mean=rows.filter(serving).mean(axis=1))[["mean", "forecast"]]
        errors = (
            errors.sub(rows["actual"], axis=0)
            .abs()
            .div(rows.groupby("series")["actual"].transform("mean"), axis=0)
        )
        yield {
            "task": name,
            **without,
            "with resting": mean_loss(rows) / awake,
            "plain mean": errors["mean"].mean() / errors["forecast"].mean(),
            "iowha used": (rows["rule"] == "iowha").mean(),
            **{f"{each} idle": share for each, share in rows.reindex(columns=serving).isna().mean().items()},
        }


def random_days_error(result):
    """The error of what followed random earlier origins of the same weekday, over the precedents'."""
    random, grid, ratios = np.random.default_rng(0), result.task.grid, []
    week = 7 * result.task.horizon.cycle
    for (name, target), rows in result.precedents.groupby(["series", "target"]):
        track, errors = result.readings.tracks[name], []
        for origin in grid.positions(rows["origin"].to_numpy("datetime64[s]").astype(int)):
            other = origin - week * random.integers(1, (origin - track.start) // week + 1)
            now, then = (track.window(target, at, at + result.task.horizon.steps) for at in (origin, other))
            errors.append(pd.Series(now - then).abs().mean())
        ratios.append(rows["error"].mean() / np.nanmean(errors))
    return np.mean(ratios)


def backtests(options):
    """Quantile loss, 80% coverage, and errors over those of seasonal naive or of random days."""
    for name in TASKS:
        table, model, origins = task(options, name)
        result = backtest(model, table, origins=origins)
        errors = result.scores.set_index("contender")["relative_error"]
        yield {
            "task": name,
            "loss": result.summary["quantile_loss"],
            "steps": result.summary["coverage80"],
            "totals": result.peaks["total_coverage80"].mean(),
            "peaks": result.peaks["peak_coverage80"].mean(),
            "over naive": errors["casecast"] / errors["seasonal naive"],
            "precedents": random_days_error(result),
        }


def updating(options):
    """Mean relative error and seconds an origin, when fitted once, updated, or fitted again."""
    for name in "cambridge_new", "new_england":
        table, model, origins = task(options, name)
        origins, target = origins[:25], model.targets[0]
        once, updated = (model.unfitted().fit(table[table["time"] < origins[0]]) for _ in range(2))
        ways = {"once": lambda _, once=once: once, "update": updated.update, "refit": model.fit}
        errors, seconds = {way: [] for way in ways}, dict.fromkeys([*ways, "nothing new"], 0)
        for origin in origins:
            history = table[table["time"] < origin]
            day = table[table["time"].between(origin, origin + pd.Timedelta("23h"))]
            for way, learn in ways.items():
                learned, spent = timed(learn, history)
                seconds[way] += spent / len(origins)
                frame = learned.predict(history, day.drop(columns=target)).frame.merge(day)
                errors[way].append(frame.assign(error=(frame["forecast"] - frame[target]).abs()))
            seconds["nothing new"] += timed(updated.update, history)[1] / len(origins)
        for way, spent in seconds.items():
            means = pd.concat(errors.get(way, errors["update"])).groupby("series")[["error", target]].mean()
            yield {
                "task": name,
                "way": way,
                "error": (means["error"] / means[target]).mean(),
                "seconds": spent,
            }


def long_histories(options):
    """Fit and forecast of a simulated meter, a week ahead at 15 minutes."""
    for years in 1, 10:
        setup = (
            "from casecast import Forecaster; from casecast.simulation import simulated_meter\n"
            f"table = simulated_meter({365 * years}).set_index('time').resample('15min').mean().interpolate()"
        )
        work = (
            "Forecaster('kwh', '7d', known='temperature').fit(table[:-672]).predict(table[:-672], "
            "table[-672:]).frame"
        )
        seconds, _, megabytes = in_new_process(setup, work)
        yield {"years": years, "seconds": seconds, "peak MB": megabytes}


if __name__ == "__main__":
    run_steps([backtests, members, updating, long_histories], arguments(__doc__))
