"""The monitor's SQLite database. Each process, and each thread, opens its own `Store`."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntFlag
from importlib.resources import files
from itertools import chain
from typing import Any

import numpy as np

from casecast.arrays import Floats
from casecast.errors import CasecastError
from casecast.monitor.config import Config
from casecast.tables.spans import DAY, HOUR

SCHEMA = 1
_APPLICATION = 0x43415345  # "CASE"
_PRUNED_AT_ONCE = 10 * 60  # seconds of readings, so that reception never waits long


class Flag(IntFlag):
    """Readings with any of the last five are kept, and stay out of means and training."""

    DATED_ON_ARRIVAL = 1
    BAD_CLOCK = 2
    BACKLOG = 4
    SATURATED = 8
    MISSING_CODE = 16
    EXPIRED = 32  # older than the retention, so that a repeat could not be told
    WILD = 64


class Store:
    def __init__(self, config: Config, durable: bool = True) -> None:
        self.config = config
        try:
            self.db = sqlite3.connect(config.database, timeout=20, isolation_level=None)
            self.db.row_factory = sqlite3.Row
            self._check_schema()
            self.db.execute("PRAGMA journal_mode = WAL")
            self.db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
        except sqlite3.Error as error:
            raise CasecastError(
                f"Cannot open {config.database} ({error}); check the setting database."
            ) from error
        self.step, self.phase = int(self.fact("step")), int(self.fact("phase"))
        if (self.step, self.phase) != (config.step, config.grid.phase):
            raise CasecastError(
                f"{config.database} was begun with another step or time zone; "
                "restore that, or use a new database."
            )

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All or nothing, and on the disk when it ends."""
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield self.db

    def rows(self, query: str, *values: Any) -> list[dict[str, Any]]:
        return [dict(row) for row in self.db.execute(query, values)]

    def fact(self, name: str) -> Any:
        row = self.db.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return row and row[0]

    def set_fact(self, name: str, value: Any) -> None:
        self.db.execute("REPLACE INTO facts VALUES (?, ?)", [name, value])

    def slot(self, time: float) -> int:
        return int((time - self.phase) // self.step)

    def time(self, slot: int) -> int:
        return slot * self.step + self.phase

    def find_series(self, station: str, quantity: str) -> int | None:
        found = self.rows("SELECT id FROM series WHERE station = ? AND quantity = ?", station, quantity)
        return int(found[0]["id"]) if found else None

    def series_id(self, station: str, quantity: str) -> int:
        """Made if need be, within the limit."""
        if (found := self.find_series(station, quantity)) is not None:
            return found
        if self.db.execute("SELECT count(*) FROM series").fetchone()[0] >= self.config.most_series:
            raise CasecastError(
                f"There are already {self.config.most_series:,} series; raise most_series to take more."
            )
        return (
            self.db.execute(
                "INSERT INTO series (station, quantity) VALUES (?, ?)", [station, quantity]
            ).lastrowid
            or 0
        )

    def means(self, series: int, start: int, stop: int) -> Floats:
        query = (
            "SELECT slot, "
            "total / count FROM means WHERE series = ? AND slot >= ? AND slot < ? AND count > pinned"
        )
        return self.on_slots(query, [series, start, stop], start, stop)

    def on_slots(self, query: str, values: list[Any], start: int, stop: int) -> Floats:
        """A query's slots and values, of which the last counts, with NaN between. Rounding undoes summing."""
        cursor, found = self.db.cursor(), np.full(stop - start, np.nan)
        cursor.row_factory = None
        pairs = np.fromiter(chain.from_iterable(cursor.execute(query, values)), float)
        found[pairs[::2].astype(int) - start] = pairs[1::2]
        return np.asarray(found.round(9))

    def set_aside(self, arrived: float, topic: str, payload: bytes, reason: str) -> None:
        texts = (text.encode(errors="backslashreplace").decode() for text in (topic, reason))
        self.db.execute(
            "INSERT INTO set_aside (arrived, payload, topic, reason) VALUES (?, ?, ?, ?)",
            [arrived, payload, *texts],
        )

    def prune(self, now: float) -> None:
        """Means stay for ever: they are small, and forecasts learn from them."""
        self.db.execute(
            "DELETE FROM sequences WHERE arrived < (SELECT last_time FROM series WHERE id = series) - ?",
            [DAY],
        )
        if self.config.retention is None:
            return
        before = now - self.config.retention
        for _ in range(DAY // _PRUNED_AT_ONCE):
            query = "DELETE FROM readings WHERE time < min(?, (SELECT min(time) FROM readings) + ?)"
            if not self.db.execute(query, [before, _PRUNED_AT_ONCE]).rowcount:
                break
        self.db.execute("DELETE FROM set_aside WHERE arrived < ?", [before])
        self.db.execute("DELETE FROM alerts WHERE closed < ?", [before])
        for series in self.rows("SELECT id FROM series"):
            for table in "forecasts", "chances":
                self.db.execute(
                    f"DELETE FROM {table} WHERE series = ? AND origin < ?",
                    [series["id"], self.slot(before - HOUR)],
                )

    def _check_schema(self) -> None:
        application, version = (
            self.db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")
        )
        if not application and not self.rows("SELECT 1 FROM sqlite_master"):
            self.db.executescript(
                f"BEGIN IMMEDIATE; {files('casecast.monitor').joinpath('schema.sql').read_text('utf-8')}"
                f"INSERT INTO facts VALUES ('step', {self.config.step}), ('phase', {self.config.grid.phase}),"
                "('name', lower(hex(randomblob(6))));"
                f"PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {SCHEMA}; COMMIT;"
            )
        elif application != _APPLICATION:
            raise CasecastError(
                f"{self.config.database} is some other program's database; choose another path."
            )
        elif version > SCHEMA:
            raise CasecastError(
                f"{self.config.database} has schema {version}, newer than this casecast's; upgrade casecast."
            )
