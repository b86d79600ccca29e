"""Storing, faults, warnings and forecasts, by a simulated clock."""

import json
import sqlite3
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest
from samples import meter

from casecast import CasecastError
from casecast.monitor.alerts import Alerts
from casecast.monitor.histories import add_known, import_histories, known_values, read_dropped
from casecast.monitor.status import status
from casecast.monitor.store import Flag
from casecast.monitor.webhook import deliver
from casecast.monitor.worker import Worker

START, HOUR = 1_700_006_400, 3600  # a midnight in UTC
HOURLY_LIMIT = [{"limit": "50/1h"}]


def column(store, query):
    return [row[0] for row in store.db.execute(query)]


def mean_at(store, time):
    return store.means(1, store.slot(time), store.slot(time) + 1)[0]


def settle(store, now):
    worker = Worker(store, -np.inf)
    while worker.step(now):
        pass


@pytest.fixture
def play(open_store, send):
    """Hourly values, with the database opened afresh each hour as after a restart."""

    def play(values, more=None, **settings):
        for hour, value in enumerate(values):
            store, now = (
                open_store(**{"warn": HOURLY_LIMIT, "silent_after": "2h"} | settings),
                START + (hour + 1) * HOUR,
            )
            if value is not None:
                send(store, now, at=now - 60, pm25=value, **more or {})
            settle(store, now)
        return store

    return play


def episodes(store):
    rows = store.db.execute("SELECT rule, opened, closed FROM alerts")
    return [
        (rule, (opened - START) / HOUR, closed and (closed - START) / HOUR) for rule, opened, closed in rows
    ]


def test_codes_are_counted_and_small_negatives_kept_in_clean_air(open_store, send):
    store = open_store()
    for minute, value in enumerate([20, -999, 30, -1, -1, 10]):
        send(store, START + 60 * minute, pm25=value)
    send(store, START + HOUR, pm25=-2)
    assert [mean_at(store, START), mean_at(store, START + HOUR)] == [20, -2]
    assert column(store, "SELECT missing_codes FROM series") == [3]


def test_a_reading_is_stored_once_only_if_it_can_be_told_from_others(open_store, send):
    store, now = open_store(), START + 1800
    assert [send(store, now + late, at=now - 9, pm25=10)[0] for late in (0, 5)] == [1, 0]
    assert [send(store, now + late, n=7, pm25=20)[0] for late in (0, 5)] == [1, 0]
    assert [send(store, now, pm25=30)[0] for _ in range(2)] == [1, 1]
    assert send(store, now, pm25=99, retained=True)[0] == 0
    assert send(store, now + 9, pm25=99, backlog=True)[0] == 1
    assert send(store, now + 5 * HOUR, at=now - 900, pm25=10, backlog=True)[0] == 1
    assert mean_at(store, now) == 20


def test_a_clock_in_1970_gives_way_to_the_arrival(open_store, send):
    store = open_store()
    send(store, START + 5, at="1970-01-01T00:07:00", pm25=3)
    assert store.rows("SELECT time, flags FROM readings") == [
        {"time": START + 5, "flags": Flag.DATED_ON_ARRIVAL | Flag.BAD_CLOCK}
    ]


def test_the_limit_on_series_and_unreadable_messages(open_store, send):
    store = open_store(most_series=1)
    assert send(store, START, pm25=1) == (1, [])
    assert "already 1 series" in send(store, START, id="other", pm25=1)[1][0]
    assert send(store, START, pm25="lots")[0] == 0
    assert [json.loads(each)["pm25"] for each in column(store, "SELECT payload FROM set_aside")] == [
        1,
        "lots",
    ]


def test_retention_keeps_the_means(open_store, send):
    store, later = open_store(retention="7d"), START + 8 * 24 * HOUR
    send(store, START, at=START, pm25=4)
    send(store, later, at=later, pm25=5)
    store.prune(later)
    assert column(store, "SELECT value FROM readings") == [5]
    send(store, later, at=START, pm25=100)
    assert mean_at(store, START) == 4


def test_other_databases_are_refused(open_store, tmp_path):
    open_store().db.execute("PRAGMA user_version = 99")
    with pytest.raises(CasecastError, match="upgrade casecast"):
        open_store()
    sqlite3.connect(tmp_path / "other.db").execute("CREATE TABLE theirs (x)").connection.close()
    with pytest.raises(CasecastError, match="other program's"):
        open_store(database=str(tmp_path / "other.db"))


def test_one_warning_an_episode_across_restarts(play):
    store = play([10, 60, 40, 70, 41, 42, 43, 80, *range(20, 28), 90])
    assert episodes(store) == [("50/1h", 2, 15), ("50/1h", 17, None)]


def test_a_daily_limit_is_of_calendar_days(play):
    noise = np.random.default_rng(0).random(48)
    assert episodes(play(np.repeat([5, 70, 70, 5], 12) + noise, warn=[{"limit": "50/day"}])) == []


def test_a_day_that_has_already_passed_warns_at_once(play):
    assert episodes(play([400, 410, 420], warn=[{"limit": "50/day"}])) == [("50/day", 3, None)]


