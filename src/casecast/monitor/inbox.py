"""Messages into the database: dated, flagged, stored once, or set aside with the reason."""

import random
from collections.abc import Sequence
from datetime import tzinfo
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from casecast.errors import CasecastError
from casecast.monitor.config import Source
from casecast.monitor.payloads import MOST_BYTES, Reading, UnreadableError, read_payload
from casecast.monitor.store import Flag, Store
from casecast.tables.missing import MISSING_CODES, missing_codes

_FIRST_REAL_TIME, _MOST_AHEAD = 1e9, 600  # a clock before 2001, or ten minutes fast, is wrong
_TOPS_OF_DUST_SENSORS = {999.0, 999.9, 1000.0, 1999.9}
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
        """When this returns, all are on the disk. Gives the number of new readings, and why any were set
        aside.
        """
        rows, reasons = [], []
        try:
            with self.store.writing() as db:
                for message in messages:
                    try:
                        rows += self._rows(message)
                    except CasecastError as error:
                        reasons.append(str(error))
                        self.store.set_aside(
                            message.arrived, message.topic, message.payload[:MOST_BYTES], reasons[-1]
                        )
                return db.executemany(
                    "INSERT OR IGNORE INTO readings VALUES (?, ?, ?, ?, ?, ?, ?)", rows
                ).rowcount, reasons
        except BaseException:
            self._series.clear()  # new series were rolled back too
            raise

    def _rows(self, message: Message) -> list[Any]:
        if (source := message.source) is None:
            raise UnreadableError("no source has its topic")
        readings, rows = read_payload(source, message.topic, message.payload, self.zone, message.arrived), []
        for series, reading in [(self._series_id(reading), reading) for reading in readings]:
            time, sequence, copy, flags = reading.time, reading.sequence, 0, 0
            if time is None or not _FIRST_REAL_TIME < time < message.arrived + _MOST_AHEAD:
                flags = Flag.DATED_ON_ARRIVAL.value | Flag.BACKLOG.value * message.backlog
                if time is not None:  # a wrong clock still tells one reading from the next
                    flags, sequence = flags | Flag.BAD_CLOCK.value, sequence or repr(time)
                if message.retained or (
                    sequence is not None and self._is_repeat(series, sequence, reading, message)
                ):
                    continue
                time, copy = message.arrived - max(reading.age, 0), random.getrandbits(62) + 1
            if time < message.arrived - (self.store.config.retention or np.inf):
                flags |= Flag.EXPIRED.value
            slot = self.store.slot(time)
            rows.append(
                (
                    time,
                    series,
                    copy,
                    slot,
                    reading.value,
                    message.arrived,
                    flags | self._faults(source, series, slot, reading),
                )
            )
        return rows

    def _series_id(self, reading: Reading) -> int:
        if (key := (reading.station, reading.quantity)) not in self._series:
            self._series[key] = self.store.series_id(*key)
        return self._series[key]

    def _is_repeat(self, series: int, sequence: str, reading: Reading, message: Message) -> bool:
        """The value counts too, as numbers start again when a device does."""
        values = [series, sequence, reading.value, message.arrived]
        return not self.store.db.execute(
            "INSERT OR IGNORE INTO sequences VALUES (?, ?, ?, ?)", values
        ).rowcount

    def _faults(self, source: Source, series: int, slot: int, reading: Reading) -> int:
        value, dust = reading.value, reading.quantity.startswith("pm")
        if value >= source.ceiling.get(reading.quantity, np.inf) or (dust and value in _TOPS_OF_DUST_SENSORS):
            return Flag.SATURATED.value
        if value in _CODES and (
            dust or missing_codes(np.append(self.store.means(series, slot - 500, slot + 1), value))[-1]
        ):
            return Flag.MISSING_CODE.value
        return 0


def zone_of(name: str) -> tzinfo:
    zone: tzinfo = pd.Timestamp(0, tz=name).tzinfo
    return zone
