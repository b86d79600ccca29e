"""Where a forecast starts, and the known columns' values from there on."""

import numpy as np

from casecast.errors import CasecastError
from casecast.forecast.parallel import Key
from casecast.forecast.task import Task
from casecast.notes import Note, counted
from casecast.tables.readings import Readings, Track

_MOST_UNREACHED = 0.25


class Starts:
    """Of each series and target in one table."""

    def __init__(self, task: Task, readings: Readings, future: Readings | None) -> None:
        self.task, self.readings, self.future = task, readings, future
        self._table_stop = max(track.stop for track in readings.tracks.values())

    def of(self, key: Key, history: Track) -> tuple[int, Track, list[Note]]:
        """The origin, and `history` joined to its future. That may begin before the table does."""
        (series, target), task = key, self.task
        given, future = self.readings.tracks[series], self._future_of(series)
        # A later file may hold too little for a whole step.
        extent = given.extent(target) or (history.extent(target) if given.last_rows else None)
        if extent is None:
            raise CasecastError(f"There are no readings of {target!r}; give a history that has some.")
        # A range's ends are forecast together, though one may have a later reading.
        ends = task.low_high if task.low_high and target in task.low_high else [target]
        after_last_value = max((given.extent(end) or extent)[1] for end in ends)
        origin = _find_origin(after_last_value, self._table_stop, future, task)
        return origin, *_with_future(history, future, origin, task)

    def _future_of(self, series: str) -> Track | None:
        if (future := self.future) is None:
            return None
        return future.tracks.get(series) if future.series_column else next(iter(future.tracks.values()))


def _find_origin(after_last_value: int, table_stop: int, future: Track | None, task: Task) -> int:
    """The origin follows the last value, unless the future rows take up from a later end of the history."""
    if future is None or future.start <= after_last_value + task.horizon.gap:
        return after_last_value
    if future.start > table_stop + task.horizon.gap:
        return after_last_value
    return table_stop if future.start >= table_stop else future.start - task.horizon.gap


def _with_future(track: Track, future: Track | None, origin: int, task: Task) -> tuple[Track, list[Note]]:
    """The history up to the origin, and known columns alone from there to the horizon's end."""
    first = origin + task.horizon.gap
    stop = first + task.horizon.steps_from(origin, task.grid)
    if future is not None and not task.known and not (future.start < stop and first < future.stop):
        raise CasecastError(
            f"The future rows start at {task.grid.label(future.start)}, but the forecast starts at "
            f"{task.grid.label(first)}; give rows from that time, or set --gap."
        )
    columns = {name: track.window(name, track.start, stop) for name in track.columns}
    for name, values in columns.items():
        ahead = values[origin - track.start :]
        if name not in task.known:
            ahead[:] = np.nan
        elif future is not None:
            supplied = future.window(name, origin, stop)
            np.copyto(ahead, supplied, where=~np.isnan(supplied))
    joined = Track(track.start, stop, columns)
    return joined, _check_known(joined, track.stop, future, origin, task)


def _check_known(
    joined: Track, history_stop: int, future: Track | None, origin: int, task: Task
) -> list[Note]:
    """Empty cells are filled. Rows that miss much of the horizon are likely of the wrong dates."""
    positions = np.arange(origin + task.horizon.gap, joined.stop)
    has_row = positions < history_stop
    if future is not None:
        has_row |= (positions >= future.start) & (positions < future.stop)
    missing = {name: np.isnan(joined.columns[name][-len(positions) :]) for name in task.known}
    just_as_many = future is not None and future.stop - future.start == len(positions)
    wrong_dates = (~has_row).sum() > (0 if just_as_many else max(_MOST_UNREACHED * len(positions), 1))
    some_supplied = not all(gaps.all() for gaps in missing.values())
    notes = []
    for name, gaps in missing.items():
        if not (count := int(gaps.sum())):
            continue
        when = task.grid.label(positions[gaps.argmax()])
        # A sensor that is out, as against a column that was forgotten.
        was_out = np.isnan(joined.window(name, origin - 1, origin)[0])
        outage = (
            (was_out or some_supplied) and name in future.columns if future else was_out and some_supplied
        )
        if wrong_dates or (gaps.all() and not outage):
            raise CasecastError(
                f"The known column {name!r} has no value for {when}, "
                f"and lacks {count:,} of the horizon's {len(positions):,}; "
                "supply them with --future or in rows at the file's end, or leave it out of --known."
            )
        message = (
            f"{name!r} lacks {counted(count, 'future value')}, first at {when}; "
            "filled from nearby or earlier ones."
        )
        notes.append(Note("known_missing", count, message))
    return notes
