import numpy as np
import pandas as pd
import pytest
from samples import codes, hourly, iso

from casecast import CasecastError, read_series

HOURS = pd.date_range("2024-03-12", periods=48, freq="h")
VALUES = [float(n * 7 % 11) for n in range(48)]
ONE_HOUR = pd.Timedelta("1h")


def lines_of(header, stamp, times=HOURS):
    return [f"{header};load", *(f"{stamp(time)};{n * 7 % 11}" for n, time in enumerate(times))]


@pytest.mark.parametrize(
    ("header", "stamp"),
    [
        (" Time ", lambda t: f"{t:%d/%m/%Y   %H:%M}"),
        ("time", lambda t: f"{t.month}/{t.day}/{t:%y} {t:%I:%M:%S %p}"),
        ("time", lambda t: f"{t:%d %B %Y}, {t.hour % 12 or 12} {'p.m.' if t.hour > 11 else 'a.m.'}"),
        ("time", lambda t: f"{t:%a %b %d %H:%M:%S %Y}"),
        ("time", lambda t: f"{t.day}. März {t.year} {t:%H:%M}"),
        ("time", lambda t: f"{t:%d-%b-%y %H:%M}"),
        ("time", lambda t: f"{t:%H:%M %d.%m.%Y}"),
        ("time", lambda t: f"{t:%d.%m.%Y} {'at ' * (t.hour % 2)}{t:%H:%M}"),
        ("time", lambda t: f"{t:%d.%m.%Y %H:%M}" if t.day % 2 else f"{t:%d %b %Y %H:%M}"),
        ("time", lambda t: f"{t:%Y/%m/%d %H:%M}".removesuffix(" 00:00")),
        ("MESS_DATUM", lambda t: f"{t:%Y%m%d%H}"),
        ("time", lambda t: f"{t:%Y%m%d%H%M}"),
        ("time", lambda t: f"{(t - pd.Timestamp('1899-12-30')) / pd.Timedelta(days=1):.5f}"),
        ("time", lambda t: f"{t:%d.%m.%Y %H:%M} - {t + ONE_HOUR:%d.%m.%Y %H:%M}"),
        ("time", lambda t: f"{t:%Y-%m-%d %H:%M}-{t + ONE_HOUR:%H:%M}"),
        ("End;Start", lambda t: f"{t + ONE_HOUR};{t}"),
        ("Interval End", lambda t: f"{t + ONE_HOUR}"),
        ("Date;Time", lambda t: f"{t:%d/%m/%Y;%H.%M.%S}"),
        ("Date;Time", lambda t: f"{t:%Y-%m-%d};{t.hour + 1:02}:00"),
        ("Date;Time", lambda t: f"{t:%Y-%m-%d};{t.hour}00"),
        ("Date;Time", lambda t: f"{f'{t:%Y-%m-%d}' if t.hour == 0 else ''};{t:%H:%M}"),
        ("Date;Hr_End", lambda t: f"{t:%Y-%m-%d};{t.hour + 1:02}"),
        ("Date;Hour", lambda t: f"{t:%Y-%m-%d};{t.hour}"),
        ("year;month;day;hour", lambda t: f"{t.year};{t.month};{t.day};{t.hour}"),
    ],
    ids=lambda value: value if isinstance(value, str) else value(HOURS[0]),
)
def test_ways_to_write_an_hour(write, header, stamp):
    frame = read_series(write(lines_of(header, stamp)), "load").frame
    assert frame.to_dict("list") == {"time": list(HOURS), "load": VALUES}


@pytest.mark.parametrize(
    ("header", "stamp"),
    [
        ("time", lambda t: f"{t.timestamp():.0f}"),
        ("time", lambda t: f"{1000 * t.timestamp():.0f}"),
        ("time", lambda t: f"{t:%Y-%m-%dT%H:%M:%S}.000Z"),
        ("time", lambda t: f"{t + 5.5 * ONE_HOUR}+05:30"),
        ("time", lambda t: f"{t + t.day % 2 * ONE_HOUR:%Y-%m-%dT%H:%M:%S}+0{t.day % 2}:00"),
        ("time", lambda t: f"{t - 5 * ONE_HOUR:%m/%d/%Y %I:%M %p} EST"),
        ("Time (UTC)", lambda t: f"{t}"),
        ("Time (UTC+02:00)", lambda t: f"{t + 2 * ONE_HOUR}"),
    ],
    ids=lambda value: value if isinstance(value, str) else value(HOURS[0]),
)
def test_instants_are_shown_in_the_sites_zone(write, header, stamp):
    readings = read_series(write(lines_of(header, stamp)), timezone="Asia/Tokyo")
    assert iso(readings)[0] == "2024-03-12T09:00:00+09:00"
    assert list(readings.frame["load"]) == VALUES


