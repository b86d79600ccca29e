"""Flags, categories and events that switch a series to another state."""

import numpy as np
import pandas as pd
import pytest
from samples import codes, with_noise, works

from casecast import Forecaster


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
