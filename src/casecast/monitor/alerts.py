"""Warnings and faults. Each is told once when its episode opens and once when it ends, across restarts."""

import json
from datetime import datetime
from typing import NamedTuple

from casecast.monitor.log import log
from casecast.monitor.store import Store
from casecast.tables.zones import zone_of

WARNING, FAULT = "warning", "fault"
_OPEN = "station = ? AND quantity = ? AND kind = ? AND rule = ? AND closed IS NULL"


class Subject(NamedTuple):
    """The monitor's own faults have no station."""

    station: str
    quantity: str
    kind: str
    rule: str


class Alerts:
    def __init__(self, store: Store) -> None:
        self.store, self.zone = store, zone_of(store.config.timezone)

    def is_open(self, subject: Subject) -> bool:
        return bool(self.store.rows(f"SELECT 1 FROM alerts WHERE {_OPEN}", *subject))

    def open(self, subject: Subject, message: str, now: float) -> None:
        if self.is_open(subject):
            self.hold(subject)
            return
        with self.store.writing() as db:
            query = (
                "INSERT OR IGNORE INTO alerts (station, quantity, "
                "kind, rule, message, opened) VALUES (?, ?, ?, ?, ?, ?)"
            )
            if (made := db.execute(query, [*subject, message, now])).rowcount:
                self._tell(made.lastrowid or 0, subject, "opened", message, now)

    def hold(self, subject: Subject) -> None:
        """An open episode goes on, and its calm must begin again."""
        if self.store.rows(f"SELECT 1 FROM alerts WHERE {_OPEN} AND calm_since IS NOT NULL", *subject):
            self.store.db.execute(f"UPDATE alerts SET calm_since = NULL WHERE {_OPEN}", subject)

    def close(self, subject: Subject, message: str, now: float, after: float = 0) -> None:
        """The episode ends once it has been calm for `after` seconds."""
        for alert in self.store.rows(f"SELECT id, calm_since FROM alerts WHERE {_OPEN}", *subject):
            since = now if alert["calm_since"] is None else alert["calm_since"]
            if now - since >= after:
                with self.store.writing() as db:
                    db.execute("UPDATE alerts SET closed = ? WHERE id = ?", [now, alert["id"]])
                    self._tell(alert["id"], subject, "closed", message, now)
            elif alert["calm_since"] is None:
                self.store.db.execute("UPDATE alerts SET calm_since = ? WHERE id = ?", [now, alert["id"]])

    def fault(
        self, rule: str, trouble: str | None, now: float, station: str = "", quantity: str = ""
    ) -> None:
        """Open it if there is trouble, and otherwise end it."""
        subject, prefix = (
            Subject(station, quantity, FAULT, rule),
            f"{station}: {quantity} " if station else "",
        )
        if trouble:
            self.open(subject, prefix + trouble, now)
        else:
            self.close(subject, f"{prefix or 'The monitor '}is clear of the fault '{rule}'.", now)

    def stamp(self, time: float) -> str:
        return datetime.fromtimestamp(time, self.zone).isoformat(timespec="seconds")

    def _tell(self, episode: int, subject: Subject, event: str, message: str, now: float) -> None:
        if self.store.config.webhook_env:
            body = {
                "id": f"{self.store.fact('name')}-{episode}-{int(now)}-{event}",
                "event": event,
                "time": self.stamp(now),
            }
            self.store.db.execute(
                "INSERT INTO outbox (body) VALUES (?)",
                [json.dumps(body | subject._asdict() | {"message": message})],
            )
        heading = subject.kind.capitalize() if event == "opened" else "All clear"
        log.warning("%s %s: %s", self.stamp(now), heading, message)
