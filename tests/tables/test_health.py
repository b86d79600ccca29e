import numpy as np
import pandas as pd
import pytest
from samples import codes, meter

from casecast import CasecastError, read_series
from casecast.tables.health import health_notes


def read(values, freq="h", **options):
    return read_series(
        pd.DataFrame({"time": pd.date_range("2024", periods=len(values), freq=freq), "v": values}), **options
    )


def findings(values):
    return {note.code: note.count for note in health_notes(read(values))}


@pytest.fixture
def load():
    return meter(14)["load"].to_numpy(copy=True)


class TestCounters:
    def test_a_week_with_a_gap_and_a_dropout(self):
        before, after = 500 - np.arange(80)[::-1] * 0.5, 500.1 + np.arange(86) * 0.5
        readings = read([*before, np.nan, 0, *after])
        use = readings.frame["v"]
        assert use[79:82].sum() == pytest.approx(0.1)
        assert (use.max(), use.sum()) == (0.5, pytest.approx(after[-1] - before[0]))
        assert "counter" in codes(readings)

    def test_use_belongs_to_the_interval_that_it_was_used_in(self, load):
        totals = np.append(0, load.cumsum())[:-1] + 1000
        np.testing.assert_allclose(read(totals).frame["v"][:-1], load[:-1])
        np.testing.assert_allclose(
            read(totals, every="1d").frame["v"][:13], load.reshape(14, 24).sum(axis=1)[:13]
        )

    def test_a_new_meter_leaves_one_interval_missing(self, load):
        use = read([*load[:200].cumsum() + 9000, *load[200:].cumsum()]).frame["v"]
        assert list(use.index[use.isna()]) == [199, 335]

    def test_a_daily_series_that_always_rises_is_asked_about(self):
        rising = np.arange(10.0, 40)
        with pytest.raises(CasecastError, match=r"--counter.*--no-counter"):
            read(rising, "D")
        assert list(read(rising, "D", counter=False).frame["v"]) == list(rising)
        assert set(read(rising, "D", counter=True).frame["v"].dropna()) == {1}

    def test_rain_and_flags_are_not_counters(self):
        rain = np.zeros(1000)
        rain[::40] = np.arange(1, 26)
        for values in rain, (np.arange(1000) // 24 % 9 == 0) * 1.0:
            np.testing.assert_array_equal(read(values).frame["v"], values)


def test_a_healthy_meter_has_no_findings(load):
    assert findings(load) == {}


def test_gaps_are_counted_but_not_trailing_rows(load):
    load[[10, 11, 50, -2, -1]] = np.nan
    assert findings(load) == {"gaps": 3}


def test_only_a_lone_and_far_reading_is_a_spike_and_it_stays_in_the_table(load):
    load[100] = 5000
    assert findings(load) == {"spikes": 1}
    assert read(load).frame["v"].max() == 5000
    for places, height in ([100, 101], 5000), ([-1], 5000), ([100], 3 * load[:99].max()):
        real = meter(14)["load"].to_numpy(copy=True)
        real[places] = height
        assert findings(real) == {}


def test_a_run_is_stuck_unless_it_is_at_the_floor(load):
    load[100:112] = load.min()
    assert findings(load) == {}
    load[200:212] = 77
    assert findings(load) == {"stuck": 12}


def test_a_sensor_pinned_at_its_ceiling_is_a_fault(load):
    load[200:208] = 999.9
    assert codes(read(load)) == {"missing_codes": 8}
    load[:100] *= 8  # readings this high make 999.9 a possible one
    assert findings(load)["stuck"] == 8


def test_a_meter_that_has_gone_to_zero_is_dead(load):
    load[-100:] = 0
    assert findings(load) == {"dead": 100}


@pytest.mark.parametrize("place", [100, -1])
@pytest.mark.parametrize("value", [-50, -50_000])
def test_a_lone_reading_far_below_zero_is_a_spike(load, place, value):
    load[place] = value
    assert findings(load) == {"spikes": 1}


def test_an_export_that_begins_or_recurs_is_no_spike(load):
    for places in [-3, -2, -1], [-25, -1]:
        net = load.copy()
        net[places] = -50
        assert findings(net) == {}


@pytest.mark.parametrize(("shares", "spikes"), [((0, 2), 2), ((0, 1), 0)])
def test_a_bill_of_zero_was_missed_only_if_the_next_makes_up_for_it(shares, spikes):
    bills = 100 + 40 * np.cos(np.arange(30) * np.pi / 6)
    bills[17:19] *= shares
    assert sum(note.count for note in health_notes(read(bills, "MS")) if note.code == "spikes") == spikes


@pytest.mark.parametrize(("high_readings", "spikes"), [(1, 1), (2, 0)])
def test_a_high_reading_after_a_gap_is_a_catch_up_unless_it_lasts(load, high_readings, spikes):
    load[100], load[101 : 101 + high_readings] = np.nan, 2 * load[99]
    assert findings(load).get("spikes", 0) == spikes
