"""Whose each row is. One name may be typed in several ways, and two names may differ only in case."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from casecast.arrays import Floats, Ints
from casecast.errors import CasecastError
from casecast.notes import Note, quoted
from casecast.tables.readings import ONLY_SERIES
from casecast.tables.table import Table, cell_text, folded

_MOST_SHARED = 0.1  # of the rarer spellings' times, as where two exports overlap


def series_of(table: Table, column: str | None, times: Floats) -> tuple[Ints, dict[str, object]]:
    """Series are numbered in the order of their names, so that the order of the rows does not matter."""
    cells = table.cells
    if column is None:
        return np.zeros(len(cells), int), {ONLY_SERIES: ONLY_SERIES}
    codes, values = pd.factorize(cells[column])
    if (codes < 0).any():
        raise CasecastError(f"Row {cells.index[codes.argmin()]} names no series in {column!r}; fill it in.")
    names = [cell_text(value).strip() for value in values]
    typed = {name: name if isinstance(each, str) else each for name, each in zip(names, values, strict=True)}
    if groups := alike_names(typed):
        by_name = dict(iter(pd.Series(times).groupby(np.array(names, object)[codes])))
        meant = _meant(groups, by_name, table.notes)
        names = [meant.get(name, name) for name in names]
    numbers = {name: number for number, name in enumerate(sorted(set(names)))}
    return np.array([numbers[name] for name in names])[codes], {name: typed[name] for name in numbers}


def spelling(name: str) -> str:
    """The same for names that differ only in case, spacing, hyphens, Unicode form or a last `.` or `.0`."""
    unhyphenated = re.sub(r"(?<=[^\W\d])-(?=[^\W\d])", " ", folded(name))
    return re.sub(r"^(-?\d+)\.0$", r"\1", unhyphenated).rstrip(".")


def alike_names(names: Iterable[str], key: Callable[[str], str] = spelling) -> list[list[str]]:
    groups = defaultdict(list)
    for name in sorted(names):
        groups[key(name)].append(name)
    return [group for group in groups.values() if len(group) > 1]


def _meant(groups: list[list[str]], times: dict[str, pd.Series], notes: list[Note]) -> dict[str, str]:
    """The commonest spelling, for the others of a group that do not run side by side."""
    meant: dict[str, str] = {}
    apart = []
    for group in groups:
        distinct = {name: times[name].unique() for name in group}
        commonest, *rarer = sorted(group, key=lambda name: -len(distinct[name]))
        shared = pd.Index(np.concatenate(list(distinct.values()))).duplicated().sum()
        if shared > _MOST_SHARED * sum(len(distinct[name]) for name in rarer):
            apart += group
        else:
            meant |= dict.fromkeys(rarer, commonest)
    if meant:
        message = f"Read {quoted(meant)} as other spellings of {quoted(dict.fromkeys(meant.values()))}."
        notes.append(Note("series_respelled", sum(len(times[name]) for name in meant), message))
    if apart:
        message = f"Kept the series {quoted(apart)} apart, as they have rows at the same times."
        notes.append(Note("series_alike", len(apart), message))
    return meant
