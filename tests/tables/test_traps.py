"""Files that look like one thing and are another."""

import numpy as np
import pandas as pd
import pytest
from samples import codes, hourly, iso

from casecast import CasecastError, read_series, read_table

HOURS = pd.date_range("2024-01-13", periods=72, freq="h")
ONE_HOUR = pd.Timedelta("1h")


def value(time):
    return (time.day * 24 + time.hour) * 7 % 11


def table(header, row, times=HOURS):
    return [*header.splitlines(), *(row(time).format(value(time)) for time in times)]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Date,Hour,load,Min,Max", lambda t: f"{t:%F},{t.hour},{{}},3,9"),
        ("PublishTime,StartTime,load", lambda t: f"{t + ONE_HOUR},{t},{{}}"),
        ("ValidTo,ValidFrom,load", lambda t: f"{t + ONE_HOUR},{t},{{}}"),
        ("No,year,month,day,hour,load", lambda t: f"{30000 + t.hour},{t:%Y,%m,%d,%H},{{}}"),
        ("Date,End Time,load", lambda t: f"{t:%F},{t + ONE_HOUR:%H:%M},{{}}"),
        ("Gas day,Time,load", lambda t: f"{t - 6 * ONE_HOUR:%F},{t:%H:%M},{{}}"),
        ("Date,Hour,load", lambda t: f"{f'{t:%F}' * (t.hour == 0)},{t.hour + 1},{{}}"),
        ("Date,Time,load", lambda t: f"{t:%F,%H%M%S},{{}}"),
        ("Date,Hours,load", lambda t: f"{t:%F},{t.hour:02} - {t.hour + 1:02},{{}}"),
        ("time,load", lambda t: f"{t:%y/%m/%d %H:%M},{{}}"),
        ("time,load", lambda t: f"mar {t:%d/%m/%Y %H:%M},{{}}"),
        ("Hourly use (EST = estimated)\ntime,load", lambda t: f"{t},{{}}"),
        ("TOA5,Station,CR1000\nTIMESTAMP,RECORD,load\nTS,RN,Volts\n,,Avg", lambda t: f"{t},{t.hour},{{}}"),
        ("From,To,Meter,Unit\n2024-01-13,2024-01-15,7,W\n\ntime,load", lambda t: f"{t},{{}}"),
        ("time,load,flags", lambda t: f"{t},{{}},a|b;c"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_hourly_files(write, header, row):
    frame = read_series(write(table(header, row)), "load").frame
    assert list(frame["time"]) == list(HOURS)
    assert list(frame["load"]) == [value(time) for time in HOURS]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("UTCDateTime,load", lambda t: f"{t:%Y/%m/%dT%X}z,{{}}"),
        ("HourUTC,load", lambda t: f"{t},{{}}"),
        ("time,Time Zone,load", lambda t: f"{t - 5 * ONE_HOUR},EST,{{}}"),
        ("Date,Time,load", lambda t: f"{t:%F,%H:%M}Z,{{}}"),
        ("time,load", lambda t: f"{t - 6 * ONE_HOUR:%b %d %Y %I:%M %p} CST,{{}}"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_a_stated_zone_is_honoured(write, header, row):
    assert (
        iso(read_series(write(table(header, row)), "load", timezone="America/Chicago"))[0]
        == "2024-01-12T18:00:00-06:00"
    )


def test_the_time_of_a_days_peak_is_not_its_stamp(write):
    days = pd.date_range("2024-01-13", periods=20)
    lines = table("Date,load,Time of peak", lambda t: f"{t:%F},{{}},{t.day % 9 + 9}:30", days)
    assert list(read_series(write(lines), "load").frame["time"]) == list(days)


def test_bills_dated_around_the_turn_of_the_month_stay_apart(write):
    months = pd.date_range("2022-01-01", periods=14, freq="MS")
    lines = table("Start,load", lambda t: f"{t + pd.Timedelta(days=t.month % 5 - 2):%F},{t.month}", months)
    assert read_series(write(lines), counter=False).frame.to_dict("list") == {
        "time": list(months),
        "load": list(months.month),
    }


def test_dates_that_excel_half_swapped(write):
    days = pd.date_range("2024-01-01", periods=60)
    lines = table("Date,load", lambda t: f"{t:%Y-%d-%m},{{}}" if t.day <= 12 else f"{t:%d/%m/%Y},{{}}", days)
    assert list(read_series(write(lines)).frame["load"]) == [value(day) for day in days]


def test_stamps_a_moment_early_are_summed_in_their_own_period():
    times = pd.date_range("2024", periods=96, freq="30min")
    for late, stamps in (np.resize([-2, 1, 3], 96), None), (np.full(96, 1799), "end"):
        frame = pd.DataFrame({"time": times + pd.to_timedelta(late, "s"), "load": 1.0})
        assert list(read_series(frame, every="1h", how="sum", stamps=stamps).frame["load"]) == [2] * 48


def test_subtotals_are_not_readings(write):
    lines = table("time,load", lambda t: f"{t:%d/%m/%Y %H:%M},{{}}")
    readings = read_series(write([*lines[:25], "13/01/2024 Total,120", *lines[25:], "Total Jan 2024,500"]))
    assert list(readings.frame["load"]) == [value(time) for time in HOURS]
    assert codes(readings).keys() <= {"rows_without_time", "footer_rows"}


def test_a_series_that_crosses_a_thousand_has_thousands_marks(write):
    assert list(read_series(write(hourly(["946", "1.028", "1.828", "1.300"]))).frame["load"]) == [
        946,
        1028,
        1828,
        1300,
    ]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (table("Datum;Zeit;load", lambda t: f"{t:%d.%m.%Y;%H.%M};5,09{t.hour % 9}"), "--decimal"),
        (hourly(["5.143K", "950", "1.2K"]), "not a number"),
        (
            table("time,load,other", lambda t: f"{t},1,2") + table("time,other,load", lambda t: f"{t},2,1"),
            "second table",
        ),
        (table("day,load", lambda t: f"{t:%b %d},{{}}", pd.date_range("2024", periods=20)), "no year"),
        ([*hourly([1, 2] * 20), *hourly([1, 2, 3], "2042-03-01")[1:]], "dated 2042"),
        (["timestamp,load", "1704067200,1", "1704070800,2", "1704074400000,1", "1704078000,3"], "Row 4"),
        (["<html><table><tr><td>1</td></tr>", "</table></html>"], "web page"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_doubt_is_refused_with_its_cause(write, lines, message):
    with pytest.raises(CasecastError, match=message):
        read_series(write(lines), "load")


def test_the_header_row_can_be_named(write):
    lines = table("when,load\nlocal,metered", lambda t: f"{t},{{}}")
    assert len(read_series(write(lines), "load", header_row=1).frame) == 72


def test_counters_that_drop_out_or_restart_daily():
    use = np.array([1.0 + value(time) for time in HOURS.append(HOURS + 72 * ONE_HOUR)])
    times = pd.date_range(HOURS[0], periods=144, freq="h")
    total = 5000 + np.cumsum(use) - use
    total[50:52] = 12.3
    read = read_series(pd.DataFrame({"time": times, "v": total}), counter=True).frame["v"]
    assert (read.sum(), read.max()) == (pytest.approx(use[:-1].sum()), use.max())
    daily = np.roll(use.reshape(-1, 24).cumsum(axis=1).ravel(), 1)
    np.testing.assert_allclose(
        read_series(pd.DataFrame({"time": times, "v": daily}), counter=True).frame["v"][:-1], use[:-1]
    )


def test_a_register_keeps_its_odd_rows_and_identifiers(write):
    rows = [f"B{n},{10**16 + n},{1900 + n},{n}A" for n in range(12)]
    lines = [
        "Name,UPRN,Built,Flat",
        f"Hall,{10**16 + 99},Unknown,7B",
        *rows,
        f"Maxwell House,{10**16 + 98},1999,1C",
    ]
    frame = read_table(write(lines))
    assert list(frame["Name"].iloc[[0, -1]]) == ["Hall", "Maxwell House"]
    assert (frame["UPRN"].nunique(), frame["Flat"][0], frame["Built"].count()) == (14, "7B", 13)


def two_sites(first, second):
    return pd.concat(
        pd.DataFrame({"time": HOURS, "series": names, "load": scale * HOURS.map(value)})
        for names, scale in ((first, 1), (second, 2))
    )


@pytest.mark.parametrize("slip", ["CAFÉ NORD", "Café Nord.", "Cafe\u0301 Nord", "Café\xa0Nord", "café_nord"])
@pytest.mark.parametrize("rows", [slice(0, 1), slice(-30, None)])
def test_a_name_typed_another_way_is_the_same_series(slip, rows):
    names = np.full(len(HOURS), "Café Nord", object)
    names[rows] = slip
    readings = read_series(two_sites(names, "Pier"))
    assert readings.frame.values.tolist() == two_sites("Café Nord", "Pier").values.tolist()
    assert codes(readings)["series_respelled"] == len(names[rows])


@pytest.mark.parametrize("hours", [len(HOURS), 2])
def test_names_in_another_case_at_the_same_times_are_two_series(hours):
    given = two_sites("001aB", "001ab")[: len(HOURS) + hours]
    readings = read_series(given)
    assert readings.frame.values.tolist() == given.values.tolist()
    assert "series_alike" in codes(readings)
