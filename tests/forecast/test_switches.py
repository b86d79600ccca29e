"""Flags, categories and events that switch a series to another state."""

import numpy as np
import pandas as pd
import pytest
from samples import codes

from casecast import Forecaster


def works(start, end):
    """The times, and a load of 200 that rises to 600 in working hours."""
    times = pd.date_range(start, end, freq="h", inclusive="left")
    return times, 200 + 400 * ((times.day_of_week < 5) & times.hour.isin(range(8, 18)))


def with_noise(times, truth, **columns):
    load = truth * np.random.default_rng(0).normal(1, 0.04, len(times))
    return pd.DataFrame({"time": times, "load": load, **columns})


@pytest.mark.parametrize("by_event", [False, True])
def test_a_second_shutdown_is_like_the_first(by_event):
    times, usual = works("2023-01-02", "2024-08-08")
    days = pd.date_range("2023-08-07", periods=12).append(pd.date_range("2024-08-05", periods=12))
    shut = times.normalize().isin(days)
    table = with_noise(times, truth := np.where(shut, 60, usual), shut=shut * 1.0)
    told = {"events": {"shutdown": days}, "past": []} if by_event else {"known": "shut"}
    frame = Forecaster("load", "7d", **told).fit_predict(table[:-168], table[-168:]).frame
    np.testing.assert_allclose(frame["forecast"], truth[-168:], rtol=0.3)


def test_a_first_event_is_noted():
    table = with_noise(*works("2024-01-01", "2024-02-01"))
    for days, is_first in (["2024-02-01"], True), (["2024-01-10", "2024-02-01"], False):
        assert ("unseen_event" in codes(Forecaster("load", events=days).fit_predict(table))) == is_first


def test_a_flag_is_not_credited_with_the_season():
    times, usual = works("2023-06-05", "2024-01-15")
    flag = times.normalize().isin(pd.date_range("2023-07-03", periods=12)) | (times >= "2024-01-08")
    truth = usual * np.interp(times.month, (1, 2, 6, 8, 11), (5, 5, 1, 1, 5))
    table = with_noise(times, truth, flag=flag * 1.0)
    assert (
        "last time"
        not in Forecaster("load", "7d", known="flag").fit_predict(table[:-168], table[-168:]).weights
    )


@pytest.mark.parametrize(("mark", "none"), [("match", "(empty)"), (1, 0)])
@pytest.mark.parametrize("is_on", [True, False])
def test_a_diary_gives_what_a_full_column_does(tmp_path, mark, none, is_on):
    times, usual = works("2024-01-01", "2024-04-10")
    on = np.repeat(np.append(np.random.default_rng(0).random(99) < 0.15, is_on), 24)
    table = with_noise(times, usual + 300 * on, event=np.where(on, mark, None))
    table[:-24].to_csv(tmp_path / "history.csv", index=False)
    table[-24:][["time", "event"]].to_csv(tmp_path / "future.csv", index=False)
    table.loc[len(table) - 24 :, "load"] = None
    table.to_csv(tmp_path / "both.csv", index=False)
    full = Forecaster("load", known="event").fit_predict(table.assign(event=np.where(on, mark, none)))
    assert full.frame["forecast"].mean() == pytest.approx((usual + 300 * on)[-24:].mean(), rel=0.1)

    model = Forecaster("load", known="event").fit(tmp_path / "history.csv")
    for files in ["history.csv", "future.csv"], ["both.csv"]:
        result = model.predict(*(tmp_path / name for name in files))
        np.testing.assert_allclose(result.frame["forecast"], full.frame["forecast"], rtol=0.01)
        assert "blanks_are_none" in codes(result)


def test_a_category_may_be_typed_in_several_ways():
    times, usual = works("2024-01-01", "2024-02-20")
    on = np.repeat(np.arange(50) % 7 == np.arange(50) // 7 % 7, 24)
    table = with_noise(times, usual + 300 * on, event=np.where(on, "match", "no"))
    typed = table.copy()
    typed.loc[:23, "event"], typed.loc[len(table) - 24 :, "event"] = "Match", "MATCH."
    clean, messy = (
        Forecaster("load", known="event").fit_predict(each[:-24], each[-24:]) for each in (table, typed)
    )
    pd.testing.assert_frame_equal(clean.frame, messy.frame)
    assert "unseen_category" not in codes(messy)


@pytest.mark.parametrize("kept", [slice(None, None, 24), slice(-24 * 10, None)])
def test_a_slow_or_new_sensor_is_no_diary(kept):
    times, usual = works("2024-01-01", "2024-03-01")
    temp = pd.Series(np.random.default_rng(0).uniform(5, 20, len(times)))
    table = with_noise(times, usual, temp=temp[kept].reindex(temp.index))
    assert Forecaster("load", known="temp", members="ridge").fit(table).task.marks == []
