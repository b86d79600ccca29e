"""Series that do not go on as they began."""

import numpy as np
import pandas as pd
import pytest
from samples import codes, meter, split

from casecast import CasecastError, Forecaster, backtest


def plain(days, **settings):
    frame = meter(days, **settings)
    return frame[["time"]].assign(
        load=frame["load"] - 2 * frame["temp"], truth=frame["truth"] - 2 * frame["temp"]
    )


def updated(frame, fitted_rows, steps=24):
    history, truth = frame.drop(columns="truth")[:-steps], frame["truth"][-steps:].to_numpy()
    return Forecaster("load", steps).fit(history[:fitted_rows]).update(history).predict(history).frame, truth


def test_a_glitch_in_the_newest_reading_does_not_run_away():
    frame = plain(80)
    frame.loc[len(frame) - 25, "load"] = 1e5
    result, truth = updated(frame, -24)
    assert np.median(np.abs(result["forecast"] - truth)) < 15


@pytest.mark.parametrize(("days", "is_followed"), [(1, False), (4, True)])
def test_one_huge_daily_reading_is_no_new_level_but_several_are(days, is_followed):
    frame = plain(200).set_index("time").resample("D").mean().reset_index()
    frame.loc[len(frame) - 7 - days :, "load"] *= 10
    result, truth = updated(frame, -days, 7)
    assert result["forecast"].mean() / truth.mean() == pytest.approx(10 if is_followed else 1, rel=0.35)


@pytest.mark.parametrize("live_days", [4, 10, 25])
def test_a_meter_that_goes_live(live_days):
    frame = plain(60 + live_days, start=pd.Timestamp("2023-03-10") - pd.Timedelta(days=60 + live_days))
    frame.loc[: 60 * 24 - 1, "load"] = 0.0
    result, truth = updated(frame, 58 * 24)
    assert np.abs(result["forecast"] - truth).mean() < 10
    assert (result["q90"] > result["q10"]).all()


@pytest.mark.parametrize("factor", [0.1, 3, 1000])
def test_a_jump_in_level_is_followed(factor):
    frame = plain(74)  # ends on a Thursday
    frame.loc[len(frame) - 72 :, ["load", "truth"]] *= factor
    result, truth = updated(frame, -72)
    assert result["forecast"].mean() == pytest.approx(
        truth.mean(), abs=0.25 * abs(truth.mean() * (1 - 1 / factor))
    )
    assert ((result["q05"] < truth) & (truth < result["q95"])).mean() > 0.6


@pytest.mark.parametrize(("hour", "height"), [(12, -8), (3, 900)])
def test_a_scheduled_export_or_peak_is_not_cleaned_away(hour, height):
    frame = meter(60, "15min")[["time"]]
    load = np.random.default_rng(0).normal(5, 0.3, len(frame)) + 100 * (frame["time"].dt.hour == 19)
    scheduled = (
        (frame["time"].dt.hour == hour) & (frame["time"].dt.minute == 0) & (frame["time"].dt.day_of_week < 5)
    )
    frame = frame.assign(load=load.mask(scheduled, height), truth=0)
    assert updated(frame, None, 96)[0]["forecast"][4 * hour] == pytest.approx(height, rel=0.25)


def test_a_weekly_peak_survives_a_long_horizon():
    frame = plain(91, freq="15min")
    frame[["load", "truth"]] = frame[["load", "truth"]].add(
        100 * (frame["time"].dt.strftime("%a %H") == "Wed 03"), axis=0
    )
    result, truth = updated(frame, None, 672)
    assert np.abs(result["forecast"] - truth).max() < 15


def test_times_that_never_have_readings_are_not_forecast():
    frame = plain(60).drop(columns="truth")
    opening = frame[frame["time"].dt.hour.between(8, 17)][:-10]
    result = Forecaster("load").fit(opening).predict(opening)
    assert list(result.frame["time"].dt.hour) == list(range(8, 18))
    assert result.periods["total"].item() == pytest.approx(opening["load"][-10:].sum(), rel=0.03)
    assert codes(result)["unobserved_times"] == 14


def test_a_clock_change_does_not_make_long_steps_look_unobserved():
    frame = plain(60)[:240].assign(
        time=pd.date_range("2023-01-24", periods=240, freq="6h", tz="Europe/Berlin")
    )
    patchy = frame[["time", "load"]][frame.index % 5 > 0]
    assert len(Forecaster("load", 20).fit(patchy).predict(patchy).frame) == 20


def test_a_random_walk_is_forecast_about_as_well_as_by_its_last_value():
    frame = meter(12, "min")[["time"]]
    frame["load"] = np.random.default_rng(0).normal(size=len(frame)).cumsum()
    errors = backtest(Forecaster("load", "10min"), frame).scores.set_index("contender")["mae"]
    assert errors["casecast"] < 1.5 * errors["persistence"] < errors["seasonal naive"]


