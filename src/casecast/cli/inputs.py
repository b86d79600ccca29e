"""From options to the objects that do the work."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from casecast.cli.options import Modelling, Reading
from casecast.errors import CasecastError
from casecast.notes import quoted
from casecast.tables.cells.rows import Wanted
from casecast.tables.formats.files import open_table
from casecast.tables.options import ReadingOptions
from casecast.tables.readings import Readings
from casecast.tables.series import as_names, to_readings
from casecast.tables.table import Table, match_name

if TYPE_CHECKING:
    from casecast.forecast.forecaster import Forecaster


def pairs(texts: Iterable[str] | None, option: str) -> list[tuple[str, str]]:
    split = [text.partition("=") for text in texts or []]
    for name, sign, value in split:
        if not (name and sign and value):
            raise CasecastError(
                f"{option} {name + sign + value!r} lacks a part; write {option} COLUMN=VALUE."
            )
    return [(name.strip(), value.strip()) for name, _, value in split]


def reading_options(reading: Reading, saved: ReadingOptions | None = None) -> ReadingOptions:
    """The options typed, over those that a model was saved with."""
    given = {
        name: value
        for name, value in asdict(reading).items()
        if value is not None and name not in ("target", "where")
    }
    where: dict[str, list[str]] = {}
    for name, value in pairs(reading.where, "--where"):
        where.setdefault(name, []).append(value)
    options = replace(saved or ReadingOptions(), **given)
    return replace(options, where=where or options.where)


def column_names(texts: Iterable[str] | None, table: Table) -> list[str]:
    """A comma separates names, unless it is part of one."""
    whole = table.cells.columns
    return as_names(
        part.strip()
        for text in texts or []
        for part in ([text] if match_name(text, whole) else text.split(","))
        if part.strip()
    )


def read_file(file: Path, reading: Reading, named: Iterable[str] = ()) -> tuple[Table, Readings]:
    table = open_table(file, reading_options(reading), reading.target or ())
    return table, readings_of(table, reading, named)


def readings_of(table: Table, reading: Reading, named: Iterable[str]) -> Readings:
    wanted = Wanted(column_names(reading.target, table) or None, column_names(named, table))
    return to_readings(table, wanted, reading_options(reading))


def check_future_is_used(future: Table | None, forecaster: Forecaster) -> None:
    if future and not forecaster.known:
        raise CasecastError(
            f"No column of the --future file ({quoted(future.cells.columns)}) is a known column; "
            "name them as the history does, and give --future when fitting too."
        )


def member_names(modelling: Modelling) -> list[str] | None:
    return None if modelling.members is None else modelling.members.replace(" ", "").lower().split(",")


def new_forecaster(
    modelling: Modelling, table: Table, readings: Readings, future: Table | None = None
) -> Forecaster:
    """The history's columns that `future` supplies are known, like those named so."""
    from casecast.forecast.forecaster import Forecaster
    from casecast.forecast.intake.marks import find_marks

    known, past = column_names(modelling.known, table), column_names(modelling.past, table)
    if future is not None:
        free = [name for name in readings.columns if name not in {*readings.targets, *known, *past}]
        supplied = [name for name, cells in future.cells.items() if cells.notna().any()]
        named = [name for name in free if match_name(name, future.cells.columns)]
        diaries = find_marks(readings, named, readings.grid.step.per_day)  # which are blank on a quiet day
        known += [name for name in free if match_name(name, supplied) or name in diaries]
    events: dict[str, list[str]] = {}
    for text in modelling.event or []:
        name, _, dates = text.rpartition("=")
        events.setdefault(name or "event", []).extend(dates.split(","))
    return Forecaster(
        readings.targets,
        modelling.horizon or "24h",
        known=known,
        past=past if modelling.past is not None or modelling.no_past else None,
        gap=modelling.gap or 0,
        country=modelling.country,
        events=events,
        members=member_names(modelling),
        chronos_model=modelling.chronos_model,
        low_high=None if modelling.low_high is None else column_names([modelling.low_high], table),
        weights=modelling.weights,
        n_jobs=modelling.jobs,
        seed=modelling.seed or 0,
    )
