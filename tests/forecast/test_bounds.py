"""Meters that idle, switch or stop at a capacity. All are simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from casecast import Forecaster
from casecast.forecast.horizon import Horizon
from casecast.forecast.inputs.bounds import Bounds
from casecast.tables.spans import Span


def hours(values, end="2024-10-16"):
    times = pd.date_range(end=end, periods=len(values) + 1, freq="h")[:-1]
    return pd.DataFrame({"time": times, "load": values})


def wandering(days, memory, seed=0):
    kept = np.exp(-1 / memory)
    return lfilter([np.sqrt(1 - kept**2)], [1, -kept], np.random.default_rng(seed).normal(size=24 * days))


def forecast_of(table, horizon="24h"):
    return Forecaster("load", horizon).fit_predict(table)


def test_a_pump_is_never_more_than_on():
    result = forecast_of(hours(40.0 * (wandering(100, 2) > 0.3)))
    assert result.frame["q95"].max() == result.periods["peak_q90"][0] == 40
    assert result.chance_above(40, over="24h", of="peak")["chance"][0] == 0


def test_a_battery_stays_between_empty_and_full():
    table = hours(np.clip(60 + 40 * wandering(100, 6), 10, 100))
    table.loc[500, "load"] = 9999  # a spike is no new capacity
    frame = forecast_of(table).frame
    assert (frame["q05"].min(), frame["q95"].max()) == (10, 100)


def test_a_new_record_lifts_the_ceiling_without_a_new_fit():
    values = np.clip(60 + 40 * wandering(100, 6), 10, 100)
    values[-48:] = 150 + wandering(2, 6)
    table = hours(values)
    assert Forecaster("load").fit(table[:-48]).predict(table).frame["forecast"][0] > 120


def test_the_top_of_rounded_readings_is_no_ceiling():
    values = np.round(20 + wandering(200, 1)).clip(max=23)
    assert 10 <= (values == 23).sum() < (values == 22).sum()
    assert Bounds.of(values, Horizon.of(24, 0, Span(3600)), 0, is_logarithmic=False).ceiling == np.inf


def test_a_meter_of_whole_numbers_gets_its_usual_total():
    counted = np.floor(np.cumsum(0.35 * np.exp(0.3 * wandering(100, 1))))
    table = hours(np.diff(counted, prepend=0))
    day = forecast_of(table).periods.iloc[0]
    assert day["total"] == pytest.approx(24 * table["load"].mean(), rel=0.15)
    assert day["peak_q90"] <= 2


def test_a_first_cold_spell_raises_gas_in_step_with_the_cold():
    temp = np.linspace(22, 13, 24 * 150) + 3 * wandering(150, 72)
    temp[-168:] = np.linspace(temp[-169], temp[:-168].min() - 5, 168)
    truth = 10 * np.maximum(14 - temp, 0)
    table = hours(truth * (1 + 0.05 * wandering(150, 0.1, seed=1))).assign(temp=temp)
    model = Forecaster("load", "7d", known="temp")
    frame = model.fit_predict(table[:-168], table[-168:][["time", "temp"]]).frame
    assert frame["forecast"][-24:].mean() == pytest.approx(truth[-24:].mean(), rel=0.35)


def test_growth_passes_the_record():
    months = pd.date_range("2015-01-01", periods=96, freq="MS")
    truth = 100 * 1.03 ** np.arange(96)
    table = pd.DataFrame({"time": months, "load": truth * np.random.default_rng(0).normal(1, 0.01, 96)})
    frame = Forecaster("load", 12, counter=False).fit_predict(table[:-12]).frame
    assert frame["q95"].iloc[-1] > frame["forecast"].iloc[-1] > 1.15 * table["load"][:-12].max()
