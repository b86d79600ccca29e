"""What-ifs on known columns that are tied to each other, in simulated series."""

import numpy as np
import pytest
from samples import codes, gas

from casecast import Forecaster


def what_if(table, known, change):
    history, future = table[:380], table[380:387]  # in January
    result = Forecaster("gas", 7, known=known, past=[]).fit_predict(
        history, future[["time", *known]], what_if=change
    )
    return (result.frame["what_if"] - result.frame["forecast"]).mean(), "what_if_tied" in codes(result)


@pytest.mark.parametrize("change", [{"temp": -3}, {"hdd": 3}, {"temp": -3, "hdd": 3}])
def test_degree_days_and_the_temperature_move_together(change):
    expected = pytest.approx(12 * 3, rel=0.1), len(change) == 1
    assert what_if(gas("D", 0), ["temp", "hdd"], change) == expected


def test_a_column_that_is_only_correlated_stays():
    table = gas("D", 0)
    table["dew"] = table["temp"] + np.random.default_rng(1).normal(-3, 2, len(table))
    assert not what_if(table, ["temp", "dew"], {"temp": -3})[1]


def test_a_closed_day_has_no_visitors():
    table, random = gas("D", 0), np.random.default_rng(1)
    table["open"] = (random.random(len(table)) < 0.8) * 1
    table["visitors"] = table["open"] * random.uniform(100, 200, len(table))
    table["gas"] += table["visitors"]
    expected = pytest.approx(-table["visitors"][380:387].mean(), rel=0.1), True
    assert what_if(table, ["hdd", "open", "visitors"], {"open": "0"}) == expected


def test_columns_that_only_drift_alike_stay():
    table, random = gas("D", 0), np.random.default_rng(1)
    for name in "price", "customers":
        table[name] = table.index + random.normal(0, 2, len(table))
    assert not what_if(table, ["hdd", "price", "customers"], {"price": 20})[1]


def test_an_event_that_has_only_been_in_summer_does_not_turn_the_heating_off():
    table = gas("D", 0)
    table["fair"] = table.index.isin(range(170, 230, 9)) * 1
    table["heating_on"] = ~table["time"].dt.month.between(5, 9) * 1
    assert not what_if(table, ["hdd", "heating_on", "fair"], {"fair": "1"})[1]
