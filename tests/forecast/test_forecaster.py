import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import QUANTILES, codes, meter, split

import casecast
from casecast import CasecastError, Forecaster
from casecast.tables.spans import is_in_days

MEMBER_SETS = [None, ["cable"], ["lssvr"], ["ridge"], ["trees"], ["pretrained"]]


def forecast_of(history, future=None, horizon="24h", **settings):
    if future is not None and "known" not in settings:
        settings["known"] = list(future.columns.drop("time"))
    return Forecaster("load", horizon, **settings).fit(history).predict(history, future)


@pytest.mark.parametrize("members", MEMBER_SETS, ids=str)
class TestEveryForecaster:
    def test_it_is_near_the_truth_with_ordered_quantiles(self, members):
        history, future, truth = split(meter())
        frame = forecast_of(history, future, members=members).frame
        assert list(frame.columns) == ["series", "target", "time", "forecast", *QUANTILES]
        assert list(frame["time"]) == list(future["time"])
        assert np.abs(frame["forecast"] - truth).mean() < (3 if members == ["cable"] else 2)
        assert (np.diff(frame[QUANTILES], axis=1) > 0).all()
        assert frame["forecast"].equals(frame["q50"])

    def test_a_constant_stays_constant(self, members):
        result = forecast_of(meter(40)[["time"]].assign(load=7.5), members=members)
        assert (result.frame[QUANTILES] == 7.5).all(axis=None)
        assert "stuck" in codes(result)

    def test_a_saved_model_predicts_exactly_the_same(self, members, tmp_path):
        history, future, _ = split(meter())
        model = Forecaster("load", known="temp", members=members).fit(history[:-240]).update(history)
        model.save(tmp_path / "m.casecast")
        before, after = (m.predict(history, future) for m in (model, casecast.load(tmp_path / "m.casecast")))
        for table in "frame", "periods", "precedents", "effects":
            pd.testing.assert_frame_equal(getattr(before, table), getattr(after, table), check_exact=True)

    def test_a_past_column_is_not_read_beyond_the_origin(self, members):
        frame = meter(40).rename(columns={"truth": "sibling"})
        frame.loc[frame.index[-24:], "load"] = np.nan
        altered = frame.assign(sibling=frame["sibling"].where(frame["load"].notna(), 1e4))
        results = [forecast_of(each, members=members, known=["temp"]) for each in (frame, altered)]
        pd.testing.assert_frame_equal(results[0].frame, results[1].frame, check_exact=True)
        assert codes(results[0])["past_column_continues"] == 24


def test_fit_predict_is_fit_and_then_predict():
    table = meter(40).assign(shift=lambda t: np.where(t["time"].dt.day % 3, "full", "half"))
    table.loc[table.index[-5:], "shift"] = "closed"  # which only the future has
    history, future = table[:-24].drop(columns="truth"), table[-24:][["time", "temp", "shift"]]
    model = Forecaster("load", known=["temp", "shift"])
    at_once, in_turn = model.fit_predict(history, future), forecast_of(history, future)
    pd.testing.assert_frame_equal(at_once.frame, in_turn.frame, check_exact=True)
    assert at_once.notes == in_turn.notes

    with pytest.raises(CasecastError, match="has no value"):
        model.fit_predict(history[:-48], future)
    assert model.predict(history, future).frame.equals(in_turn.frame)


@pytest.mark.parametrize(
    ("freq", "days", "horizon", "steps"),
    [
        ("min", 26, "2h", 120),
        ("15min", 45, "15m", 1),
        ("30min", 60, "3d", 144),
        ("7min", 40, 30, 30),
        ("3h", 70, "1d", 8),
        ("D", 300, "1w", 7),
    ],
)
def test_any_step(freq, days, horizon, steps):
    history, future, truth = split(meter(days, freq), steps)
    result = forecast_of(history, future, horizon)
    assert list(result.frame["time"]) == list(future["time"])
    assert np.abs(result.frame["forecast"] - truth).mean() < 2.5
    assert not result.is_partial


@pytest.mark.parametrize(("freq", "per_year", "horizon"), [("MS", 12, "6mo"), ("W-MON", 52.18, 6)])
def test_yearly_seasons_of_long_steps(freq, per_year, horizon):
    step = np.arange(int(8 * per_year))
    truth = 100 + 30 * np.sin(2 * np.pi * step / per_year) + 5 * step / per_year
    frame = pd.DataFrame({"time": pd.date_range("2012-01-01", periods=len(step), freq=freq), "load": truth})
    frame["load"] += np.random.default_rng(1).normal(0, 1, len(step))
    result = forecast_of(frame[:-6], horizon=horizon).frame
    assert list(result["time"]) == list(frame["time"][-6:])
    assert np.abs(result["forecast"] - truth[-6:]).mean() < 3


def test_only_a_length_typed_in_days_follows_the_clock():
    typed = ["1d", "2 weeks", "3mo", "24h", "86400 seconds", "1d12h", 24]
    assert [is_in_days(each) for each in typed] == [True] * 3 + [False] * 4


