"""Columns that say whether a reading is valid, and in which unit."""

import numpy as np
import pandas as pd
import pytest
from samples import codes

from casecast import read_series

TABLE = pd.DataFrame({"time": pd.date_range("2024", periods=4, freq="h"), "pm": [12.0, 985, 14, 9]})


@pytest.mark.parametrize(
    ("header", "sound", "faulty"),
    [
        ("Validity", 1, -1),
        ("Validity", "1,00", "(99,00)"),
        ("QC Name", "Valid", "Invalid"),
        ("isValid", True, False),
        ("pm status", "", "invalid"),
    ],
)
def test_readings_flagged_invalid_are_missing(header, sound, faulty):
    readings = read_series(TABLE.assign(**{header: [sound, faulty, sound, sound]}), "pm")
    np.testing.assert_array_equal(readings.frame["pm"], [12, np.nan, 14, 9])
    assert codes(readings)["flagged_invalid"] == 1


@pytest.mark.parametrize(
    ("header", "cell"), [("flag", 0), ("status", "estimated"), ("ozone status", "invalid")]
)
def test_other_flags_leave_the_readings(header, cell):
    assert read_series(TABLE.assign(**{header: cell}), "pm").frame["pm"].tolist() == [12, 985, 14, 9]


@pytest.mark.parametrize(
    ("units", "expected"),
    [
        (["Wh", "Wh", "kWh", "KWH"], [0.012, 0.985, 14, 9]),
        (["µg/m³", "ug.m-3", "mg/m3", "mg/m3"], [12, 985, 14_000, 9000]),
        (["GT1", "GT1", "MW", "MWh"], [12, 985, 14, 9]),
    ],
)
def test_multiples_of_one_unit_are_converted(units, expected):
    clean = read_series(TABLE.assign(Unit=units), "pm").frame
    assert clean["pm"].tolist() == pytest.approx(expected)
    assert read_series(clean, "pm").frame["pm"].tolist() == pytest.approx(expected)


def test_each_series_keeps_its_own_unit():
    both = pd.concat([TABLE.assign(series="CO", unit="mg/m3"), TABLE.assign(series="dust", unit="ug/m3")])
    assert read_series(both, "pm").frame["pm"].tolist() == [12, 985, 14, 9] * 2
