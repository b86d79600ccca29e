"""Routines that change, and special days that a series keeps or ignores."""

import numpy as np
import pandas as pd
import pytest
from samples import meter, split

from casecast import Forecaster
from casecast.forecast.members import MEMBERS


def office(days, start="2023-01-02", closed=()):
    """Open on weekdays, but for the `closed` dates."""
    frame = meter(days, start=start)
    hump = np.exp(-(((frame["time"].dt.hour - 13) / 4) ** 2))
    is_open = (frame["time"].dt.day_of_week < 5) & ~frame["time"].dt.normalize().isin(
        pd.to_datetime(list(closed))
    )
    truth = 20 + 40 * hump * is_open
    return frame.assign(load=frame["load"] - frame["truth"] + truth, truth=truth)


def error_of(frame, **settings):
    history, _, truth = split(frame)
    history = history[["time", "load"]]
    return np.abs(
        Forecaster("load", **settings).fit(history).predict(history).frame["forecast"] - truth
    ).mean()


def test_a_holiday_of_most_regions_counts_without_a_region():
    until_easter_monday = office(99, closed=["2023-01-02", "2023-04-07", "2023-04-10"])
    assert error_of(until_easter_monday, country="GB") < 3 < error_of(until_easter_monday, country="GB-SCT")


@pytest.mark.parametrize("closed", [[], ["2022-10-10", "2023-10-09"]])
def test_a_holiday_is_kept_or_worked_as_it_was_last_year(closed):
    others = [
        "2022-09-05",
        "2022-11-24",
        "2022-12-26",
        "2023-01-02",
        "2023-05-29",
        "2023-07-04",
        "2023-09-04",
    ]
    assert error_of(office(435, "2022-08-01", [*others, *closed]), country="US") < 2


@pytest.mark.parametrize("closed_on", [(0,), (6,), (1, 2), (4, 5)])
def test_a_series_may_have_a_weekend_of_its_own(closed_on):
    for days in range(35, 42):  # ends on each weekday in turn
        frame = meter(days)
        is_open = ~frame["time"].dt.day_of_week.isin(closed_on)
        truth = 20 + 40 * is_open * np.exp(-(((frame["time"].dt.hour - 13) / 4) ** 2))
        assert error_of(frame.assign(load=frame["load"] - frame["truth"] + truth, truth=truth)) < 0.7


def test_a_closure_at_the_years_end_does_not_linger():
    assert error_of(office(95, "2023-10-02", pd.date_range("2023-12-23", "2024-01-01"))) < 2


def test_two_weeks_of_a_noisy_meter_are_averaged_and_not_repeated():
    frame = office(17)
    frame["load"] += np.random.default_rng(1).normal(0, 3, len(frame))
    repeating = np.abs(frame["load"] - frame["truth"]).mean()
    assert error_of(frame) < 0.75 * repeating


def test_a_member_that_adds_nothing_rests_until_the_history_has_grown(monkeypatch):
    calls = []

    class Useless:
        def __init__(self, task):
            pass

        def learn(self, cases, start):
            calls.append("learn")

        def predict(self, cases, start):
            calls.append("predict")
            return start + 1

    monkeypatch.setitem(MEMBERS, "trees", Useless)
    history = meter(420, freq="90min")[["time", "load"]]
    model = Forecaster("load").fit(history[: 200 * 16])
    calls.clear()
    result = model.update(history[: 300 * 16]).predict(history[: 300 * 16])
    assert (calls, result.weights["trees"].item()) == ([], 0)
    assert "trees" in model.update(history).predict(history).members


def test_the_dear_members_never_start_on_a_series_that_only_follows_its_routine():
    history, future, _ = split(office(150))
    result = Forecaster("load", known="temp").fit(history).predict(history, future)
    assert {"cable", "ridge", "pretrained"} <= set(result.members) and not {"lssvr", "trees"} & set(
        result.members
    )
    assert result.weights[["lssvr", "trees"]].to_numpy().tolist() == [[0, 0]]


def test_effects_asked_for_later_are_those_of_the_forecasts_own_time():
    history, future, _ = split(meter(60))
    model = Forecaster("load", known="temp").fit(history)
    at_once, later = model.predict(history, future).effects, model.predict(history, future)
    model.update(pd.concat([history, meter(75)[len(history) :].drop(columns="truth")]))
    pd.testing.assert_frame_equal(later.effects, at_once)
