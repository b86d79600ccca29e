"""Weeks, months and far horizons, where earlier years show what the last weeks cannot."""

import re

import numpy as np
import pandas as pd
import pytest
from samples import QUANTILES, codes, sun_height

from casecast import CasecastError, Forecaster, backtest
from casecast.forecast.answers.wording import answer


def school(step, years, seed=0, growth=0.0, fine="D"):
    """Simulated means of a step. Heated in winter, and shut in August, which no smooth wave follows."""
    times = pd.date_range("2012-01-01", f"{2012 + years}-01-01", freq=fine, inclusive="left", name="time")
    random, elapsed = np.random.default_rng(seed), (times - times[0]).days / 365.25
    heating = 60 * np.maximum(np.cos(2 * np.pi * (times.day_of_year - 15) / 365), 0)
    truth = (100 + heating - 50 * (times.month == 8)) * (1 + growth) ** elapsed
    table = pd.DataFrame({"truth": truth}, times).resample(step).mean()
    return table.assign(load=table["truth"] + random.normal(0, 3, len(table))).reset_index()


def last_steps(table, steps):
    history = table[["time", "load"]][:-steps]
    return Forecaster("load", steps).fit(history).predict(history), table[-steps:].reset_index()


@pytest.mark.parametrize(("step", "steps"), [("7D", 52), ("14D", 26), ("28D", 13), ("MS", 12), ("QS", 4)])
@pytest.mark.parametrize("years", [3, 7])
def test_the_course_of_a_year_is_repeated(step, steps, years):
    forecast, later = last_steps(school(step, years), steps)
    error = (forecast.frame["forecast"] - later["truth"]).abs().mean()
    assert error < 0.2 * later["truth"].std()


def test_growth_carries_on():
    table = school("MS", 6, growth=0.08)
    forecast, later = last_steps(table, 12)
    last_year = table["truth"][-24:-12].sum()
    assert (forecast.periods["total"][0] - last_year) / (later["truth"].sum() - last_year) == pytest.approx(
        1, abs=0.4
    )


def test_one_year_of_bills_gives_the_next_with_bands_that_hold():
    pairs = [last_steps(school("MS", 2, seed), 12) for seed in range(10)]
    result, later = pd.concat(each.frame for each, _ in pairs), pd.concat(each for _, each in pairs)
    assert (result["forecast"] - later["truth"]).abs().mean() < 0.4 * later["truth"].std()
    assert later["load"].between(result["q10"], result["q90"]).mean() > 0.7


def test_less_history_than_horizon_is_refused():
    with pytest.raises(CasecastError, match="needs 12 consecutive rows, and found 11"):
        last_steps(school("MS", 2)[1:], 12)


@pytest.mark.parametrize(("step", "steps"), [("D", 90), ("6h", 4 * 90), ("3h", 8 * 300)])
def test_a_far_horizon_expects_the_summer_closure(step, steps):
    table = school(step, 3, fine=step)
    forecast, later = last_steps(table[table["time"] < "2014-09-20"], steps)
    by_month = forecast.frame["forecast"].groupby(later["time"].dt.month).mean()
    assert by_month[7] - by_month[8] == pytest.approx(50, abs=15)


@pytest.mark.parametrize("first_row", range(0, 12, 2))
def test_the_rows_that_a_far_horizon_asks_for_are_enough_from_any_day(first_row):
    """Cases lie several days apart here."""
    table = school("12h", 1, fine="12h")[["time", "load"]][first_row:]
    with pytest.raises(CasecastError, match="needs 171 consecutive rows"):
        Forecaster("load", "90d").fit(table[:170])
    assert len(Forecaster("load", "90d").fit(table[:171]).predict(table[:171]).frame) == 180


@pytest.mark.parametrize("years", [2, 3, 6])
@pytest.mark.parametrize("months_back", [3, 10])
def test_a_bill_without_its_decimal_mark_is_left_out_and_named(years, months_back):
    table = school("MS", years)
    table.loc[len(table) - 12 - months_back, "load"] *= 100
    forecast, later = last_steps(table, 12)
    assert (forecast.frame["forecast"] - later["truth"]).abs().mean() < 0.5 * later["truth"].std()
    assert codes(forecast)["spikes"] == 1


@pytest.mark.parametrize(("factor", "is_named"), [(1, False), (10, True)])
def test_a_newest_bill_that_may_be_a_spike_is_named(factor, is_named):
    table = school("MS", 5)
    table.loc[len(table) - 13, "load"] *= factor
    forecast, later = last_steps(table, 12)
    assert (forecast.frame["forecast"] - later["truth"]).abs().mean() < 0.5 * later["truth"].std()
    assert ("newest_doubted" in codes(forecast)) == is_named


