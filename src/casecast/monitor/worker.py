"""Everything that happens by the clock. The service runs it in a process of its own; a replay, by the file's
clock.
"""

import sqlite3
import threading
import time

from casecast.monitor.checks import Checks
from casecast.monitor.config import Config
from casecast.monitor.forecasting import Forecasts, Series
from casecast.monitor.histories import read_dropped
from casecast.monitor.log import log
from casecast.monitor.store import Store
from casecast.monitor.webhook import deliver, webhook_url
from casecast.tables.spans import HOUR


class Worker:
    def __init__(self, store: Store, started: float) -> None:
        self.store, self.config, self.started = store, store.config, started
        self.checks, self.forecasts = Checks(store), Forecasts(store)
        self.waiting: list[Series] = []
        self.checked = self.pruned = 0.0

    def step(self, now: float) -> bool:
        """One piece of work, so that a long round of forecasts delays no check. Returns whether there was
        any.
        """
        if abs(now - self.checked) >= self.config.check_every:
            if self.config.forecast.known_folder:
                try:
                    read_dropped(self.store, self.config.forecast.known_folder, now)
                except Exception:  # whatever is wrong with a file, the checks must run
                    log.exception("The known_folder could not be read.")
            self.waiting, self.checked = self.waiting or self.forecasts.due(now), now
            self.checks.run(now, self.started, {series["id"] for series in self.waiting})
        elif self.waiting:
            self._forecast(self.waiting.pop(), now)
            if not self.waiting:
                self.checks.run(now, self.started)
        elif now - self.pruned >= HOUR:
            self.store.prune(now)
            self.pruned = now
        else:
            return False
        return True

    def _forecast(self, series: Series, now: float) -> None:
        try:
            self.forecasts.issue(series, now)
        except sqlite3.Error:
            raise
        except Exception as error:  # one odd series must not cost the others their forecasts
            log.exception("Forecasting %s at %s failed.", series["quantity"], series["station"])
            self.forecasts.summarise(series, self.forecasts.origin(now), f"No forecast: {error!r}", now)


def work(config: Config) -> None:
    worker = Worker(Store(config), time.time())
    if url := webhook_url(config):
        threading.Thread(target=_post, args=(config, url), daemon=True).start()
    while True:
        try:
            busy = worker.step(time.time())
        except (sqlite3.OperationalError, OSError) as error:
            log.error("The checks could not be recorded (%s).", error)
            busy = False
        time.sleep(0 if busy else 0.5)


def _post(config: Config, url: str) -> None:
    store = Store(config)
    while True:
        try:
            deliver(store, url, time.time())
        except sqlite3.OperationalError:
            time.sleep(60)  # an event that cannot be struck off would be sent again at once
        time.sleep(0.5)
