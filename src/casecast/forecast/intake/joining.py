"""A later file beside the rows that a model has stored, which it may continue, overlap or correct."""

from dataclasses import replace

import numpy as np

from casecast.forecast.intake.marks import none_in
from casecast.forecast.intake.restating import check_unit
from casecast.forecast.task import Task
from casecast.notes import counted
from casecast.tables.readings import LastRows, Track

_TELLING, _WILD = 0.25, 10  # changes, in standard deviations
_MANY = 0.03  # of the rows


def joined(stored: Track, given: Track, target: str, task: Task) -> Track:
    """The given rows, and up to their last reading the stored values that they lack."""
    if given.start > stored.start:
        check_unit(stored, given, target, task.horizon.cycle)
    start, until = min(stored.start, given.start), (given.extent(target) or [given.start])[-1]
    columns = {name: given.window(name, start, given.stop) for name in given.columns}
    kept = slice((given.start if given.blanks_erase else until) - start)
    unread = np.isnan(columns[target][kept])
    for name, values in columns.items():
        lacking = np.isnan(values[kept])
        if name in task.marks:  # its blanks have become none, also in skipped rows or a column left empty
            lacking = unread | (given.columns[name] == none_in(name, task)).all()
        if lacking.any():
            earlier = stored.window(name, start, start + len(lacking))
            np.copyto(values[kept], earlier, where=lacking & ~np.isnan(earlier))
    return Track(start, given.stop, columns, last_rows=last_rows_of(stored, given))


def last_rows_of(stored: Track, given: Track) -> LastRows | None:
    if stored.last_rows and given.last_rows:
        return stored.last_rows.corrected_by(given.last_rows)
    return given.last_rows or stored.last_rows


def corrected(stored: Track, head: Track, until: int) -> Track:
    """The stored rows, after those of `head` up to `until`, where a file ended before they do."""
    columns = {
        name: np.append(head.window(name, head.start, until), stored.window(name, until, stored.stop))
        for name in head.columns
    }
    return replace(stored, start=head.start, columns=columns, last_rows=head.last_rows)


def up_to(track: Track, stop: int) -> Track:
    """What a model stores."""
    return replace(track.before(stop), last_rows=track.last_rows)


def large_corrections(stored: Track, history: Track, columns: list[str]) -> list[str]:
    """A sentence for each column that has changed so much that what was learned from it is out of date."""
    sentences = []
    for name in columns:
        old, new = stored.columns[name], history.window(name, stored.start, stored.stop)
        if not (differs := (old != new) & ~np.isnan(new)).any():
            continue
        changes = np.abs(new - old)[differs] / (np.nanstd(new) + 1e-100)
        count = int((~(changes < _TELLING)).sum())  # with those that were missing
        if count > max(_MANY * len(old), 1) or (changes > _WILD).any():
            sentences.append(
                f"The file corrects {counted(count, 'value')} of {name!r}, so the model was fitted again."
            )
    return sentences
