"""The monitor's rate through a real Mosquitto, and how well warnings foresee pollution."""

import json
import socket
import struct
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import casecast
from benchmarks.common import arguments, run_steps, series
from casecast.forecast.answers.limits import warning_scores
from tests.monitor.rig import Broker, Monitor, wait_for

SENSORS, ROUNDS = 1000, 400
WEATHER, LAST_YEAR = ["TEMP", "PRES", "DEWP", "RAIN", "wd", "WSPM"], "2016-03-01"


def publish(port, first):
    """As raw MQTT, so that the publisher takes little of the cores. Each reading is one QoS 1 message."""
    with socket.create_connection(("127.0.0.1", port)) as line:
        line.sendall(b"\x10\x0d\x00\x04MQTT\x04\x02\x00\x00\x00\x01p")
        replies = line.makefile("rb")
        replies.read(4)
        for second in range(first, first + ROUNDS):
            packets = []
            for sensor in range(SENSORS):
                topic, payload = (
                    f"air/{sensor}".encode(),
                    json.dumps({"at": second, "pm25": second % 97}).encode(),
                )
                body = struct.pack(">H", len(topic)) + topic + struct.pack(">H", sensor + 1) + payload
                packets.append(bytes([0x32, len(body)]) + body)
            line.sendall(b"".join(packets))
            replies.read(4 * SENSORS)


def reception(options):
    """400,000 readings from 1,000 sensors, sent as fast as the broker takes them, until all are stored"""
    with (
        tempfile.TemporaryDirectory() as folder,
        Broker(Path(folder)) as broker,
        Monitor(Path(folder), broker) as monitor,
    ):
        wait_for(monitor.is_healthy)
        started, done = time.perf_counter(), 0
        threading.Thread(target=publish, args=(broker.port, int(time.time()) - ROUNDS)).start()
        for share in 0.25, 0.5, 0.75, 1:
            while done < share * SENSORS * ROUNDS:
                time.sleep(0.2)
                done = monitor.query("SELECT coalesce(sum(readings), 0) FROM series")[0][0]
            memory = (
                int(Path(f"/proc/{monitor.process.pid}/status").read_text().split("VmRSS:")[1].split()[0])
                / 1024
            )
            yield {
                "stored": done,
                "a second": done / (time.perf_counter() - started),
                "receiver's MB": memory,
            }


def logistic(table):
    hours = table.set_index(["series", "time"])["pm25"].groupby("series", group_keys=False)
    day = hours.transform(lambda values: values.rolling(24, min_periods=18).mean())
    rows = pd.DataFrame(
        {
            "hour": hours.shift(),
            "day": day.groupby("series").shift(),
            "next": day.groupby("series").shift(-23),
        }
    )
    rows = rows.reset_index().dropna().query("time.dt.hour == 0")
    X, passed, later = np.log1p(rows[["hour", "day"]]), rows["next"] > 75, rows["time"] >= LAST_YEAR
    chance = LogisticRegression().fit(X[~later], passed[~later]).predict_proba(X[later])[:, 1]
    return rows.loc[later, ["series", "time"]].assign(logistic=chance)


def scored(options, known):
    table = series(options, "beijing_stations")
    model = casecast.Forecaster("pm25", known=known, country="CN")
    result = casecast.backtest(model, table, first_origin=LAST_YEAR, origins=365, limit="75/24h")
    both = result.chances.merge(logistic(table))
    for name in "chance", "logistic":
        yield {"by": name, **warning_scores(both[name].to_numpy(), both["passed"].to_numpy())}


def from_the_past(options):
    """A 24-hour mean above 75 at 12 Beijing stations, from each midnight of a year: past columns only"""
    return scored(options, [])


def with_weather(options):
    """The same with the observed weather as known, which is optimistic"""
    return scored(options, WEATHER)


if __name__ == "__main__":
    run_steps([reception, from_the_past, with_weather], arguments(__doc__))
