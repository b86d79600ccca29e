import numpy as np
import pandas as pd
import pytest
from samples import codes, meter
from sklearn.metrics import mean_pinball_loss

from casecast import CasecastError, Forecaster, backtest
from casecast.forecast.combination import Combiner, least_error_weights


@pytest.fixture(scope="module")
def table():
    return meter(160, noise=2)


@pytest.fixture(scope="module")
def result(table):
    return backtest(Forecaster("load", known="temp", past=[]), table, origins=60, compare="truth")


def test_bands_cover_what_they_promise(result):
    assert 0.75 < result.summary["coverage80"] < 0.86
    assert 0.65 < result.peaks["total_coverage80"].item() < 0.95
    assert 0.65 < result.peaks["peak_coverage80"].item() < 0.95


def test_scores_agree_with_independent_sums(result, table):
    frame, load = result.frame, table.set_index("time")["load"]
    np.testing.assert_array_equal(frame["actual"], load[-60 * 24 :])
    np.testing.assert_array_equal(frame["persistence"], load[frame["origin"] - pd.Timedelta("1h")])
    lagged = [load[frame["time"] - pd.Timedelta(days=days)].to_numpy() for days in (1, 7)]
    assert np.logical_or(*(np.isclose(frame["seasonal naive"], each, rtol=1e-5) for each in lagged)).all()
    pinball = [
        mean_pinball_loss(frame["actual"], frame[f"q{level}"], alpha=level / 100)
        for level in range(10, 100, 10)
    ]
    assert result.summary["quantile_loss"] == pytest.approx(2 * np.mean(pinball) / frame["actual"].mean())
    errors = (frame["forecast"] - frame["actual"]).abs()
    assert result.by_lead["casecast"][5] == pytest.approx(errors[5::24].mean())
    assert list(result.worst["origin"]) == list(errors.groupby(frame["origin"]).mean().nlargest(10).index)


def test_it_says_plainly_when_it_loses_and_when_it_flatters(result):
    assert result.verdict[0].startswith("casecast loses to your truth")
    assert any(sentence.startswith("casecast beats seasonal naive") for sentence in result.verdict)
    assert "optimistic" in codes(result)
    errors = result.scores.set_index("contender")["mae"]
    assert errors[["cable", "ridge", "pretrained", "response"]].max() < errors["seasonal naive"]


def test_it_equals_fit_update_and_predict_by_hand(table):
    table, origins = table.drop(columns="truth"), pd.date_range("2023-03-01", periods=3, freq="5D")
    model = Forecaster("load", known="temp").fit(table[table["time"] < origins[0]])
    by_hand = []
    for origin in origins:
        history, future = table[table["time"] < origin], table[table["time"] >= origin][["time", "temp"]][:24]
        by_hand.extend(model.update(history).predict(history, future).frame["q90"])
    for choice in {"origins": origins}, {"origins": 3, "first_origin": "2023-03-01", "origin_every": "5d"}:
        assert list(backtest(model, table, **choice).frame["q90"]) == by_hand


def test_use_spread_over_a_counter_gap_does_not_reach_back_across_an_origin(table):
    total = table[["time"]].assign(load=table["load"].cumsum())[: 40 * 24]
    total.loc[38 * 24 - 2 : 38 * 24 + 1, "load"] = np.nan
    altered = total.assign(load=total["load"] + 500 * (total.index > 38 * 24))
    frames = [
        backtest(Forecaster("load"), each, origins=[total["time"][38 * 24]]).frame
        for each in (total, altered)
    ]
    assert frames[0]["forecast"].equals(frames[1]["forecast"])


def test_origins_without_a_whole_horizon_are_refused(table):
    with pytest.raises(CasecastError, match="earlier --first-origin"):
        backtest(Forecaster("load"), table, first_origin="2030-01-01")


def test_weights_follow_the_inverse_variance_of_independent_errors():
    errors = np.random.default_rng(0).normal(0, [1, 2, 50], (20_000, 3))
    np.testing.assert_allclose(least_error_weights(errors.T, 20_000), [0.8, 0.2, 0], atol=0.02)


def test_weights_that_forget_follow_the_voter_that_is_better_now():
    errors = np.random.default_rng(0).normal(0, [2, 1], (20_000, 2))
    errors[10_000:] = errors[10_000:, ::-1]
    np.testing.assert_allclose(least_error_weights(errors.T, 20_000), [0.5, 0.5], atol=0.02)
    np.testing.assert_allclose(least_error_weights(errors.T, 20_000, half_life=1500), [0.8, 0.2], atol=0.03)


def test_a_favoured_voter_leads_until_many_rows_show_otherwise():
    errors, favour = np.random.default_rng(0).normal(0, [1, 2], (20_000, 2)), np.array([1, 9])
    np.testing.assert_allclose(least_error_weights(errors.T, 0.001, favour=favour), [0.1, 0.9], atol=0.02)
    np.testing.assert_allclose(least_error_weights(errors.T, 20_000, favour=favour), [0.8, 0.2], atol=0.02)


def test_each_part_of_the_horizon_leans_to_the_voter_that_is_better_there():
    sizes = np.where(np.arange(24)[:, None] < 12, [1, 3], [3, 1])
    forecasts = np.random.default_rng(0).normal(0, sizes, (2000, 1, 24, 2))
    combiner, accuracy = Combiner(2, 2000, "fixed"), np.zeros((2000, 1, 2))
    combiner.learn(forecasts, np.zeros((2000, 1, 24)), accuracy)
    first_voters = combiner.combine(np.tile([1.0, 0.0], (1, 1, 24, 1)), accuracy[:1])[0, 0]
    # Halfway from equal weights to those by inverse variance, 0.9 and 0.1.
    np.testing.assert_allclose(first_voters[[0, -1]], [0.7, 0.3], atol=0.03)
    assert combiner.shares(accuracy[0, 0], np.arange(24) / 24)[0] == pytest.approx(first_voters.mean())


def test_real_load_beats_the_simple_rivals_with_honest_bands(real_data):
    model = Forecaster("System_Load", known=["Dry_Bulb", "Dew_Point"], past=[], country="US")
    result = backtest(model, real_data / "series/new_england_hourly.csv.gz", origins=40, origin_every="9d")
    errors = result.scores.set_index("contender")["relative_error"]
    assert errors["casecast"] < 0.02
    assert errors["cable"] < 0.5 * errors["seasonal naive"]
    assert 0.7 < result.summary["coverage80"] < 0.9


def test_a_series_that_ended_and_a_rival_with_few_rows_are_named():
    table = meter(40).assign(vendor=lambda each: each["truth"][-24:])[["time", "load", "vendor"]]
    both = pd.concat([table.assign(series="hall"), table[:-240].assign(series="shed")])
    result = backtest(Forecaster("load", past=[], members="ridge"), both, origins=3, compare="vendor")
    assert ["'shed'" in note.message for note in result.notes if note.code == "series_untried"] == [True]
    assert any("your vendor, on the 24 steps that both have" in sentence for sentence in result.verdict)
