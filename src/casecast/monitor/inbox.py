"""Messages into the database: dated, flagged, stored once, or set aside with the reason."""

import random
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from casecast.arrays import Bools, Floats
from casecast.errors import CasecastError
from casecast.monitor.config import Source
from casecast.monitor.payloads import MOST_BYTES, Reading, UnreadableError, read_payload
from casecast.monitor.store import Flag, Store
from casecast.monitor.stuck import CLEAN_AIR, is_dust
from casecast.tables.missing import MISSING_CODES, missing_codes
from casecast.tables.zones import zone_of

_FIRST_REAL_TIME, _MOST_AHEAD = 1e9, 600  # a clock before 2001, or ten minutes fast, is wrong
_TOPS_OF_DUST_SENSORS = {999.0, 999.9, 1000.0, 1999.9}
_WILD_FROM, _WILD_LEAP, _NEARBY = 1000, 10, 5400  # µg/m³; times the readings beside it; seconds
_CODES = set(MISSING_CODES.tolist())


class Message(NamedTuple):
    source: Source | None
    topic: str
    payload: bytes
    arrived: float
    retained: bool = False
    backlog: bool = False


class Inbox:
    def __init__(self, store: Store) -> None:
        self.store, self.zone = store, zone_of(store.config.timezone)
        self._series: dict[tuple[str, str], int] = {}

    def take(self, messages: Sequence[Message]) -> tuple[int, list[str]]:
        """When this returns, all are on the disk. Gives the count of new readings, and any complaints."""
        stored, reasons = 0, []
        try:
            with self.store.writing():
                for message in messages:
                    count, reason = self._take(message)
                    stored += count
                    if reason:
                        reasons.append(reason)
                        self.store.set_aside(
                            message.arrived, message.topic, message.payload[:MOST_BYTES], reason
                        )
        except BaseException:
            self._series.clear()  # new series were rolled back too
            raise
        return stored, reasons

    def _take(self, message: Message) -> tuple[int, str | None]:
        if (source := message.source) is None:
            return 0, "no source has its topic"
        readings: Sequence[Reading]
        stored, reason = 0, None
        try:
            try:
                readings = read_payload(source, message.topic, message.payload, self.zone)
            except UnreadableError as error:
                readings, reason = error.readings, str(error)
            for reading in readings:
                stored += self._store(source, reading, message)
        except sqlite3.OperationalError:
            raise
        except Exception as error:  # the broker would send it again for ever
            reason = str(error) if isinstance(error, CasecastError) else repr(error)
        return stored, reason

    def _store(self, source: Source, reading: Reading, message: Message) -> int:
        series, copy, flags = self._series_id(reading), 0, 0
        time = (
            reading.time if reading.later_time is None else self._in_repeated_hour(series, reading, message)
        )
        if time is None or not _FIRST_REAL_TIME < time < message.arrived + _MOST_AHEAD:
            flags = Flag.DATED_ON_ARRIVAL.value | Flag.BACKLOG.value * message.backlog
            flags |= Flag.BAD_CLOCK.value * (time is not None)
            mark = reading.sequence or (None if time is None else repr(time))
            # A wrong clock may stand still, so it shows a repeat only among what a broker sends again.
            repeats = mark and not self._is_new(series, mark, reading, message)
            if message.retained or (repeats and (reading.sequence or message.backlog)):
                return 0
            time, copy = message.arrived - max(reading.age, 0), random.getrandbits(62) + 1
        elif message.backlog or message.retained:  # its clock may have been too fast when it first came
            query = "SELECT 1 FROM sequences WHERE series = ? AND sequence = ? AND value = ?"
            if self.store.rows(query, series, reading.sequence or repr(time), reading.value):
                return 0
        if time < message.arrived - (self.store.config.retention or np.inf):
            flags |= Flag.EXPIRED.value
        slot = self.store.slot(time)
        row = (
            time,
            series,
            copy,
            slot,
            reading.value,
            message.arrived,
            flags | self._faults(source, series, time, reading),
        )
        return self.store.db.execute(
            "INSERT OR IGNORE INTO readings VALUES (?, ?, ?, ?, ?, ?, ?)", row
        ).rowcount

    def _in_repeated_hour(self, series: int, reading: Reading, message: Message) -> float:
        """Which pass of the hour a local time is: by its arrival if that tells, and else by the series'
        order.
        """
        first, second = reading.time or 0, reading.later_time or 0
        if second > message.arrived - _MOST_AHEAD:
            return second if second < message.arrived + _MOST_AHEAD else first
        last = self.store.rows("SELECT last_time FROM series WHERE id = ?", series)[0]["last_time"] or 0
        if first > last or 0 < second - last <= _MOST_AHEAD:
            return first if first > last else second
        query = "SELECT 1 FROM readings WHERE time = ? AND series = ? AND value != ?"
        return second if self.store.rows(query, first, series, reading.value) else first

    def _series_id(self, reading: Reading) -> int:
        if (key := (reading.station, reading.quantity)) not in self._series:
            self._series[key] = self.store.series_id(*key)
        return self._series[key]

    def _is_new(self, series: int, mark: str, reading: Reading, message: Message) -> bool:
        """The value counts too, as numbers start again when a device does."""
        values = [series, mark, reading.value, message.arrived]
        return bool(
            self.store.db.execute("INSERT OR IGNORE INTO sequences VALUES (?, ?, ?, ?)", values).rowcount
        )

    def _faults(self, source: Source, series: int, time: float, reading: Reading) -> int:
        value, dust, slot = reading.value, is_dust(reading.quantity), self.store.slot(time)
        if value >= source.ceiling.get(reading.quantity, np.inf) or (dust and value in _TOPS_OF_DUST_SENSORS):
            return Flag.SATURATED.value
        if value in _CODES and (
            dust or missing_codes(np.append(self.store.means(series, slot - 500, slot + 1), value))[-1]
        ):
            return Flag.MISSING_CODE.value
        if dust and value > _WILD_FROM:
            return Flag.WILD.value * self._is_wild(series, time, value)
        # Some devices send -1 for a failed reading. Only in clean air is a negative one mere noise.
        query = "SELECT 1 FROM series WHERE id = ? AND last_value > ?"
        is_failed = dust and value < 0 and self.store.rows(query, series, CLEAN_AIR)
        return Flag.MISSING_CODE.value if is_failed else 0

    def _is_wild(self, series: int, time: float, value: float) -> bool:
        """One garbled reading would pass a day's limit by itself. Real smoke loses only its first to come."""
        query = (
            "SELECT value FROM readings WHERE series = ? AND time BETWEEN ? AND ? ORDER BY time {} LIMIT 1"
        )
        neighbours = self.store.rows(query.format("DESC"), series, time - _NEARBY, time)
        neighbours += self.store.rows(query.format("ASC"), series, time, time + _NEARBY)
        return bool(neighbours) and all(value > _WILD_LEAP * each["value"] for each in neighbours)


def is_pinned(quantity: str, values: Floats) -> Bools:
    return np.asarray(np.isin(values, list(_TOPS_OF_DUST_SENSORS)) & is_dust(quantity))
