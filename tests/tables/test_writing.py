import csv
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from casecast.tables.writing import as_csv, as_records


def cells(column, digits=7):
    text = as_csv(pd.DataFrame({"row": range(len(column)), "cell": column}), digits)
    return [row["cell"] for row in csv.DictReader(io.StringIO(text, newline=""))]


@pytest.mark.parametrize("digits", [7, 10, 15])
def test_numbers_keep_their_significant_digits_and_no_more(digits):
    random = np.random.default_rng(0)
    sizes = random.normal(size=2000) * 10.0 ** random.integers(-5, 12, 2000)
    meant = [float(f"{each:.{digits}g}") for each in sizes]
    assert [float(text) for text in cells(np.nextafter(meant, np.inf), digits)] == meant


def test_numbers_at_the_edges():
    values = [0, 100, 0.1 + 0.2, np.float32(0.1), 1234567891, np.nan, np.inf]
    assert cells(np.array(values, float)) == ["0", "100", "0.3", "0.1", "1234568000", "", "inf"]
    extremes = [1e300, -2.5e-200, 1e-305]
    assert [float(text) for text in cells(extremes)] == pytest.approx(extremes, rel=1e-6, abs=0)
    assert cells(pd.array([2**62 + 1, None], "Int64")) == [str(2**62 + 1), ""]


@pytest.mark.parametrize("zone", [None, "UTC", "Europe/Berlin", "Australia/Lord_Howe"])
@pytest.mark.parametrize("step", ["37h", "1500ms"])
def test_times_are_written_as_pandas_writes_each(zone, step):
    times = pd.Series([pd.NaT, *pd.date_range("2024-01-01", periods=300, freq=step, tz=zone)])
    meant = [each.isoformat() for each in times[1:]]
    assert cells(times) == ["", *meant]
    assert [row["time"] for row in as_records(times.to_frame("time"))] == [None, *meant]


def test_dates_from_arrow_are_times_too():
    dates = pd.array(pa.array([19_723, None], pa.date32()), pd.ArrowDtype(pa.date32()))
    assert cells(dates) == ["2024-01-01T00:00:00", ""]


def test_text_comes_back_whole_and_is_no_formula():
    texts = ["a,b", 'say "no"', "two\nlines", "Küche", "-5", None, "=1+1"]
    assert cells(texts) == [*texts[:5], "", "'=1+1"]
    assert cells([True, False]) == ["True", "False"]


def test_quotation_marks_appear_only_in_a_table_that_needs_them():
    assert as_csv(pd.DataFrame({"meter": ["a b"], "kwh": [1.5]})) == "meter,kwh\na b,1.5\n"
    assert as_csv(pd.DataFrame({"=a,b": [1], "kwh": [2]})) == '"\'=a,b","kwh"\n1,2\n'
    assert as_csv(pd.DataFrame({"time": pd.to_datetime([]), "meter": [], "kwh": []})) == "time,meter,kwh\n"
