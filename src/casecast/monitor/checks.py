"""The regular look at every series: is its sensor sound, and should anyone be warned?"""

import json
from collections.abc import Collection
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from casecast.arrays import Floats, present_mean
from casecast.monitor.alerts import FAULT, WARNING, Alerts, Subject
from casecast.monitor.config import PM25
from casecast.monitor.episodes import Episodes
from casecast.monitor.forecasting import Series
from casecast.monitor.indices import INDICES
from casecast.monitor.store import Store
from casecast.monitor.stuck import without_stuck
from casecast.tables.spans import DAY, HOUR

_LOOKED_BACK, _SETTLING, _WHOLE_SENSOR = 10 * DAY, 900, "sensor"


class Checks:
    def __init__(self, store: Store) -> None:
        self.store, self.config, self.alerts = store, store.config, Alerts(store)
        self.episodes = Episodes(store)

    def run(self, now: float, started: float, awaited: Collection[int] = ()) -> None:
        """No warning ends while its series' next forecast is `awaited`.

        A station with nothing that is forecast is judged by its latest series.
        """
        everything = self.store.rows("SELECT * FROM series ORDER BY last_time")
        watched = [each for each in everything if each["quantity"] in self.config.watched]
        latest = {each["station"]: each for each in everything}
        judged = {each["station"] for each in watched}
        others = [each for station, each in latest.items() if station not in judged]
        states = [
            (each["id"], json.dumps(self._check(each, now, started, each["id"] not in awaited)))
            for each in watched + others
        ]
        for station in self.config.stations.keys() | latest.keys():
            heard = latest[station]["last_time"] if station in latest else None
            silence = "" if station in judged else self._silence(station, _WHOLE_SENSOR, heard, now, started)
            self.alerts.fault("silent", silence, now, station, _WHOLE_SENSOR)
        self._drop_retired_rules(now)
        with self.store.writing() as db:
            db.execute("UPDATE summaries SET state = NULL")
            db.executemany(
                "INSERT INTO summaries (series, state) VALUES (?, "
                "?) ON CONFLICT DO UPDATE SET state = excluded.state",
                states,
            )
            self.store.set_fact("checked", now)

    def _check(self, series: Series, now: float, started: float, may_end: bool) -> dict[str, Any]:
        store, stop, names = self.store, self.store.slot(now), (series["station"], series["quantity"])
        means = store.means(series["id"], stop - _LOOKED_BACK // store.step, stop)
        if store.step < HOUR:  # a sensor may report less often than the step
            means = pd.Series(means).ffill(limit=HOUR // store.step - 1).to_numpy()
        silence = self._silence(*names, series["last_time"], now, started)
        if series["quantity"] not in self.config.watched:
            return {"faults": ["silent"] * bool(silence), "hours": self._hours(series, means, stop)}
        sound = without_stuck(means, self.config.grid.step, series["quantity"])
        troubles = {
            "silent": silence and (self._lateness(series, now) or silence),
            "saturated": self._saturation(series, stop),
            "stuck": _stuckness(series, means, sound),
        }
        for rule, trouble in troubles.items():
            self.alerts.fault(rule, trouble, now, *names)
        faults = [rule for rule, trouble in troubles.items() if trouble]
        risks = {
            watch.limit.name: self.episodes.judge(series, watch, sound, now, may_end, bool(faults))
            for watch in self.config.watches_of(*names)
        }
        return {
            "faults": faults,
            "chances": risks,
            "hours": [] if faults else self._hours(series, sound, stop),
        }

    def _saturation(self, series: Series, stop: int) -> str:
        query = (
            "SELECT pinned >= count AS mostly FROM means WHERE "
            "series = ? AND slot < ? ORDER BY slot DESC LIMIT 1"
        )
        latest = self.store.rows(query, series["id"], stop)
        return "is pinned at the top of its sensor's range." if latest and latest[0]["mostly"] else ""

    def _lateness(self, series: Series, now: float) -> str:
        query = "SELECT max(arrived) AS at FROM readings WHERE time = ? AND series = ?"
        arrived = self.store.rows(query, series["last_time"], series["id"])[0]["at"] or 0
        if (delay := arrived - (series["last_time"] or 0)) < HOUR or now - arrived > self.config.silent_after:
            return ""
        return f"sends readings that are {delay / HOUR:.0f} h old; its clock or time zone may be wrong."

    def _silence(self, station: str, quantity: str, heard: float | None, now: float, started: float) -> str:
        """Just after a start, sensors get a while to be heard, unless they were already silent."""
        allowed = self.config.silent_after
        settling = now - started < min(allowed, _SETTLING)
        if now - (heard or 0) <= allowed or (
            settling and not self.alerts.is_open(Subject(station, quantity, FAULT, "silent"))
        ):
            return ""
        return (
            f"has been silent since {self.alerts.stamp(heard)[:16].replace('T', ' ')}."
            if heard
            else "has never been heard."
        )

    def _hours(self, series: Series, means: Floats, stop: int) -> list[dict[str, Any]]:
        """The last hour as measured, and the next 24 as forecast."""
        store, per_hour = self.store, HOUR // self.store.step
        query = (
            "SELECT slot, forecast FROM forecasts WHERE series = ?1 AND slot >= ?2 AND slot < ?3 "
            "AND origin = (SELECT max(origin) FROM forecasts WHERE series = ?1)"
        )
        end = stop + 24 * per_hour
        ahead = store.on_slots(query, [series["id"], stop, end], stop, end)
        hours = present_mean(np.append(means[-24 * per_hour :], ahead).reshape(-1, per_hour), axis=1)
        index, rows = INDICES[self.config.index], []
        for hour in range(23, 48):
            if np.isnan(value := float(hours[hour])):
                continue
            band = index.band(index.current(hours[: hour + 1])) if series["quantity"] == PM25 else None
            time = self.alerts.stamp(store.time(stop) + (hour - 24) * HOUR)
            rows.append({"time": time, "measured": hour == 23, "value": value, "band": band and asdict(band)})
        return rows

    def _drop_retired_rules(self, now: float) -> None:
        for alert in self.store.rows("SELECT * FROM alerts WHERE closed IS NULL AND station != ''"):
            subject = Subject(*(alert[name] for name in Subject._fields))
            rules = [watch.limit.name for watch in self.config.watches_of(subject.station, subject.quantity)]
            if (
                subject.rule not in rules
                if subject.kind == WARNING
                else subject.quantity not in {*self.config.watched, _WHOLE_SENSOR}
            ):
                self.alerts.close(
                    subject,
                    f"{subject.station}: {subject.quantity} is no longer watched for {subject.rule}.",
                    now,
                )


def _stuckness(series: Series, means: Floats, sound: Floats) -> str:
    last = np.flatnonzero(np.isfinite(means))[-1:]
    if np.isnan(sound[last]).any() and np.isclose(series["last_value"], means[last]).all():
        return f"has read {series['last_value']:g} for hours; its sensor may be stuck."
    return ""
