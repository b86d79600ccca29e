import json

import numpy as np
import pandas as pd
import pytest
from samples import meter, split
from scipy.signal import lfilter
from sklearn.metrics import brier_score_loss, confusion_matrix

import casecast
from casecast.forecast.answers.exceedance import direct_chance
from casecast.forecast.answers.limits import Limit


@pytest.mark.parametrize(
    ("name", "within", "beyond"),
    [
        ("us-epa-2024", 35.49, 35.5),
        ("china-2026", 60.5, 60.51),
        ("china-2012", 75.49, 75.5),
        ("who-2021", 15, 15.01),
        ("75/24h", 75, 75.01),
    ],
)
def test_limits_round_as_their_standards_do_and_need_three_quarters(name, within, beyond):
    days = np.repeat([[within], [beyond], [beyond], [beyond]], 24, axis=1).astype(float)
    days[2, :6] = days[3, :7] = np.nan
    np.testing.assert_equal(Limit.parse(name).passed(days), [0, 1, 1, np.nan])


def test_a_day_that_has_begun_counts_what_was_measured_and_may_have_23_hours():
    times = pd.date_range(end="2024-03-30 17:00", periods=24 * 10, freq="h", tz="Europe/Berlin")
    values = 10 + np.random.default_rng(0).random(len(times))
    values[-18:-12] = 200
    table = pd.DataFrame({"time": times, "pm": values})
    rows = casecast.Forecaster("pm", "30h").fit(table).predict(table).chance_of_passing("50/day")
    assert list((rows["end"] - rows["time"]) / pd.Timedelta("1h")) == [24, 23]
    assert rows["chance"][0] == 1 and rows["chance"][1] < 1


def test_a_backtest_counts_as_scikit_learn_does(casecast_command, write):
    table = meter(50).drop(columns="truth")
    daily = table["load"].to_numpy().reshape(-1, 24).mean(axis=1)
    limit = f"{np.median(daily[-12:]):.3f}/24h"
    result = casecast.backtest(casecast.Forecaster("load"), table, origins=12, limit=limit, warn_at=0.3)
    passed, chance = daily[-12:] > float(limit[:-4]), result.chances["chance"]
    _, false_alarms, misses, hits = confusion_matrix(passed, chance >= 0.3).ravel()
    assert [result.warnings[name] for name in ("hits", "misses", "false_alarms")] == [
        hits,
        misses,
        false_alarms,
    ]
    assert result.warnings["brier"] == pytest.approx(brier_score_loss(passed, chance))
    run = casecast_command(
        "backtest",
        write(table.to_csv(index=False)),
        "--target",
        "load",
        "--origins",
        12,
        "--limit",
        limit,
        "--json",
    )
    assert json.loads(run.out)["warnings"]["brier"] == pytest.approx(result.warnings["brier"])


def test_the_forecast_command_warns(casecast_command, write):
    file = write(split(meter(30))[0].to_csv(index=False))
    assert (
        "Warning: the chance of the 24h mean above 1 "
        in casecast_command("forecast", file, "--target", "load", "--limit", "1/24h").err
    )
    assert (
        "longer than the horizon"
        in casecast_command("forecast", file, "--target", "load", "--limit", "1/2d").err
    )


def test_the_direct_trees_read_a_sign_and_nothing_after_the_origin():
    random, count = np.random.default_rng(0), 24 * 400
    sign = lfilter([0.14], [1, -0.99], random.normal(size=count))
    level = np.append(np.zeros(12), sign[:-12]) + 0.1 * random.normal(size=count)
    table = pd.DataFrame(
        {"time": pd.date_range("2020-01-01", periods=count, freq="h"), "pm": 50 * np.exp(level), "sign": sign}
    )
    model = casecast.Forecaster("pm", members=["ridge"]).fit(table[:-24])

    def chance(before, after):
        changed = table.assign(pm=table["pm"].where(table.index < count - 24))
        changed.loc[count - 36 :, "sign"] = [before] * 12 + [after] * 24
        outlook = model.predict(changed).outlooks[0]
        return direct_chance(outlook, 50, outlook.origin, outlook.origin + 24)

    assert chance(2, -9) == chance(2, 9) > chance(-2, 9) + 0.3


