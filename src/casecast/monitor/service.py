"""The running monitor. This process only receives; children forecast and serve, and are restarted if they
die.
"""

import logging
import multiprocessing
import os
import signal
import socket
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from multiprocessing.process import BaseProcess
from typing import Any

from casecast.errors import CasecastError
from casecast.monitor.alerts import Alerts, log
from casecast.monitor.config import Config, Http, secret
from casecast.monitor.guard import SHORTEST_TOKEN
from casecast.monitor.mqtt import Receiver
from casecast.monitor.server import serve
from casecast.monitor.store import Store
from casecast.monitor.webhook import webhook_url
from casecast.monitor.worker import work
from casecast.notes import printable

_HEARTBEAT, _SOUND_AFTER = 5, 60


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
        children = [_Child("forecasting", work, config), _Child("web", serve, config, listener)]
        log.info("Serving %s", address(config.http))
        beat = 0.0
        try:
            while not stopping.is_set():
                if abs(time.time() - beat) >= _HEARTBEAT:
                    beat = time.time()
                    with suppress(sqlite3.OperationalError):  # a missed beat is how /health learns of it
                        for child in children:
                            child.keep_running(Alerts(store))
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


def start_logging(stream: Any = None) -> None:
    class OneLine(logging.Formatter):
        def formatMessage(self, record: logging.LogRecord) -> str:
            return printable(record.message)

    handler = logging.StreamHandler(stream)
    handler.setFormatter(OneLine())
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)


def _sole_use(config: Config) -> sqlite3.Connection:
    """Two monitors would take the broker's session from each other. SQLite's lock ends with its process."""
    lock = sqlite3.connect(f"{config.database}.lock", timeout=0, isolation_level=None)
    try:
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        raise CasecastError(f"Another monitor is using {config.database}; stop it first.") from error
    return lock


class _Child:
    def __init__(self, name: str, task: Callable[..., None], *arguments: Any) -> None:
        self.name, self.task, self.arguments, self.started = name, task, arguments, 0.0
        self.process: BaseProcess | None = None

    def keep_running(self, alerts: Alerts) -> None:
        now, old = time.time(), self.process
        if old is None or not old.is_alive():
            self.process = multiprocessing.get_context("spawn").Process(
                target=_as_child, args=(self.task, *self.arguments), daemon=True
            )
            self.process.start()
            self.started = now
            if old:
                alerts.fault(
                    self.name,
                    f"The {self.name} process ended with status {old.exitcode}, and was restarted.",
                    now,
                )
        elif now - self.started > _SOUND_AFTER:
            alerts.fault(self.name, None, now)

    def stop(self) -> None:
        """Every write is a transaction, so there is nothing for it to finish."""
        if self.process:
            self.process.kill()
            self.process.join()


def _as_child(task: Callable[..., None], *arguments: Any) -> None:
    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
    if task is work and hasattr(os, "nice"):
        os.nice(10)  # reception comes first
    start_logging()
    task(*arguments)