@pytest.mark.parametrize(
    ("settings", "readings", "rule"),
    [
        ({}, [(10, 290), (70, 9)], "50/1h"),
        ({"step": "15min"}, [(minute, 200 + minute) for minute in (5, 35, 65, 95)], "50/1h"),
        ({}, [(70, 999.9), (80, 999.9), (110, 8)], "saturated"),
    ],
    ids=["late", "sparse", "mostly pinned"],
)
def test_awkward_sensors_are_still_judged(open_store, send, settings, readings, rule):
    store, now = open_store(warn=HOURLY_LIMIT, **settings), START + 2 * HOUR
    for minute, value in readings:
        send(store, now, at=START + 60 * minute, pm25=value)
    settle(store, now)
    assert episodes(store) == [(rule, 2, None)]


@pytest.mark.parametrize("delay", [None, 86400])
def test_both_passes_of_the_autumn_hour_are_kept_live_or_late(open_store, send, delay):
    store, times = (
        open_store(timezone="Europe/Berlin"),
        pd.date_range("2026-10-25 00:00Z", periods=24, freq="5min"),
    )
    for number, time in [*enumerate(times), (20, times[20])]:
        local = time.tz_convert("Europe/Berlin").strftime("%Y-%m-%dT%H:%M:%S")
        send(
            store,
            times[0].timestamp() + delay if delay else time.timestamp() + 1,
            at=local,
            pm25=number % 12 // 2,
        )
    assert column(store, "SELECT time FROM readings") == [time.timestamp() for time in times]


def test_wrong_clocks_neither_drop_nor_double(open_store, send):
    store = open_store()
    assert [send(store, START + second, at=0, pm25=5)[0] for second in (0, 60)] == [1, 1]
    assert send(store, START, at=START + 900, pm25=6)[0] == 1
    assert send(store, START + 600, at=START + 900, pm25=6, backlog=True)[0] == 0


def test_humid_air_is_mentioned(play):
    assert "humidity is 93%" in column(play([80], {"rh": 93}), "SELECT message FROM alerts")[0]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([10, 11, *[999.9] * 4, 12], [("saturated", 3, 7)]),
        ([10, 11, None, None, None, 12], [("silent", 4, 6)]),
        ([10, 11, *[33] * 7, 12], [("stuck", 8, 10)]),
        ([10, 11, *[2] * 9], []),
        ([10, 11, *[0] * 49, 9], [("stuck", 50, 52)]),
        ([40, 41, 20, *[0] * 7, 39], [("stuck", 9, 11)]),
    ],
)
def test_faults_are_not_pollution(play, values, expected):
    assert episodes(play(values)) == expected


def test_a_sensor_that_dies_in_smoke_gives_no_all_clear(play):
    assert episodes(play([120, 125, *[0] * 14])) == [("50/1h", 1, None), ("stuck", 8, None)]


@pytest.mark.parametrize(("high_minutes", "expected"), [([30], []), ([30, 35], [("50/1h", 1, None)])])
def test_one_wild_reading_is_no_pollution_but_two_are(open_store, send, high_minutes, expected):
    store = open_store(warn=HOURLY_LIMIT)
    for minute in range(0, 60, 5):
        send(store, START + 60 * minute, pm25=8000 if minute in high_minutes else 9 + minute / 60)
    settle(store, START + HOUR)
    assert episodes(store) == expected


@pytest.mark.parametrize("way", [1, -1])
def test_smoke_from_a_buffer_counts_in_either_order(open_store, send, way):
    store, now = open_store(warn=HOURLY_LIMIT), START + HOUR + 600
    send(store, now, pm25=10)
    for minute in range(0, 60, 5)[::way]:
        send(store, now, at=START + 60 * minute, pm25=1200)
    assert column(store, "SELECT total / count FROM means ORDER BY slot") == [1200, 10]


def test_a_day_is_not_judged_on_its_busy_hours(play):
    day = np.repeat([7, 37, 7], [6, 12, 6]) + np.random.default_rng(0).random(24)
    assert episodes(play(day, warn=[{"limit": "25/day"}])) == []


def test_readings_that_are_always_late_still_warn(open_store, send):
    store, now = open_store(warn=HOURLY_LIMIT), START + 5 * HOUR
    send(store, now, at=now - 4 * HOUR, pm25=200)
    settle(store, now)
    assert episodes(store) == [("silent", 5, None), ("50/1h", 5, None)]
    assert "4 h old; its clock" in column(store, "SELECT message FROM alerts")[0]


def test_a_daily_upload_warns_of_the_night_but_an_import_does_not(open_store, send):
    store, now = open_store(warn=HOURLY_LIMIT), START + 24 * HOUR
    values = np.where(np.arange(24) == 3, 200.0, 10 + np.arange(24) % 3)
    import_histories(store, [("pier", "pm25", START + HOUR * np.arange(24), values)], now)
    for hour, value in enumerate(values):
        send(store, now, at=START + hour * HOUR + 3540, pm25=value)
    settle(store, now + 60)
    assert column(store, "SELECT station FROM alerts WHERE rule = '50/1h'") == ["park"]