def test_a_spike_after_a_long_gap_is_named_too():
    table = school("MS", 5)[["time", "load"]]
    table.loc[table.index[-10:-1], "load"] = np.nan
    table.loc[table.index[-1], "load"] *= 10
    assert "newest_doubted" in codes(Forecaster("load", 3).fit_predict(table))


@pytest.mark.parametrize("hours", [range(24), range(9, 19)])
def test_far_hours_take_the_daily_course_of_their_own_season(hours):
    """Simulated: heating in the morning, then from May cooling in the afternoon."""
    times = pd.date_range("2022-01-01", "2023-07-10", freq="3h", inclusive="left", name="time")
    peak = np.where(times.month.isin(range(5, 10)), 15, 9)
    truth = 100 + 40 * (times.hour == peak)
    table = pd.DataFrame(
        {"truth": truth, "load": np.random.default_rng(0).normal(truth, 3)}, times
    ).reset_index()
    history = table[table["time"].dt.hour.isin(hours) & (table["time"] < "2023-04-01")][["time", "load"]]
    result = Forecaster("load", "100d").fit(history).predict(history).frame.merge(table)
    summer = result[result["time"] >= "2023-06-01"]
    assert (summer["forecast"] - summer["truth"]).abs().max() < 20


@pytest.mark.parametrize("years", [4, 6, 9])
@pytest.mark.parametrize("factor", [0, 2])
def test_a_closure_or_a_new_wing_is_followed_however_long_the_history(years, factor):
    held = []
    for seed in range(4):
        table = school("MS", years, seed)
        table.loc[len(table) - 16 :, ["load", "truth"]] *= factor
        forecast, later = last_steps(table, 12)
        before = table["truth"][:12].mean()
        assert forecast.frame["forecast"].mean() == pytest.approx(factor * before, abs=0.3 * before)
        held.append(later["load"].between(forecast.frame["q10"], forecast.frame["q90"]))
    assert np.mean(held) > 0.6


@pytest.mark.parametrize("years", [3, 4, 5, 7])
def test_a_harvest_that_returns_every_year_is_kept(years):
    table = school("MS", years)
    table["load"] = np.random.default_rng(0).normal(100, 5, len(table)) * (
        1 + 19 * (table["time"].dt.month == 9)
    )
    forecast, _ = last_steps(table, 12)
    assert forecast.frame["forecast"][8] == pytest.approx(2000, rel=0.25)


def test_one_year_of_bills_shows_the_weathers_effect():
    random, table = np.random.default_rng(0), school("MS", 2)[["time"]]
    table["temp"] = 6 - 8 * np.cos(np.arange(24) * np.pi / 6) + random.normal(0, 1.5, 24)
    table["gas"] = 50 * (20 - table["temp"]) + random.normal(0, 15, 24)
    history, future = table[:12], table[12:][["time", "temp"]]
    model = Forecaster("gas", 12, known="temp").fit(history)
    plain, colder = (
        model.predict(history, future.assign(temp=future["temp"] - less)).frame for less in (0, 2)
    )
    assert (colder["forecast"] - plain["forecast"]).mean() == pytest.approx(100, rel=0.4)


@pytest.mark.parametrize(
    ("step", "rows", "steps"),
    [("12h", 730, 730), ("D", 365, 365), ("7D", 51, 52), ("28D", 13, 13), ("QS", 4, 4)],
)
def test_a_year_of_any_step_gives_the_next(step, rows, steps):
    table = school(step, 3, fine="12h")
    history = table[["time", "load"]][:rows]
    frame = Forecaster("load", "1y").fit(history).predict(history).frame.merge(table)
    assert len(frame) == steps
    assert (frame["forecast"] - frame["truth"]).abs().mean() < 0.5 * frame["truth"].std()


def test_bills_without_a_horizon_ask_for_a_longer_one():
    with pytest.raises(CasecastError, match="24h is shorter than the data's 1mo steps"):
        Forecaster("load").fit(school("MS", 2))


@pytest.mark.parametrize(
    ("step", "steps", "name"),
    [("QS", 4, "January 2014 to December 2014"), ("12h", 62, "Mon 1 Dec 2014 to Wed 31 Dec 2014")],
)
def test_the_answer_covers_a_far_horizon_to_its_end(step, steps, name):
    forecast, _ = last_steps(school(step, 3, fine="12h")[-250:], steps)
    assert f"{name}: load should average" in answer(forecast.outlooks[0])


