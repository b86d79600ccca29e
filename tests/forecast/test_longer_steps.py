"""Days, weeks and months, which the pretrained network serves with weights of their own."""

import numpy as np
import pandas as pd
import pytest
from samples import QUANTILES

from casecast import Forecaster
from casecast.forecast.cases import build_cases


def office(days, step="D", seed=0, winter=0, start="2021-01-04"):
    """Simulated means of a step. `winter` is how far midwinter lies above the year's mean."""
    times, random = pd.date_range(start, periods=days, name="time"), np.random.default_rng(seed)
    truth = 100 + 40 * (times.day_of_week < 5) + winter * np.cos(2 * np.pi * (times.day_of_year - 15) / 365)
    columns = {"load": truth + random.normal(0, 4, days), "truth": truth, "temp": random.normal(10, 3, days)}
    return pd.DataFrame(columns, times).resample(step).mean().reset_index()


def ahead(table, rows, steps):
    history = table[["time", "load"]][:rows]
    return Forecaster("load", steps).fit(history).predict(history).frame, table[rows:][:steps].reset_index()


@pytest.mark.parametrize("days", [14, 21, 45])
def test_a_few_weeks_of_days_get_bands_near_the_true_ones(days):
    pairs = [ahead(office(60, seed=seed), days, 7) for seed in range(15)]
    result, later = (pd.concat(each) for each in zip(*pairs, strict=True))
    assert later["load"].between(result["q10"], result["q90"]).mean() > 0.75
    assert (result["q90"] - result["q10"]).mean() < 1.75 * (2 * 1.28 * 4)


@pytest.mark.parametrize(("step", "rows", "steps"), [("D", 270, 56), ("7D", 39, 8), ("MS", 21, 2)])
@pytest.mark.parametrize("winter", [30, -30])
def test_the_season_is_followed_without_weather_in_either_hemisphere(step, rows, steps, winter):
    table = office(730, step, winter=winter)
    result, later = ahead(table, rows, steps)
    last = table["truth"][:rows][-7 if step == "D" else -1 :].mean()
    change = later["truth"].mean() - last
    assert abs(change) > 12
    # One year, or less, cannot prove a season, so a forecast goes only part of the way.
    assert 1 / 3 < (result["forecast"].mean() - last) / change < 1.3


@pytest.mark.parametrize(
    ("step", "steps"), [("12h", 40), ("D", 7), ("D", 30), ("7D", 3), ("14D", 2), ("MS", 3), ("QS", 2)]
)
@pytest.mark.parametrize("known", [[], ["temp"]])
def test_a_past_case_is_forecast_as_it_would_have_been_then(step, steps, known):
    history = office(800 if step in ("12h", "D") else 3000, step, winter=20, start="1968-01-01").drop(
        columns="truth"
    )
    history.loc[history.index % 17 == 0, "load"] = np.nan
    model = Forecaster("load", steps, known=known).fit(history)
    series, task = next(iter(model.models_.values())), model.task
    origins = np.linspace(series.history.start + 10, series.until - steps, 20).astype(int)

    def forecasts(chosen, until):
        return build_cases(series.history, series.recipe, task, chosen, until, task.horizon).pretrained

    alone = [forecasts(np.array([origin]), origin)[0] for origin in origins]
    np.testing.assert_allclose(forecasts(origins, series.until), alone, atol=1e-3)


def test_weather_beyond_the_horizon_changes_nothing():
    table = office(100).drop(columns="truth")
    history, future = table[:90], table[90:].drop(columns="load")
    model = Forecaster("load", 2, known="temp").fit(history)
    odd = future.assign(temp=future["temp"].where(future.index < 92, 25))
    results = [model.predict(history, each).frame for each in (future[:2], odd)]
    np.testing.assert_allclose(results[0][QUANTILES], results[1][QUANTILES], rtol=1e-5)
