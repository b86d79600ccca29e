"""The running monitor. This process only receives; children forecast and serve, and are restarted if they
die.
"""

import signal
import socket
import sqlite3
import threading
import time
from contextlib import closing, suppress
from functools import partial

from casecast.errors import CasecastError
from casecast.monitor.alerts import Alerts
from casecast.monitor.children import Child
from casecast.monitor.config import Config, Http, secret
from casecast.monitor.guard import SHORTEST_TOKEN
from casecast.monitor.log import log
from casecast.monitor.mqtt import Receiver
from casecast.monitor.server import serve
from casecast.monitor.store import Store
from casecast.monitor.webhook import webhook_url
from casecast.monitor.worker import work

_HEARTBEAT = 5


def run(config: Config) -> None:
    """Until SIGINT or SIGTERM."""
    webhook_url(config)
    if (folder := config.forecast.known_folder) and not folder.is_dir():
        raise CasecastError(f"The known_folder {folder} does not exist; make it.")
    stopping = threading.Event()
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: stopping.set())
    with listen(config.http) as listener, closing(Store(config)) as store, closing(_sole_use(config)):
        receiver = Receiver(store, config.mqtt) if config.mqtt else None
        children = [
            Child("forecasting", partial(work, config), niceness=10),  # reception comes first
            Child("web", partial(serve, config), listener),
        ]
        log.info("Serving %s", address(config.http))
        beat = 0.0
        try:
            while not stopping.is_set():
                if abs(time.time() - beat) >= _HEARTBEAT:
                    beat = time.time()
                    with suppress(sqlite3.OperationalError):  # a missed beat is how /health learns of it
                        for child in children:
                            child.keep_running(Alerts(store).fault)
                        store.set_fact("alive", beat)
                if receiver:
                    receiver.poll(0.2)
                else:
                    time.sleep(0.2)
        finally:
            if receiver:
                receiver.close()
            for child in children:
                child.stop()


def listen(http: Http) -> socket.socket:
    if len(secret(http.token_env) or "?" * SHORTEST_TOKEN) < SHORTEST_TOKEN:
        raise CasecastError(
            f"The token in {http.token_env} could be guessed; use at least {SHORTEST_TOKEN} characters."
        )
    try:
        return socket.create_server(
            (http.host, http.port), family=socket.AF_INET6 if ":" in http.host else socket.AF_INET
        )
    except OSError as error:
        raise CasecastError(
            f"Cannot listen at {address(http)} ({error.strerror}); choose another http.port."
        ) from error


def address(http: Http) -> str:
    return f"http://{f'[{http.host}]' if ':' in http.host else http.host}:{http.port}/"


def _sole_use(config: Config) -> sqlite3.Connection:
    """Two monitors would take the broker's session from each other. SQLite's lock ends with its process."""
    lock = sqlite3.connect(f"{config.database}.lock", timeout=0, isolation_level=None)
    try:
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        raise CasecastError(f"Another monitor is using {config.database}; stop it first.") from error
    return lock
