import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from casecast.monitor.config import Source
from casecast.monitor.payloads import UnreadableError, read_payload

BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2026, 3, 9, 11, tzinfo=UTC).timestamp()
UPLINK = {"end_device_ids": {"device_id": "pier"}, "received_at": "2026-03-09T11:00:00.000000000Z"}


def read(preset, topic, payload, **settings):
    data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    found = read_payload(Source.model_validate({"preset": preset} | settings), topic, data, BERLIN)
    return [(each.station, each.quantity, pytest.approx(each.value), each.time) for each in found]


@pytest.mark.parametrize(
    ("preset", "topic", "payload", "expected"),
    [
        (
            "tasmota",
            "tele/roof/SENSOR",
            {"Time": "2026-03-09T12:00:00", "PMS5003": {"CF2.5": 9, "PM2.5": 7}},
            [("roof", "pm25", 7, NOW)],
        ),
        (
            "tasmota",
            "tele/a/SENSOR",
            {"Time": "2026-03-09T13:00:00+02:00", "ENERGY": {"Power": 40}},
            [("a", "load", 40, NOW)],
        ),
        ("esphome", "hall/sensor/pm_2_5/state", b"4.5", [("hall", "pm25", 4.5, None)]),
        ("esphome", "hall/sensor/pm_2_5/state", b"nan", []),
        ("esphome", "hall/sensor/uptime/state", b"2 days", []),
        (
            "airgradient",
            "airgradient/readings/ab",
            {"pm02": 8, "pm02Compensated": 6},
            [("ab", "pm25", 8, None)],
        ),
        (
            "zigbee2mqtt",
            "zigbee2mqtt/floor 1/lab",
            {"pm25": 3, "last_seen": NOW * 1000},
            [("floor 1/lab", "pm25", 3, NOW)],
        ),
        ("zigbee2mqtt", "zigbee2mqtt/lab/set", {"pm25": 3}, []),
        ("zigbee2mqtt", "zigbee2mqtt/bridge/state", b"online", []),
        ("zigbee2mqtt", "zigbee2mqtt/lamp", {"state": "ON"}, []),
        (
            "sensor-community",
            "",
            {
                "esp8266id": "11",
                "sensordatavalues": [{"value_type": f"SDS_P{n}", "value": f"{9 - n}.50"} for n in (1, 2)],
            },
            [("11", "pm25", 7.5, None), ("11", "pm10", 8.5, None)],
        ),
        (
            "senml",
            "",
            [
                {"bn": "dev:9:", "bt": NOW, "bv": 1e-8, "bu": "kg/m3", "n": "pm25", "v": 0},
                {"n": "pm25", "t": -60, "v": 2e-9},
            ],
            [("dev:9", "pm25", 10, NOW), ("dev:9", "pm25", 12, NOW - 60)],
        ),
        (
            "senml",
            "",
            [{"n": "d/pm25", "t": -5, "v": 1}, {"n": "d/pm25", "vs": "x"}],
            [("d", "pm25", 1, None)],
        ),
    ],
)
def test_presets(preset, topic, payload, expected):
    assert read(preset, topic, payload) == expected


def test_the_things_stack():
    uplink, values = UPLINK | {"uplink_message": {"decoded_payload": {"dust": 5}}}, {"pm25": "dust"}
    assert read("things-stack", "v3/a@b/devices/pier/up", uplink, values=values) == [("pier", "pm25", 5, NOW)]
    assert read("things-stack", "v3/a@b/devices/pier/up", uplink | {"simulated": True}, values=values) == []


@pytest.mark.parametrize(
    "payload",
    [
        *(
            b"\xff",
            b"[" * 10**5,
            b"17",
            b"x" * 300_000,
            {"pm02": "high"},
            {"pm02": 10**400},
            {"pm02": {}},
            {"other": 1},
        ),
        *({"pm02": 1}, {"pm02": 1, "serialno": "\ud800"}, {"pm02": 1, "serialno": ["a"]}),
    ],
    ids=lambda payload: ascii(payload)[:30],
)
def test_anything_else_is_unreadable(payload):
    with pytest.raises(UnreadableError):
        read("airgradient", "", payload)


def test_senml_with_a_label_that_must_be_understood():
    with pytest.raises(UnreadableError, match="must be understood"):
        read("senml", "", [{"n": "d:pm25", "v": 1, "scale_": 2}])


def test_an_odd_field_does_not_cost_the_others():
    with pytest.raises(UnreadableError, match="its humidity is not a number") as refusal:
        read(
            "tasmota",
            "tele/a/SENSOR",
            {"SDS0X1": {"PM2.5": 8}, "BME280": {"Humidity": "err"}, "ENERGY": {"Power": [3, 4]}},
        )
    assert [each[1:3] for each in refusal.value.readings] == [("pm25", 8), ("load", 7)]


@pytest.mark.parametrize("time", [-1e30, float("nan")])
def test_an_impossible_senml_time(time):
    with pytest.raises(UnreadableError, match="out of range"):
        read("senml", "", [{"n": "d:pm25", "v": 1, "t": time}])
