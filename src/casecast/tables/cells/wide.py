"""A row per day with a column per hour, turned into a row per reading."""

import re
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from casecast.notes import Note
from casecast.tables.cells.stamps import clock_seconds
from casecast.tables.cells.time_columns import SLOT_OF_DAY, tells_time
from casecast.tables.numbers import NumberReader
from casecast.tables.spans import DAY
from casecast.tables.table import Table, match_name

_SLOT_NAME = re.compile(r"(\D{0,16}?)(\d.*?)(?: \(\d\)| ?\(?[kM]?Wh?\)?)?")


def unfold_days(table: Table, targets: list[str], keep: set[str]) -> Table:
    """The readings take the target's name. A table in any other layout is returned as it is."""
    cells = table.cells
    if cells.shape[1] < 24 or any(match_name(target, cells.columns) for target in targets):
        return table
    slots = _slot_columns(list(cells.columns))
    if not slots:
        return table
    if targets and get_close_matches(targets[0], cells.columns.difference(list(slots)), cutoff=0.8):
        return table  # a mistyped name, not a name for the readings
    # Other numbers, such as the day's total, would tell each hour how its day ended.
    numbers = NumberReader(replace(table, notes=[]))
    labels = [
        name
        for name in cells.columns
        if name not in slots
        and (
            name in keep or name == cells.columns[0] or tells_time(cells[name]) or numbers.read(name) is None
        )
    ]
    days = np.repeat(np.arange(len(cells)), len(slots))
    unfolded = cells[labels].iloc[days].copy()
    unfolded[SLOT_OF_DAY] = np.tile(list(slots.values()), len(cells))
    readings = pd.concat([cells[name] for name in slots]).array
    order = np.arange(len(readings)).reshape(len(slots), -1).T.ravel()
    unfolded[targets[0] if targets else "value"] = readings.take(order)
    note = Note("day_per_row", len(cells), f"Read each row as a day of {len(slots)} readings.")
    return replace(table, cells=unfolded, notes=[*table.notes, note])


def _slot_columns(names: list[str]) -> dict[str, str]:
    """Each column's time of day or number, if some of them together make up a day."""
    groups: dict[str, dict[str, str]] = {}
    for name in names:
        if (found := _SLOT_NAME.fullmatch(name)) and (
            found[2].isdigit() or np.isfinite(clock_seconds(found[2]))
        ):
            groups.setdefault(found[1].casefold(), {})[name] = found[2]
    prefix, slots = max(groups.items(), key=lambda group: len(group[1]), default=("", {}))
    if not any(count <= len(slots) <= count * 25 / 24 for count in (24, 48, 96, 144, 288)):
        return {}
    if all(label.isdigit() for label in slots.values()):
        # Twenty-four columns called meter1 to meter24 are not a day.
        is_time = re.fullmatch(
            r"(h|he|hh|hr|hour( ending)?|p|sp|period|interval|t|v|kwh|value|stunde)?[ _.]*", prefix
        )
        return slots if is_time and min(map(int, slots.values())) <= 100 else {}
    last = list(slots)[-1]
    if clock_seconds(slots[last]) >= DAY - 60 and clock_seconds(next(iter(slots.values()))) > 0:
        slots[last] = "24:00"
    return slots