def test_stamps_that_mark_the_end_are_moved_once_and_noted(write):
    for lines in (
        lines_of("time", lambda t: t + ONE_HOUR),
        lines_of("Date;HE", lambda t: f"{t:%F};{t.hour + 1}"),
    ):
        readings = read_series(write(lines), stamps="end")
        assert list(readings.frame["time"]) == list(HOURS)
        assert "stamps_end" in codes(readings)


class TestDayAndMonth:
    def test_the_order_that_leaves_fewest_holes_wins(self, write):
        days = pd.date_range("2022-02-01", periods=9)[:5].append(pd.date_range("2022-02-07", periods=3))
        two_years = pd.date_range("2021-01-01", periods=24, freq="MS")
        hours = pd.date_range("2022-08-02 15:30", periods=60, freq="30min")
        for times, shape in (two_years, "%d/%m/%Y"), (two_years, "%m/%d/%Y"), (hours, "%d/%m/%Y   %H:%M"):
            assert list(
                read_series(write(lines_of("t", lambda t, s=shape: t.strftime(s), times))).frame["time"]
            ) == list(times)
        with pytest.raises(CasecastError, match="--date-order"):
            read_series(write(lines_of("t", lambda t: f"{t:%d/%m/%Y}", days)))

    def test_two_complete_readings_are_asked_about(self, write):
        path = write(
            lines_of("t", lambda t: f"{t:%d/%m/%Y}", pd.date_range("2023-01-01", periods=12, freq="MS"))
        )
        with pytest.raises(CasecastError, match=r"'01/02/2023'.*--date-order dmy or --date-order mdy"):
            read_series(path)
        assert iso(read_series(path, date_order="dmy"))[-1] == "2023-12-01T00:00:00"
        assert iso(read_series(path, date_order="mdy"))[-1] == "2023-01-12T00:00:00"

    def test_a_date_that_breaks_the_columns_order_names_its_row(self, write):
        with pytest.raises(CasecastError, match="Row 4 has '03/15/2024'"):
            read_series(write(["t,load", "13/03/2024,1", "14/03/2024,2", "03/15/2024,1"]))

    @pytest.mark.parametrize("shape", ["%Y-%m", "%b %Y", "%m/%Y", "%b-%y", "%Y%m", "%Y-%m-%d"])
    def test_months_are_dated_at_their_start(self, write, shape):
        ends = pd.date_range("2022-11-01", periods=15, freq="ME")
        readings = read_series(write(lines_of("month", lambda t: t.strftime(shape), ends)), "load")
        assert list(readings.frame["time"]) == list(pd.date_range("2022-11-01", periods=15, freq="MS"))

    @pytest.mark.parametrize("days", [28, 30, 60, 90])
    @pytest.mark.parametrize("count", [5, 80])
    def test_a_fixed_number_of_days_is_not_taken_for_months(self, write, days, count):
        times = pd.date_range("2016-01-10", periods=count, freq=f"{days}D")
        readings = read_series(write(lines_of("date", lambda t: f"{t:%Y-%m-%d}", times)), "load")
        assert list(readings.frame["time"]) == list(times)


@pytest.mark.parametrize(
    ("zone", "day"),
    [
        ("Europe/London", "2023-10-29"),
        ("Europe/London", "2023-03-26"),
        ("Australia/Sydney", "2023-04-02"),
        ("America/Santiago", "2023-09-03"),
        ("America/New_York", "2023-11-05"),
    ],
)
class TestClockChanges:
    @pytest.fixture
    def times(self, zone, day):
        return pd.date_range(
            pd.Timestamp(day, tz="UTC") - pd.Timedelta(days=2), periods=200, freq="30min"
        ).tz_convert(zone)

    def check(self, readings, times):
        assert list(readings.frame["time"]) == list(times)
        assert list(readings.frame["load"]) == [n * 7 % 11 for n in range(len(times))]

    def test_local_stamps_are_told_apart_by_row_order(self, write, times, zone):
        header, *rows = lines_of("time", lambda t: f"{t:%F %H:%M}", times)
        for ordered in rows, rows[::-1]:
            self.check(read_series(write([header, *ordered]), timezone=zone), times)

    def test_both_conventions_of_end_stamps(self, write, times, zone):
        half = pd.Timedelta("30min")
        for stamp in (lambda t: t.tz_localize(None) + half), (lambda t: (t + half).tz_localize(None)):
            self.check(read_series(write(lines_of("time", stamp, times)), timezone=zone, stamps="end"), times)

    def test_offsets_alone_give_a_zone_with_the_same_clock(self, write, times):
        assert iso(read_series(write(lines_of("time", pd.Timestamp.isoformat, times)))) == [
            t.isoformat() for t in times
        ]