def test_a_station_that_never_reports(play):
    store = play([10], stations={"pier": {"latitude": 1, "longitude": 2}})
    assert column(store, "SELECT message FROM alerts") == ["pier: sensor has never been heard."]


def test_forecasts_warn_ahead_use_only_what_had_arrived_and_are_scored(open_store, send):
    table = meter(42)
    times, load, temp = (
        START + HOUR * np.arange(len(table)),
        table["load"].to_numpy(),
        table["temp"].to_numpy(),
    )
    origin, limit = 40 * 24, np.quantile(load, 0.6)
    store = open_store(
        forecast={"known": ["temp"], "every": "24h", "horizon": "24h"},
        warn=[{"quantity": "load", "limit": limit}],
    )
    now = float(times[origin])
    import_histories(store, [("park", "load", times, load), ("park", "temp", times, temp)], now)
    add_known(
        store, [("", "temp", *pair) for pair in zip(times[origin:], temp[origin:], strict=True)], now - 60
    )
    add_known(store, [("", "temp", time, 500) for time in times[origin:]], now + 60)
    settle(store, now)
    issued = np.array(column(store, "SELECT forecast FROM forecasts ORDER BY slot"))
    truth = load[origin : origin + 24]
    assert (
        load[origin - 1] < limit
        and "chance of a reading above" in column(store, "SELECT message FROM alerts")[0]
    )
    assert np.abs(issued - truth).mean() < 4

    for time, value in zip(times[origin:].tolist(), truth, strict=False):
        send(store, time + 1, at=time, kw=value)
    settle(store, now + 24 * HOUR)
    accuracy = status(store, now + 24 * HOUR)["series"][0]["accuracy"]
    assert (accuracy["steps"], accuracy["mean_error"]) == (24, pytest.approx(np.abs(issued - truth).mean()))
    assert next(iter(accuracy["warnings"].values()))["periods"] == 24


def test_a_dropped_file_is_read_once_and_a_bad_one_set_aside(open_store, tmp_path):
    store, folder = open_store(forecast={"known": ["wind"]}), tmp_path / "in"
    folder.mkdir()
    pd.DataFrame(
        {"time": pd.to_datetime(START + HOUR * np.arange(4), unit="s"), "Wind": [1, 2, 3, 4]}
    ).to_csv(folder / "a.csv", index=False)
    (folder / "b.csv").write_text("nothing")
    for now in START, START + 60:
        read_dropped(store, folder, now)
    slot = store.slot(START)
    assert list(known_values(store, "park", "wind", slot, slot + 4, START)) == [1, 2, 3, 4]
    assert set(column(store, "SELECT arrived FROM known")) == {START}
    assert column(store, "SELECT topic FROM set_aside") == ["b.csv"]


def test_the_webhook_is_retried_in_order(open_store):
    answers, received = iter([500, 503, 200, 204]), []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["event"])
            self.send_response(next(answers))
            self.end_headers()

    store = open_store(webhook_env="HOOK")
    for trouble in "is out.", "is still out.", None:
        Alerts(store).fault("silent", trouble, START, "park", "pm25")
    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        for seconds in 0, 0.5, 1, 3, 9:
            deliver(store, f"http://127.0.0.1:{server.server_port}/", START + seconds)
        server.shutdown()
    assert received == ["opened"] * 3 + ["closed"]
    assert column(store, "SELECT id FROM outbox") == []


def test_known_values_are_bridged_withdrawn_and_a_stations_own_first(open_store):
    store, nan = open_store(forecast={"known": ["lines"]}), np.nan

    def post(station, values, arrived):
        add_known(store, [(station, "lines", START + HOUR * hour, each) for hour, each in values], arrived)

    post("", [(0, 1), (3, 4), (9, 5), (10, 5)], START - 30)
    post("park", [(9, 7)], START - 40)
    post("", [(10, nan)], START - 20)
    slot = store.slot(START)
    for now, last in (START - 25, 5), (START, nan):
        values = known_values(store, "park", "lines", slot, slot + 11, now)
        np.testing.assert_array_equal(values, [1, 2, 3, 4, *[nan] * 5, 7, last])


def test_a_dropped_file_withdraws_only_the_times_that_it_lists(open_store, tmp_path):
    store, folder = open_store(forecast={"known": ["guests"]}), tmp_path / "in"
    folder.mkdir()
    add_known(store, [("", "guests", START + HOUR * hour, 80) for hour in range(5)], START - 60)
    times = pd.to_datetime(START + HOUR * np.array([0, 1, 4]), unit="s")
    pd.DataFrame({"time": times, "guests": None}).to_csv(folder / "off.csv", index=False)
    read_dropped(store, folder, START)
    values = known_values(store, "park", "guests", store.slot(START), store.slot(START) + 5, START)
    np.testing.assert_array_equal(values, [np.nan, np.nan, 80, 80, np.nan])