@pytest.mark.parametrize(
    ("day", "hours"), [("2023-03-26", 23), ("2023-10-29", 25), ("2023-03-27", 24), ("2023-10-31", 24)]
)
def test_the_pattern_stays_on_the_local_hour_through_a_clock_change(day, hours):
    frame = meter(57, start=pd.Timestamp(day) - pd.Timedelta(days=56), tz="Europe/London", noise=0.3)
    history, future, truth = split(frame, hours)
    result = Forecaster("load", "1d", known="temp").fit(history[:-100]).predict(history, future)
    assert list(result.frame["time"]) == list(future["time"])
    assert str(result.frame["time"].dt.tz) == "Europe/London"
    assert np.abs(result.frame["forecast"] - truth).max() < 2  # an hour's slip would cost up to 8
    assert result.periods["total"].item() == pytest.approx(truth.sum(), rel=0.01)


def test_a_horizon_in_hours_counts_elapsed_time():
    history, _, _ = split(meter(41, start="2023-02-14", tz="Europe/London"), 23)
    assert len(forecast_of(history, horizon="24h").frame) == 24


def test_a_forecast_issued_hours_before_its_horizon():
    frame = meter()
    history, future, truth = split(frame, 38)
    result = forecast_of(history, future, gap="14h").frame
    assert list(result["time"]) == list(frame["time"][-24:])
    assert np.abs(result["forecast"] - truth[-24:]).mean() < 1.5


def test_several_series_and_targets_each_from_their_own_origin():
    parts = {7: meter(seed=1), 12: meter(seed=2)[:-5]}
    table = pd.concat([part.assign(site=name, other=-part["load"]) for name, part in parts.items()])
    table = table.drop(columns="truth").sample(frac=1, random_state=0)
    model = Forecaster(["load", "other"], 6, series="site", n_jobs=2).fit(table)
    frame = model.predict(table).frame.set_index(["series", "target"]).sort_index()
    for name, part in parts.items():
        assert frame.loc[(name, "load"), "time"].iloc[0] == part["time"].iloc[-1] + pd.Timedelta("1h")
        assert frame.loc[(name, "other"), "forecast"].max() < -50
    alone = Forecaster(["load", "other"], 6).fit(table[table["site"] == 7]).predict(table[table["site"] == 7])
    assert list(alone.frame["forecast"]) == list(frame.loc[7, "forecast"])


def test_one_bad_series_does_not_stop_the_others():
    table = pd.concat([meter(40).assign(series="good"), meter(40)[-10:].assign(series="new")])
    result = forecast_of(table[["time", "series", "load"]])
    assert set(result.frame["series"]) == {"good"}
    assert result.is_partial
    assert [note.series for note in result.failures] == ["new"]


def test_gaps_and_a_spike_do_little_harm():
    history, future, truth = split(meter(90))
    load = history["load"].mask(np.random.default_rng(0).random(len(history)) < 0.1)
    load.iloc[900:1100], load.iloc[-30], load.iloc[-1] = np.nan, 1e5, history["load"].iloc[-1]
    result = forecast_of(history.assign(load=load).dropna(), future)
    assert np.abs(result.frame["forecast"] - truth).mean() < 2
    assert codes(result)["spikes"] == 1


def test_future_rows_set_the_start_when_the_last_readings_are_missing():
    history, future, truth = split(meter())
    result = forecast_of(history.assign(load=history["load"].mask(history.index >= len(history) - 3)), future)
    assert list(result.frame["time"]) == list(future["time"])
    assert np.abs(result.frame["forecast"] - truth).mean() < 1.5
    assert codes(result)["stale_series"] == 3


def test_a_text_column_is_used_and_a_new_category_is_named():
    frame = meter(90)
    mode = np.repeat(np.random.default_rng(3).choice(["eco", "boost"], 90), 24)
    frame = frame.assign(mode=mode, load=frame["load"] + 20 * (mode == "boost"))
    history, future, _ = split(frame)
    model = Forecaster("load", known=["temp", "mode"]).fit(history)
    eco, boost, new = (model.predict(history, future.assign(mode=name)) for name in ("eco", "boost", "turbo"))
    assert (boost.frame["forecast"] - eco.frame["forecast"]).mean() == pytest.approx(20, abs=3)
    assert any(note.code == "unseen_category" and "turbo" in note.message for note in new.notes)
    assert new.frame["forecast"].notna().all()


@pytest.mark.parametrize("told_by", ["country", "events", "column"])
def test_a_day_off_is_forecast_like_a_weekend(told_by):
    frame = meter(184, start="2023-01-02")  # ends on 4 July, a Tuesday
    days = ["2023-01-02", "2023-01-16", "2023-02-20", "2023-05-29", "2023-06-19", "2023-07-04"]
    off = frame["time"].dt.normalize().isin(pd.to_datetime(days))
    quieter = 30 * np.exp(-(((frame["time"].dt.hour - 13) / 4) ** 2)) * off
    frame = frame.assign(load=frame["load"] - quieter, truth=frame["truth"] - quieter)
    history, future, truth = split(frame)
    if told_by == "column":
        history, future = history.assign(shut=off * 1), future.assign(shut=1)
    settings = {"country": {"country": "us-ma"}, "events": {"events": days}, "column": {}}[told_by]
    assert np.abs(forecast_of(history, future, **settings).frame["forecast"] - truth).max() < 8  # of 30


