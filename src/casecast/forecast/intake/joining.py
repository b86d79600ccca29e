"""A later file beside the rows that a model has stored, which it may continue, overlap or correct."""

from dataclasses import replace

import numpy as np

from casecast.forecast.intake.restating import check_unit
from casecast.forecast.task import Task
from casecast.notes import counted
from casecast.tables.readings import Track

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
        # A diary says none also for the rows that the file skips.
        if (lacking := unread if name in task.marks else np.isnan(values[kept])).any():
            earlier = stored.window(name, start, start + len(lacking))
            np.copyto(values[kept], earlier, where=lacking & ~np.isnan(earlier))
    if stored.stop < given.start:
        for name in columns.keys() & stored.last_row.keys():
            columns[name][stored.stop - start] = stored.last_row[name]
    if target in stored.end_totals.keys() & given.end_totals.keys():
        (before, old), (after, new) = stored.end_totals[target][-1], given.end_totals[target][0]
        if after == before + 1 and new >= old:  # neither file alone shows the use in this step
            columns[target][before - start] = new - old
    return Track(start, given.stop, columns, end_totals=given.end_totals)


def corrected(stored: Track, head: Track, until: int) -> Track:
    """The stored rows, after those of `head` up to `until`, where a file ended before they do."""
    columns = {
        name: np.append(head.window(name, head.start, until), stored.window(name, until, stored.stop))
        for name in head.columns
    }
    return replace(stored, start=head.start, columns=columns)


def up_to(track: Track, stop: int) -> Track:
    """What a model stores. The use in a running total's last row comes with the next file, the rest now."""
    last_row = track.last_row
    if track.end_totals and stop < track.stop:
        last_row = {name: float(values[stop - track.start]) for name, values in track.columns.items()}
    return replace(track.before(stop), end_totals=track.end_totals, last_row=last_row)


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