def test_tomorrow_is_told_if_the_horizon_has_most_of_it_and_else_said_to_be_untold(casecast_command, write):
    table = meter(30)[["time", "load"]]
    late, noon = (
        casecast_command("forecast", write(table[:-hours].to_csv(index=False)), "--limit", "50/day", "--json")
        for hours in (1, 12)
    )
    assert [row["time"][:10] for row in json.loads(late.out)["chance_of_passing"]] == [
        "2023-01-31",
        "2023-02-01",
    ]
    assert "longer --horizon" not in late.err
    assert "from Wed 1 Feb 2023 00:00 needs a longer --horizon" in noon.err


@pytest.mark.parametrize(("evening", "otherwise", "chance"), [(95, 13, 1), (3, 29, 0)])
def test_the_hours_beyond_the_horizon_count(evening, otherwise, chance):
    times = pd.date_range("2024", periods=24 * 30 + 18, freq="h")
    pm = np.where(times.hour >= 18, evening, otherwise) + np.random.default_rng(0).random(len(times))
    result = casecast.Forecaster("pm").fit_predict(pd.DataFrame({"time": times, "pm": pm}))
    assert result.chance_of_passing("eu-2030")["chance"].tolist() == [chance] * 2


def test_a_households_peak_stays_near_what_it_has_been():
    random, times = np.random.default_rng(0), pd.date_range("2024", periods=96 * 120, freq="15min")
    bursts = random.random(len(times)) < np.where(times.hour.isin([7, 18, 19, 20]), 0.45, 0.03)
    load = 0.1 + random.gamma(2, 0.02, len(times)) + bursts * random.gamma(2, 0.5, len(times))
    result = casecast.Forecaster("load").fit_predict(pd.DataFrame({"time": times, "load": load}))
    peaks = np.quantile(load.reshape(-1, 96).max(axis=1), [0.5, 0.9])
    assert result.periods.loc[0, ["peak", "peak_q90"]].tolist() == pytest.approx(peaks, rel=0.3)
    assert result.chance_above(1.2 * load.max(), of="peak")["chance"][0] < 0.05


def test_a_backtest_scores_no_day_that_was_mostly_measured():
    table, model = meter(30)[["time", "load"]], casecast.Forecaster("load", members="ridge")
    late, afternoon = (
        casecast.backtest(model, table[:-hours], origins=3, limit="90/day") for hours in (1, 9)
    )
    assert (late.chances["time"] - late.chances["origin"]).tolist() == [pd.Timedelta("1h")] * 3
    assert afternoon.chances.empty and "give a longer --horizon" in afternoon.verdict[-2]


def test_a_threshold_speaks_of_the_whole_horizon(casecast_command, write):
    table = meter(34)[["time", "load"]].assign(load=lambda each: each["load"] - 2 * meter(34)["temp"])
    run = casecast_command(  # from a Sunday, which peaks at 70, to Monday's peak at 100
        "forecast", write(table.to_csv(index=False)), "--horizon", "40h", "--threshold", 90, "--json"
    )
    assert "under 1% at some time" in run.err and "whole horizon, it is over 99%" in run.err
    assert [row["chance"] for row in json.loads(run.out)["chance_above_by_period"]] == [0, 1]


def test_rare_peaks_keep_their_chance():
    random, times = np.random.default_rng(0), pd.date_range("2023", periods=24 * 300, freq="h")
    load = 0.1 + random.gamma(2, 0.03, len(times)) + (random.random(len(times)) < 0.03) * 2
    result = casecast.Forecaster("load").fit_predict(pd.DataFrame({"time": times, "load": load}))
    assert result.weights["dynamics"][0] > 0.1
    assert result.chance_above(1, of="peak")["chance"][0] == pytest.approx(1 - 0.97**24, abs=0.15)
