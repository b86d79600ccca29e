"""Other values for the known columns: the user's what-if, and the usual ones behind the effects."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from casecast.arrays import Floats, is_flag, present_mean
from casecast.errors import CasecastError
from casecast.forecast.intake.marks import codes_by_spelling
from casecast.forecast.intake.ties import along_curve, by_state
from casecast.forecast.task import Task
from casecast.tables.cells.series_names import spelling
from casecast.tables.readings import Track
from casecast.tables.table import find_name, match_name

WhatIf = Mapping[str, str | float]
_USUAL_CYCLES = 14


@dataclass(frozen=True)
class Change:
    column: str
    amount: float
    is_shift: bool
    text: str

    def __str__(self) -> str:
        return f"{self.column} {self.text}" if self.is_shift else f"{self.column} = {self.text}"


def read_changes(what_if: WhatIf, task: Task) -> list[Change]:
    """A number or a signed text such as "+5" shifts a column; other text, such as "30" or "NW", sets it."""
    changes = []
    for name, value in what_if.items():
        column = match_name(name, task.known)
        if column is None:
            column = find_name(name, task.columns)
            raise CasecastError(
                f"A what-if changes a known column, and {column!r} is not one; add it to --known."
            )
        text = f"{value:+g}" if isinstance(value, Real) else str(value).strip()
        if column in task.labels:
            labels, code = task.labels[column], codes_by_spelling(task, column).get(spelling(text))
            label = find_name(text, labels, f"{column!r} called") if code is None else labels[code]
            changes.append(Change(column, labels.index(label), False, label))
        elif re.fullmatch(r"[-+]?\d*\.?\d+(e[-+]?\d\d?)?", text):
            changes.append(Change(column, float(text), text[0] in "+-", text))
        else:
            raise CasecastError(
                f"The what-if {name}={text} is not a number; write +5 or -5 to shift it, or 5 to set it."
            )
    return changes


def changed(track: Track, changes: list[Change], origin: int, task: Task) -> Track:
    """With the changes, which carry along the known columns that are tied to theirs."""
    now, named = origin - track.start, [change.column for change in changes]
    for change in changes:
        own, old = np.split(track.columns[change.column], [now])
        new = old + change.amount if change.is_shift else np.full(len(old), change.amount)
        track = with_values(track, change.column, origin, new)
        is_state = change.column in task.labels or is_flag(own)
        for column in task.known:
            if column not in named and column not in task.labels:
                other, ahead = np.split(track.columns[column], [now])
                tied = (by_state if is_state else along_curve)(own, other, old, new, ahead)
                track = with_values(track, column, origin, np.where(np.isnan(tied), ahead, tied))
    return track


def as_usual(track: Track, column: str, origin: int, task: Task) -> Track:
    """The column as it was on average at the same times lately; for text, its commonest value."""
    cycle = task.horizon.cycle
    recent = track.window(column, origin - _USUAL_CYCLES * cycle, origin)
    if column in task.labels:
        commonest = np.bincount(recent[~np.isnan(recent)].astype(int), minlength=1).argmax()
        return with_values(track, column, origin, float(commonest))
    usual = present_mean(recent.reshape(-1, cycle), axis=0)
    return with_values(track, column, origin, np.resize(usual, track.stop - origin))


def with_values(track: Track, column: str, origin: int, values: Floats | float) -> Track:
    altered = track.columns[column].copy()
    altered[origin - track.start :] = values
    return replace(track, columns=track.columns | {column: altered})
