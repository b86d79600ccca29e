"""Simulated gas that is a base load plus so much a degree day, so that the true use is known."""

import numpy as np
import pandas as pd
import pytest
from samples import codes, gas

from casecast import Forecaster


def relative_error(table, known, rows, steps):
    history, future = table[:rows], table[rows : rows + steps]
    frame = Forecaster("gas", steps, known=known, past=[]).fit_predict(history, future[["time", known]]).frame
    return np.abs(frame["forecast"] - future["true"].to_numpy()).mean() / future["true"].mean()


@pytest.mark.parametrize(
    ("step", "known", "rows", "steps"), [("MS", "hdd", 12, 12), ("7D", "hdd", 45, 4), ("D", "temp", 300, 7)]
)
def test_use_that_follows_degree_days_is_forecast_to_within_its_noise(step, known, rows, steps):
    assert np.mean([relative_error(gas(step, seed), known, rows, steps) for seed in range(4)]) < 0.04


def test_a_line_from_before_a_refurbishment_does_not_lead():
    tables = [gas("7D", seed) for seed in range(4)]
    for table in tables:
        table.loc[100:, ["gas", "true"]] *= 0.5
    assert np.mean([relative_error(table, "hdd", 108, 4) for table in tables]) < 0.2  # that line is 100% off


@pytest.mark.parametrize("idle_days", [0, 60])
def test_new_solar_panels_follow_the_sun_after_five_days(idle_days):
    random, times = np.random.default_rng(0), pd.date_range("2024-03", periods=24 * (idle_days + 6), freq="h")
    clearness = np.repeat([*random.uniform(0.2, 1, idle_days), 0.9, 0.4, 1, 0.7, 0.9, 0.3], 24)
    sun = 900 * np.sin((times.hour.to_numpy() - 6) * np.pi / 12).clip(0) * clearness
    output = 0.1 * sun * (np.arange(len(times)) >= 24 * idle_days)
    table = pd.DataFrame({"time": times, "kw": output * random.normal(1, 0.05, len(times)), "sun": sun})
    frame = Forecaster("kw", known="sun").fit_predict(table[:-24], table[-24:][["time", "sun"]]).frame
    assert frame["forecast"].sum() == pytest.approx(output[-24:].sum(), rel=0.25)


def test_solar_panels_that_are_off_stay_off():
    times = pd.date_range("2024-03", periods=24 * 20, freq="h")
    clearness = np.repeat(np.random.default_rng(0).uniform(0.2, 1, 20), 24)
    sun = 900 * np.sin((times.hour.to_numpy() - 6) * np.pi / 12).clip(0) * clearness
    table = pd.DataFrame({"time": times, "kw": 0.1 * sun * (times < "2024-03-14"), "sun": sun})
    frame = Forecaster("kw", known="sun").fit_predict(table[:-24], table[-24:][["time", "sun"]]).frame
    assert frame["forecast"].sum() < 0.1 * 0.1 * sun[-24:].sum()


@pytest.mark.parametrize("share", [0, 0.3, 2])
def test_one_odd_last_bill_does_not_set_the_next_year(share):
    table = gas("MS", 0)
    table.loc[35, "gas"] *= share
    assert relative_error(table, "hdd", 36, 12) < 0.1


def test_a_winter_of_heating_gives_a_spring_above_zero():
    for seed in range(5):
        table = gas("D", seed)[31:211]
        table["gas"] += 30
        model = Forecaster("gas", 90, known="temp", past=[])
        assert model.fit_predict(table[:90], table[90:][["time", "temp"]]).frame["forecast"].min() > 0


def test_heating_that_is_off_at_weekends_stays_off():
    table = gas("D", 0)[274:]  # from October
    table.loc[table["time"].dt.day_of_week > 4, ["gas", "true"]] = 20
    model = Forecaster("gas", 14, known="temp", past=[])
    frame = model.fit_predict(table[:90], table[90:104][["time", "temp"]]).frame
    assert frame["forecast"][frame["time"].dt.day_of_week > 4].mean() == pytest.approx(20, rel=0.35)


def test_two_years_of_bills_show_both_heating_and_production():
    table = gas("MS", 0)[:36].assign(tonnes=np.random.default_rng(1).uniform(50, 150, 36))
    table[["gas", "true"]] = table[["gas", "true"]].add(15 * table["tonnes"], axis=0)
    model = Forecaster("gas", 12, known=["hdd", "tonnes"], past=[])
    result = model.fit_predict(table[:24], table[24:][["time", "hdd", "tonnes"]], what_if={"tonnes": 20})
    assert (result.frame["what_if"] - result.frame["forecast"]).mean() == pytest.approx(15 * 20, rel=0.2)
    assert "known_unused" not in codes(result)


@pytest.mark.parametrize("shares", [(0.6, 1), (0.7, 1.3), (0, 1), (0, 2), (1, -0.3)])
def test_an_estimate_a_missed_bill_or_a_credit_does_not_set_the_next_year(shares):
    table = gas("MS", 0)
    table.loc[34:35, "gas"] *= np.array(shares)
    assert relative_error(table, "hdd", 36, 12) < 0.05


def test_the_order_of_the_known_columns_does_not_matter():
    random, table = np.random.default_rng(0), gas("MS", 0)[:48]
    table = table.assign(**{name: random.normal(size=48) for name in "abcdefg"})
    known = [*"abcdefg", "hdd"]
    model = Forecaster("gas", 12, known=known, past=[])
    frame = model.fit_predict(table[:36], table[36:][["time", *known]], what_if={"hdd": 10}).frame
    assert (frame["what_if"] - frame["forecast"]).mean() == pytest.approx(12 * 10, rel=0.1)


@pytest.mark.parametrize("known", [["hdd", "kiln"], ["kiln"]])
def test_three_years_of_bills_show_what_a_flag_adds(known):
    table = gas("MS", 0)[:48].assign(kiln=np.random.default_rng(0).choice(["on", "off"], 48))
    table["gas"] += 4000 * (table["kiln"] == "on")
    future = table[36:][["time", *known]].assign(kiln="off")
    frame = (
        Forecaster("gas", 12, known=known, past=[])
        .fit_predict(table[:36], future, what_if={"kiln": "on"})
        .frame
    )
    assert (frame["what_if"] - frame["forecast"]).mean() == pytest.approx(4000, rel=0.2)
