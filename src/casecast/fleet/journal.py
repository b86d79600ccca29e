"""The outcomes so far, kept on disk: memory stays flat, and an interrupted run goes on from here."""

import io
import json
import sqlite3
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from typing import Any

from casecast.errors import CasecastError
from casecast.fleet.jobs import Outcome
from casecast.notes import Note

_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS outcomes (meter TEXT PRIMARY KEY, input TEXT, partial, notes, rows BLOB);
CREATE TABLE IF NOT EXISTS records (kind TEXT, meter TEXT, rows, PRIMARY KEY (kind, meter));
COMMIT;
"""


class Journal:
    """`stamp` tells the input apart from an edited one, whose outcomes no longer count."""

    def __init__(self, folder: Path, stamp: str) -> None:
        self._stamp, self._database = stamp, sqlite3.connect(folder / "journal.db", timeout=0)
        try:
            self._database.executescript(_SCHEMA)
        except sqlite3.Error as error:
            self.close()
            raise CasecastError(
                f"Cannot use {folder} ({error}); wait if the same run is going on, or else delete it."
            ) from error
        with self._database:  # a meter that failed is tried again
            self._database.execute("DELETE FROM outcomes WHERE input != ? OR rows IS NULL", [stamp])
            self._database.execute("DELETE FROM records WHERE meter NOT IN (SELECT meter FROM outcomes)")

    def close(self) -> None:
        self._database.close()

    def add(self, outcomes: list[Outcome]) -> None:
        with self._database:
            for each in outcomes:
                rows = None if each.rows is None else each.rows.to_parquet(index=False)
                notes = json.dumps([astuple(note) for note in each.notes])
                self._database.execute(
                    "INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?, ?, ?)",
                    [each.meter, self._stamp, each.is_partial, notes, rows],
                )
                self._database.executemany(
                    "INSERT OR REPLACE INTO records VALUES (?, ?, ?)",
                    [(kind, each.meter, json.dumps(rows)) for kind, rows in each.records.items()],
                )

    def finished(self) -> set[str]:
        return {
            meter for (meter,) in self._database.execute("SELECT meter FROM outcomes WHERE rows NOT NULL")
        }

    def is_partial(self) -> bool:
        return bool(self._database.execute("SELECT max(partial) FROM outcomes").fetchone()[0])

    def notes(self) -> list[Note]:
        stored = self._database.execute("SELECT notes FROM outcomes ORDER BY meter")
        return [Note(*note) for (notes,) in stored for note in json.loads(notes)]

    def kinds(self) -> list[str]:
        return [kind for (kind,) in self._database.execute("SELECT DISTINCT kind FROM records")]

    def records(self, kind: str) -> Iterator[dict[str, Any]]:
        for (rows,) in self._database.execute(
            "SELECT rows FROM records WHERE kind = ? ORDER BY meter", [kind]
        ):
            yield from json.loads(rows)

    def parquet_files(self) -> Iterator[io.BytesIO]:
        """Each meter's rows, in the order of the names."""
        for (rows,) in self._database.execute("SELECT rows FROM outcomes WHERE rows NOT NULL ORDER BY meter"):
            yield io.BytesIO(rows)
