"""Files into the database: past readings, and values known ahead such as a weather forecast."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat
from pathlib import Path

import numpy as np
import pandas as pd

from casecast.arrays import Floats, Ints, last_present, next_present
from casecast.errors import CasecastError
from casecast.monitor.config import PM25, Config
from casecast.monitor.inbox import is_pinned
from casecast.monitor.payloads import checked_name
from casecast.monitor.store import Store
from casecast.notes import quoted
from casecast.tables.cells.rows import Wanted
from casecast.tables.formats.files import open_table
from casecast.tables.options import ReadingOptions
from casecast.tables.readings import Readings
from casecast.tables.series import to_readings
from casecast.tables.table import find_name, folded, match_name

EVERYWHERE = ""
_COARSEST = 3 * 3600  # between known values, up to which the steps between are filled
_LISTED = "(is listed)"
_SETTLED_AFTER = 2  # seconds without a change, before which a file may be half written
_USUAL_NAMES = {
    r"pm ?2[., ]?5\b": PM25,
    r"pm ?10\b": "pm10",
    r"(relative )?humidity|rh\b": "humidity",
    r"temp(erature)?\b": "temperature",
    r"load\b": "load",
}

History = tuple[str, str, Ints, Floats]  # station, quantity, times, values


def quantity_names(readings: Readings, given: Mapping[str, str], config: Config | None) -> dict[str, str]:
    """For each column of numbers: the user's name, the configuration's, the presets', or else its own."""
    columns = [name for name in readings.columns if name not in readings.labels]
    names = {find_name(column, columns): name for column, name in given.items()}
    configured = (
        {*config.watched, *config.forecast.known, *(name for each in config.source for name in each.values)}
        if config
        else set()
    )
    for column in columns:
        usual = next(
            (name for pattern, name in _USUAL_NAMES.items() if re.match(pattern, folded(column))), column
        )
        name = match_name(column, configured) or usual
        names.setdefault(column, column if name in names.values() else name)
    return names


def histories(
    readings: Readings, names: Mapping[str, str], station: str | None, config: Config
) -> Iterator[History]:
    if readings.grid.step.mean_seconds > config.step:
        raise CasecastError(
            f"These readings are {readings.grid.step} apart; the monitor needs them every "
            f"{config.grid.step} or oftener."
        )
    if not (station or readings.series_column):
        raise CasecastError("The file names no station; give --station NAME, or its column with --series.")
    for series, track in readings.tracks.items():
        times = readings.grid.instants(np.arange(track.start, track.stop))
        for column, name in names.items():
            if (known := np.isfinite(values := track.columns[column])).any():
                yield (
                    checked_name(series if readings.series_column else station),
                    name,
                    times[known],
                    values[known],
                )


def import_histories(store: Store, found: Iterable[History], before: float) -> int:
    """Only steps that have no mean yet are filled, so importing twice changes nothing."""
    added = 0
    for station, quantity, times, values in found:
        slots = (times - store.phase) // store.step
        past = slots < store.slot(before)
        pinned = is_pinned(quantity, values)
        sums = (
            pd.DataFrame({"total": values * ~pinned, "count": ~pinned, "pinned": pinned})[past]
            .groupby(slots[past])
            .sum()
        )
        if not len(sums):
            continue
        with store.writing() as db:
            series = store.series_id(station, quantity)
            rows = zip(repeat(series), sums.index.tolist(), *(sums[name].tolist() for name in sums))
            added += db.executemany("INSERT OR IGNORE INTO means VALUES (?, ?, ?, ?, ?)", rows).rowcount
            db.execute("UPDATE summaries SET forecasting = NULL WHERE series = ?", [series])  # try again now
            last = int(times[past][-1]), float(values[past][-1])
            db.execute(
                "UPDATE series SET last_time = ?, last_value = ? WHERE id = ? AND coalesce(last_time, 0) < ?",
                [*last, series, last[0]],
            )
    return added


def add_known(store: Store, rows: Iterable[tuple[str, str, float, float]], arrived: float) -> int:
    """Rows of station, quantity, time and value. Earlier arrivals are kept beside them.

    NaN withdraws the value of a step that has yet to end, as when an event is called off.
    """
    by_slot: dict[tuple[str, str, int], list[float]] = {}
    for station, quantity, time, value in rows:
        found = by_slot.setdefault((station, quantity, store.slot(time)), [])
        found += [value] * math.isfinite(value)
    values = [
        (*key, arrived, sum(found) / len(found) if found else None)
        for key, found in by_slot.items()
        if found or key[-1] >= store.slot(arrived)
    ]
    with store.writing() as db:
        db.executemany("REPLACE INTO known VALUES (?, ?, ?, ?, ?)", values)
    return sum(map(bool, by_slot.values()))


def known_values(store: Store, station: str, quantity: str, start: int, stop: int, now: float) -> Floats:
    """The latest that had arrived by now; for a past step, the latest that had by then, if any had.

    A station's own come before those for all.
    """
    query = (
        "SELECT slot, value FROM known WHERE station = ? AND quantity = ? AND slot >= ? AND slot < ? "
        "AND arrived <= ? ORDER BY arrived <= slot * ? + ?, arrived"
    )
    asked = quantity, start, stop, now, store.step, store.phase
    own, shared = (
        _bridged(store.on_slots(query, [whose, *asked], start, stop), store.step)
        for whose in (station, EVERYWHERE)
    )
    return np.where(np.isnan(own), shared, own)


def _bridged(values: Floats, step: int) -> Floats:
    """Values that come less often than the steps are interpolated."""
    present = ~np.isnan(values)
    is_short = (next_present(present) - last_present(present) - 1) * step <= _COARSEST
    return np.asarray(pd.Series(values).interpolate(limit_area="inside").where(is_short))


def read_dropped(store: Store, folder: Path, now: float) -> None:
    """Each new or changed file is read once, and left where it is."""
    for path in sorted(filter(Path.is_file, folder.glob("[!.~]*"))):
        status, key = path.stat(), f"file {path.name!a}"
        version = f"{status.st_mtime_ns} {status.st_size}"
        if abs(now - status.st_mtime) < _SETTLED_AFTER or store.fact(key) == version:
            continue
        try:
            add_known(store, _dropped_rows(path, store.config), now)
        except CasecastError as error:
            store.set_aside(now, path.name, b"", str(error))
        store.set_fact(key, version)


def _dropped_rows(path: Path, config: Config) -> Iterator[tuple[str, str, float, float]]:
    table = open_table(path)
    names = [
        name for name in config.forecast.known if match_name(name, table.cells.columns)
    ] or config.forecast.known
    options = ReadingOptions(
        series=match_name("station", table.cells.columns), timezone=config.timezone, counter=False
    )
    table.cells[_LISTED] = 1  # an empty cell withdraws a value, and a time that is skipped does not
    readings = to_readings(table, Wanted([], [*names, _LISTED], others=False), options)
    if readings.labels:
        raise CasecastError(f"{quoted(readings.labels)} holds text; give known values as numbers.")
    for series, track in readings.tracks.items():
        listed = np.flatnonzero(track.columns[_LISTED] == 1)
        times = readings.grid.instants(track.start + listed).tolist()
        for name in names:
            pairs = zip(times, track.columns[name][listed].tolist(), strict=True)
            yield from ((series if readings.series_column else EVERYWHERE, name, *pair) for pair in pairs)
