"""A real Mosquitto and a real monitor, as processes on loopback."""

import getpass
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from importlib.resources import files

import httpx

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
SOURCE = """
[[source]]
name = "air"
topic = "air/+"
station_level = 1
station = "id"
time = "at"
values = { pm25 = "pm25" }
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError, httpx.TransportError, sqlite3.OperationalError):
            if result := condition():
                return result
        time.sleep(0.05)
    raise TimeoutError(f"waited {seconds} s in vain")


class _Process:
    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)


class Broker(_Process):
    """With the settings that casecast ships."""

    def __init__(self, folder, more="allow_anonymous true"):
        self.port, self.file = free_port(), folder / "mosquitto.conf"
        shipped = (files("casecast.monitor") / "mosquitto.conf").read_text()
        own = (
            f"persistence_location {folder}/\nuser {getpass.getuser()}\nlog_dest none\nlistener {self.port} "
            "127.0.0.1"
        )
        self.file.write_text(f"{shipped}\n{own}\n{more}\n")

    def start(self):
        self.process = subprocess.Popen([MOSQUITTO, "-c", self.file])
        wait_for(lambda: socket.create_connection(("127.0.0.1", self.port)).close() is None)


class Monitor(_Process):
    def __init__(self, folder, broker=None, top="", mqtt=""):
        self.folder, self.file, self.log, port = folder, folder / "monitor.toml", folder / "log", free_port()
        self.url = f"http://127.0.0.1:{port}"
        receiving = f'[mqtt]\nhost = "127.0.0.1"\nport = {broker.port}\n{mqtt}' if broker else ""
        self.file.write_text(f'timezone = "UTC"\n{top}\n[http]\nport = {port}\n{receiving}\n{SOURCE}')
        self.subscribes = bool(broker)

    def start(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "casecast", "monitor", self.file], stderr=log
            )
        ready = "Receiving from" if self.subscribes else "Serving"
        wait_for(lambda: ready in self.log.read_text() or self.process.poll() is not None)

    def __exit__(self, *error):
        super().__exit__(*error)
        print(self.log.read_text())  # pytest shows it if the test fails

    def query(self, text):
        with closing(sqlite3.connect(f"file:{self.folder / 'monitor.db'}?mode=ro", uri=True)) as db:
            return db.execute(text).fetchall()

    def count(self):
        return self.query("SELECT count(*) FROM readings")[0][0]

    def has_caught_up(self):
        return "Caught up" in self.log.read_text().split("Receiving")[-1]

    def is_healthy(self):
        return httpx.get(f"{self.url}/health").is_success
