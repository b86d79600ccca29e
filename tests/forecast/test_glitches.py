"""Brief faults of meters and sensors leave the forecast as it would have been."""

import numpy as np
import pytest
from samples import codes, meter, split

from casecast import Forecaster

HISTORY, FUTURE, _ = split(meter(60))
FAULTS = {
    "an overflow": lambda values: np.full(4, 4.2e9),
    "a reset": lambda values: np.array([-5e4, -5e4]),
    "a credit": lambda values: np.array([-50]),
    "padding": lambda values: np.zeros(8),
    "zeros made up for": lambda values: np.array([0, 0, 0, values[-4:].sum()]),
    "blanks made up for": lambda values: np.array([np.nan, np.nan, values[-3:].sum()]),
}


def forecast(history):
    return Forecaster("load", known="temp", members=["ridge", "pretrained"]).fit_predict(history, FUTURE)


@pytest.fixture(scope="module")
def clean():
    return forecast(HISTORY).frame


def assert_alike(frame, clean):
    width = (clean["q90"] - clean["q10"]).mean()
    assert (frame["forecast"] - clean["forecast"]).abs().mean() < width / 4
    assert (frame["q90"] - frame["q10"]).mean() < 1.3 * width


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("since", [0, 30])
def test_a_fault_of_the_meter(clean, fault, since):
    load, stop = HISTORY["load"].to_numpy(copy=True), len(HISTORY) - since
    faulty = FAULTS[fault](load[:stop])
    load[stop - len(faulty) : stop] = faulty
    result = forecast(HISTORY.assign(load=load))
    assert_alike(result.frame, clean)
    assert codes(result)["spikes"] == np.isfinite(faulty).sum()


@pytest.mark.parametrize("faulty", [[850], [-127] * 3, [6553.5] * 6])
def test_a_fault_of_the_thermometer(clean, faulty):
    temp = HISTORY["temp"].to_numpy(copy=True)
    temp[-2 - len(faulty) : -2] = faulty
    result = forecast(HISTORY.assign(temp=temp))
    assert_alike(result.frame, clean)
    assert codes(result)["known_glitches"] == len(faulty)


def test_a_far_value_to_which_the_load_responded_is_kept():
    history = HISTORY.copy()
    history.loc[500:503, ["temp", "load"]] += [100, 200]
    assert "known_glitches" not in codes(forecast(history))


@pytest.mark.parametrize(("level", "told_by"), [(0, "flag"), (15_000, "flag"), (0, "event")])
def test_what_a_flag_or_an_event_explains_is_no_fault(level, told_by):
    table = meter(100)[["time", "load"]]
    days = table["time"].dt.normalize().unique()[[15, 37, 52, 71, 87, 99]]
    is_on = table["time"].dt.normalize().isin(days) & table["time"].dt.hour.between(12, 14)
    table = table.assign(load=table["load"].mask(is_on, level), on=is_on * 1)
    settings = {"known": "on"} if told_by == "flag" else {"events": list(days.date), "past": []}
    model = Forecaster("load", members="ridge", **settings).fit(table[:-24])
    (series,) = model.models_.values()
    kept = series.recipe.cleaning.cleaned(series.history).columns["load"]
    np.testing.assert_array_equal(kept, table["load"][:-24])


def test_days_of_zero_that_are_made_up_for_are_no_shutdown():
    days = meter(300, "D")[["time", "load"]]
    faulty = days.copy()
    faulty.loc[296:, "load"] = [0, 0, 0, days["load"][296:].sum()]
    result = Forecaster("load", 7, members="ridge").fit_predict(faulty)
    assert result.frame["forecast"].mean() == pytest.approx(days["load"].mean(), rel=0.2)


def test_zeros_are_believed_at_once_of_a_meter_that_has_shut_down_before():
    load = HISTORY["load"].to_numpy(copy=True)
    load[300:380] = load[-18:] = 0
    assert "spikes" not in codes(forecast(HISTORY.assign(load=load)))
