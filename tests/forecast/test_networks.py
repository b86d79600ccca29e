"""The pretrained network and the response to weather, as members."""

import numpy as np
import pandas as pd
import pytest
from samples import QUANTILES, codes, meter, split

from casecast import CasecastError, Forecaster, backtest
from casecast.forecast.cases import build_cases
from casecast.forecast.members import GENERAL_MEMBERS


def frame_of(history, future, horizon="24h", **settings):
    return Forecaster("load", horizon, known="temp", **settings).fit(history).predict(history, future).frame


def cooled(frame):
    is_open = frame["time"].dt.hour.between(9, 17) & (frame["time"].dt.day_of_week < 5)
    cooling = 1.5 * is_open * np.maximum(frame["temp"] - 10, 0) ** 2
    return frame.assign(load=frame["load"] + cooling, truth=frame["truth"] + cooling)


@pytest.mark.parametrize("days", [5, 14])
def test_a_short_history_gets_honest_bands_and_the_weathers_effect(days):
    inside, errors, blind_errors = [], [], []
    for seed in range(20):
        frame = meter(days + 1, start=f"2023-01-{seed + 2:02d}", noise=3, seed=seed)
        history, future, truth = split(frame)
        result = frame_of(history, future)
        inside.append(frame["load"][-24:].between(result["q10"].to_numpy(), result["q90"].to_numpy()).mean())
        errors.append(np.abs(result["forecast"] - truth).mean())
        blind = Forecaster("load", past=[]).fit(history).predict(history)
        blind_errors.append(np.abs(blind.frame["forecast"] - truth).mean())
    assert 0.68 < np.mean(inside) < 0.9
    assert np.mean(errors) < 0.85 * np.mean(blind_errors)
    assert "simple_forecast" in codes(blind)


def test_the_unit_of_measure_does_not_matter():
    history, future, _ = split(meter(12))
    in_watts = frame_of(
        history.assign(load=1000 * history["load"], temp=1.8 * history["temp"] + 32),
        future.assign(temp=1.8 * future["temp"] + 32),
    )
    np.testing.assert_allclose(in_watts[QUANTILES], 1000 * frame_of(history, future)[QUANTILES], rtol=1e-4)


def test_the_response_learns_cooling_that_runs_only_while_open():
    frame = cooled(meter(200)).drop(columns="truth")
    model = Forecaster("load", known="temp", members=["pretrained", "response"])
    errors = backtest(model, frame, origins=20).scores.set_index("contender")["mae"]
    assert errors["response"] < 0.75 * errors["pretrained"]


@pytest.mark.parametrize(
    ("freq", "horizon", "steps"),
    [
        ("h", "6h", 6),
        ("15min", "2h", 8),
        ("15min", "255min", 17),
        ("30min", "30h", 60),
        ("3h", "9h", 3),
        ("12h", "20d", 40),
    ],
)
def test_weather_beyond_the_horizon_changes_nothing(freq, horizon, steps):
    history, future, _ = split(meter(120 if freq == "12h" else 45, freq), 96)
    model = Forecaster("load", horizon, known="temp").fit(history)
    odd = future.assign(temp=future["temp"].where(np.arange(96) < steps, 25))
    results = [model.predict(history, each).frame for each in (future[:steps], odd)]
    np.testing.assert_allclose(results[0][QUANTILES], results[1][QUANTILES], rtol=1e-5)


@pytest.mark.parametrize(("freq", "horizon"), [("h", "2d"), ("20min", "2d"), ("3h", "2d"), ("6h", "20d")])
def test_a_past_case_is_forecast_as_it_would_have_been_then(freq, horizon):
    """Cases are built in batches from rows that include their outcomes, and here span a clock change."""
    history = meter(76, freq, start="2023-09-10", tz="Europe/Berlin").drop(columns="truth")
    history.loc[history.index % 97 < 4, "load"] = np.nan
    model = Forecaster("load", horizon, known="temp").fit(history)
    series, task = next(iter(model.models_.values())), model.task
    origins = series.history.start + task.horizon.cycle * np.arange(45, 55) + 3 * task.horizon.hour

    def forecasts(chosen, until):
        return build_cases(series.history, series.recipe, task, chosen, until, task.horizon).pretrained

    alone = [forecasts(np.array([origin]), origin)[0] for origin in origins]
    np.testing.assert_allclose(forecasts(origins, series.until), alone, atol=1e-3)


@pytest.mark.parametrize(("freq", "steps"), [("3h", 8), ("30min", 45), ("h", 7 * 24), ("h", 20 * 24)])
def test_the_networks_help_with_long_steps_broken_hours_and_far_days(freq, steps):
    """Beyond 48 leads the other members forecast only means of several hours."""
    history, future, truth = split(cooled(meter(150, freq)), steps)
    with_them, without = (
        np.abs(frame_of(history, future, steps, members=members)["forecast"] - truth).mean()
        for members in ("default", GENERAL_MEMBERS)
    )
    assert with_them < 0.8 * without


def test_a_far_day_keeps_its_weekday_and_gets_a_wider_band():
    history, future, truth = split(meter(100), 40 * 24)
    routine = truth - 2 * future["temp"].to_numpy()
    frame = Forecaster("load", "40d", past=[]).fit(history).predict(history).frame
    widths, last_week = frame["q90"] - frame["q10"], slice(-168, None)
    assert np.corrcoef(frame["forecast"][last_week], routine[last_week])[0, 1] > 0.95
    assert widths[last_week].mean() > 1.1 * widths[168:336].mean()


def test_members_that_cannot_serve_are_left_out_of_the_default_and_refused_by_name():
    daily, general = meter(90, "D").drop(columns="truth"), ["cable", "lssvr", "ridge", "trees"]
    assert Forecaster("load", 3, known="temp").fit(daily).task.members == [*general, "pretrained", "dynamics"]
    with pytest.raises(CasecastError, match="response needs steps that make whole hours"):
        Forecaster("load", 3, known="temp", members="response").fit(daily)
    odd = meter(30, "90min")[["time", "load"]]
    assert Forecaster("load").fit(odd).task.members == general
    with pytest.raises(CasecastError, match="pretrained needs steps that make whole hours"):
        Forecaster("load", members="pretrained").fit(odd)
    with pytest.raises(CasecastError, match="response needs a --known column"):
        Forecaster("load", members=["ridge", "response"]).fit(meter(30)[["time", "load"]])


def test_the_response_goes_on_after_a_long_outage():
    frame = meter(260)
    frame.loc[frame["time"].between(pd.Timestamp("2023-05-05"), pd.Timestamp("2023-08-10")), "load"] = np.nan
    history, future, truth = split(frame)
    model = Forecaster("load", known="temp", members="response").fit(history[: 120 * 24])
    assert np.abs(model.update(history).predict(history, future).frame["forecast"] - truth).mean() < 1.5