@pytest.mark.parametrize(("bills", "has_record"), [(12, False), (18, True)])
def test_forecasts_from_under_a_year_are_no_record_of_one_from_a_year(bills, has_record, tmp_path):
    forecast, _ = last_steps(school("MS", 3)[: bills + 12], 12)
    forecast.report(tmp_path / "report.html")
    assert ("How recent forecasts did" in (tmp_path / "report.html").read_text()) == has_record


@pytest.mark.parametrize(("step", "steps"), [("MS", 12), ("QS", 4)])
def test_seasonal_naive_repeats_last_year_as_soon_as_there_is_one(step, steps):
    table = school(step, 2)[["time", "load"]]
    frame = backtest(Forecaster("load", steps), table, origins=["2013-01-01"]).frame
    np.testing.assert_allclose(frame["seasonal naive"], table["load"][:steps], rtol=1e-5)


def test_a_gap_of_less_than_half_a_step_is_refused():
    with pytest.raises(CasecastError, match="--gap 1mo is shorter than the data's 91d steps"):
        Forecaster("load", 4, gap="1mo").fit(school("91D", 4)[["time", "load"]])


def test_a_precedent_of_quarters_is_named_to_its_last_month(tmp_path):
    forecast, _ = last_steps(school("QS", 12), 4)
    forecast.report(tmp_path / "report.html")
    ends = re.findall(r"[a-z] 20\d\d to (\w+) 20\d\d", (tmp_path / "report.html").read_text())
    assert len(ends) > 3 and set(ends) <= {"March", "June", "September", "December"}


@pytest.mark.parametrize("days", [400, 730])
def test_a_quiet_last_week_does_not_decide_a_whole_year(days):
    """Simulated district heat, which is off all summer."""
    times = pd.date_range(end="2025-06-30", periods=days + 365)
    truth = 100 * np.maximum(np.cos(2 * np.pi * (times.day_of_year - 15) / 365), 0).to_numpy()
    load = truth * np.random.default_rng(0).normal(1, 0.1, len(times))
    forecast, later = last_steps(pd.DataFrame({"time": times, "truth": truth, "load": load}), 365)
    assert (forecast.frame["forecast"] - later["truth"]).abs().mean() < 0.3 * later["truth"].mean()


def street_lights(days):
    times = pd.date_range("2023-06-01", periods=24 * days, freq="h")
    dark = np.mean([sun_height(times + pd.Timedelta(minutes=each)) < 0 for each in range(0, 60, 5)], axis=0)
    return pd.DataFrame({"time": times, "kw": dark * np.random.default_rng(0).normal(100, 0.5, len(times))})


def test_street_lights_repeat_last_year_until_the_lamps_are_changed():
    table = street_lights(480)
    history, truth = table[:-720], table["kw"][-720:].to_numpy()
    model = Forecaster("kw", "30d").fit(history[:-72])
    frame = model.predict(history).frame
    assert np.abs(frame["forecast"] - truth).mean() < 1
    assert frame["q90"][12::24].max() < 1

    holed = model.predict(history.drop(history.index[100 * 24 : 102 * 24])).frame
    assert holed[QUANTILES].notna().all(axis=None)

    dark = history.assign(kw=history["kw"].mask(history.index.isin(range(100 * 24, 102 * 24)), 0))
    frame = Forecaster("kw", "30d").fit_predict(dark).frame
    assert np.abs(frame["forecast"] - truth).mean() < 1

    planned = Forecaster("kw", "30d", events={"earth week": table["time"][-400:-300]})
    assert "last year" not in planned.fit_predict(history).weights

    dimmed = history.assign(kw=history["kw"] * np.where(history.index < len(history) - 72, 1, 0.5))
    assert "last year" not in model.predict(dimmed).weights


def test_two_idle_summers_do_not_make_the_autumn_certain():
    random, times = np.random.default_rng(0), pd.date_range("2022", "2023-09-30")
    is_heated = ~times.month.isin(range(5, 10))
    table = pd.DataFrame({"time": times, "gas": is_heated * random.normal(100, 20, len(times))})
    assert "last year" not in Forecaster("gas", "30d").fit_predict(table).weights


@pytest.mark.parametrize(
    ("days", "horizon", "is_noted"), [(60, "30d", True), (60, "7d", False), (365, "30d", False)]
)
def test_a_season_that_the_history_lacks_is_noted(days, horizon, is_noted):
    daily = street_lights(days).resample("D", on="time").sum().reset_index()
    assert ("season_unseen" in codes(Forecaster("kw", horizon).fit_predict(daily))) == is_noted
