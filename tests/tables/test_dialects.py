"""A table written in any dialect reads back the same."""

import csv
import gzip
import io
import random

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from casecast import read_series

DATES = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%Y/%m/%d",
    "%d %b %Y",
    "%b %d, %Y",
    "%Y%m%d",
]
CLOCKS = ["%H:%M", "%H:%M:%S", "%H.%M.%S", "%I:%M %p", "%I:%M:%S %p"]
MARKS = [("", "."), ("", ","), (",", "."), (".", ","), (" ", ","), ("'", ".")]

dialects = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(",;\t|"),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "newline": st.sampled_from(["\n", "\r\n"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "date": st.sampled_from(DATES),
        "clock": st.sampled_from(CLOCKS),
        "marks": st.sampled_from(MARKS),
        "missing": st.sampled_from(["", "NA", "-", "No data", "-9999"]),
        "case": st.sampled_from([str, str.upper, " {} ".format]),
        "step": st.sampled_from(["15min", "h", "3h"]),
        "seed": st.integers(0, 1000),
        **dict.fromkeys(["apart", "title", "footer", "blanks", "shuffled", "gzip"], st.booleans()),
    }
)


def written(table, dialect):
    group, mark = dialect["marks"]

    def number(value):
        return (
            dialect["missing"]
            if np.isnan(value)
            else f"{value:,.2f}".translate({ord(","): group, ord("."): mark})
        )

    rows = []
    for time, load, temp in table.itertuples(index=False):
        when = [time.strftime(dialect["date"]), time.strftime(dialect["clock"])]
        rows.append([*(when if dialect["apart"] else [" ".join(when)]), number(load), number(temp)])
    if dialect["shuffled"]:
        random.Random(dialect["seed"]).shuffle(rows)
    header = [*(["Date", "Time"] if dialect["apart"] else ["Timestamp"]), "Load", "Temp °C"]
    rows.insert(0, [dialect["case"](name) for name in header])
    if dialect["blanks"]:
        rows = [["", *row, ""] for row in [*rows[:9], [], *rows[9:]]]
    if dialect["title"]:
        rows = [["Readings, by interval"], ["Meter", "4711"], [], *rows]
    if dialect["footer"]:
        rows += [[], ["© 2024 The publisher"]]
    text = io.StringIO()
    csv.writer(
        text, delimiter=dialect["delimiter"], quoting=dialect["quoting"], lineterminator=dialect["newline"]
    ).writerows(rows)
    data = text.getvalue().encode(dialect["encoding"])
    return gzip.compress(data) if dialect["gzip"] else data


@settings(
    max_examples=120, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(dialect=dialects)
def test_any_dialect_reads_back_the_same(write, dialect):
    numbers = np.random.default_rng(dialect["seed"])
    start = pd.Timestamp("2023-01-01 18:00") + pd.Timedelta(days=dialect["seed"])
    table = pd.DataFrame({"time": pd.date_range(start, periods=60, freq=dialect["step"])})
    table["load"] = np.where(numbers.random(60) < 0.1, np.nan, numbers.uniform(-500, 30_000, 60).round(2))
    table["temp"] = numbers.normal(5, 8, 60).round(2)
    frame = read_series(write(written(table, dialect)), "load").frame
    assert list(frame["time"]) == list(table["time"])
    np.testing.assert_array_equal(frame.iloc[:, 1:], table.iloc[:, 1:])
