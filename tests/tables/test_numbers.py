import numpy as np
import pandas as pd
import pytest
from samples import codes, hourly

from casecast import CasecastError, read_series

NAN = np.nan


@pytest.fixture
def read(write):
    def read(cells, **options):
        return read_series(write(hourly(cells, header="time;load", separator=";")), "load", **options)

    return read


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2,6", "2", "-0,75"], [2.6, 2, -0.75]),
        (["12.103,00", "980,5", "1.200"], [12103, 980.5, 1200]),
        (["1,234.5", "1,200", "1,000,000"], [1234.5, 1200, 1e6]),
        (["1 234,5", "12\xa0000", "1\u202f000\u202f000"], [1234.5, 12000, 1e6]),
        (["1'234.5", "12’000", "3"], [1234.5, 12000, 3]),
        (["−4", "(5)", "3-", "+2", "1.5E+2"], [-4, -5, -3, 2, 150]),
        (["１２.５", "3", "2"], [12.5, 3, 2]),
        (["3.5 kWh", "2 kWh", "2.25 kWh"], [3.5, 2, 2.25]),
        (["3", "ND", "-", "No data", "#N/A", "Calib", "inf", "1"], [3, *[NAN] * 6, 1]),
        (["20", "-999", "30"], [20, NAN, 30]),
        (["2.5", "-200", "-200", "-200", "-1.9"], [2.5, NAN, NAN, NAN, -1.9]),
        (["-1200", "-999", "-200", "350"], [-1200, -999, -200, 350]),
        (["1003", "999", "1010"], [1003, 999, 1010]),
        (["12", "-2", "30"], [12, -2, 30]),
    ],
    ids=lambda value: " ".join(map(str, value[:3])),
)
def test_numbers(read, cells, expected):
    np.testing.assert_array_equal(read(cells).frame["load"], expected)


def test_a_code_is_counted_in_a_frame_as_in_a_file(read):
    frame = pd.DataFrame({"time": pd.date_range("2024", periods=3, freq="h"), "load": [20, -999, 30]})
    for readings in read([20, -999, 30]), read_series(frame):
        assert (readings.frame["load"].mean(), codes(readings)) == (25, {"missing_codes": 1})


def test_an_ambiguous_mark_is_asked_about_unless_another_column_settles_it(read, write):
    cells = ["1.234", "2.500", "1.100"]
    with pytest.raises(CasecastError, match=r"'1\.234' in row 2 of column 'load'.*--decimal"):
        read(cells)
    assert read(cells, decimal=",").frame["load"][0] == 1234
    assert read(cells, decimal=".").frame["load"][0] == 1.234
    beside = write(hourly([f"{cell};3,5" for cell in cells], header="time;load;temp", separator=";"))
    assert read_series(beside, "load").frame["load"][0] == 1234


@pytest.mark.parametrize("typo", ["1O5", "3.1.4", "<2", "2 MWh"])
def test_a_garbled_reading_names_its_row(read, typo):
    with pytest.raises(CasecastError, match="in row 3 of column 'load' is not a number"):
        read(["4", typo, "3"])
