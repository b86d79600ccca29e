"""Series that move together inform each other's forecasts."""

import numpy as np
import pandas as pd
import pytest
from samples import QUANTILES, meter
from scipy.signal import lfilter

import casecast
from casecast import Forecaster, backtest

ORIGIN = pd.Timestamp("2023-04-01")


@pytest.fixture(scope="module")
def stations():
    """Simulated. The air reaches `south` four hours after `north`; `abroad` has air of its own."""
    random, times = np.random.default_rng(0), pd.date_range("2023-01-01", periods=24 * 110, freq="h")
    air, other = 50 + lfilter([2], [1, -0.97], random.normal(size=(2, len(times) + 4)))
    table = pd.DataFrame({"north": air[4:], "south": air[:-4], "abroad": other[4:]}, times.rename("time"))
    table += random.normal(0, 0.5, table.shape)
    return table.reset_index().melt("time", var_name="series", value_name="pm25")


def forecasts(model, history):
    return model.predict(history).frame.set_index("series")[QUANTILES]


def test_a_station_downwind_gains_and_one_apart_is_forecast_as_if_alone(stations):
    together, alone = (
        backtest(Forecaster("pm25", 4, past=past), stations, origins=20) for past in (None, [])
    )
    assert together.task.companions == {"pm25": {"north": ["south"], "south": ["north"]}}
    gains = together.by_series.set_index("series")["quantile_loss"]
    gains /= alone.by_series.set_index("series")["quantile_loss"]
    assert gains["south"] < 0.8 and gains["abroad"] == 1


def test_meters_that_share_only_a_routine_are_no_companions():
    table = pd.concat([meter(60, seed=0).assign(series=name) for name in "ab"])[["series", "time", "load"]]
    assert Forecaster("load").fit(table).task.companions == {}


def test_a_companions_later_readings_change_nothing(stations):
    before = stations["time"] < ORIGIN
    north_runs_on = stations[before | (stations["series"] == "north")]
    model = Forecaster("pm25", 4).fit(stations[before])
    early, late = (forecasts(model, each).loc["south"] for each in (stations[before], north_runs_on))
    pd.testing.assert_frame_equal(early, late)


def test_without_its_companions_a_saved_model_still_forecasts_a_station(stations, tmp_path):
    history = stations[stations["time"] < ORIGIN]
    model = Forecaster("pm25", 4).fit(history)
    model.save(tmp_path / "m.casecast")
    loaded, south = casecast.load(tmp_path / "m.casecast"), history[history["series"] == "south"]
    pd.testing.assert_frame_equal(forecasts(loaded, history), forecasts(model, history))
    assert np.abs(forecasts(loaded, south)["q50"] - south["pm25"].iloc[-1]).max() < 3


@pytest.mark.parametrize("reading", [0, 950])
def test_a_dead_or_stuck_companion_misleads_no_forecast(stations, reading):
    history = stations[stations["time"] < ORIGIN]
    model = Forecaster("pm25", 4).fit(history)
    failed = (history["series"] == "north") & (history["time"] >= ORIGIN - pd.Timedelta("30h"))
    wrong, silent = (history.assign(pm25=history["pm25"].mask(failed, each)) for each in (reading, np.nan))
    np.testing.assert_allclose(*(forecasts(model, each).loc["south"] for each in (wrong, silent)), rtol=0.02)


def test_the_least_of_a_group_leaves_out_a_dead_companion(stations):
    wide = stations.pivot(index="time", columns="series", values="pm25").drop(columns="abroad")
    wide["east"] = wide["north"].shift(2).bfill()
    model = Forecaster("pm25", 4, series="series").fit(wide.melt(ignore_index=False, value_name="pm25"))
    last = wide.iloc[-3:].assign(south=[40, 41, 42], north=[30, 0, 60], east=[35, 36, 70])
    columns = model.conformed(last.melt(ignore_index=False, value_name="pm25")).tracks["south"].columns
    assert list(columns["least pm25 nearby"]) == [30, 36, 42]
    assert list(columns["pm25 nearby"]) == [32.5, 36, 65]
