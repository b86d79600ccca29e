"""Bring the user's tables into the terms that a task fixed at fit."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from casecast.errors import CasecastError
from casecast.forecast.intake.companions import with_companions
from casecast.forecast.intake.marks import codes_by_spelling, with_blanks_as_none
from casecast.forecast.task import Task
from casecast.notes import Note, quoted
from casecast.tables.cells.rows import Wanted
from casecast.tables.cells.series_names import alike_names, spelling
from casecast.tables.grid import Grid
from casecast.tables.habits import Habits
from casecast.tables.options import ReadingOptions
from casecast.tables.readings import LastRows, Readings, Track
from casecast.tables.series import as_table, to_readings
from casecast.tables.table import match_name


def read_history(
    data: Any,
    wanted: Wanted,
    options: ReadingOptions,
    grid: Grid | None = None,
    earlier: Mapping[str, LastRows] | None = None,
) -> Readings:
    """Readings that already hold the wanted columns are not read twice."""
    if isinstance(data, Readings):
        same_targets = wanted.targets is None or set(wanted.targets) == set(data.targets)
        if (
            same_targets
            and set(wanted.named) <= set(data.columns)
            and options.timezone in (None, data.grid.zone, data.options.timezone)
        ):
            return data
        options = ReadingOptions(series=data.series_column, timezone=options.timezone, counter=False)
        earlier = None
    table = as_table(data, options, wanted)
    # A row or two cannot show their step.
    onto = grid if len(table.cells) < 3 and not options.every else None
    return to_readings(table, wanted, options, onto, earlier)


def conformed_history(
    data: Any, task: Task, options: ReadingOptions, learned: Mapping[str, LastRows | None]
) -> Readings:
    """`learned` names the model's series, each with any rows that this table continues."""
    wanted = Wanted(task.targets, task.known, others=False, optional=task.past, text=list(task.labels))
    earlier = {name: rows for name, rows in learned.items() if rows}
    readings = read_history(data, wanted, replace(options, timezone=task.grid.zone), task.grid, earlier)
    given, fitted = readings.grid, replace(task.grid, zone=readings.grid.zone)
    if given.step != fitted.step:
        raise CasecastError(
            f"These readings are {given.step} apart and the model's {fitted.step}; "
            "if they are scattered corrections, give the rows between them too, or else fit a new model."
        )
    if given.zone and not task.grid.zone:
        raise CasecastError(
            "These times have a zone and the model's have none; fit a new model with --timezone."
        )
    first = np.array([next(iter(readings.tracks.values())).start])
    if fitted.positions(given.instants(first)) != first or fitted.instants(first) != given.instants(first):
        raise CasecastError(
            f"The time {given.label(first[0])} falls between the model's steps; fit a new model."
        )
    return as_learned(respelled(readings, set(learned)), task)


def respelled(readings: Readings, learned: set[str]) -> Readings:
    """A series that is typed otherwise than before is still the same one."""
    new, absent = readings.tracks.keys() - learned, learned - readings.tracks.keys()
    # A spreadsheet drops a number's leading zeros.
    groups = alike_names(new | absent, lambda name: spelling(name).lstrip("0"))
    pairs = [sorted(names, key=absent.__contains__) for names in groups if len(names) == 2]
    if not (meant := {typed: name for typed, name in pairs if typed in new and name in absent}):
        return readings
    return replace(
        readings,
        tracks={meant.get(name, name): track for name, track in readings.tracks.items()},
        series_values={meant.get(name, name): value for name, value in readings.series_values.items()},
    )


def as_learned(history: Readings, task: Task) -> Readings:
    return with_companions(_recoded(history, task, task.columns), task.companions, task.horizon)


def conformed_future(data: Any, task: Task, options: ReadingOptions) -> Readings:
    """A table without the series column serves every series, as one weather forecast does."""
    if isinstance(data, Readings) and data.grid == task.grid:
        return _recoded(data, task, [name for name in task.known if name in data.columns])
    table = as_table(data, ReadingOptions(), Wanted(task.known))

    def held(name: str | None) -> str | None:
        return match_name(name, table.cells.columns) if name else None

    where = {name: values for name, values in options.where.items() if held(name)}
    habits = Habits(options.habits.date_orders)  # a wrong order would not pass the check of the dates
    options = replace(
        options, time=held(options.time), series=held(options.series), where=where, habits=habits
    )
    # Known values may also stand in the history's last rows, so none is required here.
    wanted = Wanted([], optional=task.known, text=list(task.labels))
    try:
        readings = to_readings(table, wanted, options, task.grid)
    except CasecastError as error:
        raise CasecastError(f"In the future's table: {error}") from error
    if unused := [name for name in readings.columns if name not in {*task.known, *task.targets}]:
        message = (
            f"Did not use the future's {quoted(unused)}; "
            f"only the known columns count ({quoted(task.known) or 'none'})."
        )
        readings.notes.append(Note("future_columns_unused", len(unused), message))
    return _recoded(readings, task, [name for name in task.known if name in readings.columns])


def _recoded(readings: Readings, task: Task, columns: list[str]) -> Readings:
    """Only `columns`, with text numbered as the task numbers it, and absent columns empty."""
    codes = {}
    for name in set(columns) & set(readings.labels):
        if name not in task.labels:
            if name not in task.past:
                raise CasecastError(f"Column {name!r} holds text where numbers were expected; correct it.")
            codes[name] = np.full(len(readings.labels[name]) + 1, np.nan)
            continue
        known = codes_by_spelling(task, name)
        for label in readings.labels[name]:
            if known.setdefault(spelling(label), len(task.labels[name])) == len(task.labels[name]):
                task.labels[name].append(label)
        codes[name] = np.array([*(known[spelling(label)] for label in readings.labels[name]), np.nan])

    def column(track: Track, name: str) -> np.ndarray:
        values = track.columns.get(name)
        if values is None or (name in task.labels and name not in codes):
            return np.full(track.stop - track.start, np.nan)
        return codes[name][np.nan_to_num(values, nan=-1).astype(int)] if name in codes else values

    tracks = {
        series: with_blanks_as_none(
            replace(track, columns={name: column(track, name) for name in columns}), task
        )
        for series, track in readings.tracks.items()
    }
    return replace(readings, tracks=tracks, labels=task.labels)
