"""Known columns that are filled only when something is on, as a diary's are. Their blanks mean none."""

from dataclasses import replace

import numpy as np

from casecast.arrays import Floats, runs
from casecast.forecast.task import Task
from casecast.tables.readings import Readings, Track

NONE = "(empty)"  # the label of a blank among texts
_LEAST_BLANK, _MOSTLY_BLANK = 0.2, 0.6  # with one value, and with several
_FEWEST_RUNS, _IRREGULAR = 4, 0.4  # the latter is the gaps' standard deviation over their mean


def find_marks(readings: Readings, known: list[str], cycle: int) -> list[str]:
    def beside_readings(name: str) -> Floats:
        tracks = readings.tracks.values()
        return np.concatenate(
            [each.columns[name][~np.isnan(each.columns[readings.targets[0]])] for each in tracks]
        )

    return [name for name in known if _is_mark(beside_readings(name), name in readings.labels, cycle)]


def _is_mark(values: Floats, is_text: bool, cycle: int) -> bool:
    blank = np.isnan(values)
    if blank.all() or blank.mean() < _LEAST_BLANK:
        return False
    filled = values[~blank]
    if not is_text and filled.min() <= 0:
        return False
    if filled.min() == filled.max():
        return True
    # A slower sensor leaves regular gaps, and one that was out leaves few.
    gaps = runs(blank)[1]
    is_scattered = len(gaps) > _FEWEST_RUNS and gaps.std() > _IRREGULAR * gaps.mean()
    return bool(blank.mean() > _MOSTLY_BLANK and is_scattered and np.median(gaps) >= cycle / 2)


def with_blanks_as_none(track: Track, task: Task) -> Track:
    filled = {
        name: np.nan_to_num(
            track.columns[name], nan=task.labels[name].index(NONE) if name in task.labels else 0
        )
        for name in task.marks
        if name in track.columns
    }
    return replace(track, columns=track.columns | filled)