@pytest.mark.parametrize("step", ["15min", "h", "6h", "D", "28D", "MS"])
@pytest.mark.parametrize("in_utc", [1, 2, 3])
def test_rows_that_mix_utc_and_local_stamps_keep_their_step(write, step, in_utc):
    times = pd.date_range("2024-03-01", periods=150, freq=step).tz_localize("Europe/Berlin")
    mixed = [time if place % in_utc else time.tz_convert("UTC") for place, time in enumerate(times)]
    readings = read_series(write(lines_of("time", pd.Timestamp.isoformat, mixed)), timezone="Europe/Berlin")
    assert (list(readings.frame["time"]), readings.notes) == (list(times), [])


@pytest.mark.parametrize("day", ["2023-10-28", "2023-03-25"])
def test_settlement_periods_count_through_long_and_short_days(write, day):
    start = pd.Timestamp(day, tz="Europe/London")
    times = pd.date_range(start, start + pd.DateOffset(days=3), freq="30min", inclusive="left")
    lines = lines_of(
        "Date;Settlement Period",
        lambda t: f"{t:%F};{(t - t.normalize()) // pd.Timedelta('30min') + 1}",
        times,
    )
    frame = read_series(write(lines), timezone="Europe/London").frame
    assert (list(frame["time"]), frame["load"].count()) == (list(times), len(times))


def test_a_time_that_never_existed_names_its_row(write):
    readings = read_series(write(hourly([1, 2, 3, 1], "2023-03-26")), timezone="Europe/London")
    assert list(readings.frame["load"]) == [1, 3, 1]
    assert "row 3; if the logger ignores summer time" in readings.notes[0].message


def test_repeated_times_are_dropped_or_averaged_with_a_count(write):
    lines = hourly([1, 2, 3, 1, 2])
    readings = read_series(write([*lines, lines[1], lines[2].replace(",2", ",4")]))
    assert list(readings.frame["load"]) == [1, 3, 3, 1, 2]
    assert codes(readings) == {"duplicates": 1, "conflicting_duplicates": 1}


class TestGrid:
    def test_a_logger_a_few_seconds_off(self):
        jitter = pd.to_timedelta(np.random.default_rng(0).integers(-20, 20, 48), "s")
        readings = read_series(pd.DataFrame({"time": HOURS + jitter, "load": VALUES}))
        assert readings.frame.to_dict("list") == {"time": list(HOURS), "load": VALUES}

    def test_irregular_times_are_averaged(self):
        random = np.random.default_rng(0)
        times = HOURS[0] + pd.to_timedelta(random.integers(100, 200, 600).cumsum(), "s")
        table = pd.DataFrame({"time": times, "pm": random.uniform(size=600)})
        for every, freq, whole in (None, "5min", slice(None)), ("1h", "h", slice(-1)):
            expected = table.resample(freq, on="time")["pm"].mean()
            np.testing.assert_allclose(read_series(table, every=every).frame["pm"][whole], expected[whole])

    @pytest.mark.parametrize("how", ["mean", "sum", "min", "max"])
    def test_days_are_local_and_incomplete_ones_are_missing(self, how):
        times = pd.date_range("2023-11-03", "2023-11-08", freq="h", tz="UTC")
        table = pd.DataFrame({"time": times, "load": np.random.default_rng(0).uniform(size=len(times))})
        readings = read_series(table, timezone="America/New_York", every="1d", how=how)
        expected = table.set_index("time").tz_convert("America/New_York")["load"].resample("D").agg(how)
        assert list(readings.frame["time"]) == list(expected.index)
        np.testing.assert_allclose(readings.frame["load"], [np.nan, *expected[1:-1], np.nan])
        assert codes(readings)["incomplete_periods"] == 2

    def test_a_sum_needs_every_reading_and_a_mean_most(self):
        table = pd.DataFrame({"time": HOURS, "load": 2.0}).drop(5)
        np.testing.assert_array_equal(read_series(table, every="1d", how="sum").frame["load"], [np.nan, 48])
        np.testing.assert_array_equal(read_series(table, every="1d").frame["load"], [2, 2])

    def test_15m_is_minutes_and_must_fit_the_data(self, write):
        assert len(read_series(write(hourly([1, 2, 3] * 4, freq="5min")), every="15m").frame) == 4
        with pytest.raises(CasecastError, match="does not fit readings that are 1h apart"):
            read_series(write(hourly([1, 2, 3])), every="15m")

    def test_a_change_of_step_is_asked_about(self, write):
        path = write(hourly([4] * 48) + hourly([1] * 192, "2024-03-03", freq="15min")[1:])
        with pytest.raises(CasecastError, match="--every 1h"):
            read_series(path)
        assert list(read_series(path, every="1h", how="sum").frame["load"]) == [4] * 96