def test_a_year_ahead_follows_last_year():
    days = pd.date_range("2020", periods=4 * 365)
    truth = 100 + 40 * np.sin(2 * np.pi * np.arange(len(days)) / 365.25)
    frame = pd.DataFrame(
        {"time": days, "load": truth + np.random.default_rng(0).normal(0, 2, len(days)), "truth": truth}
    )
    result, truth = updated(frame, None, 365)
    assert np.abs(result["forecast"] - truth).mean() < 5


def test_small_revisions_and_single_rows_keep_what_was_learned():
    history, future, truth = split(meter(60))
    model = Forecaster("load", known="temp").fit(history[:-25])
    model.update(history[-200:-1].assign(load=history["load"] * 1.005)).update(history[-1:]).update(
        history[:0]
    )
    result = model.predict(history[-1:], future)
    assert not result.is_partial
    assert np.abs(result.frame["forecast"] - truth).mean() < 2


def test_future_rows_in_another_zone_or_of_other_columns_are_not_passed_over():
    history, future, _ = split(meter(30))
    with pytest.raises(CasecastError, match="no value for 2023-01-31 00:00"):
        Forecaster("load", known="temp").fit(history).predict(
            history, future.assign(time=future["time"] + pd.Timedelta("1h"))
        )
    assert "future_columns_unused" in codes(Forecaster("load").fit(history).predict(history, future))


def test_a_first_frost_is_possible():
    days = pd.date_range("2023-06-01", periods=170)
    spells = pd.Series(np.random.default_rng(0).normal(0, 5, 170)).ewm(alpha=0.4).mean().to_numpy()
    cooling = 11 + 8 * np.cos(np.linspace(0, 2.6, 170)) + spells
    frame = pd.DataFrame({"time": days, "load": np.append(np.abs(cooling[:-6]), [2, 1, 1.5, 0.6, 0.2, 0.3])})
    assert Forecaster("load", 1).fit(frame).predict(frame).chance_above(-0.01)["chance"].item() < 0.95


@pytest.mark.parametrize("factor", [3, 20])
def test_the_monday_after_a_jump_is_not_taken_for_the_weekend_before_it(factor):
    frame = plain(78)
    assert frame["time"].iloc[-1].day_name() == "Monday"
    frame.loc[len(frame) - 7 * 24 :, ["load", "truth"]] *= factor
    result, truth = updated(frame, -8 * 24)
    assert result["forecast"][9:17].mean() == pytest.approx(truth[9:17].mean(), rel=0.12)


def school(end, shut):
    """Simulated, from January, with only the base load between these dates."""
    times = pd.date_range("2024-01-08", end, freq="h", inclusive="left")
    is_open = (times.day_of_week < 5) & times.hour.isin(range(8, 16))
    truth = 10.0 + 50 * (is_open & ~times.to_series().between(*shut).to_numpy())
    load = truth * np.random.default_rng(0).normal(1, 0.06, len(times))
    return pd.DataFrame({"time": times, "load": load, "truth": truth})


@pytest.mark.parametrize("end", ["2024-09-12", "2024-09-16", "2024-09-23"])
def test_after_the_summer_a_school_stays_open(end):
    result, truth = updated(school(end, ("2024-07-20", "2024-09-02")), -168, 168)
    assert result["forecast"][truth == 60].mean() == pytest.approx(60, rel=0.15)


@pytest.mark.parametrize(("shut_from", "is_return"), [("2024-07-20", True), ("2024-01-01", False)])
def test_only_a_level_known_from_before_counts_as_the_end_of_a_closure(shut_from, is_return):
    table = school("2024-09-09", (shut_from, "2024-09-02")).drop(columns="truth")
    opinions = Forecaster("load").fit_predict(table).outlooks[0].opinions
    assert any(each.weight > 0.6 for each in opinions) == is_return


def test_a_match_yesterday_does_not_unsettle_the_next_fortnight():
    random, times = np.random.default_rng(0), pd.date_range("2023", periods=24 * 300, freq="h")
    days = random.random(300) < 0.08
    days[-15:] = np.isin(np.arange(15), [0, 6, 11])
    match = np.repeat(days, 24) * 1
    truth = np.asarray(100 + 800 * match * np.exp(-(((times.hour - 20) / 2.5) ** 2)))
    table = pd.DataFrame({"time": times, "match": match, "load": truth * random.normal(1, 0.05, len(times))})
    frame = Forecaster("load", "14d", known="match").fit_predict(table[:-336], table[-336:]).frame
    assert np.abs(frame["forecast"] - truth[-336:]).mean() < 10
