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
