"""When forecast and backtest work meter by meter, and what they print then."""

import sys
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TextIO

import typer

from casecast.cli.inputs import (
    check_future_is_used,
    column_names,
    new_forecaster,
    reading_options,
    readings_of,
)
from casecast.cli.options import Modelling, Reading, Spreading
from casecast.cli.terminal import print_table, progress, say, say_notes
from casecast.errors import CasecastError
from casecast.fleet.export import csv_texts, write_json, write_rows
from casecast.fleet.jobs import Job, Meter, Opener, check_target_is_plain
from casecast.fleet.result import FleetResult
from casecast.fleet.running import Run
from casecast.fleet.sources import count_meters, is_large_fleet
from casecast.notes import printable, share
from casecast.tables.cells.rows import chosen_rows
from casecast.tables.formats.files import open_table
from casecast.tables.readings import Readings
from casecast.tables.table import Table, match_name

MOST_HELD = 24  # series that are read and held together
_SHOWN = 10


def held_or_fleet(
    file: Path, reading: Reading, named: list[str], spreading: Spreading, must_hold: bool = False
) -> tuple[Table, Readings] | Path | Table:
    """The file as it was read, or else the source of a fleet."""
    options = reading_options(reading)
    if must_hold and (file.is_dir() or spreading.cluster):
        raise CasecastError(
            "A fleet's models are not kept; leave out --save, or give one file and no --cluster."
        )
    if file.is_dir() or (not must_hold and is_large_fleet(file, options, MOST_HELD)):
        return file
    table = open_table(file, options, reading.target or ())
    meters = 0 if must_hold else count_meters([table.cells], options, MOST_HELD)
    if spreading.cluster or meters > MOST_HELD:
        return table
    try:
        return table, readings_of(table, reading, named)
    except CasecastError:
        if meters < 2:
            raise
        return table  # the fault may be one meter's


def chosen_future(future: Table | None, reading: Reading) -> Table | None:
    """--where applies to the future too, by the columns that it has."""
    if future is None:
        return None
    where = {
        name: values
        for name, values in reading_options(reading).where.items()
        if match_name(name, future.cells)
    }
    return replace(future, cells=chosen_rows(future.cells, where))


def opener(
    reading: Reading,
    modelling: Modelling,
    named: list[str],
    future: Table | None = None,
    compare: list[str] | None = None,
) -> Opener:
    if future is not None:  # only which columns it fills matters here, and this travels with each part
        future = Table(future.cells.dropna(axis=1, how="all").notna().head(1))
    return partial(_open, replace(reading, where=None), replace(modelling, jobs=1), named, future, compare)


def _open(
    reading: Reading,
    modelling: Modelling,
    named: list[str],
    future: Table | None,
    compare: list[str] | None,
    table: Table,
) -> Meter:
    readings = readings_of(table, reading, named)
    if not reading.target:
        check_target_is_plain(readings, column_names(named, table))
    forecaster = new_forecaster(modelling, table, readings, future)
    check_future_is_used(future, forecaster)
    return Meter(readings, forecaster, column_names(compare, table))


def run_fleet(
    source: Path | Table,
    job: Job,
    reading: Reading,
    modelling: Modelling,
    spreading: Spreading,
    output: Path | None,
    report: Path | None,
    as_json: bool,
) -> None:
    written = [path for path in (output, report) if path]
    options, targets = reading_options(reading), reading.target or []
    run = Run(source, options, targets, job, written, spreading.cluster, modelling.jobs, spreading.work)
    with ExitStack() as stack:
        with progress("Meters") as advance:
            result, journal = stack.enter_context(run.result(advance))
        if output:
            write_rows(journal, output)
        if report:
            result.report(report)
        if as_json:
            write_json(journal, result, sys.stdout)
        elif result.is_backtest:
            _print(result, sys.stdout)
        elif not output:
            sys.stdout.writelines(csv_texts(journal))
    say_notes(result.notes)
    if not result.is_backtest:
        _print(result, sys.stderr)
    for path in written:
        say(f"Wrote {path}")
    if result.is_partial:
        raise typer.Exit(3)


def _print(result: FleetResult, stream: TextIO) -> None:
    for sentence in result.verdict:
        print(printable(sentence), file=stream)
    print_table(
        ["largest errors", "target", "error", "seasonal naive", "flawed readings"],
        (
            [row.series, row.target, *(share(each, 1) for each in (row.error, row.naive_error, row.flawed))]
            for row in result.ranking.head(_SHOWN).itertuples()
        ),
        stream,
    )
    for column in result.ranking.columns.intersection(["chance", "limit"]):
        for series, sentence in result.ranking.sort_values("series")[["series", column]].itertuples(
            index=False
        ):
            print(printable(f"{series} · {sentence}"), file=stream)
