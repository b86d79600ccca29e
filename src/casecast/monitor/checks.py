"""The regular look at every series: is its sensor sound, and should anyone be warned?"""

import json
from dataclasses import asdict
from typing import Any

import numpy as np

from casecast.arrays import Floats, present_mean
from casecast.monitor.alerts import FAULT, WARNING, Alerts, Subject
from casecast.monitor.config import PM25, Watch
from casecast.monitor.forecasting import Series, without_stuck
from casecast.monitor.indices import INDICES
from casecast.monitor.store import Flag, Store, on_slots
from casecast.notes import figure
from casecast.tables.spans import DAY, HOUR

_LOOKED_BACK, _HUMID = 10 * DAY, 75
_CALM = 0.5  # of the warning's chance; between the two, an episode neither opens nor ends
_SETTLING, _WHOLE_SENSOR = 900, "sensor"
_SENSOR_FAULTS = ("silent", "saturated", "stuck")


class Checks:
    def __init__(self, store: Store) -> None:
        self.store, self.config, self.alerts = store, store.config, Alerts(store)

    def run(self, now: float, started: float) -> None:
        """A station with nothing that is forecast is judged by its latest series."""
        everything = self.store.rows("SELECT * FROM series ORDER BY last_time")
        watched = [each for each in everything if each["quantity"] in self.config.watched]
        latest = {each["station"]: each for each in everything}
        judged = {each["station"] for each in watched}
        others = [each for station, each in latest.items() if station not in judged]
        states = [(each["id"], json.dumps(self._check(each, now, started))) for each in watched + others]
        for station in self.config.stations.keys() | latest.keys():
            heard = latest[station]["last_time"] if station in latest else None
            silence = "" if station in judged else self._silence(station, _WHOLE_SENSOR, heard, now, started)
            self.alerts.fault("silent", silence, now, station, _WHOLE_SENSOR)
        self._drop_retired_rules(now)
        with self.store.writing() as db:
            db.execute("UPDATE summaries SET state = NULL")
            db.executemany(
                "INSERT INTO summaries (series, state) VALUES (?, ?) ON CONFLICT DO UPDATE SET state = "
                "excluded.state",
                states,
            )
            self.store.set_fact("checked", now)

    def _check(self, series: Series, now: float, started: float) -> dict[str, Any]:
        store, stop = self.store, self.store.slot(now)
        means = store.means(series["id"], stop - _LOOKED_BACK // store.step, stop)
        sound, troubles = without_stuck(means, self.config.grid.step), dict.fromkeys(_SENSOR_FAULTS, "")
        troubles["silent"] = self._silence(
            series["station"], series["quantity"], series["last_time"], now, started
        )
        if series["quantity"] not in self.config.watched:
            return {
                "faults": ["silent"] * bool(troubles["silent"]),
                "hours": self._hours(series, means, stop),
            }
        present = np.flatnonzero(np.isfinite(means))
        if series["last_flags"] & Flag.SATURATED and np.isnan(means[-1]):
            troubles["saturated"] = f"is pinned at {series['last_value']:g}, the top of its sensor's range."
        elif (
            len(present)
            and np.isnan(sound[present[-1]])
            and np.isclose(series["last_value"], means[present[-1]])
        ):
            troubles["stuck"] = f"has read {series['last_value']:g} for hours; its sensor may be stuck."
        for rule, trouble in troubles.items():
            self.alerts.fault(rule, trouble, now, series["station"], series["quantity"])
        faults = [rule for rule, trouble in troubles.items() if trouble]
        risks = {}
        for watch in self.config.watches_of(series["station"], series["quantity"]):
            risks[watch.limit.name] = self._watch(series, watch, None if faults else sound, now)
        return {
            "faults": faults,
            "chances": risks,
            "hours": [] if faults else self._hours(series, sound, stop),
        }

    def _silence(self, station: str, quantity: str, heard: float | None, now: float, started: float) -> str:
        """Just after a start, sensors get a while to be heard, unless they were already silent."""
        allowed = self.config.silent_after
        settling = now - started < min(allowed, _SETTLING)
        if now - (heard or 0) <= allowed or (
            settling and not self.alerts.is_open(Subject(station, quantity, FAULT, "silent"))
        ):
            return ""
        return f"has been silent since {self.alerts.stamp(heard)}." if heard else "has never been heard."

    def _watch(self, series: Series, watch: Watch, means: Floats | None, now: float) -> float | None:
        """The chance of passing the limit; nothing while a fault, or a lack of readings, hides it."""
        limit, subject = (
            watch.limit,
            Subject(series["station"], series["quantity"], WARNING, watch.limit.name),
        )
        query = (
            "SELECT start, chance FROM chances WHERE series = ?1 AND rule = ?2 AND stop > ?3 AND origin = "
            "(SELECT max(origin) FROM chances WHERE series = ?1 AND rule = ?2) ORDER BY chance DESC, start "
            "LIMIT 1"
        )
        ahead = self.store.rows(query, series["id"], limit.name, self.store.slot(now))
        period = np.full(1, np.nan) if means is None else means[-limit.steps(self.config.grid.step) :]
        measured = float(limit.passed(period))
        chance = float(np.fmax(measured, ahead[0]["chance"] if ahead and means is not None else np.nan))
        who = f"{series['station']}: {series['quantity']}"
        if chance >= watch.warn_at:
            if measured > 0:
                message = f"{who} has averaged {figure(float(present_mean(period)))}; the limit is {limit}."
            else:
                message = (
                    f"{who} has a {chance:.0%} chance of {limit} from "
                    f"{self.alerts.stamp(self.store.time(ahead[0]['start']))}."
                )
            self.alerts.open(subject, message + self._humidity(series, now), now)
        elif chance < _CALM * watch.warn_at:
            self.alerts.close(subject, f"{who} is no longer likely to give {limit}.", now, watch.clear_after)
        else:
            self.alerts.hold(subject)
        return None if np.isnan(chance) else chance

    def _humidity(self, series: Series, now: float) -> str:
        query = (
            "SELECT last_value FROM series WHERE station = ? AND quantity = 'humidity' AND last_time > ? "
            "AND last_value >= ?"
        )
        humid = series["quantity"].startswith("pm") and self.store.rows(
            query, series["station"], now - 3 * HOUR, _HUMID
        )
        return (
            f" The humidity is {humid[0]['last_value']:.0f}%, which may inflate an optical sensor's readings."
            if humid
            else ""
        )

    def _hours(self, series: Series, means: Floats, stop: int) -> list[dict[str, Any]]:
        """The last hour as measured, and the next 24 as forecast."""
        store, per_hour = self.store, HOUR // self.store.step
        query = (
            "SELECT slot, forecast FROM forecasts WHERE series = ?1 AND slot >= ?2 AND slot < ?3 "
            "AND origin = (SELECT max(origin) FROM forecasts WHERE series = ?1)"
        )
        end = stop + 24 * per_hour
        ahead = on_slots(store.db.execute(query, [series["id"], stop, end]).fetchall(), stop, end)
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
