"""The member that learns an erratic series from an origin at every hour."""

import numpy as np
import pandas as pd
import pytest
from samples import QUANTILES, meter
from scipy.signal import lfilter

import casecast
from casecast import Forecaster, backtest
from casecast.forecast.cases import build_cases


def smog(days, freq="h", tz=None):
    """Simulated. Smog gathers while the pressure moves, whichever way, and has no routine."""
    random, times = np.random.default_rng(0), pd.date_range("2023-05-01", periods=24 * days, freq="h", tz=tz)
    pressure = lfilter([0.2], [1, -0.98], random.normal(size=len(times)))
    source = np.abs(pressure - lfilter([0.1], [1, -0.9], pressure)) + random.normal(0, 0.08, len(times))
    pm25 = 30 * np.exp(lfilter([0.15], [1, -0.95], source))
    table = pd.DataFrame({"pm25": pm25, "pressure": 1010 + pressure}, times.rename("time"))
    return table.resample(freq).interpolate().reset_index()


def test_it_finds_more_than_the_members_with_one_case_a_day_and_its_bands_hold():
    table = smog(300)
    result = backtest(Forecaster("pm25", "6h"), table, origins=90)
    errors = result.scores.set_index("contender")["mae"]
    assert errors["dynamics"] < 0.95 * errors[["cable", "ridge", "pretrained"]].min()
    assert 0.72 < result.summary["coverage80"] < 0.88


def test_a_daily_series_gets_bands_that_lean_as_its_weather_does():
    """Simulated heat builds by degrees and breaks at once, so the hotter a day, the further it may fall."""
    random, heat = np.random.default_rng(0), [0.0]
    for _ in range(1500):
        heat.append(heat[-1] + 2 if random.random() < 0.75 else 0)
    days = pd.date_range("2019-01-01", periods=len(heat))
    table = pd.DataFrame({"time": days, "tmax": np.array(heat) + random.normal(20, 0.5, len(heat))})
    hot = table[: table.index[np.array(heat) == 8][-1] + 1]
    low, median, high = Forecaster("tmax", 1).fit(hot).predict(hot).frame[["q10", "q50", "q90"]].iloc[0]
    assert median - low > 2 * (high - median) and abs(median - 30) < 2


@pytest.mark.parametrize("jump", [-40, 40])
def test_bands_follow_a_jump_beyond_all_that_was_learned(jump):
    table = smog(210)[["time", "pressure"]]
    table.loc[200 * 24 :, "pressure"] += jump
    model, inside = Forecaster("pressure").fit(table[: 200 * 24]), []
    for origin in range(202 * 24, 209 * 24, 24):
        forecast = model.update(table[:origin]).predict(table[:origin])
        actual = table["pressure"][origin : origin + 24].to_numpy()
        inside.append((forecast.frame["q10"] < actual) & (actual < forecast.frame["q90"]))
    assert "dynamics" in forecast.members and np.mean(inside) > 0.7


def test_it_rests_where_a_routine_explains_the_series():
    history = meter(200)[["time", "load"]]
    forecast = Forecaster("load").fit(history).predict(history)
    assert "dynamics" not in forecast.members and "ridge" in forecast.members


def test_a_saved_model_goes_on_as_the_original(tmp_path):
    table = smog(240)
    model = Forecaster("pm25").fit(table[: 24 * 170])
    model.save(tmp_path / "m.casecast")
    own, loaded = (
        each.update(table).predict(table) for each in (model, casecast.load(tmp_path / "m.casecast"))
    )
    assert "dynamics" in own.members
    np.testing.assert_allclose(own.frame[QUANTILES], loaded.frame[QUANTILES], rtol=1e-6)
    assert (np.diff(own.frame[QUANTILES]) > 0).all()


@pytest.mark.parametrize(
    ("freq", "horizon", "gap"), [("h", "1h", 0), ("h", "2d", "10h"), ("15min", "5h", "1h")]
)
def test_a_past_case_is_forecast_as_it_would_have_been_then(freq, horizon, gap):
    """The batch holds its own outcomes and later past columns, and spans a clock change."""
    table = smog(200, freq, "Europe/Berlin")
    table.loc[table.index % 97 < 4, "pm25"] = np.nan
    model = Forecaster("pm25", horizon, gap=gap, members="dynamics").fit(table[-60 * 96 :])
    series, task = next(iter(model.models_.values())), model.task
    member = series.ensembles[series.time_in_use].members["dynamics"]
    origins = series.until - task.horizon.cycle * np.arange(24, 14, -1)

    def quantiles(chosen, until):
        return member.quantiles(
            build_cases(series.history, series.recipe, task, chosen, until, task.horizon).placed
        )

    alone = [quantiles(np.array([origin]), origin)[0] for origin in origins]
    np.testing.assert_allclose(quantiles(origins, series.until), alone, atol=0.02)
