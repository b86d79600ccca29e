"""Gaps in a known column's future."""

import numpy as np
import pandas as pd
import pytest
from samples import meter, solar_roof, split

from casecast import Forecaster


def test_bands_hold_when_most_future_weather_is_missing():
    table = meter(100)
    model, held = Forecaster("load", known="temp", members="ridge").fit(split(table[: 61 * 24])[0]), []
    for day in range(61, 101):
        history, future, _ = split(table[: day * 24])
        frame = model.predict(history, future.assign(temp=future["temp"][:4])).frame
        held.append(table["load"][future.index].between(*frame[["q10", "q90"]].to_numpy().T))
    assert 0.68 < np.mean(held) < 0.92


def test_months_beyond_the_weather_forecast_follow_the_season():
    random, times = np.random.default_rng(0), pd.date_range("2014", periods=96, freq="MS")
    season = 10 - 9 * np.cos(2 * np.pi * np.arange(96) / 12)
    table = pd.DataFrame({"time": times, "temp": season + random.normal(0, 1, 96)})
    table["gas"] = 2500 - 100 * table["temp"] + random.normal(0, 20, 96)
    future = table[-12:][["time"]].assign(temp=table["temp"][:-10])
    frame = Forecaster("gas", "12mo", known="temp").fit_predict(table[:-12], future).frame
    np.testing.assert_allclose(frame["forecast"][2:], 2500 - 100 * season[-10:], atol=200)


@pytest.fixture(scope="module")
def roof():
    """A model, its history, and two cloudless days."""
    table = solar_roof("2024-04-01", 90)
    history, future = table[:-48], table[-48:][["time", "clear"]].rename(columns={"clear": "sun"})
    return Forecaster("kw", "2d", known="sun", past=[]).fit(history), history, future


def test_a_sunny_last_value_does_not_light_the_night(roof):
    model, history, future = roof
    frame = model.predict(history, future.assign(sun=future["sun"][:13])).frame
    assert frame["q90"][future["sun"].to_numpy() == 0].max() < 1


def test_a_gap_across_noon_keeps_the_noon(roof):
    model, history, future = roof
    holed = future.assign(sun=future["sun"].mask(future["time"].dt.hour.between(9, 14)))
    whole, filled = (model.predict(history, each).frame["forecast"][11:13] for each in (future, holed))
    np.testing.assert_allclose(filled, whole, rtol=0.1)


@pytest.mark.parametrize("as_text", [False, True])
def test_a_plan_that_ends_early_keeps_to_its_weekdays(as_text):
    times = pd.date_range("2024", periods=24 * 7 * 12, freq="h")
    is_open = (times.day_of_week < 5) & times.hour.isin(range(8, 18))
    table = pd.DataFrame(
        {"time": times, "plan": np.where(is_open, "on", "off") if as_text else 80.0 * is_open}
    )
    table["load"] = 100 + 400 * is_open + np.random.default_rng(0).normal(0, 5, len(times))
    future = table[-336:][["time"]].assign(plan=table["plan"][:-168])
    frame = Forecaster("load", "14d", known="plan").fit_predict(table[:-336], future).frame
    np.testing.assert_allclose(frame["forecast"], 100 + 400 * is_open[-336:], atol=25)


def test_six_hourly_weather_does_not_sag_between_its_values():
    history, future, _ = split(meter(60), 72)
    future = future.assign(temp=history["temp"].iloc[-1] + np.linspace(0, 12, 72))
    model = Forecaster("load", "3d", known="temp", members="ridge").fit(history)
    whole = model.predict(history, future).frame["forecast"]
    filled = model.predict(history, future.assign(temp=future["temp"][5::6])).frame["forecast"]
    assert np.abs(filled - whole).mean() < 0.6


def test_missing_rain_is_not_a_steady_drizzle():
    random, times = np.random.default_rng(0), pd.date_range("2024", periods=24 * 90, freq="h")
    rain = np.repeat(random.random(24 * 30) < 0.08, 3) * random.exponential(3, len(times))
    table = pd.DataFrame(
        {"time": times, "rain": rain, "flow": 30 + 40 * rain + random.normal(0, 1, len(times))}
    )
    future = table[-72:][["time"]].assign(rain=pd.Series(0.0, table.index[-72:-48]))
    frame = Forecaster("flow", "3d", known="rain").fit_predict(table[:-72], future).frame
    assert frame["forecast"][24:].mean() == pytest.approx(30, abs=2)
