"""Known columns that are filled only when something is on, as a diary's are. Their blanks mean none."""

from dataclasses import replace

import numpy as np

from casecast.arrays import Floats, rank_correlation, runs
from casecast.forecast.task import Task
from casecast.tables.cells.series_names import spelling
from casecast.tables.readings import Readings, Track

NONE = "(empty)"  # the label of a blank among texts
_LEAST_BLANK, _MOSTLY_BLANK = 0.2, 0.6  # with one value, and with several
_FEW_GAPS, _IRREGULAR = 4, 0.4  # the latter is the gaps' standard deviation over their mean
_TIMETABLED = 0.75  # the share of values that had one a week before
_MOST_ZEROS = 0.1  # times the blanks
_MANY_VALUES, _LASTING = 10, 0.5  # the latter is a correlation of each stretch with the one before
_YES, _NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")
_NOTHING = "none", "nothing", "-", "–"


def find_marks(readings: Readings, known: list[str], cycle: int) -> list[str]:
    def beside_readings(name: str) -> Floats:
        tracks = readings.tracks.values()
        return np.concatenate(
            [each.columns[name][~np.isnan(each.columns[readings.targets[0]])] for each in tracks]
        )

    return [name for name in known if is_mark(beside_readings(name), name in readings.labels, cycle)]


def is_mark(values: Floats, is_text: bool, cycle: int) -> bool:
    blank = np.isnan(values)
    if blank.all() or blank.mean() < _LEAST_BLANK:
        return False
    if not is_text:
        zero = values == 0  # typed now and then where a blank would do
        if (values < 0).any() or zero.sum() > min(_MOST_ZEROS * blank.sum(), (values > 0).sum()):
            return False
        values = np.where(zero, np.nan, values)
    is_on = ~np.isnan(values)
    if np.ptp(values[is_on]) == 0:
        return True
    if blank.mean() < _MOSTLY_BLANK:
        return False
    # A sensor that was out leaves few gaps, and varies between them. A slower one leaves regular gaps.
    if len(gaps := runs(~is_on)[1]) <= _FEW_GAPS:
        return bool(np.count_nonzero(np.abs(np.diff(values)) > 0) < len(runs(is_on)[0]))
    if gaps.std() < _IRREGULAR * gaps.mean() or np.median(gaps) < cycle / 2:
        return False
    return is_text or not _is_logged(values, cycle)


def _is_logged(values: Floats, cycle: int) -> bool:
    """As weather that someone notes in working hours: to a timetable, or going on from where it was."""
    present, week = ~np.isnan(values), 7 * cycle
    starts, lengths = runs(present)
    means = np.add.reduceat(np.nan_to_num(values), starts) / lengths
    keeps_times = (present[week:] & present[:-week]).sum() > _TIMETABLED * present[week:].sum()
    return len(set(means)) >= _MANY_VALUES and bool(
        keeps_times or rank_correlation(means[1:], means[:-1]) > _LASTING
    )


def codes_by_spelling(task: Task, column: str) -> dict[str, int]:
    """Of a text column's categories. In a diary or a column of yes and no, each has several words."""
    codes = {spelling(label): code for code, label in enumerate(task.labels[column])}
    if codes.keys() <= {*_YES, *_NO, NONE}:
        for words in _YES, _NO:
            if used := [codes[word] for word in words if word in codes]:
                codes |= dict.fromkeys(words, min(used))
    if column not in task.marks:
        return codes
    # A no that the diary has used may be its event, as under "open", and an N a night shift.
    return dict.fromkeys(_NO, codes[NONE]) | codes | dict.fromkeys(_NOTHING, codes[NONE])


def none_in(mark: str, task: Task) -> int:
    return task.labels[mark].index(NONE) if mark in task.labels else 0


def with_blanks_as_none(track: Track, task: Task) -> Track:
    filled = {
        name: np.nan_to_num(track.columns[name], nan=none_in(name, task))
        for name in task.marks
        if name in track.columns
    }
    return replace(track, columns=track.columns | filled)