def test_net_load_stays_negative_and_a_concentration_does_not():
    history, future, truth = split(meter())
    net = forecast_of(history.assign(load=history["load"] - 100), future).frame
    assert np.abs(net["forecast"] - (truth - 100)).mean() < 1.5
    dust = np.random.default_rng(0).gamma(0.6, 10, len(history))
    dust[::97] = -2
    assert forecast_of(history[["time"]].assign(load=dust)).frame["q05"].min() >= 0


def test_short_history_gives_a_labelled_simple_forecast():
    history = meter(16, noise=0)[["time", "load", "temp"]]
    history = history.assign(load=history["load"] - 2 * history["temp"])[["time", "load"]]
    result = forecast_of(history)
    np.testing.assert_allclose(result.frame["forecast"], history["load"][-168:-144], rtol=1e-4)
    assert result.is_partial
    assert result.precedents.empty
    assert any("needs 528 rows, and found 384" in note.message for note in result.notes)
    assert not forecast_of(meter(22)[["time", "load"]]).is_partial


def test_twenty_days_of_one_forecast_one():
    result = forecast_of(meter(20)[["time"]].assign(load=1))
    assert (result.frame["forecast"] == 1).all()
    assert any("may be stuck" in note.message for note in result.notes)


def test_too_short_a_history_is_refused_with_the_rows_needed():
    with pytest.raises(CasecastError, match="needs 72 consecutive rows, and found 71"):
        forecast_of(meter(3)[["time", "load"]][1:])
    assert len(forecast_of(meter(3)[["time", "load"]]).frame) == 24


def test_notes_flag_stale_data_and_new_conditions():
    history, future, _ = split(meter(40))
    assert {"stale_data", "outside_training_range"} <= codes(
        forecast_of(history, future.assign(temp=60))
    ).keys()
    fresh, future, _ = split(meter(40, start=pd.Timestamp.now().normalize() - pd.Timedelta(days=39)))
    assert "stale_data" not in codes(forecast_of(fresh, future))


class TestKnownValues:
    def test_wrong_dates_name_the_first_missing_time_and_column(self):
        history, future, _ = split(meter(40))
        with pytest.raises(CasecastError, match="'temp' has no value for 2023-02-10 00:00"):
            forecast_of(history, future.assign(time=future["time"] + pd.Timedelta(days=7)))

    def test_none_at_all_is_an_error_and_a_few_missing_are_a_note(self):
        history, future, truth = split(meter(40))
        with pytest.raises(CasecastError, match="--future"):
            forecast_of(history, known=["temp"])
        with pytest.raises(CasecastError, match="lacks 24"):
            forecast_of(history, future.assign(temp=np.nan))
        result = forecast_of(history, future.drop(future.index[[4, 5, 6]]))
        assert codes(result)["known_missing"] == 3
        assert np.abs(result.frame["forecast"] - truth).mean() < 2

    def test_trailing_rows_serve_as_the_future(self):
        history, future, _ = split(meter(40))
        trailing = forecast_of(pd.concat([history, future]), known=["temp"])
        pd.testing.assert_frame_equal(trailing.frame, forecast_of(history, future).frame)


@pytest.mark.parametrize(
    "convert", [pl.from_pandas, pa.Table.from_pandas, lambda frame: frame.set_index("time")]
)
def test_other_tables_give_the_same_forecast(convert):
    history, future, _ = split(meter(30))
    expected = forecast_of(history, future).frame
    pd.testing.assert_frame_equal(
        forecast_of(convert(history), convert(future), known=["temp"]).frame, expected
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"horizon": "90m"}, "not a whole number of the data's 1h steps"),
        ({"horizon": "1M"}, "not a length of time"),
        ({"horizon": 0}, "from 1 to"),
        ({"horizon": 10**8}, "from 1 to"),
        ({"known": ["tempp"]}, "did you mean 'temp'"),
        ({"known": ["load"]}, "two roles"),
        ({"country": "Narnia"}, "No holidays"),
        ({"country": "US-ZZ"}, "no region"),
        ({"events": ["1 May"]}, "not a date"),
        ({"members": ["oracle"]}, "use one of"),
    ],
)
def test_bad_settings_name_the_cause(settings, message):
    with pytest.raises(CasecastError, match=message):
        forecast_of(meter(5), **settings)


def test_a_horizon_that_falls_wholly_in_a_shops_night_names_that_cause():
    frame = meter(60)[["time", "load"]]
    with pytest.raises(CasecastError, match="hardly any past readings at the times of this horizon"):
        Forecaster("load", "3h").fit(frame[frame["time"].dt.hour.between(8, 18)])
