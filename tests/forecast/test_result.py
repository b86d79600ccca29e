import re

import numpy as np
import pandas as pd
import pytest
from samples import codes, meter, split
from scipy.stats import norm

from casecast import CasecastError, Forecaster

NOISE = 2.0


@pytest.fixture(scope="module")
def case():
    history, future, truth = split(meter(248, noise=NOISE))
    model = Forecaster("load", known="temp").fit(history)
    return model.predict(history, future, what_if={"temp": "+3"}), history, future, truth


def test_bands_have_the_width_of_the_noise(case):
    frame = case[0].frame
    assert (frame["q90"] - frame["q10"]).mean() == pytest.approx(2 * norm.ppf(0.9) * NOISE, rel=0.25)


def test_the_total_comes_from_paths_and_not_from_summed_quantiles(case):
    result, _, _, truth = case
    day = result.periods.iloc[0]
    assert day["total"] == pytest.approx(truth.sum(), rel=0.01)
    independent = 2 * norm.ppf(0.9) * NOISE * np.sqrt(24)
    assert 0.8 * independent < day["total_q90"] - day["total_q10"] < 2 * independent  # summed: 4.9 times


def test_the_peak_is_that_of_noisy_days(case):
    result, _, future, truth = case
    days = truth + np.random.default_rng(0).normal(0, NOISE, (5000, 24))
    assert result.periods["peak"].item() == pytest.approx(np.median(days.max(axis=1)), abs=1.5)
    assert abs(result.periods["peak_time"].item() - future["time"].iloc[truth.argmax()]) <= pd.Timedelta("1h")


def test_chances_agree_with_the_quantiles_and_the_periods(case):
    result = case[0]
    hourly = result.chance_above(result.frame["q80"][9])
    assert list(hourly.columns) == ["series", "target", "time", "chance"]
    assert hourly["chance"][9] == pytest.approx(0.2, abs=0.01)
    for of in "mean", "total", "peak":
        chance = result.chance_above(result.periods[f"{of}_q90"].item(), over="24h", of=of)["chance"]
        assert chance.item() == pytest.approx(0.1, abs=0.01)
    assert list(result.chance_above(0, over="8h")["time"].dt.hour) == [0, 8, 16]
    with pytest.raises(CasecastError, match="does not fit"):
        result.chance_above(0, over="2d")


def test_what_if_and_effects_recover_the_true_slope(case):
    result, history, future, _ = case
    assert (result.frame["what_if"] - result.frame["forecast"]).mean() == pytest.approx(6, abs=0.8)
    lately = history["temp"][-14 * 24 :].mean()
    assert result.effects["temp"].mean() == pytest.approx(2 * (future["temp"].mean() - lately), abs=1)


def test_precedents_are_real_days_of_the_same_kind(case):
    result, history, future, _ = case
    precedents, load = result.precedents, history.set_index("time")["load"]
    assert len(precedents) == 5
    assert precedents["similarity"].is_monotonic_decreasing
    assert future["time"].iloc[0].day_of_week < 5
    for row in precedents.itertuples():
        assert row.origin.day_of_week < 5
        np.testing.assert_array_equal(row.followed, load[row.origin :][:24])
    assert precedents["alike"].str.contains("temp").any()
    assert precedents["cable_weight"].iloc[0] == result.weights["cable"].item()
    assert result.weights.sum(axis=1, numeric_only=True).item() == pytest.approx(1)


def test_future_weather_in_another_unit_is_noted():
    history, future, _ = split(meter(30))
    model = Forecaster("load", known="temp", members="ridge").fit(history)
    assert "known_leaps" not in codes(model.predict(history, future))
    assert "known_leaps" in codes(model.predict(history, future.assign(temp=future["temp"] * 1.8 + 32)))


def test_a_column_that_a_simple_forecast_cannot_see_is_named_and_given_no_effect():
    history, future, _ = split(meter(12).assign(shift=0.0))
    model = Forecaster("load", known=["temp", "shift"]).fit(history)
    result = model.predict(history, future.assign(shift=0))
    assert [note.message for note in result.notes if note.code == "known_unused"] == [
        "A simple forecast takes no account of 'shift'."
    ]
    assert "shift" not in result.outlooks[0].reasons.effects


def test_the_command_tells_a_what_if_and_refuses_two_of_one_column(casecast_command, write):
    history, future, _ = split(meter(60))
    files = write(history.to_csv(index=False)), "--future", write(future.to_csv(index=False), "future.csv")
    command = "forecast", *files, "--target", "load", "--members", "ridge", "--what-if", "temp=-2"
    told = re.search(r"With temp -2, it would be (\S+) lower", casecast_command(*command).err)
    assert float(told[1]) == pytest.approx(4, abs=0.5)
    assert "one column twice" in casecast_command(*command, "--what-if", "temp=+2").err
