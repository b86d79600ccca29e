"""Loads that come in bursts. Each day is drawn alike, so the true quantiles are known."""

import numpy as np
import pandas as pd
import pytest
from samples import QUANTILES, meter
from scipy.stats import gamma

from casecast import Forecaster
from casecast.forecast.combination import Combiner


def water(days=120):
    """Litres an hour. A tap runs in 70% of the busy hours, and 2% of the others."""
    random, times = np.random.default_rng(0), pd.date_range("2024", periods=24 * days, freq="h")
    runs = random.random(len(times)) < np.where(times.hour.isin([7, 18, 19]), 0.7, 0.02)
    return pd.DataFrame({"time": times, "litres": runs * random.gamma(4, 10, len(times))})


def test_quiet_hours_are_zero_and_busy_ones_have_the_true_quantiles():
    frame = Forecaster("litres").fit_predict(water()).frame
    busy = frame.loc[[7, 18, 19], ["q20", "q50", "q90"]].mean()
    truth = [0, *gamma.ppf((np.array([0.5, 0.9]) - 0.3) / 0.7, 4, scale=10)]
    assert busy.tolist() == pytest.approx(truth, abs=6)
    assert frame.drop([7, 18, 19])["q90"].max() < 1
    assert (np.diff(frame[QUANTILES]) >= 0).all()


@pytest.mark.parametrize("known", [[], ["temp"]])
def test_one_burst_at_the_end_does_not_fill_the_day(known):
    table, weather = water(), meter(121, start="2024")[["time", *known]]
    table.loc[table["time"].dt.hour.isin([7, 18, 19]) & (table.index // 24 % 2 == 0), "litres"] = 0
    table.loc[len(table) - 1, "litres"] = 70
    table = table.merge(weather, how="right")
    assert Forecaster("litres", known=known).fit_predict(table).frame["forecast"].mean() < 8


@pytest.mark.parametrize(("hours", "litres"), [(1, 200), (3, 70), (3, 3000)])
def test_a_burst_of_a_new_kind_is_expected_to_last_as_long_again(hours, litres):
    table = water()
    table.loc[len(table) - hours :, "litres"] = litres
    frame = Forecaster("litres").fit_predict(table).frame
    assert frame["forecast"][: hours - 1].tolist() == pytest.approx([litres] * (hours - 1))
    assert frame["forecast"][hours:].drop([7, 18, 19]).max() < 1
    assert frame["q90"][5] == pytest.approx(litres)  # it may be a leak


@pytest.mark.parametrize(("slip", "has_a_vote"), [(0, True), (10, False)])
def test_a_simple_forecast_that_is_now_and_then_far_off_gets_no_vote(slip, has_a_vote):
    errors = np.random.default_rng(0).normal(size=(100, 1, 24, 2)) * [1, 0.1]
    errors[::25, ..., 1] += slip
    combiner = Combiner(2, 100, reserves=1)
    combiner.learn(errors, np.zeros((100, 1, 24)), np.zeros((100, 1, 2)))
    assert (combiner.weights[1] > 0) == has_a_vote


@pytest.mark.parametrize(("hours", "litres", "least"), [(72, 100, 80), (24, 8, 2), (12, 30, 15)])
def test_a_leak_is_not_forecast_away(hours, litres, least):
    table = water()
    table.loc[len(table) - hours :, "litres"] += litres
    quiet_hours = Forecaster("litres").fit_predict(table).frame["forecast"].drop([7, 18, 19])
    assert quiet_hours.mean() > least


def test_a_planned_event_counts_though_none_was_recent():
    table = water(200)
    table["event"] = table["time"].dt.day_of_year.isin(range(5, 110, 5)) * 1.0
    table["litres"] += 200 * table["event"]
    history, future = table[:-24], table[-24:].drop(columns="litres")
    model = Forecaster("litres", known="event").fit(history)
    quiet = model.predict(history, future, what_if={"event": "1"})
    planned = model.predict(history, future.assign(event=1.0))
    assert quiet.weights["frequencies"][0] > 0.5 and planned.frame["forecast"].mean() > 100
    np.testing.assert_allclose(quiet.frame["what_if"], planned.frame["forecast"], rtol=0.05)


def test_a_car_charges_for_whole_nights_or_not_at_all():
    random, times = np.random.default_rng(0), pd.date_range("2024", periods=24 * 150, freq="h")
    charges = np.repeat(random.random(150) < 0.35, 24) & (times.hour < 4)
    table = pd.DataFrame({"time": times, "kw": 7 * charges + random.gamma(2, 0.1, len(times))})
    paths = Forecaster("kw").fit_predict(table).outlooks[0].paths[:, :4]
    nights = (paths > 5).sum(axis=1)
    peak = 7 + random.gamma(2, 0.1, (10_000, 4)).max(axis=1).mean()
    assert paths[nights == 4].max(axis=1).mean() == pytest.approx(peak, abs=0.05)
    assert (nights == 4).sum() > 0.8 * (nights > 0).sum()
    assert (nights == 4).mean() == pytest.approx(charges[::24][-84:].mean(), abs=0.03)


def test_a_series_with_a_routine_does_without():
    assert "frequencies" not in Forecaster("load").fit_predict(meter()[["time", "load"]]).weights


def test_half_hours_keep_to_a_timer():
    random, times = np.random.default_rng(0), pd.date_range("2024", periods=48 * 150, freq="30min")
    charges = np.repeat(random.random(150) < 0.4, 48) & (times.hour < 4)
    table = pd.DataFrame({"time": times, "kw": 7 * charges + random.gamma(2, 0.1, len(times))})
    frame = Forecaster("kw").fit_predict(table).frame
    assert frame["q80"][:8].min() > 7 and frame["q95"][8:].max() < 1
